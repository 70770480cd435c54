"""What a user may ask of a training run."""

import math
from dataclasses import dataclass
from pathlib import Path

from foveal.core.errors import FovealError

DEFAULT_MINUTES = 5.0
SIZES_PX = (112, 1400)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Whatever is left out, Foveal chooses."""

    minutes: float | None = None
    """Wall-clock time for the whole run, downloads aside; 5 unless epochs are given."""
    epochs: int | None = None
    """Passes over the training pictures, however long they take."""
    out: Path | None = None
    """A new folder for the run; otherwise under runs/, named after the data."""
    task: str | None = None
    """What to learn; otherwise whatever the labels are for."""
    model: str | None = None
    """Which model to train."""
    val: str | None = None
    """The split, or another data set, to validate on."""
    size: int | None = None
    """Input size: pictures are resized to the area of a square this many pixels wide."""
    seed: int = 0
    """Seeds the views, their order and the first weights."""

    def __post_init__(self) -> None:
        if self.minutes is not None and self.epochs is not None:
            raise FovealError("minutes and epochs", "both were given", "Give one of them")
        for name, amount in {"minutes": self.minutes, "epochs": self.epochs}.items():
            if amount is not None and not 0 < amount < math.inf:
                raise FovealError(name, f"found {amount}", "Give a number above 0")
        if self.size is not None and not SIZES_PX[0] <= self.size <= SIZES_PX[1]:
            raise FovealError("size", f"found {self.size}", "Give {} to {} pixels".format(*SIZES_PX))
        if not 0 <= self.seed < 2**63:
            raise FovealError("seed", f"found {self.seed}", "Give a whole number from 0 to 2^63 - 1")

    @property
    def seconds(self) -> float:
        """The time allowed, which is endless when epochs are counted."""
        return math.inf if self.epochs else 60 * (self.minutes or DEFAULT_MINUTES)
