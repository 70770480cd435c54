"""The data that a run's settings ask for, divided for training."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from foveal.core.depth import Sense
from foveal.core.errors import FovealError
from foveal.data import Problem, Sample, TrainingSplit, read_dataset
from foveal.data.splitting.combining import combine
from foveal.data.splitting.selection import with_role
from foveal.training.settings import Settings


@dataclass(frozen=True)
class Material:
    root: Path
    task: str
    sense: Sense
    classes: tuple[str, ...]
    ignore: tuple[str, ...]
    split: TrainingSplit
    test: tuple[Sample, ...]
    """Only ever compared with what an earlier run learnt from."""
    problems: tuple[Problem, ...]

    def fingerprint(self) -> str:
        """Changes if a picture or a label does, but not if the data moves."""
        content = hashlib.sha256(repr(self.classes).encode(errors="replace"))
        for sample in (*self.split.train, *self.split.val):
            areas = sample.regions and sorted(sample.regions.areas.items())
            facts = (
                sample.path.name,
                sample.path.stat().st_size,
                sample.label,
                sample.objects.labels.tolist(),
                areas,
            )
            content.update(repr(facts).encode(errors="replace") + sample.objects.boxes.tobytes())
        return content.hexdigest()[:32]


def gather_material(data: str | Path, settings: Settings) -> Material:
    dataset = read_dataset(data, settings.task, ignore=settings.ignore, sense=settings.sense)
    others = [
        read_dataset(path, dataset.task, ignore=dataset.ignore, sense=dataset.sense) for path in settings.also
    ]
    sets = [dataset, *others]
    split = combine(sets, settings.val)
    if settings.overfit:
        few = _of_every_class(split.train, settings.overfit)
        split = replace(
            split, train=few, val=few, source=f"the {len(few)} training pictures, to overfit them"
        )
    classes = tuple(dict.fromkeys(name for each in sets for name in each.classes))
    if labels := {sample.label for sample in split.train if sample.label is not None}:
        classes = tuple(name for name in classes if name in labels)
        if len(classes) < 2:
            raise FovealError(
                data, f"has only the class {classes[0]} to learn", "Give a folder for each of two or more"
            )
    test = tuple(sample for each in sets for sample in with_role(each, "test"))
    problems = dict.fromkeys((*(problem for each in sets for problem in each.problems), *split.problems))
    return Material(
        dataset.root, dataset.task, dataset.sense, classes, dataset.ignore, split, test, tuple(problems)
    )


def _of_every_class(samples: Sequence[Sample], count: int) -> tuple[Sample, ...]:
    """The first picture of each class, then the second of each, and so on."""
    by_class = defaultdict(list)
    for sample in samples:
        for name in sorted(sample.subjects):
            by_class[name].append(sample)
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*by_class.values()))
    return tuple(dict.fromkeys(filter(None, in_turn)))[:count]
