import json

from foveal.data import check, read_dataset
from tests.data.sets import labelled, messages, write


def test_every_fault_is_collected(tmp_path):
    for name in "abcd":
        labelled(tmp_path / f"{name}.jpg")
    write(tmp_path / "b.jpg", (tmp_path / "b.jpg").read_bytes()[:-400])
    assert len(read_dataset(tmp_path).splits["all"]) == 4
    write(tmp_path / "c.xml", "<annotation>")
    write(tmp_path / "d.xml", "")
    summary = json.loads(json.dumps(check(tmp_path).summary()))
    errors = [problem["path"][-5:] for problem in summary.pop("problems") if problem["severity"] == "error"]
    assert sorted(errors) == ["b.jpg", "c.xml", "d.xml"]
    splits = {"all": {"images": 1, "objects": 1, "by_class": {"cat": 1}}}
    assert summary.pop("sense") == "colour"
    assert summary == {"task": "detect", "format": "voc", "classes": ["cat"], "splits": splits}


def test_leak_between_splits(tmp_path):
    write(labelled(tmp_path / "test/b.jpg"), labelled(tmp_path / "train/a.jpg").read_bytes())
    assert "b.jpg: is in test, and the same picture is in train" in messages(check(tmp_path))


def test_published_counts(shared_data):
    dataset = check(shared_data / "bccd")
    sizes = {name: len(samples) for name, samples in dataset.splits.items()}
    assert sizes == {"train": 205, "val": 87, "trainval": 292, "test": 72}
    assert messages(dataset).count("a box of no size") == 2
