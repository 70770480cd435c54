"""`predict`: a model over whatever a user points at, with its results drawn or kept as labels."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

from foveal.core.errors import FovealError, Unreadable, require_within
from foveal.core.parallel import cores, map_ahead
from foveal.runtime.addresses import Address, is_camera_or_url, is_moving
from foveal.runtime.destinations import require_apart, video_paths
from foveal.runtime.model import Model, load
from foveal.runtime.prediction import Prediction
from foveal.runtime.saving import Saver, savers, video_saver
from foveal.runtime.sources import find_sources

Outcome: TypeAlias = Prediction[Any] | Unreadable


def predict(
    model: Model[Any] | str | Path,
    sources: Address | Sequence[Address],
    *,
    out: str | Path | None = None,
    labels: str | None = None,
    threshold: float | None = None,
    quiet: bool = False,
) -> Generator[Outcome]:
    """Yield each picture's and each frame's result once it is saved, or the fault of a picture left out.

    `out` takes drawings or, in the format that `labels` names, a data set. A video, camera or stream that
    fails doesn't stop the next source: its fault is raised at the end.
    """
    require_within("threshold", threshold, 0, 1)
    if labels is not None and not out:
        raise FovealError("--labels", "needs a folder", "Give one with --out")
    loaded = model if isinstance(model, Model) else load(model)
    sources = [sources] if isinstance(sources, str | int | Path) else sources
    found = find_sources(sources, meshes=loaded.card.sense == "depth")
    if not out:
        return _Pass(loaded, threshold, quiet).over(list(found))
    moving = {source: name for source, name in found.items() if is_moving(source)}
    require_apart(Path(out), [Path(str(source)) for source in sources if not is_camera_or_url(source)])
    if labels is not None:
        return _labelled(_Pass(loaded, threshold, quiet).over(list(found)), loaded, Path(out), labels)
    pictures = {Path(str(source)): name for source, name in found.items() if source not in moving}
    videos = video_paths(moving, Path(out)) if moving else {}
    return _Pass(loaded, threshold, quiet, savers(loaded, pictures, Path(out)), videos).over(list(found))


def _labelled(outcomes: Generator[Outcome], model: Model[Any], out: Path, format: str) -> Generator[Outcome]:
    from foveal.runtime.prelabels import Prelabels  # the data's formats take a while to load

    with closing(outcomes), Prelabels(out, format, model.card.task, model.classes) as kept:
        for outcome in outcomes:
            if isinstance(outcome, Prediction):
                kept.add(outcome)
            yield outcome


@dataclass(frozen=True)
class _Pass:
    """One pass over the sources. Pictures go through the `savers`, and frames into their `videos`."""

    model: Model[Any]
    threshold: float | None
    quiet: bool
    savers: Sequence[Saver] = ()
    videos: Mapping[Address, Path] = field(default_factory=dict)

    def over(self, sources: Sequence[Address]) -> Generator[Outcome]:
        stills: list[Address] = []
        read, faults = 0, []
        for moves, group in groupby(sources, is_moving):
            if moves:
                for source in group:
                    try:
                        yield from self._frames(source)
                    except Unreadable as fault:
                        faults.append(fault)
                continue
            stills += (paths := list(group))
            for outcome in self._pictures(paths):
                if isinstance(outcome, Unreadable) and len(sources) == 1:
                    raise outcome
                read += isinstance(outcome, Prediction)
                yield outcome
        if stills and not read:
            remedy = "Give whole JPEG or PNG files"
            faults.append(Unreadable(str(stills[0]), "no picture could be read", remedy))
        for further in faults[1:]:
            faults[0].add_note(str(further))
        if faults:
            raise faults[0]

    def _pictures(self, paths: Sequence[Address]) -> Iterator[Outcome]:
        def saved(outcome: Outcome) -> Outcome:
            if isinstance(outcome, Prediction):
                for save in self.savers:
                    save(outcome)
            return outcome

        outcomes = self.model.predict(paths, threshold=self.threshold)
        return map_ahead(saved, outcomes, cores()) if self.savers else outcomes

    def _frames(self, source: Address) -> Iterator[Prediction[Any]]:
        from foveal.runtime.progress import counting_frames
        from foveal.runtime.video import open_frames

        with ExitStack() as stack:
            frames, drawn = stack.enter_context(open_frames(source)), self.videos.get(source)
            save = drawn and stack.enter_context(video_saver(self.model, drawn, frames.fps))
            predictions = self.model.watch(frames, threshold=self.threshold)
            counted = counting_frames(predictions, frames.name, frames.count, quiet=self.quiet)
            for prediction in stack.enter_context(closing(counted)):
                if save:
                    save(prediction)
                yield prediction
