"""`foveal predict`."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter, validators

import foveal
from foveal.cli import output
from foveal.cli.options import Json
from foveal.core.errors import Unreadable

if TYPE_CHECKING:
    from foveal.runtime.addresses import Address
    from foveal.runtime.model import Prediction
    from foveal.runtime.saving import Saver


def command(
    model: Path,
    sources: list[str],
    /,
    *,
    out: Path | None = None,
    labels: Literal["voc", "yolo", "coco", "masks"] | None = None,
    threshold: Annotated[float | None, Parameter(validator=validators.Number(gte=0, lte=1))] = None,
    json: Json = False,
) -> None:
    """Find what is in pictures, videos, or the view of a camera.

    Args:
        model: A run's or an export's folder.
        sources: Pictures, meshes, videos, folders of them, a camera's number, or a stream's URL.
        out: A folder for copies with the results drawn, and for a segmenter's masks.
        labels: Write --out as a data set in this format, to be corrected, in place of drawings.
        threshold: The lowest score to report; otherwise the one that training stored.
    """
    from foveal.runtime.addresses import is_moving
    from foveal.runtime.saving import savers
    from foveal.runtime.sources import find_sources, require_apart, video_paths

    if labels and not out:
        raise foveal.FovealError("--labels", "needs a folder", "Give one with --out")
    loaded = foveal.load(model)
    found = find_sources(sources, meshes=loaded.card.sense == "depth")
    moving = {source: name for source, name in found.items() if is_moving(source)}
    pictures = {Path(str(source)): name for source, name in found.items() if source not in moving}
    if out:
        require_apart(out, [Path(source) for source in sources if source not in moving])
    if out and labels:
        from foveal.runtime.prelabels import Prelabels

        with Prelabels(out, labels, loaded.card.task, loaded.classes) as kept:
            _Showing(loaded, threshold, json, every=[kept.add]).show(list(found))
    elif out:
        videos = video_paths(moving, out) if moving else {}
        _Showing(loaded, threshold, json, stills=savers(loaded, pictures, out), videos=videos).show(
            list(found)
        )
    else:
        _Showing(loaded, threshold, json).show(list(found))


@dataclass(frozen=True)
class _Showing:
    """Prints each result, and saves it: by `every` saver, by those for `stills`, or in its drawn video."""

    model: "foveal.Model[Any]"
    threshold: float | None
    as_json: bool
    every: "Sequence[Saver]" = ()
    stills: "Sequence[Saver]" = ()
    videos: "dict[Address, Path]" = field(default_factory=dict)

    def show(self, sources: "Sequence[Address]") -> None:
        """A source that fails doesn't stop the next, and its fault is raised at the end."""
        from foveal.runtime.addresses import is_moving

        read, faults = 0, []
        for moves, group in groupby(sources, is_moving):
            if not moves:
                read += self._pictures(list(group), is_lone=len(sources) == 1)
                continue
            for source in group:
                try:
                    self._video(source)
                except Unreadable as fault:
                    faults.append(fault)
        if not read and (stills := [source for source in sources if not is_moving(source)]):
            faults.append(
                Unreadable(str(stills[0]), "no picture could be read", "Give whole JPEG or PNG files")
            )
        for earlier in faults[:-1]:
            output.warn(str(earlier))
        if faults:
            raise faults[-1]

    def _pictures(self, paths: "list[Address]", *, is_lone: bool) -> int:
        """How many could be read."""
        read = 0
        for outcome in self.model.predict(paths, threshold=self.threshold):
            if not isinstance(outcome, Unreadable):
                read += 1
                self._keep(outcome, self.stills)
            elif is_lone:
                raise outcome
            else:
                output.warn(outcome.left_out)
        return read

    def _video(self, source: "Address") -> None:
        from foveal.cli.progress import counting_frames
        from foveal.runtime.saving import video_saver

        with ExitStack() as stack:
            frames, drawn = stack.enter_context(foveal.open_frames(source)), self.videos.get(source)
            saves = [stack.enter_context(video_saver(self.model, drawn, frames.fps))] if drawn else []
            predictions = self.model.watch(frames, threshold=self.threshold)
            for each in stack.enter_context(closing(counting_frames(predictions, frames.name, frames.count))):
                self._keep(each, saves)

    def _keep(self, prediction: "Prediction[Any]", saves: "Sequence[Saver]") -> None:
        for save in (*self.every, *saves):
            save(prediction)
        output.show_prediction(prediction, as_json=self.as_json)
