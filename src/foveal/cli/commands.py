"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

import foveal
from foveal.cli import output
from foveal.render.settings import ViewSettings
from foveal.training.settings import Settings

app = App(
    name="foveal",
    help="Teach a robot to see on an ordinary computer.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
Json = Annotated[bool, Parameter(help="Print the result as JSON.")]
Ignore = Annotated[
    tuple[str, ...], Parameter(help="A class name or mask value whose pixels don't count. May repeat.")
]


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
def check(data: Path, /, *, task: str | None = None, ignore: Ignore = (), json: Json = False) -> int:
    """Say what is in a data set, and what is wrong with it.

    Args:
        data: A folder of labelled pictures, or its label file.
        task: The task to read the labels for; otherwise the one that they suit.
    """
    dataset = foveal.check(data, task=task, ignore=ignore)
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
        model: A run's folder.
        data: A folder of labelled pictures, or its label file.
        split: Otherwise test, else val, else all the pictures.
        protocol: For a detector, coco (the default), voc07 or voc12; for a segmenter, miou (the default)
            or followme.
    """
    evaluation = foveal.evaluate(model, data, split=split, protocol=protocol, ignore=ignore)
    output.show_evaluation(evaluation, as_json=json)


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
    """Find what is in pictures.

    Args:
        model: A run's folder.
        sources: Pictures, and folders of them.
        out: A folder for copies with the results drawn, and for a segmenter's masks.
        threshold: The lowest score to report; otherwise the one that training stored.
    """
    from foveal.core.pictures import UnreadablePicture
    from foveal.runtime.saving import savers
    from foveal.runtime.sources import find_pictures

    loaded, pictures = foveal.load(model), find_pictures(sources)
    saves = savers(loaded, pictures, sources, out) if out else []
    read = 0
    for outcome in loaded.predict(pictures, threshold=threshold):
        if isinstance(outcome, UnreadablePicture):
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


@app.command
def render(
    meshes: Path,
    /,
    *,
    out: Path,
    settings: Annotated[ViewSettings | None, Parameter(name="*")] = None,
    json: Json = False,
) -> None:
    """Turn meshes into depth pictures.

    Args:
        meshes: An OFF, OBJ, STL, PLY or GLB file, or a folder of them.
        out: A new folder for the pictures, or an earlier one to bring up to date.
    """
    rendering = foveal.render_meshes(meshes, out, **asdict(settings or ViewSettings()))
    (output.show_json if json else output.show_rendering)(rendering.summary())
