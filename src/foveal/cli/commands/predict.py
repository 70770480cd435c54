"""`foveal predict`."""

from contextlib import ExitStack, closing
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

import foveal
from foveal.cli import output
from foveal.cli.options import Json
from foveal.core.errors import Unreadable

if TYPE_CHECKING:
    from foveal.runtime.addresses import Address
    from foveal.runtime.saving import Saver


def command(
    model: Path,
    sources: list[str],
    /,
    *,
    out: Path | None = None,
    threshold: Annotated[float | None, Parameter(validator=validators.Number(gte=0, lte=1))] = None,
    json: Json = False,
) -> None:
    """Find what is in pictures, videos, or the view of a camera.

    Args:
        model: A run's or an export's folder.
        sources: Pictures, meshes, videos, folders of them, a camera's number, or a stream's URL.
        out: A folder for copies with the results drawn, and for a segmenter's masks.
        threshold: The lowest score to report; otherwise the one that training stored.
    """
    from foveal.runtime.addresses import is_moving, public_name
    from foveal.runtime.saving import savers
    from foveal.runtime.sources import find_sources, require_apart, video_paths

    loaded = foveal.load(model)
    found = find_sources(sources, meshes=loaded.card.sense == "depth")
    moving = {source: name for source, name in found.items() if is_moving(source)}
    pictures = {Path(str(source)): name for source, name in found.items() if source not in moving}
    if out:
        require_apart(out, [Path(source) for source in sources if source not in moving])
    saves = savers(loaded, pictures, out) if out else []
    videos = video_paths(moving, out) if out and moving else {}

    read, faults = 0, []
    for is_still, group in groupby(found, lambda source: source not in moving):
        if is_still:
            read += _show_pictures(loaded, list(group), saves, threshold, json, is_lone=len(found) == 1)
            continue
        for source in group:
            try:
                _show_video(loaded, source, videos.get(source), threshold, json)
            except Unreadable as fault:
                faults.append(fault)
    if pictures and not read:
        faults.append(
            Unreadable(public_name(sources[0]), "no picture could be read", "Give whole JPEG or PNG files")
        )
    for earlier in faults[:-1]:
        output.warn(str(earlier))
    if faults:
        raise faults[-1]


def _show_pictures(
    model: "foveal.Model[Any]",
    paths: "list[Address]",
    saves: "list[Saver]",
    threshold: float | None,
    as_json: bool,
    *,
    is_lone: bool,
) -> int:
    """How many could be read."""
    read = 0
    for outcome in model.predict(paths, threshold=threshold):
        if isinstance(outcome, Unreadable):
            if is_lone:
                raise outcome
            output.warn(outcome.left_out)
            continue
        read += 1
        for save in saves:
            save(outcome)
        output.show_prediction(outcome, as_json=as_json)
    return read


def _show_video(
    model: "foveal.Model[Any]", source: "Address", drawn: Path | None, threshold: float | None, as_json: bool
) -> None:
    from foveal.cli.progress import counting_frames
    from foveal.runtime.saving import video_saver
    from foveal.runtime.video import open_frames

    with ExitStack() as stack:
        frames = stack.enter_context(open_frames(source))
        save = stack.enter_context(video_saver(model, drawn, frames.fps)) if drawn else None
        predictions = counting_frames(model.watch(frames, threshold=threshold), frames.name, frames.count)
        for prediction in stack.enter_context(closing(predictions)):
            if save:
                save(prediction)
            output.show_prediction(prediction, as_json=as_json)
