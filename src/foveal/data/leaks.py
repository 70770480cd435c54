"""Pictures that lie in two splits, as the same file or as near-duplicates."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from foveal.core.depth import Sense
from foveal.core.naming import role
from foveal.core.parallel import cores, map_ahead
from foveal.data.dataset import Dataset, Sample
from foveal.data.duplicates import identities
from foveal.data.likeness import meshes, pictures
from foveal.data.likeness.search import Lead
from foveal.data.splits import with_role

IDENTICAL = "identical"
_ORDER = ("train", "val", "test", "trainval")
_MOST_TRIES = 4  # for each picture and other split, so that a set of look-alikes takes linear time too


class Likeness(Protocol):
    """What a module in `likeness` provides."""

    def glance(self, sample: Sample, sense: Sense) -> Any:
        """Decode a file, and keep the little that `propose` needs."""

    def propose(self, copies: Sequence[Any], originals: Sequence[Any]) -> list[Lead]: ...

    def confirm(
        self, copy: Sample, original: Sample, glances: Sequence[Any], lead: Lead, sense: Sense
    ) -> str | None: ...


@dataclass(frozen=True)
class Duplicate:
    """A picture in one split and its `twin` in another."""

    sample: Sample
    split: str
    twin: Sample
    twin_split: str
    kind: str
    """`IDENTICAL` for the same bytes, else how the two differ."""

    def describe(self) -> str:
        twin = "the same picture" if self.kind == IDENTICAL else f"a near-duplicate ({self.kind})"
        return f"is in {self.split}, and {twin} is in {self.twin_split} ({self.twin.path})"

    def summary(self) -> dict[str, str]:
        """Ready for JSON."""
        twin = {"twin": str(self.twin.path), "twin_split": self.twin_split}
        return {"path": str(self.sample.path), "split": self.split, **twin, "kind": self.kind}


class _Member(NamedTuple):
    sample: Sample
    split: str


def likeness_for(dataset: Dataset) -> Likeness:
    if dataset.format == "meshes":
        return meshes
    return pictures


def find_duplicates(dataset: Dataset, glances: Mapping[Path, Any]) -> list[Duplicate]:
    """Across training, validation and test. With no `glances`, only identical files are found."""
    identity = identities(with_role(dataset, "train", "val", "trainval", "test"))
    first_seen: dict[str, _Member] = {}
    found = []
    for name in sorted(filter(role, dataset.splits), key=lambda name: _ORDER.index(role(name) or "")):
        for sample in dataset.splits[name]:
            first = first_seen.setdefault(identity[sample.path], _Member(sample, name))
            is_expected = role(name) == "trainval" and role(first.split) != "test"
            if role(name) != role(first.split) and not is_expected:
                found.append(Duplicate(sample, name, *first, IDENTICAL))
    if not glances:
        return found
    sides = defaultdict(list)
    for member in first_seen.values():  # what trainval alone has is learnt from
        sides["train" if role(member.split) == "trainval" else role(member.split)].append(member)
    ordered = [sides[each] for each in ("train", "val", "test") if each in sides]
    return found + _near_duplicates(ordered, dataset, glances)


def _near_duplicates(
    sides: Sequence[Sequence[_Member]], dataset: Dataset, glances: Mapping[Path, Any]
) -> list[Duplicate]:
    """For each picture, at most one from each side before its own. Either may be the copy."""
    likeness = likeness_for(dataset)
    seen = [[glances[member.sample.path] for member in side] for side in sides]
    tries = defaultdict(list)
    for ours, theirs in permutations(range(len(sides)), 2):
        for lead in likeness.propose(seen[ours], seen[theirs]):
            earlier, later = sorted([(ours, lead.query), (theirs, lead.stored)])
            tries[later, earlier[0]].append((lead, (ours, lead.query), (theirs, lead.stored)))

    def settle(key: tuple[tuple[int, int], int]) -> Duplicate | None:
        best: dict[object, Any] = {}
        for lead, *pair in sorted(tries[key]):
            best.setdefault((*pair, lead.query_form), (lead, pair))
        for lead, pair in list(best.values())[:_MOST_TRIES]:
            copy, original = (sides[side][row].sample for side, row in pair)
            looks = [seen[side][row] for side, row in pair]
            if kind := likeness.confirm(copy, original, looks, lead, dataset.sense):
                earlier, later = (sides[side][row] for side, row in sorted(pair))
                return Duplicate(later.sample, later.split, earlier.sample, earlier.split, kind)
        return None

    return list(filter(None, map_ahead(settle, sorted(tries), cores())))
