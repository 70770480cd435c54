"""Taking a few items to stand for many."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    """No more than `most`, from the first to the last, since items often come in order of class or time."""
    return [items[row] for row in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]
