"""A saved model, ready to run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, cast, overload

import numpy as np

from foveal.core.drawing import draw_depth
from foveal.core.errors import FovealError, Unreadable
from foveal.core.masks import Segmentation
from foveal.core.parallel import map_ahead
from foveal.core.pictures import Picture, Size
from foveal.core.results import Classification, Detections, Localization
from foveal.runtime.card import Card
from foveal.runtime.engine import Engine, Tensors, joined
from foveal.runtime.frames import Source
from foveal.runtime.preprocessing import Frame
from foveal.runtime.tasks import TASKS

Found = TypeVar("Found")


@dataclass(frozen=True, eq=False)
class Prediction(Generic[Found]):
    """What a model looked at (of a mesh, the first view), where that came from, and what it found."""

    source: Path
    seen: Frame
    found: Found

    @property
    def picture(self) -> Picture:
        """`seen` in RGB."""
        return as_shown(self.seen)


def as_shown(frame: Frame) -> Picture:
    """A picture as it is, and depth in colours."""
    return draw_depth(np.asarray(frame, np.float32)) if frame.ndim == 2 else np.asarray(frame, np.uint8)


class Model(Generic[Found]):
    """Call it on one picture for the soonest answer; `predict` works through many files quickest."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.card = folder, Card.read(folder)
        if self.card.task not in TASKS:
            raise FovealError(folder, f"is a model for the unknown task {self.card.task}", "Upgrade Foveal")
        self._task = TASKS[self.card.task]

    @property
    def classes(self) -> tuple[str, ...]:
        return self.card.classes

    @property
    def threshold(self) -> float:
        """The lowest score reported, unless a call gives another."""
        return self.card.threshold

    def __call__(self, picture: Source, *, threshold: float | None = None) -> Found:
        """Look at a file, a PIL image or an array: RGB bytes, or for a model of depth, metres."""
        return self._run(self._engines_for_one, self._task.open(picture, self.card.preprocessing), threshold)

    def predict(
        self, paths: Iterable[str | Path], *, threshold: float | None = None
    ) -> Iterator[Prediction[Found] | Unreadable]:
        """Look at many files, in order. One that can't be read gives its error in place of a result."""
        engines = self._engines_for_many

        def look(path: Path) -> Prediction[Found] | Unreadable:
            try:
                frames = self._task.open(path, self.card.preprocessing)
            except Unreadable as fault:
                return fault
            return Prediction(path, frames[0], self._run(engines, frames, threshold))

        return map_ahead(look, map(Path, paths), engines[0].streams)

    def draw(self, picture: Frame, found: Found) -> Picture:
        """A copy of `picture` with what was found in it drawn."""
        return self._task.draw(as_shown(picture), found, self.classes)

    def _run(self, engines: Sequence[Engine], frames: Sequence[Frame], threshold: float | None) -> Found:
        def through_graphs(frame: Frame) -> Tensors:
            tensors = dict(self.card.preprocessing.tensors(frame))
            for engine in engines:
                tensors |= engine(tensors)
            return tensors

        outputs = joined([through_graphs(frame) for frame in frames])
        threshold = self.threshold if threshold is None else threshold
        return cast(Found, self._task.decode(outputs, self.card, Size.of(frames[0]), threshold))

    @cached_property
    def _engines_for_one(self) -> list[Engine]:
        return self._compile(many=False)

    @cached_property
    def _engines_for_many(self) -> list[Engine]:
        return self._compile(many=True)

    def _compile(self, *, many: bool) -> list[Engine]:
        return [Engine(self.folder / graph.file, exact=graph.exact, many=many) for graph in self.card.graphs]


@overload
def load(folder: str | Path, task: Literal["classify"]) -> Model[Classification]: ...
@overload
def load(folder: str | Path, task: Literal["localize"]) -> Model[Localization]: ...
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
