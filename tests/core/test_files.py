import errno

import pytest

from foveal import FovealError
from foveal.core.files import replacing, walk


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "weights").write_text("whole")

    def write_half():
        with replacing(path) as draft:
            draft.write_text("ha")
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(FovealError, match=r"weights.*No space left"):
        write_half()
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("weights", "whole")]


def test_walking_skips_clutter_and_circles(tmp_path):
    for name in ("b/x.jpg", "a.jpg", "._a.jpg", "__MACOSX/a.jpg", ".ipynb_checkpoints/a.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b" / "up").symlink_to(tmp_path)
    assert list(walk(tmp_path)) == [tmp_path / "a.jpg", tmp_path / "b" / "x.jpg"]
