"""Which pictures a model learnt from, by content, so that a score on any of them is known to be inflated."""

from collections.abc import Iterable
from pathlib import Path

from foveal.core.files import digest, replacing
from foveal.data import Sample

_NAME = "seen.txt"


def write_seen(folder: Path, samples: Iterable[Sample]) -> None:
    with replacing(folder / _NAME) as draft:
        draft.write_text("".join(f"{digest(sample.path)}\n" for sample in samples))


def count_seen(folder: Path, samples: Iterable[Sample]) -> int:
    """A folder cut down to what prediction needs has no list, and nothing can be told."""
    if not (folder / _NAME).is_file():
        return 0
    seen = set((folder / _NAME).read_text().split())
    return sum(digest(sample.path) in seen for sample in samples)
