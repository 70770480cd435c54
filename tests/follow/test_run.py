import io
import json
import time
from contextlib import nullcontext
from itertools import count

import numpy as np
import pytest

from foveal import FovealError
from foveal.follow import run
from foveal.follow.run import follow_target
from foveal.runtime.video import Frames, Shot, open_frames
from tests.follow.peers import JsonReader, until, write_frames
from tests.follow.stand_ins import HERO, Spotter, Stage, figure

PICTURE = Stage().paint((HERO, figure(80, 60)))


def plug_in(monkeypatch, shots):
    monkeypatch.setattr(run, "open_frames", lambda _: nullcontext(Frames("camera", True, 30, None, shots)))


def live(age_s=0):
    for number in count():
        time.sleep(0.02)
        yield Shot(2 * number, number / 10, time.monotonic() - age_s, PICTURE)


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def is_moving(line):
    return line["command"]["forward"] > 0


def test_a_camera_that_freezes_stops_the_vehicle_and_the_printed_lines(monkeypatch):
    reader, printed = JsonReader(), io.StringIO()

    def camera():
        shots = live()
        while not any(map(is_moving, reader.lines)):
            yield next(shots)
        until(lambda: reader.lines[-1]["halted"] and parsed(printed.getvalue())[-1]["halted"])
        raise FovealError("camera", "sent no frame", "Plug it in")

    plug_in(monkeypatch, camera())
    with pytest.raises(FovealError, match="sent no frame"):
        list(follow_target(0, "hero", model=Spotter(), link=reader.url, lines=printed))
    assert reader.speeds_at_the_end()[-1] == (0, 0)
    assert parsed(printed.getvalue())[-1]["command"] == {"forward": 0, "yaw_rate": 0}


@pytest.mark.parametrize("fault", [RuntimeError, KeyboardInterrupt])
def test_a_model_that_throws_or_ctrl_c_ends_in_a_stop(fault, monkeypatch):
    reader = JsonReader()

    class Failing(Spotter):
        def __call__(self, picture, **options):
            if reader.lines and is_moving(reader.lines[-1]):
                raise fault
            return super().__call__(picture, **options)

    plug_in(monkeypatch, live())
    with pytest.raises(fault):
        list(follow_target(0, "hero", model=Failing(), link=reader.url))
    assert reader.speeds_at_the_end()[-3:] == [(0, 0)] * 3


def test_late_answers_are_stops_and_the_user_is_told(monkeypatch, capsys):
    plug_in(monkeypatch, live(age_s=0.5))
    steps = follow_target(0, "hero", model=Spotter())
    assert [(step.frame, step.command) for _, step in zip(range(8), steps, strict=False)] == [
        (2 * number, (0, 0)) for number in range(8)
    ]
    assert capsys.readouterr().err.count("too late") == 1


def test_a_recording_that_is_cut_short_ends_in_a_printed_stop(tmp_path):
    printed = io.StringIO()
    (write_frames(tmp_path, 10) / "9.png").write_bytes(b"torn")
    with pytest.raises(FovealError, match=r"9\.png"):
        list(follow_target(tmp_path, "hero", model=Spotter(), lines=printed))
    assert [is_moving(line) for line in parsed(printed.getvalue())[-2:]] == [True, False]


def test_a_recording_goes_down_a_link_at_its_own_pace(tmp_path):
    reader, frames, start_s = JsonReader(), write_frames(tmp_path, 16), time.monotonic()
    assert len(list(follow_target(frames, "hero", model=Spotter(), link=reader.url))) == 16
    assert time.monotonic() - start_s >= 0.5
    assert reader.speeds_at_the_end()[-1] == (0, 0)


def test_out_keeps_a_drawn_video_and_a_log_and_replaces_nothing(tmp_path):
    frames, out = write_frames(tmp_path / "frames", 12), tmp_path / "out"
    for _ in range(2):
        steps = list(follow_target(frames, "hero", model=Spotter(), out=out))
    assert {path.name for path in out.iterdir()} == {
        "follow.mp4",
        "follow.jsonl",
        "follow-2.mp4",
        "follow-2.jsonl",
    }
    assert parsed((out / "follow.jsonl").read_text()) == [
        step.summary() | {"format_version": 1} for step in steps
    ]
    with open_frames(out / "follow.mp4") as video:
        greens = [np.sum(shot.picture[:200, :, 1] > shot.picture[:200, :, 0] + 90.0) for shot in video]
    assert [green > 100 for green in greens] == [step.state == "following" for step in steps]
    with pytest.raises(FovealError, match="inside the data"):
        next(follow_target(frames, "hero", model=Spotter(), out=frames / "out"))
