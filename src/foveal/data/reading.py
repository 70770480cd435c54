"""From a path to a `Dataset`: choose the format, pair labels with pictures, repair, and sort into splits."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from foveal.core.errors import FovealError
from foveal.core.pictures import picture_size
from foveal.data.dataset import Dataset, Sample
from foveal.data.findings import Findings
from foveal.data.folder import Folder, common_folder
from foveal.data.formats import FORMATS
from foveal.data.labelling import Entry, Labelling
from foveal.data.membership import sort_into_splits
from foveal.data.naming import is_part_of_a_set
from foveal.data.pairing import PictureIndex, pair
from foveal.data.repair import repair

_GIVE_BOTH = "Give the folder that holds both the pictures and their labels"
_MASK_FOLDERS = {"SegmentationClass", "SegmentationObject"}


def read_dataset(path: str | Path) -> Dataset:
    """Read the set in a folder, or the one that a label file describes. Pictures are not decoded."""
    return read(Path(path), Findings())


def read(path: Path, findings: Findings) -> Dataset:
    try:
        folder = Folder(path)
        name, files = _choose_format(folder)
        labelling = FORMATS[name].read(files, folder, findings)
    except OSError as error:
        cause = f"can't be opened ({error.strerror})"
        raise FovealError(error.filename or path, cause, "Make it readable or remove it") from error
    index = PictureIndex(folder)
    paired = pair(labelling.entries, index, findings)
    if labelling.entries and not paired:
        cause = f"found {name.upper()} labels, but could pair none with a picture ({findings.problems[-1]})"
        raise FovealError(path, cause, _GIVE_BOTH)
    _report_unlabelled(folder, paired, findings)
    samples = _samples(paired, findings)
    splits = sort_into_splits(samples, paired, labelling.listings, folder, index, findings)
    if findings.strict and not splits:
        example = "".join(f" ({problem})" for problem in findings.problems[-1:])
        raise FovealError(path, f"has no usable labelled picture{example}", "Run `foveal check` on it")

    used = {label for sample in samples.values() for label in sample.objects.labels.tolist()}
    classes = tuple(dict.fromkeys([*labelling.classes, *sorted(used)]))
    root = _root(folder, labelling, [*files, *paired])
    return Dataset(root, "detect", name, classes, splits, tuple(findings.problems))


def _choose_format(folder: Folder) -> tuple[str, list[Path]]:
    found = {
        name: files
        for name, format in FORMATS.items()
        if (folder.given.is_dir() or folder.given.suffix.lower() in format.SUFFIXES)
        and (files := format.find(folder))
    }
    if not found:
        expected = ", ".join(format.EXPECTED for format in FORMATS.values())
        raise FovealError(folder.given, f"found no labels, expected one of: {expected}", _GIVE_BOTH)
    if len(found) > 1:
        places = []
        for name, files in found.items():
            shared = common_folder(files)
            shown = files if len(files) <= 3 else [files[0] if shared == folder.scope else shared]
            places += [f"{place} ({name.upper()})" for place in shown]
        raise _several_labellings(folder.given, places)
    return found.popitem()


def _several_labellings(where: Path, places: Iterable[object]) -> FovealError:
    return FovealError(where, f"holds several labellings: {', '.join(map(str, places))}", "Pass one of them")


def _samples(paired: dict[Path, list[Entry]], findings: Findings) -> dict[Path, Sample]:
    disputed = _disputed(paired)
    samples = {}
    for picture, entries in sorted(paired.items(), key=lambda item: item[0].parts):
        try:
            if picture in disputed:
                cause = f"is labelled differently in {' and '.join(str(entry.source) for entry in entries)}"
                raise FovealError(picture, cause, "Keep one")
            size = picture_size(picture)
            samples[picture] = Sample(picture, size, repair(entries[0], picture, size, findings))
        except FovealError as fault:
            findings.leave_out(fault)
    return samples


def _disputed(paired: dict[Path, list[Entry]]) -> set[Path]:
    """The pictures whose entries disagree. Raises if that is the rule and not the exception."""

    def content(entry: Entry) -> frozenset[object]:
        boxes = map(tuple, entry.objects.boxes.tolist())
        return frozenset(zip(entry.objects.labels.tolist(), boxes, strict=True))

    disputed = {
        path for path, entries in paired.items() if entries[1:] and len(set(map(content, entries))) > 1
    }
    sizes = Counter(entry.group for entries in paired.values() for entry in entries)
    disputes = Counter(entry.group for path in disputed for entry in paired[path])
    if len(disputes) > 1 and any(count > sizes[group] / 2 for group, count in disputes.items()):
        raise _several_labellings(common_folder(disputes), sorted(disputes))
    return disputed


def _report_unlabelled(folder: Folder, labelled: Collection[Path], findings: Findings) -> None:
    in_use = {picture.parent for picture in labelled}
    unlabelled = defaultdict(list)
    for picture in folder.pictures:
        if picture not in labelled:
            unlabelled[picture.parent].append(picture)
    for directory, pictures in unlabelled.items():
        if directory in in_use:
            for picture in pictures:
                findings.warn(picture, "has no usable labels and is left out")
        elif directory.is_relative_to(folder.given) and directory.name not in _MASK_FOLDERS:
            findings.warn(directory, f"has no labels for any picture; {len(pictures)} left out")


def _root(folder: Folder, labelling: Labelling, files: list[Path]) -> Path:
    """The outermost folder known to be the set's. A description kept apart from its data doesn't count."""
    description = labelling.description
    root = common_folder(
        [*files, *(each.source for each in labelling.listings if each.source != description)]
    )
    if folder.given in root.parents:
        return folder.given
    if description and description.parent in root.parents:
        between = root.relative_to(description.parent).parts
        return description.parent if all(map(is_part_of_a_set, between)) else root
    return root
