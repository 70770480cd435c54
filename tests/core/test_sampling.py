import pytest

from foveal.core.sampling import evenly


@pytest.mark.parametrize(
    ("items", "most", "taken"), [("abcdefg", 3, "adg"), ("abc", 5, "abc"), ("abc", 1, "a"), ("", 2, "")]
)
def test_evenly_reaches_both_ends_and_repeats_nothing(items, most, taken):
    assert "".join(evenly(items, most)) == taken
