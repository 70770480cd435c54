"""A saved model, ready to run."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, cast, overload

from foveal.core.errors import FovealError, Unreadable
from foveal.core.masks import Segmentation
from foveal.core.parallel import map_ahead
from foveal.core.pictures import Picture, Size
from foveal.core.results import Classification, Detections, Localization
from foveal.runtime.addresses import Address, is_moving
from foveal.runtime.card import Card
from foveal.runtime.engine import Engine, Tensors, joined
from foveal.runtime.frames import Original, Source
from foveal.runtime.prediction import Found, Prediction, as_shown
from foveal.runtime.preprocessing import Frame
from foveal.runtime.sources import find_sources
from foveal.runtime.tasks import TASKS

if TYPE_CHECKING:
    from foveal.runtime.video import Frames, Shot


class Model(Generic[Found]):
    """Call it on one picture for the soonest answer; `predict` works through many files quickest."""

    def __init__(self, folder: Path, engine: str | None = None) -> None:
        self.folder, self.card = folder, Card.read(folder)
        if self.card.task not in TASKS:
            raise FovealError(folder, f"is a model for the unknown task {self.card.task}", "Upgrade Foveal")
        self._task, self._engine = TASKS[self.card.task], engine

    @property
    def classes(self) -> tuple[str, ...]:
        return self.card.classes

    @property
    def threshold(self) -> float:
        """The lowest score reported, unless a call gives another."""
        return self.card.threshold

    @cached_property
    def engines(self) -> list[Engine]:
        """One for each graph, with every core on each call."""
        return self._compile(many=False)

    @cached_property
    def engines_for_many(self) -> list[Engine]:
        """One for each graph, with a core on each call."""
        return self._compile(many=True)

    def __call__(self, picture: Source, *, threshold: float | None = None) -> Found:
        """Look at a file, a PIL image or an array: RGB bytes, or for a model of depth, metres."""
        frames, original = self.open(picture)
        return self.through(self.engines, frames, threshold, original)

    def predict(
        self, sources: Address | Iterable[Address], *, threshold: float | None = None
    ) -> Iterator[Prediction[Found] | Unreadable]:
        """Look at a folder or at picture files, and at each frame of videos, cameras and streams, in order.

        A picture that can't be read gives its error in place of a result. A video's follows its results.
        """
        if isinstance(sources, str | int | Path):
            is_folder = not is_moving(sources) and Path(str(sources)).is_dir()
            sources = find_sources([sources], meshes=self.card.sense == "depth") if is_folder else [sources]
        is_lone = isinstance(sources, Sized) and len(sources) == 1

        def look(path: Path, engines: Sequence[Engine]) -> Prediction[Found] | Unreadable:
            try:
                frames, original = self.open(path)
            except Unreadable as fault:
                return fault
            found = self.through(engines, frames, threshold, original)
            return Prediction(path, frames[0], found, original=original)

        for moving, group in groupby(sources, is_moving):
            if moving:
                for source in group:
                    yield from self._predict_moving(source, threshold)
            else:
                engines = self.engines if is_lone else self.engines_for_many
                paths = (Path(str(source)) for source in group)
                yield from map_ahead(partial(look, engines=engines), paths, engines[0].callers)

    def watch(self, frames: "Frames", *, threshold: float | None = None) -> Iterator[Prediction[Found]]:
        """Look at the frames of an open source: at the newest of a live one, and at all of any other."""
        if self.card.sense == "depth":
            cause = "is colour video, but the model learnt from depth"
            raise Unreadable(frames.name, cause, "Give 16-bit depth pictures or meshes")
        engines = self.engines if frames.live else self.engines_for_many

        def look(shot: "Shot") -> Prediction[Found]:
            found = self.through(engines, [shot.picture], threshold)
            return Prediction(frames.name, shot.picture, found, shot.number, shot.time_s)

        if frames.live:
            yield from map(look, frames)
            return
        faults: list[FovealError] = []

        def until_a_fault() -> Iterator["Shot"]:
            try:
                yield from frames
            except FovealError as fault:  # it waits for the frames that are still in hand
                faults.append(fault)

        yield from map_ahead(look, until_a_fault(), engines[0].callers)
        if faults:
            raise faults[0]

    def draw(self, picture: Frame, found: Found) -> Picture:
        """A copy of `picture` with what was found in it drawn."""
        return self._task.draw(as_shown(picture), found, self.classes)

    def open(self, source: Source) -> tuple[list[Frame], Original | None]:
        return self._task.open(source, self.card.preprocessing)

    def through(
        self,
        engines: Sequence[Callable[[Tensors], Tensors]],
        frames: Sequence[Frame],
        threshold: float | None,
        original: Original | None = None,
    ) -> Found:
        """The result for what `open` gave."""
        size = original.size if original else Size.of(frames[0])

        def through_graphs(frame: Frame) -> Tensors:
            tensors = dict(self.card.preprocessing.tensors(frame, size))
            for engine in engines:
                tensors |= engine(tensors)
            return tensors

        outputs = joined([through_graphs(frame) for frame in frames])
        threshold = self.threshold if threshold is None else threshold
        return cast(Found, self._task.decode(outputs, self.card, size, threshold))

    def _predict_moving(
        self, source: Address, threshold: float | None
    ) -> Iterator[Prediction[Found] | Unreadable]:
        from foveal.runtime.video import open_frames  # FFmpeg takes a while to load

        try:
            with open_frames(source) as frames:
                yield from self.watch(frames, threshold=threshold)
        except Unreadable as fault:
            yield fault

    def _compile(self, *, many: bool) -> list[Engine]:
        return [
            Engine(self.folder / graph.file, exact=graph.exact, many=many, lasting=True, name=self._engine)
            for graph in self.card.graphs
        ]


@overload
def load(
    folder: str | Path, task: Literal["classify"], *, engine: str | None = None
) -> Model[Classification]: ...
@overload
def load(
    folder: str | Path, task: Literal["localize"], *, engine: str | None = None
) -> Model[Localization]: ...
@overload
def load(folder: str | Path, task: Literal["detect"], *, engine: str | None = None) -> Model[Detections]: ...
@overload
def load(
    folder: str | Path, task: Literal["segment"], *, engine: str | None = None
) -> Model[Segmentation]: ...
@overload
def load(folder: str | Path, task: str | None = None, *, engine: str | None = None) -> Model[Any]: ...
def load(folder: str | Path, task: str | None = None, *, engine: str | None = None) -> Model[Any]:
    """Open the model in a run's or an export's folder, on the fastest engine present unless one is named.

    Naming its `task` checks it, and gives its results their type.
    """
    model: Model[Any] = Model(Path(folder), engine)
    if task not in (None, model.card.task):
        raise FovealError(folder, f"is a model for the {model.card.task} task", f"Give one for {task}")
    return model
