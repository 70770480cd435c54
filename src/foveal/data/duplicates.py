"""Telling which files are the same picture."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from foveal.core.files import digest
from foveal.data.dataset import Sample


def identities(samples: Iterable[Sample]) -> dict[Path, str]:
    """A name for each picture that only byte-identical ones share. A file of unique length isn't read."""
    lengths = {sample.path: sample.path.stat().st_size for sample in samples}
    counts = Counter(lengths.values())
    return {path: digest(path) if counts[length] > 1 else str(length) for path, length in lengths.items()}
