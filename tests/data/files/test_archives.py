import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from foveal.core.errors import FovealError
from foveal.data import read_dataset
from foveal.data.files import archives
from tests.data.sets import labelled, layout, write


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def packed(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_a_set_is_read_again_when_it_changes_or_its_copy_is_damaged(tmp_path):
    def read():
        return read_dataset(shutil.make_archive(tmp_path / "pets", "zip", tmp_path / "set"))

    for name in ("train/é.jpg", "__MACOSX/train/._é.jpg"):
        labelled(tmp_path / "set" / name)
    first = read()
    assert (layout(first), first.root.name, first.problems) == ({"train": ["train/é.jpg"]}, "pets", ())
    write(first.root / "train/é.xml", "<")
    assert read().root == first.root
    labelled(tmp_path / "set/val/b.jpg")
    assert list(read().splits) == ["train", "val"]


@pytest.mark.parametrize("name", ["../x", "a/../../x", "..\\x", "{}/x", "C:x", "a/" * 101 + "x"])
def test_no_file_is_written_outside(tmp_path, name):
    path = packed(tmp_path / "a.zip", {"a.txt": "", name.format(tmp_path): "x"})
    with pytest.raises(FovealError, match=r"leads out|nested"):
        read_dataset(path)
    assert list(tmp_path.iterdir()) == [path]


def test_faulty_archives(tmp_path):
    whole = packed(tmp_path / "a.zip", {"a.txt": "some text"}, zipfile.ZIP_STORED).read_bytes()
    for content in (whole[:-30], whole.replace(b"some", b"same"), whole.replace(b"a.txt", b"\xe9.txt")):
        with pytest.raises(FovealError, match=r"a\.zip"):
            read_dataset(write(tmp_path / "a.zip", content))


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_FILES", "_HARMLESS_BYTES"])
def test_limits(tmp_path, cache, monkeypatch, limit):
    monkeypatch.setattr(archives, limit, 1)
    with pytest.raises(FovealError, match="the limit is"):
        read_dataset(packed(tmp_path / "a.zip", {"a": bytes(1 << 20), "b": ""}))
    assert not cache.exists()


def test_two_processes_share_an_entry_and_only_idle_entries_make_room(tmp_path, monkeypatch):
    files = {str(number): "x" * 10 for number in range(300)}
    code = "import sys, pathlib, foveal.data.files.archives as a; print(flush=True); input()\n"
    code += "print(a.unpacked(pathlib.Path(sys.argv[1])), flush=True); input()"
    command = [sys.executable, "-c", code, packed(tmp_path / "a.zip", files)]
    pair = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for _ in "ab"]
    for each in pair:
        each.stdout.readline()
    for each in pair:
        print(file=each.stdin, flush=True)
    (folder,) = {Path(each.stdout.readline().strip()) for each in pair}
    assert {path.name: path.read_text() for path in folder.iterdir()} == files

    monkeypatch.setattr(archives, "MOST_BYTES", 4000)
    other = packed(tmp_path / "b.zip", {"a": "x" * 2000})
    with pytest.raises(FovealError, match="no such room"):
        archives.unpacked(other)
    for each in pair:
        each.communicate("\n")
    assert (archives.unpacked(other) / "a").exists()
    assert not folder.exists()
