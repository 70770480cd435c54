import pytest

from foveal.data.checking.class_names import confusable_names


def found(first, second, rare=40):
    return list(confusable_names({first: {"train": 50}, second: {"train": rare}}))


@pytest.mark.parametrize(
    "pair",
    [
        *("cat/Cat", "traffic light/traffic_light", "café/cafe", "person/preson", "person/persn"),
        *("dog/dogs", "bottle/botle", "red apple/red aplpe", "stopSign/stopSgin"),
    ],
)
def test_one_name_written_twice(pair):
    first, second = pair.split("/")
    assert [each[:2] for each in found(first, second)] == [(second, first)]


@pytest.mark.parametrize(
    "pair",
    [
        *("left/right", "cat/car", "class1/class2", "class1/class11", "class12/class21", "classA/classB"),
        *("type_a/type_b", "a/A", "A/A-", "1.5/15", "car/cart", "mouse/house", "typical/atypical"),
        *("ripe/unripe", "RBC/WBC", "猫/狗", "colour_fa3253/colour_fa3235"),
    ],
)
def test_two_names_however_rare_one_is(pair):
    assert not found(*pair.split("/"), rare=1)


def test_one_changed_letter_needs_odd_counts():
    assert not found("horse", "house")
    assert not found("table", "tablet")
    assert found("person", "persom", rare=2)
    assert list(confusable_names({"person": {"train": 9, "val": 0}, "persom": {"train": 0, "val": 9}}))
