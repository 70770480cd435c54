"""`foveal predict`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

import foveal
from foveal.cli import output
from foveal.cli.options import Json
from foveal.core.errors import Unreadable


def command(
    model: Path,
    sources: list[Path],
    /,
    *,
    out: Path | None = None,
    threshold: Annotated[float | None, Parameter(validator=validators.Number(gte=0, lte=1))] = None,
    json: Json = False,
) -> None:
    """Find what is in pictures.

    Args:
        model: A run's folder.
        sources: Pictures or meshes, and folders of them.
        out: A folder for copies with the results drawn, and for a segmenter's masks.
        threshold: The lowest score to report; otherwise the one that training stored.
    """
    from foveal.runtime.saving import savers
    from foveal.runtime.sources import find_pictures

    loaded = foveal.load(model)
    pictures = find_pictures(sources, meshes=loaded.card.sense == "depth")
    saves = savers(loaded, pictures, sources, out) if out else []
    read = 0
    for outcome in loaded.predict(pictures, threshold=threshold):
        if isinstance(outcome, Unreadable):
            if len(pictures) == 1:
                raise outcome
            output.warn(outcome.left_out)
            continue
        read += 1
        for save in saves:
            save(outcome)
        output.show_prediction(outcome, as_json=json)
    if not read:
        raise foveal.FovealError(sources[0], "no picture could be read", "Give whole JPEG or PNG files")
