"""Time `foveal check` and `convert` beside their floors, beside supervision, and on sets of growing size.

Whole processes are measured through `os.wait4`, whose peak memory is in kilobytes on Linux.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from pathlib import Path
from statistics import median
from timeit import timeit

import cv2
import cyclopts
import numpy as np

from foveal.core.files import walk
from foveal.core.parallel import cores, map_ahead
from foveal.core.pictures import read_picture
from foveal.data import read_dataset
from foveal.runtime.engine import processor

app = cyclopts.App()
HERE = Path(__file__).parent
PEER = "import sys, supervision; print(len(supervision.DetectionDataset.from_pascal_voc(*sys.argv[1:])))"
BOX = "<bndbox><xmin>5</xmin><ymin>5</ymin><xmax>40</xmax><ymax>30</ymax></bndbox>"
OBJECT = f"<object><name>{{}}</name>{BOX}</object>"


@app.command
def peer(voc: Path, /, *, repeats: int = 3, peer_environment: Path = HERE / "work" / "supervision") -> None:
    """Print the median seconds of each whole process, start-up included. The three take turns.

    Args:
        voc: A folder with JPEGImages and Annotations.
        repeats: How often each runs.
        peer_environment: Where supervision is installed, or is to be.
    """
    python = peer_environment / "bin" / "python"
    if not python.exists():
        venv.create(peer_environment, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "supervision"], check=True)
    commands = {
        "check --no-decode": check(voc, "--no-decode"),
        "check": check(voc),
        "supervision": [python, "-c", PEER, voc / "JPEGImages", voc / "Annotations"],
    }
    runs = [{name: measure(command) for name, command in commands.items()} for _ in range(repeats)]
    results = {
        name: {key: median(run[name][key] for run in runs) for key in runs[0][name]} for name in commands
    }
    print(json.dumps({"processor": processor().name, "cores": cores(), **results}))


@app.command
def floors(data: Path, /, *, to: str = "yolo") -> None:
    """Print the seconds of each command, and of the least that it must do: read, decode or copy the files."""
    files = list(walk(data))
    pictures = [sample.path for sample in read_dataset(data).samples]

    def read_starts() -> None:
        for path in files:
            with path.open("rb") as file:
                file.read(4096)

    def decode(batch: list[Path]) -> None:
        for path in batch:
            read_picture(path, scale=1 / 8)

    def copy(folder: str) -> None:
        for row, path in enumerate(pictures):
            shutil.copyfile(path, Path(folder, f"{row}.picture"))
            Path(folder, f"{row}.txt").write_bytes(b"0 0.5 0.5 1 1\n")

    batches = [pictures[start :: cores()] for start in range(cores())]
    with tempfile.TemporaryDirectory() as folder:
        convert = [sys.executable, "-m", "foveal", "convert", data, "--to", to, "--out", Path(folder, "set")]
        results = {
            "decode": seconds(lambda: list(map_ahead(decode, batches, cores()))),
            "read": seconds(read_starts),
            "copy": seconds(lambda: copy(folder)),
            "check --no-decode": measure(check(data, "--no-decode")),
            "check": measure(check(data)),
            "convert": measure(convert),
        }
    print(json.dumps({"processor": processor().name, "cores": cores(), "pictures": len(pictures), **results}))


@app.command
def scale(*counts: int) -> None:
    """Check, with its page, a set of each of these sizes: distinct pictures of 64 x 48 with three boxes."""
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            write_set(Path(folder, "set"), count)
            result = measure(check(Path(folder, "set"), "--out", folder))
            page_mb = round(Path(folder, "check.html").stat().st_size / 1e6, 2)
            print(json.dumps({"pictures": count, **result, "page_mb": page_mb}), flush=True)


def write_set(root: Path, count: int) -> None:
    random = np.random.default_rng(0)
    splits = [root / name for name in ("train", "val", "test")]
    for split in splits:
        split.mkdir(parents=True)
    for row in range(count):
        path = splits[max(0, row % 4 - 1)] / f"{row}.jpg"
        cv2.imwrite(str(path), cv2.resize(random.integers(0, 256, (6, 8, 3), np.uint8), (64, 48)))
        objects = "".join(OBJECT.format(f"class{number}") for number in random.integers(20, size=3))
        path.with_suffix(".xml").write_text(f"<annotation>{objects}</annotation>")


def check(*arguments: str | Path) -> list[str | Path]:
    return [sys.executable, "-m", "foveal", "check", *arguments, "--json"]


def seconds(task: Callable[[], object]) -> float:
    return round(timeit(task, number=1), 2)


def measure(command: list[str | Path]) -> dict[str, float]:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    wall_s, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return {
        "seconds": round(wall_s, 2),
        "cpu_seconds": round(cpu_seconds, 2),
        "peak_mb": usage.ru_maxrss // 1024,
    }


if __name__ == "__main__":
    app()
