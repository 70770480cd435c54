"""Where a run is kept. A folder that holds anything is never reused, and the data is never written in."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foveal.core.errors import FovealError
from foveal.core.files import is_within, writing

RUNS = Path("runs")
_CLAIM = ".in-progress"  # keeps a second run out before the first has written anything


@contextmanager
def new_run_folder(out: Path | None, name: str, data_roots: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Claim `out`, or the first free of `runs/name`, `runs/name-2` and so on. It stays if it gains a file."""
    wanted = Path(out or RUNS / name)
    for root in data_roots:
        if is_within(wanted, root):
            cause = f"lies inside the data, {root}, where Foveal writes nothing"
            raise FovealError(wanted, cause, "Give a folder outside it with --out")
    with writing(wanted):
        folder = _claim(wanted) if out else _first_free(wanted)
    try:
        yield folder
    finally:
        (folder / _CLAIM).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()


def _claim(folder: Path) -> Path:
    with suppress(FileExistsError):
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            (folder / _CLAIM).touch(exist_ok=False)
            return folder
    raise FovealError(folder, "exists already, and a run never overwrites", "Give a new folder with --out")


def _first_free(wanted: Path) -> Path:
    wanted.parent.mkdir(parents=True, exist_ok=True)
    folder, numbers = wanted, itertools.count(2)
    while True:
        with suppress(FovealError):
            return _claim(folder)
        folder = wanted.with_name(f"{wanted.name}-{next(numbers)}")
