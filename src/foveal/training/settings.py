"""What a user may ask of a training run."""

import math
from dataclasses import dataclass
from pathlib import Path

from foveal.core.errors import FovealError

DEFAULT_MINUTES = 5.0
_RANGES = {"size": (112, 1400), "depth": (1, 5), "width": (4, 128)}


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
    """accurate, or for segmentation also fast or fcn; otherwise what suits the data and the time."""
    depth: int | None = None
    """For fcn: how many encoders, and decoders, it has; otherwise 2."""
    width: int | None = None
    """For fcn: the channels of its first encoder; otherwise 32."""
    ignore: tuple[str, ...] = ()
    """Classes of a mask, by name or value, that are neither learnt nor scored."""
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
        for name, (least, most) in _RANGES.items():
            if (amount := getattr(self, name)) is not None and not least <= amount <= most:
                raise FovealError(name, f"found {amount}", f"Give {least} to {most}")
        if (self.depth or self.width) and self.model != "fcn":
            raise FovealError(
                "depth and width", "shape only the fcn model", "Add --model fcn, or leave them out"
            )
        if not 0 <= self.seed < 2**63:
            raise FovealError("seed", f"found {self.seed}", "Give a whole number from 0 to 2^63 - 1")

    @property
    def seconds(self) -> float:
        """The time allowed, which is endless when epochs are counted."""
        return math.inf if self.epochs else 60 * (self.minutes or DEFAULT_MINUTES)
