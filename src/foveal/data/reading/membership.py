"""Which split each picture is in: what the set's lists say, else what its folders and files are called."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from foveal.core.naming import role, split_in
from foveal.data.dataset import Sample
from foveal.data.files.folder import Folder, Listing
from foveal.data.findings import Findings
from foveal.data.labelling import Entry
from foveal.data.reading.pairing import Mention, PictureIndex

_ORDER = ("train", "val", "trainval", None, "test")


def sort_into_splits(
    samples: dict[Path, Sample],
    paired: dict[Path, list[Entry]],
    listings: list[Listing],
    folder: Folder,
    index: PictureIndex,
    findings: Findings,
) -> dict[str, tuple[Sample, ...]]:
    """The samples by split. One in no split is reported."""
    members: dict[str, set[Path]] = defaultdict(set)
    for listing in listings:
        found = index.locate(list(map(Mention, listing.pictures)), listing.base, listing.split)
        found = [[picture for picture in pictures if picture in paired] or pictures for pictures in found]
        members[listing.split].update(pictures[0] for pictures in found if len(pictures) == 1)
        lost = [line for line, pictures in zip(listing.pictures, found, strict=True) if len(pictures) != 1]
        if not listing.source.is_relative_to(folder.scope):
            continue  # the user asks for a part of the set that this file lists
        if members[listing.split].isdisjoint(paired):
            findings.warn(listing.source, f"its {listing.split} split has no labelled picture")
        elif lost:
            findings.warn(listing.source, f"{len(lost)} of its lines name no one picture, such as {lost[0]}")

    listed = set().union(*members.values())
    declared = {role(name) for name, pictures in members.items() if pictures}
    unlisted = {picture: paired[picture] for picture in samples if picture not in listed}
    for name, pictures in _by_name(unlisted, folder.top).items():
        if role(name) not in declared:
            members[name] |= pictures

    return gather_splits(samples, members, folder.given, findings)


def gather_splits(
    samples: dict[Path, Sample], members: Mapping[str, set[Path]], given: Path, findings: Findings
) -> dict[str, tuple[Sample, ...]]:
    """The samples of each split's `members`, with training's first."""
    splits = {
        name: chosen
        for name in sorted(members, key=lambda name: (_ORDER.index(role(name)), name))
        if (chosen := tuple(sample for path, sample in samples.items() if path in members[name]))
    }
    placed = set().union(*members.values())
    rest = tuple(sample for path, sample in samples.items() if path not in placed)
    if not splits:
        return {"all": rest} if rest else {}
    if rest and all(role(name) in ("val", "test") for name in splits):
        findings.warn(given, f"labelled pictures in no split form the split `rest` ({len(rest)})")
        return {"rest": rest, **splits}
    for sample in rest:
        findings.warn(sample.path, f"is labelled but in no split ({', '.join(splits)}), and is left out")
    return splits


def _by_name(paired: dict[Path, list[Entry]], top: Path) -> dict[str, set[Path]]:
    def parts(path: Path) -> tuple[str, ...]:
        return path.parts[len(top.parts) if path.parts[: len(top.parts)] == top.parts else -3 : -1]

    def named(*, loosely: bool) -> dict[str, set[Path]]:
        members = defaultdict(set)
        for picture, entries in paired.items():
            for entry in entries:
                file = [] if entry.picture is None else [entry.source.stem.removeprefix("instances_")]
                folders = parts(entry.source), parts(picture)
                names = ([entry.split], file, *(folders[::-1] if entry.mask_of else folders))
                if name := next(filter(None, (split_in(each, loosely=loosely) for each in names)), None):
                    members[name].add(picture)
        return members

    # `fish_test` is a split beside `fish_train`, but `test_tubes` alone is not.
    members = named(loosely=True)
    return members if len(set(map(role, members))) > 1 else named(loosely=False)
