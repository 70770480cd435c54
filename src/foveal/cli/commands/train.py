"""`foveal train`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import foveal
from foveal.cli import output
from foveal.cli.options import Json
from foveal.training.settings import Settings


def command(
    data: Path, /, *, settings: Annotated[Settings | None, Parameter(name="*")] = None, json: Json = False
) -> None:
    """Train a model, and write it with its report to a new folder.

    Args:
        data: A folder of labelled pictures, or its label file.
    """
    run = foveal.train(data, **asdict(settings or Settings()))
    if json:
        fields = asdict(run)
        output.show_json({"run": fields.pop("path"), **fields})
    else:
        output.show_metrics(f"{run.path}, on validation", run.metrics)
        print(run.report)
