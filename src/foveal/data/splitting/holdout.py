"""Setting pictures aside for validation: the same each time, and with no near-copy left in training."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from foveal.data.dataset import Sample

_ROBOFLOW_COPY = re.compile(r"(.+)\.rf\.[0-9a-zA-Z]+")


def set_aside(
    samples: Sequence[Sample], count: int, identity: Mapping[Path, str], among: Sequence[Sample]
) -> set[Path]:
    """About `count` of the samples, all from `among`. Each class stays behind, and comes too if it can."""
    allowed = {sample.path for sample in among}
    families = _families(samples, identity)
    classes = [classes_in(family) for family in families]
    remaining = Counter(name for names in classes for name in names)
    free = [row for row, family in enumerate(families) if all(sample.path in allowed for sample in family)]
    chosen: set[Path] = set()
    covered: set[str] = set()

    def take(row: int, limit: int) -> bool:
        family = families[row]
        if family[0].path in chosen or (chosen and len(chosen) + len(family) > limit):
            return False
        if any(remaining[name] == 1 for name in classes[row]):
            return False
        remaining.subtract(classes[row])
        covered.update(classes[row])
        chosen.update(sample.path for sample in family)
        return True

    # A small set may give up to half of its pictures to show every class, rarest first.
    generous = max(count, min(len(samples) // 2, len(remaining) * round(len(samples) / len(families))))
    for name in sorted(remaining, key=lambda name: (remaining[name], name)):
        for row in free:
            if name in covered or (name in classes[row] and take(row, generous)):
                break
    for row in free:
        take(row, count)
    return chosen if covered else set()


def classes_in(samples: Sequence[Sample]) -> set[str]:
    """The classes that these pictures can teach or test."""
    return {name for sample in samples for name in sample.subjects}


def _families(samples: Sequence[Sample], identity: Mapping[Path, str]) -> list[list[Sample]]:
    """Identical files, copies of one photo and views of one thing, grouped, and shuffled by name alone."""
    leaders: dict[str, str] = {}

    def leader(key: str) -> str:
        while (above := leaders.get(key, key)) != key:
            key = above
        return key

    for sample in samples:
        if copy := _ROBOFLOW_COPY.fullmatch(sample.path.stem):
            leaders[leader(identity[sample.path])] = leader(f"copy of {copy[1]}")
        if sample.view_of:
            leaders[leader(identity[sample.path])] = leader(f"view of {sample.view_of}")
    families = defaultdict(list)
    for sample in samples:
        families[leader(identity[sample.path])].append(sample)
    return sorted(families.values(), key=lambda family: _shuffled(family[0]))


def _shuffled(sample: Sample) -> bytes:
    return hashlib.sha256(os.fsencode(sample.view_of or sample.path.name)).digest()
