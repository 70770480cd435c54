"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

import foveal
from foveal.cli import output
from foveal.training.settings import Settings

app = App(
    name="foveal",
    help="Teach a robot to see on an ordinary computer.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
Json = Annotated[bool, Parameter(help="Print the result as JSON.")]


@app.command
def demo(*, out: Path | None = None, minutes: float = 3.0) -> None:
    """Generate labelled scenes, train on them, and score the model.

    Args:
        out: A new folder for the scenes and the run; otherwise runs/demo.
        minutes: Wall-clock time for all of it, downloads aside.
    """
    from foveal import demo

    output.tell("Drawing scenes.")
    result = demo.demo(out, minutes)
    output.show_evaluation(result.test)
    print(result.run.report)


@app.command
def check(data: Path, /, *, json: Json = False) -> int:
    """Say what is in a data set, and what is wrong with it.

    Args:
        data: A folder of labelled pictures, or its label file.
    """
    dataset = foveal.check(data)
    (output.show_json if json else output.show_summary)(dataset.summary())
    return int(any(problem.severity == "error" for problem in dataset.problems))


@app.command
def train(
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


@app.command(name="eval")
def evaluate(
    model: Path, data: Path, /, *, split: str | None = None, protocol: str = "coco", json: Json = False
) -> None:
    """Score a model on labelled pictures.

    Args:
        model: A run's folder.
        data: A folder of labelled pictures, or its label file.
        split: Otherwise test, else val, else all the pictures.
        protocol: coco, voc07 or voc12.
    """
    output.show_evaluation(foveal.evaluate(model, data, split=split, protocol=protocol), as_json=json)


@app.command
def predict(
    model: Path,
    sources: list[Path],
    /,
    *,
    out: Path | None = None,
    threshold: Annotated[float | None, Parameter(validator=validators.Number(gte=0, lte=1))] = None,
    json: Json = False,
) -> None:
    """Find the objects in pictures.

    Args:
        model: A run's folder.
        sources: Pictures, and folders of them.
        out: A folder for copies with the results drawn.
        threshold: The lowest score to report; otherwise the one that validation favoured.
    """
    from foveal.core.pictures import UnreadablePicture, write_picture
    from foveal.runtime.sources import drawing_paths, find_pictures

    loaded, pictures = foveal.load(model), find_pictures(sources)
    drawings = drawing_paths(pictures, sources, out) if out else {}
    read = 0
    for outcome in loaded.predict(pictures, threshold=threshold):
        if isinstance(outcome, UnreadablePicture):
            if len(pictures) == 1:
                raise outcome
            output.warn(outcome.left_out)
            continue
        read += 1
        if out:
            write_picture(drawings[outcome.source], loaded.draw(outcome.picture, outcome.found))
        output.show_prediction(outcome, as_json=json)
    if not read:
        raise foveal.FovealError(sources[0], "no picture could be read", "Give whole JPEG or PNG files")
