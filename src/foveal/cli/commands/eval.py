"""`foveal eval`."""

from pathlib import Path

import foveal
from foveal.cli import output
from foveal.cli.options import Ignore, Json


def command(
    model: Path,
    data: Path,
    /,
    *,
    split: str | None = None,
    protocol: str | None = None,
    ignore: Ignore = (),
    json: Json = False,
) -> None:
    """Score a model on labelled pictures.

    Args:
        model: A run's or an export's folder.
        data: A folder of labelled pictures or of meshes, or its label file.
        split: Otherwise test, else val, else all the pictures.
        protocol: For a detector, coco (the default), voc07 or voc12; for a segmenter, miou or followme.
    """
    evaluation = foveal.evaluate(model, data, split=split, protocol=protocol, ignore=ignore)
    output.show_evaluation(evaluation, as_json=json)
