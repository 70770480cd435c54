"""Input past a limit is refused, in a process that hasn't the memory to do otherwise."""

import json
import os
import pickle
import struct
import subprocess
import sys
import zlib

import pytest

from foveal.core.errors import FovealError
from foveal.data import read_dataset
from tests.data.sets import ROW, coco, labelled, picture, write

CAPPED = """
import json, resource, sys
from foveal import FovealError
from foveal.data import read_dataset

held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 200_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        print(read_dataset(path).task)
    except FovealError as fault:
        print(fault.cause)
"""


def sparse(path, size):
    os.truncate(path, size)


def png(path, side):
    content = picture(path, format="PNG").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    write(path, content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


def aliases(root):
    lines = ["a0: &a0 [x, x]", *(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]" for n in range(1, 12)), "names: *a11"]
    write(root / "data.yaml", "\n".join(lines))


def entities(root):
    declared = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 9}">' for n in range(1, 12))
    body = '<annotations><version>1.1</version><image name="&e11;"/></annotations>'
    write(root / "annotations.xml", f'<!DOCTYPE a [<!ENTITY e0 "x">{declared}]>{body}')


def runs(root):
    shape = {"size": [10**5, 10**5], "counts": [0, 10**10]}
    coco(root / "b.json", ["a.jpg"], annotations=[{"image_id": 0, "category_id": 1, "segmentation": shape}])


def window(root):
    mask = f'<mask label="a" rle="0,{10**10}" left="0" top="0" width="100000" height="100000"/>'
    write(
        root / "b.xml",
        f'<annotations><image name="a.jpg" width="100" height="80">{mask}</image></annotations>',
    )


CASES = {
    "more pixels than the limit": lambda root: png(labelled(root / "a.jpg"), 13_300),
    "limit of 175 million": lambda root: png(labelled(root / "a.jpg"), 100_000),
    "limit for such a file is 20 MB": lambda root: sparse(write(root / "a.txt", ROW), 10**9),
    "limit for such a file is 1,500 MB": lambda root: sparse(coco(root / "b.json", ["a.jpg"]), 10**10),
    "too large for this computer's memory": lambda root: sparse(coco(root / "b.json", ["a.jpg"]), 10**9),
    "too deeply for JSON": lambda root: write(root / "instances_a.json", "[" * 100_000),
    "too deeply for YAML": lambda root: write(root / "data.yaml", "names: " + "[" * 101),
    "aliases stand for": aliases,
    "EntitiesForbidden": entities,
    "usable `segmentation`": runs,
    "mask for a picture of 100000x100000": window,
}


@pytest.mark.skipif(sys.platform != "linux", reason="caps the memory in Linux's way")
def test_refusals_under_a_memory_cap(tmp_path):
    roots = [picture(tmp_path / str(row) / "a.jpg").parent for row in range(len(CASES))]
    for root, spoil in zip(roots, CASES.values(), strict=True):
        spoil(root)
    result = subprocess.run(
        [sys.executable, "-c", CAPPED, *roots], capture_output=True, text=True, check=True
    )
    found = dict(zip(CASES, result.stdout.splitlines(), strict=True))
    assert {expected: line for expected, line in found.items() if expected not in line} == {}


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    write(picture(tmp_path / "a.jpg").with_suffix(".txt"), ROW)
    write(
        tmp_path / "data.yaml",
        f"names: [cat]\nx: !!python/object/apply:os.mkdir [{json.dumps(str(tmp_path / 'sprung'))}]",
    )
    for name in ("labels.cache", "labels.pkl"):
        write(tmp_path / name, pickle.dumps(Trap()))
    assert read_dataset(tmp_path).classes == ("cat",)
    with pytest.raises(FovealError, match="found no labels"):
        read_dataset(tmp_path / "labels.pkl")
    assert not (tmp_path / "sprung").exists()
