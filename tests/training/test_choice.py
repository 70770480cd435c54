import pytest

from foveal.training import machine
from foveal.training.choice import choose_by_detail
from tests.painted import job_for, painted


@pytest.fixture
def choose(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "products_a_second", lambda _: 1e11)

    def choose(picture_px, object_px, pictures, minutes):
        sample = painted(tmp_path / "a.png", (picture_px, picture_px), blue=(0, 0, object_px, object_px))
        return choose_by_detail(job_for([sample] * pictures, minutes=minutes))

    return choose


def test_specks_get_the_fast_model_and_a_reason(choose):
    model, reason = choose(256, 6, 4000, minutes=10)
    assert model == "fast"
    assert "5 px of detail" in reason  # the time allows 224 px


def test_larger_objects_get_the_accurate_model_however_short_the_time(choose):
    assert choose(256, 40, 4000, minutes=1).model == "accurate"


def test_small_objects_get_the_fast_model_when_time_would_shrink_them(choose):
    assert [choose(768, 32, 400, minutes).model for minutes in (1, 10)] == ["fast", "accurate"]


def test_few_pictures_are_enlarged_for_the_accurate_model(choose):
    assert choose(256, 6, 60, minutes=10).model == "accurate"


def test_small_objects_in_large_pictures_get_the_accurate_model_if_there_is_time(choose):
    assert [choose(1500, 20, 500, minutes).model for minutes in (1, 30)] == ["fast", "accurate"]
