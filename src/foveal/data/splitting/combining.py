"""Several data sets as one, as VOC 2007 and 2012 usually are. Classes match by name."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from foveal.data.dataset import Dataset
from foveal.data.splitting.selection import with_role
from foveal.data.splitting.training import TrainingSplit, training_split


def combine(datasets: Sequence[Dataset], val: str | Path | None = None) -> TrainingSplit:
    """Each set is divided as it would be alone, and no set's validation or test pictures are learnt from.

    `val` applies to the first. A further set gives all of its `trainval` split, if it has one, to training.
    """
    first, *others = datasets
    if not others:
        return training_split(first, val)
    whole = [each for each in others if with_role(each, "trainval")]
    parts = [training_split(first, val), *(training_split(each) for each in others if each not in whole)]
    # A set too small to spare any validates on its own training pictures, which is of no use here.
    apart = [part for part in parts if part.val != part.train]
    splits = {
        "train": (
            *(s for part in parts for s in part.train),
            *(s for each in whole for s in with_role(each, "trainval")),
        ),
        "val": tuple(sample for part in apart for sample in part.val),
        "test": tuple(sample for each in datasets for sample in with_role(each, "test")),
    }
    joint = training_split(
        replace(first, splits={name: samples for name, samples in splits.items() if samples})
    )
    return replace(
        joint,
        source=" and ".join(dict.fromkeys(part.source for part in apart)) or joint.source,
        problems=(*(problem for part in apart for problem in part.problems), *joint.problems),
        roots=(*parts[0].roots, *(each.root for each in others)),
    )
