"""`foveal check`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import foveal
from foveal.cli import output
from foveal.cli.options import Ignore, Json, Senses

if TYPE_CHECKING:
    from foveal.evaluation.suspects import Suspect

_SUSPECTS_SHOWN = 20


def command(
    data: Path,
    /,
    *,
    task: str | None = None,
    out: Path | None = None,
    model: Path | None = None,
    decode: Annotated[bool, Parameter(negative="--no-decode")] = True,
    ignore: Ignore = (),
    sense: Senses = None,
    json: Json = False,
) -> int:
    """Say what is in a data set, and what is wrong with it.

    Args:
        data: A folder of labelled pictures, or its label file.
        task: The task to read the labels for; otherwise the model's, or the one that they suit.
        out: An HTML page to write for exploring the set, or a folder for check.html.
        model: A run's folder. Ranks the labels that are likeliest to be wrong or missing.
        decode: Decode every picture, which finds truncated files and near-duplicates.
    """
    audit = foveal.check(data, task, ignore=ignore, sense=sense, decode=decode, model=model, out=out)
    (output.show_json if json else output.show_summary)(audit.summary())
    if audit.suspects is not None and not json:
        _show_suspects(audit.suspects)
    if audit.page:
        output.tell(f"Wrote {audit.page}")
    return int(any(problem.severity == "error" for problem in audit.problems))


def _show_suspects(suspects: "Sequence[Suspect]") -> None:
    shown = suspects[:_SUSPECTS_SHOWN]
    print(
        f"Suspect labels, likeliest first ({len(shown)} of {len(suspects):,}):"
        if shown
        else "The model disputes no label."
    )
    for each in shown:
        place = "" if each.box is None else f" at {', '.join(f'{edge:.0f}' for edge in each.box)}"
        print(f"  {each.score:.2f}  {each.sample.path}: {each.describe()}{place}")
