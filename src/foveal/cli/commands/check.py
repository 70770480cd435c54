"""`foveal check`."""

from pathlib import Path

import foveal
from foveal.cli import output
from foveal.cli.options import Ignore, Json, Senses


def command(
    data: Path, /, *, task: str | None = None, ignore: Ignore = (), sense: Senses = None, json: Json = False
) -> int:
    """Say what is in a data set, and what is wrong with it.

    Args:
        data: A folder of labelled pictures, or its label file.
        task: The task to read the labels for; otherwise the one that they suit.
    """
    dataset = foveal.check(data, task=task, ignore=ignore, sense=sense)
    (output.show_json if json else output.show_summary)(dataset.summary())
    return int(any(problem.severity == "error" for problem in dataset.problems))
