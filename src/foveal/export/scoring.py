"""The scores by which an export is compared with its source."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from foveal.data import Sample
from foveal.evaluation.pairs import Pairs
from foveal.evaluation.protocols import PROTOCOLS, choose_protocol
from foveal.runtime.engine import engines_for
from foveal.runtime.model import Model, load

Metrics: TypeAlias = dict[str, float]


def worst_score(
    folder: Path, samples: Sequence[Sample], known: Mapping[str, Metrics], say: Callable[[str], None]
) -> Metrics:
    """Engines round int8 differently, and any may come to run the export. Some scores may be `known`."""
    scores = dict(known)
    for engine in engines_for(folder / load(folder).card.graphs[0].file):
        if engine not in scores:
            say(f"Scoring the export on {engine}")
            scores[engine] = score(load(folder, engine=engine), samples)[0]
    first, *_ = scores.values()
    return {name: min(each[name] for each in scores.values()) for name in first}


def score(model: Model[Any], samples: Sequence[Sample]) -> tuple[Metrics, int]:
    """The judged metrics, and how many of the pictures could be read."""
    pairs, protocol = Pairs(model, samples, model.card.ignore), PROTOCOLS[choose_protocol(model.card.task)]
    metrics = protocol.score(pairs).metrics
    if not pairs.read:
        raise pairs.faults[0]
    return {name: metrics[name] for name in protocol.judged_by}, len(pairs.read)
