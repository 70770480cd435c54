"""Scoring a saved model on a data set."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foveal.core.errors import FovealError
from foveal.data import read_dataset, select_split
from foveal.evaluation.pairs import Pairs, knows_any
from foveal.evaluation.protocols import PROTOCOLS, choose_protocol
from foveal.evaluation.seen import count_seen
from foveal.runtime.model import Model, load


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`problems` says what was left out, and whatever else bears on the scores."""

    protocol: str
    split: str
    images: int
    metrics: dict[str, float]
    classes: dict[str, Any]
    """A `ClassScore` each for a detector, an `Overlap` each under `miou`, and else a `ClassAccuracy` each."""
    problems: tuple[str, ...]


def evaluate(
    model: Model[Any] | str | Path,
    data: str | Path,
    *,
    split: str | None = None,
    protocol: str | None = None,
    ignore: Collection[str] = (),
) -> Evaluation:
    """Score on a split: unless one is named, test, else val, else every picture. Classes match by name."""
    loaded = model if isinstance(model, Model) else load(model)
    protocol = choose_protocol(loaded.card.task, protocol)
    dataset = read_dataset(
        data, loaded.card.task, ignore=ignore or loaded.card.ignore, sense=loaded.card.sense
    )
    split, samples = select_split(dataset, split)
    PROTOCOLS[protocol].require(Path(data), samples, loaded.classes)
    names = sorted({name for sample in samples for name in sample.classes})
    if not names:
        raise FovealError(data, f"has no object to find in {split}", "Choose another split with --split")
    if not knows_any(loaded.classes, names):
        cause = f"has the classes {', '.join(names)}, but the model knows {', '.join(loaded.classes)}"
        raise FovealError(data, cause, "Give data with the model's class names")

    problems = [str(problem) for problem in dataset.problems if problem.severity == "error"]
    if dataset.ignore and not ignore:
        problems.append(f"{', '.join(dataset.ignore)}: ignored in the masks, as in training")
    unknown = [name for name in names if name not in loaded.classes]
    problems += [f"{name}: the model doesn't know this class, so it scores 0" for name in unknown]
    pairs = Pairs(loaded, samples, dataset.ignore)
    scores = PROTOCOLS[protocol].score(pairs)
    if not pairs.read:
        raise FovealError(data, f"has no readable picture in {split}", "Run `foveal check` on it")
    problems += [fault.left_out for fault in pairs.faults]
    if seen := count_seen(loaded.folder, pairs.read):
        problems.append(
            f"{split}: the model learnt from {seen} of these pictures, so the scores are too high"
        )
    return Evaluation(protocol, split, len(pairs.read), scores.metrics, scores.classes, tuple(problems))
