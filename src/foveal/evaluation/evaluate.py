"""Scoring a saved model on a data set."""

from dataclasses import dataclass
from pathlib import Path

from foveal.core.errors import FovealError
from foveal.core.pictures import UnreadablePicture
from foveal.data import read_dataset, select_split
from foveal.evaluation.protocols import PROTOCOLS
from foveal.evaluation.scores import ClassScore, count_objects
from foveal.evaluation.seen import count_seen
from foveal.runtime.model import Model, load


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`problems` says what was left out, and whatever else bears on the scores."""

    protocol: str
    split: str
    images: int
    metrics: dict[str, float]
    classes: dict[str, ClassScore]
    problems: tuple[str, ...]


def evaluate(
    model: Model | str | Path, data: str | Path, *, split: str | None = None, protocol: str = "coco"
) -> Evaluation:
    """Score on a split: unless one is named, test, else val, else every picture. Classes match by name."""
    if protocol not in PROTOCOLS:
        raise FovealError(protocol, "is not a protocol", f"Choose from {', '.join(PROTOCOLS)}")
    model = model if isinstance(model, Model) else load(model)
    dataset = read_dataset(data)
    split, samples = select_split(dataset, split)
    names = count_objects([sample.objects for sample in samples])
    if not names:
        raise FovealError(data, f"has no object to find in {split}", "Choose another split with --split")
    unknown = [name for name in names if name not in model.classes]
    if len(unknown) == len(names):
        cause = f"has the classes {', '.join(names)}, but the model knows {', '.join(model.classes)}"
        raise FovealError(data, cause, "Give data with the model's class names")

    problems = [str(problem) for problem in dataset.problems if problem.severity == "error"]
    problems += [f"{name}: the model doesn't know this class, so it scores 0" for name in unknown]
    scored, found = [], []
    for sample, outcome in zip(samples, model.predict((s.path for s in samples), threshold=0), strict=True):
        if isinstance(outcome, UnreadablePicture):
            problems.append(outcome.left_out)
        else:
            scored.append(sample)
            found.append(outcome.found)
    if not scored:
        raise FovealError(data, f"has no readable picture in {split}", "Run `foveal check` on it")
    if seen := count_seen(model.folder, scored):
        problems.append(
            f"{split}: the model learnt from {seen} of these pictures, so the scores are too high"
        )
    scores = PROTOCOLS[protocol]([sample.objects for sample in scored], found)
    return Evaluation(protocol, split, len(scored), scores.metrics, scores.classes, tuple(problems))
