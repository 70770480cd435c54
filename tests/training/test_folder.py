import pytest

from foveal import FovealError
from foveal.training.folder import new_run_folder


def test_runs_at_once_and_in_turn_each_get_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with new_run_folder(None, "pets") as first, new_run_folder(None, "pets") as second:
        (first / "model.json").touch()
    with new_run_folder(None, "pets") as third:
        assert [folder.name for folder in (first, second, third)] == ["pets", "pets-2", "pets-2"]
    assert [path.name for path in (tmp_path / "runs").rglob("*")] == ["pets", "model.json"]


@pytest.mark.parametrize(
    ("out", "cause"), [("old", "exists"), ("old/file", "exists"), ("link/run", "inside the data")]
)
def test_an_old_run_and_the_data_are_safe(tmp_path, out, cause):
    for name in ("old", "data"):
        (tmp_path / name).mkdir()
    (tmp_path / "old" / "file").touch()
    (tmp_path / "link").symlink_to("data")
    before = set(tmp_path.rglob("*"))
    with (
        pytest.raises(FovealError, match=cause),
        new_run_folder(tmp_path / out, "pets", (tmp_path / "data",)),
    ):
        pass
    assert set(tmp_path.rglob("*")) == before
