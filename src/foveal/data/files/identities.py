"""Telling which files have the same content."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from foveal.core.files import digest


def identities(files: Iterable[Path]) -> dict[Path, str]:
    """A name for each file that only byte-identical ones share. A file of unique length isn't read."""
    lengths = {path: path.stat().st_size for path in files}
    counts = Counter(lengths.values())
    return {path: digest(path) if counts[length] > 1 else str(length) for path, length in lengths.items()}
