from foveal.training.clock import Clock


def test_stages_add_up_and_stopped_time_is_free():
    now = [100]
    clock = Clock(60, "a", lambda: now[0])
    for stage, seconds in [("b", 2), ("a", 3), ("b", 5)]:
        now[0] += seconds
        with clock.stopped():
            now[0] += 500
        clock.enter(stage)
    assert clock.seconds_by_stage() == {"a": 7, "b": 3}
    assert clock.left_s == 50
