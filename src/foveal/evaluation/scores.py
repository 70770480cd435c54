"""What a protocol returns. Every score is a fraction from 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import numpy as np

from foveal.core.boxes import Floats
from foveal.core.results import Objects

RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class ClassScore:
    """One class. `precision` is its curve at IoU 0.5: the best precision that reaches each of `RECALLS`."""

    ap: float
    ap50: float
    objects: int
    precision: Floats


@dataclass(frozen=True, eq=False)
class Scores:
    """`metrics` always has `map` and `map50`. `classes` has those with an object to find, by name."""

    metrics: dict[str, float]
    classes: dict[str, ClassScore]

    @classmethod
    def averaging(cls, classes: dict[str, ClassScore], **further: float) -> Self:
        """The means over `classes`, which are 0 when there is nothing to find, and `further` metrics."""
        return cls(
            {
                "map": fmean([score.ap for score in classes.values()] or [0]),
                "map50": fmean([score.ap50 for score in classes.values()] or [0]),
                **further,
            },
            classes,
        )


def count_objects(truth: Sequence[Objects]) -> dict[str, int]:
    """How many objects of each class there are to find, in order of name."""
    labels = [label for objects in truth for label in objects.labels[~objects.ignored].tolist()]
    names, counts = np.unique(labels, return_counts=True)
    return dict(zip(names.tolist(), counts.tolist(), strict=True))
