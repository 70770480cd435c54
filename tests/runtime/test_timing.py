import pytest

from foveal.runtime.timing import time_calls


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, [2]), ({"fewest": 2, "warming": 0}, [1, 2]), ({"seconds": 6, "fewest": 2}, [2, 3, 4])],
)
def test_calls_go_on_until_both_the_time_and_the_count_are_reached(monkeypatch, options, expected):
    calls = []
    monkeypatch.setattr("time.perf_counter", lambda: sum(calls))
    assert time_calls(lambda: calls.append(len(calls) + 1), **options) == expected
