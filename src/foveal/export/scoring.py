"""The scores by which an export is compared with its source."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from foveal.data import Sample
from foveal.evaluation.pairs import Pairs
from foveal.evaluation.protocols import PROTOCOLS, choose_protocol
from foveal.runtime.engine import engines_for
from foveal.runtime.model import Model, load

Metrics: TypeAlias = dict[str, float]


def worst_score(folder: Path, samples: Sequence[Sample], say: Callable[[str], None]) -> Metrics:
    """Engines round int8 differently, and any of them may come to run the export."""
    scores: list[Mapping[str, float]] = []
    for engine in engines_for(folder / load(folder).card.graphs[0].file):
        say(f"Scoring the export on {engine}")
        scores.append(score(load(folder, engine=engine), samples)[0])
    return {name: min(each[name] for each in scores) for name in scores[0]}


def score(model: Model[Any], samples: Sequence[Sample]) -> tuple[Metrics, int]:
    """The judged metrics, and how many of the pictures could be read."""
    pairs, protocol = Pairs(model, samples, model.card.ignore), PROTOCOLS[choose_protocol(model.card.task)]
    metrics = protocol.score(pairs).metrics
    if not pairs.read:
        raise pairs.faults[0]
    return {name: metrics[name] for name in protocol.judged_by}, len(pairs.read)


def spread(samples: Sequence[Sample], most: int) -> list[Sample]:
    """Evenly through the list, which is in order of class or of time."""
    return [
        samples[row] for row in np.linspace(0, len(samples) - 1, min(most, len(samples))).round().astype(int)
    ]
