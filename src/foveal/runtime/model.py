"""A saved model, ready to run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from foveal.core.drawing import draw_boxes, draw_regions
from foveal.core.errors import FovealError
from foveal.core.masks import Segmentation
from foveal.core.parallel import map_ahead
from foveal.core.pictures import Picture, Size, UnreadablePicture, as_picture, read_picture
from foveal.core.results import Detections
from foveal.runtime import detection, segmentation
from foveal.runtime.card import Card
from foveal.runtime.engine import Engine, Tensors

Found = TypeVar("Found")

DECODERS: dict[str, Callable[[Tensors, Sequence[str], Size, float], Detections | Segmentation]] = {
    "detect": detection.decode,
    "segment": segmentation.decode,
}
_PAINTERS: dict[str, Callable[[Picture, Any, Sequence[str]], Picture]] = {
    "detect": lambda picture, found, classes: draw_boxes(
        picture, found.boxes, found.labels, found.scores, classes=classes
    ),
    "segment": lambda picture, found, classes: draw_regions(picture, found, classes=classes),
}


@dataclass(frozen=True, eq=False)
class Prediction(Generic[Found]):
    """A picture, where it came from, and what a model found in it."""

    source: Path
    picture: Picture
    found: Found


class Model(Generic[Found]):
    """Call it on one picture for the soonest answer; `predict` works through many files quickest."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.card = folder, Card.read(folder)
        if self.card.task not in DECODERS:
            raise FovealError(folder, f"is a model for the unknown task {self.card.task}", "Upgrade Foveal")

    @property
    def classes(self) -> tuple[str, ...]:
        return self.card.classes

    @property
    def threshold(self) -> float:
        """The lowest score reported, unless a call gives another."""
        return self.card.threshold

    def __call__(
        self, picture: str | Path | Image.Image | NDArray[np.generic], *, threshold: float | None = None
    ) -> Found:
        """Look at a file, a PIL image or an RGB array."""
        return self._run(self._engines_for_one, as_picture(picture), threshold)

    def predict(
        self, paths: Iterable[str | Path], *, threshold: float | None = None
    ) -> Iterator[Prediction[Found] | UnreadablePicture]:
        """Look at many files, in order. One that can't be read gives its error in place of a result."""
        engines = self._engines_for_many

        def look(path: Path) -> Prediction[Found] | UnreadablePicture:
            try:
                picture = read_picture(path)
            except UnreadablePicture as fault:
                return fault
            return Prediction(path, picture, self._run(engines, picture, threshold))

        return map_ahead(look, map(Path, paths), engines[0].streams)

    def draw(self, picture: Picture, found: Found) -> Picture:
        """A copy of `picture` with what was found in it drawn."""
        return _PAINTERS[self.card.task](picture, found, self.classes)

    def _run(self, engines: Sequence[Engine], picture: Picture, threshold: float | None) -> Found:
        tensors = {"picture": self.card.preprocessing(picture)[None]}
        for engine in engines:
            tensors |= engine(tensors)
        threshold = self.threshold if threshold is None else threshold
        return cast(Found, DECODERS[self.card.task](tensors, self.classes, Size.of(picture), threshold))

    @cached_property
    def _engines_for_one(self) -> list[Engine]:
        return self._compile(many=False)

    @cached_property
    def _engines_for_many(self) -> list[Engine]:
        return self._compile(many=True)

    def _compile(self, *, many: bool) -> list[Engine]:
        return [Engine(self.folder / graph.file, exact=graph.exact, many=many) for graph in self.card.graphs]


@overload
def load(folder: str | Path, task: Literal["detect"]) -> Model[Detections]: ...
@overload
def load(folder: str | Path, task: Literal["segment"]) -> Model[Segmentation]: ...
@overload
def load(folder: str | Path, task: str | None = None) -> Model[Any]: ...
def load(folder: str | Path, task: str | None = None) -> Model[Any]:
    """Open the model in a run's folder. Naming its `task` checks it, and gives its results their type."""
    model: Model[Any] = Model(Path(folder))
    if task not in (None, model.card.task):
        raise FovealError(folder, f"is a model for the {model.card.task} task", f"Give one for {task}")
    return model
