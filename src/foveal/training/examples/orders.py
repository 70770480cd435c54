"""The order in which examples are drawn, with rare classes perhaps more often than they occur."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from foveal.core.boxes import Floats
from foveal.data import Sample


def chances(classes: Sequence[Collection[str]], evenness: float) -> Floats:
    """For examples of these classes. At 0 each is as likely as any other, and at 1 each class is."""
    counts = Counter(name for each in classes for name in each)
    # An example goes by its rarest class, and one with none by the commonest.
    commonest = max(counts.values())
    rarest = [min((counts[name] for name in each), default=commonest) for each in classes]
    weights = np.array(rarest, float) ** -evenness
    return np.asarray(weights / weights.sum())


def fair_sample(samples: Sequence[Sample], count: int) -> list[Sample]:
    """At most so many, the same each time, in random order."""
    return [samples[row] for row in np.random.default_rng(0).permutation(len(samples))[:count]]


def rare_first(samples: Sequence[Sample], rng: np.random.Generator) -> list[Sample]:
    """Shuffled so that a reader who stops early has met the classes about equally."""
    waits = rng.exponential(size=len(samples)) / chances([sample.subjects for sample in samples], 1)
    return [samples[row] for row in np.argsort(waits)]


def one_round(chances: Floats, rng: np.random.Generator) -> list[int]:
    """As many rows as there are chances, shuffled, each as often as it is due, give or take one."""
    evenly = (np.arange(len(chances)) + rng.random()) / len(chances)
    rows: list[int] = rng.permutation(np.searchsorted(chances.cumsum()[:-1], evenly)).tolist()
    return rows


def endless_rows(chances: Floats, rng: np.random.Generator) -> Iterator[int]:
    while True:
        yield from one_round(chances, rng)


def endless_batches(chances: Floats, count: int, rng: np.random.Generator) -> Iterator[list[int]]:
    rows = endless_rows(chances, rng)
    while True:
        yield [next(rows) for _ in range(count)]
