import math
from pathlib import Path

from foveal.core.pictures import Size
from foveal.core.results import Objects
from foveal.data import Sample
from foveal.training.examples.subjects import BoxSubjects, small_share
from foveal.training.frozen.plan import make_plan


def plan(object_px, pictures=300, left_s=600, rate=0.4, size=(1024, 768), **options):
    sample = Sample(Path("a.jpg"), Size(*size), Objects.of([[0, 0, object_px, object_px]], ["a"]))
    return make_plan(
        [sample] * pictures,
        small_share([sample], BoxSubjects()),
        100,
        left_s=left_s,
        seconds_a_megapixel=rate,
        **options,
    )


def test_smaller_objects_get_a_larger_input():
    assert plan(300).size_px < plan(35).size_px < plan(8).size_px


def test_less_time_or_a_slower_machine_gets_a_smaller_input_and_is_told_so():
    assert plan(20, left_s=60).size_px == plan(20, rate=4).size_px < plan(20).size_px
    assert "time allows" in plan(20, left_s=60).reason
    assert "time allows" not in plan(20).reason


def test_small_pictures_are_not_blown_up_without_end():
    assert plan(4, size=(96, 96)).size_px < 300


def test_a_size_that_is_asked_for_is_used():
    assert plan(20, left_s=10, size_px=900).size_px == 900


def test_counted_epochs_do_not_depend_on_the_machine():
    assert plan(20, left_s=math.inf, epochs=9, rate=0.1) == plan(20, left_s=math.inf, epochs=9, rate=50)
