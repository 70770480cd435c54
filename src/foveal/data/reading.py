"""From a path to a `Dataset`: choose the format, pair labels with pictures, repair, and sort into splits."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from foveal.core.depth import Sense
from foveal.core.errors import FovealError
from foveal.core.naming import is_part_of_a_set
from foveal.core.pictures import picture_size
from foveal.data.agreement import Disagreement, reconcile
from foveal.data.archives import is_archive, unpacked
from foveal.data.class_signs import are_classes
from foveal.data.dataset import Dataset, Sample
from foveal.data.findings import Findings
from foveal.data.folder import Folder, common_folder
from foveal.data.formats import FORMATS, MASK_FORMATS, Format, MaskFormat
from foveal.data.formats.class_folders import ClassFolders
from foveal.data.labelling import Entry, Labelling
from foveal.data.membership import sort_into_splits
from foveal.data.pairing import PictureIndex, pair
from foveal.data.regions.mask_files import read_masks
from foveal.data.regions.outlines import mostly_outlined, read_outlines
from foveal.data.repair import repair, scale_to_picture

_GIVE_BOTH = "Give the folder that holds both the pictures and their labels"
_MASK_FOLDERS = {"SegmentationClass", "SegmentationObject"}


def read_dataset(
    path: str | Path, task: str | None = None, *, ignore: Collection[str] = (), sense: Sense | None = None
) -> Dataset:
    """Read the set in a folder or a `.zip`, or the one that a label file describes. Pictures are not decoded.

    With no `task`, the labels decide. `ignore` gives class names or mask values whose pixels have no class.
    `sense` chooses between the colour and the depth pictures of class folders that hold both.
    """
    return read(Path(path), task, ignore, Findings(), sense)


def read(
    path: Path, task: str | None, ignore: Collection[str], findings: Findings, sense: Sense | None = None
) -> Dataset:
    if task not in (None, *TASKS):
        raise FovealError(path, f"can't be read for the task {task}", f"Choose from {', '.join(TASKS)}")
    ignore = (ignore,) if isinstance(ignore, str) else tuple(map(str, ignore))
    try:
        folder = Folder(unpacked(path) if is_archive(path) else path)
        dataset = _read_folder(folder, task, ignore, sense, findings)
    except OSError as error:
        cause = f"can't be opened ({error.strerror})"
        raise FovealError(error.filename or path, cause, "Make it readable or remove it") from error
    except RecursionError as error:
        raise FovealError(path, "has folders nested hundreds deep", "Flatten them") from error
    if ignore and dataset.task != "segment":
        raise FovealError(path, f"is read to {dataset.task}, which has no pixels to ignore", "Ignore nothing")
    if sense not in (None, dataset.sense):
        raise FovealError(path, f"is {dataset.sense} data, where {sense} is needed", f"Give {sense} data")
    if findings.strict and not dataset.splits:
        errors = [problem for problem in findings.problems if problem.severity == "error"]
        example = "".join(f" ({problem})" for problem in (errors or findings.problems)[-1:])
        raise FovealError(path, f"has no usable labelled picture{example}", "Run `foveal check` on it")
    return dataset


def _read_folder(
    folder: Folder, task: str | None, ignore: tuple[str, ...], sense: Sense | None, findings: Findings
) -> Dataset:
    """Label files and masks come before the names of folders, which any set has."""
    by_folders = ClassFolders(folder)
    if task == "classify" or (task is None and by_folders.is_certain):
        return by_folders.read(sense, findings)
    found = _label_files(folder, task)
    if task is None and are_classes(by_folders.labels, folder, found):
        for path in (path for files in found.values() for path in files):
            findings.warn(path, "is one of too few label files to count, so folders are classes. See --task")
        return by_folders.read(sense, findings)
    if len(found) > 1:
        return _read_several(folder, found, task, ignore, findings)
    return _read_labelled(folder, found, task, ignore, findings)


def _read_several(
    folder: Folder,
    found: dict[str, list[Path]],
    task: str | None,
    ignore: tuple[str, ...],
    findings: Findings,
) -> Dataset:
    """A format that can't be read counts for nothing beside one that can."""

    def reading(name: str, *, strict: bool) -> Dataset:
        return _read_labelled(folder, {name: found[name]}, task, ignore, Findings(strict))

    readings, faults = [], {}
    for name in found:
        try:
            dataset = reading(name, strict=False)
            readings.append(dataset if dataset.splits else reading(name, strict=True))
        except FovealError as fault:
            faults[name] = fault
    if not readings:
        return _read_labelled(folder, dict([*found.items()][:1]), task, ignore, findings)
    for name, error in faults.items():
        findings.warn(Path(error.where), f"{error.cause}, so the {name.upper()} labels are not used")
    try:
        dataset = reconcile(readings, folder.given, findings)
    except Disagreement:
        places = []
        for name, files in found.items():
            shared = common_folder(files)
            shown = files if len(files) <= 3 else [files[0] if shared == folder.scope else shared]
            places += [f"{place} ({name.upper()})" for place in shown]
        raise _several_labellings(folder.given, places) from None
    if findings.strict and any(problem.severity == "error" for problem in dataset.problems):
        reading(dataset.format, strict=True)  # to refuse a faulty label file, as if this format were alone
    return dataset


def _read_labelled(
    folder: Folder,
    found: dict[str, list[Path]],
    task: str | None,
    ignore: tuple[str, ...],
    findings: Findings,
) -> Dataset:
    task, name, labelling = _labels(folder, found, task, findings)
    index = PictureIndex(folder)
    paired = pair(labelling.entries, index, findings)
    if labelling.entries and not paired:
        cause = f"found {name.upper()} labels, but could pair none with a picture ({findings.problems[-1]})"
        raise FovealError(folder.given, cause, _GIVE_BOTH)
    _report_unlabelled(folder, paired, findings)
    classes, samples = _READERS[task](_undisputed(paired, findings), labelling, ignore, findings)
    splits = sort_into_splits(samples, paired, labelling.listings, folder, index, findings)
    root = _root(folder, labelling, paired) if paired else folder.scope
    return Dataset(root, task, name, classes, splits, tuple(findings.problems), ignore)


def _label_files(folder: Folder, task: str | None) -> dict[str, list[Path]]:
    found = {
        name: files
        for name, format in FORMATS.items()
        if (folder.given.is_dir() or folder.given.suffix.lower() in format.SUFFIXES)
        and (task != "segment" or format.HAS_SHAPES)
        and (files := format.find(folder))
    }
    # COCO takes any JSON file that it is given, so a later format that knows the file has the say.
    return dict([each for each in found.items() if folder.given in each[1]][-1:]) or found


def _labels(
    folder: Folder, found: dict[str, list[Path]], task: str | None, findings: Findings
) -> tuple[str, str, Labelling]:
    """The task, the format and the labels. Label files come before masks, if they can serve the task."""
    if found:
        ((name, files),) = found.items()
        own = Findings(findings.strict)
        labelling = FORMATS[name].read(files, folder, own)
        if task != "segment" or not labelling.entries or any(any(each.shapes) for each in labelling.entries):
            findings.problems += own.problems
            return task or ("segment" if mostly_outlined(labelling.entries) else "detect"), name, labelling
    for name, mask_format in MASK_FORMATS.items():
        if masks := mask_format.read(folder, findings):
            if task not in (None, "segment"):
                cause = f"has masks, which don't tell one object from the next, and no boxes to {task}"
                raise FovealError(folder.given, cause, "Use the segment task, or label boxes")
            return "segment", name, masks
    if task == "segment" and (found or any(format.find(folder) for format in FORMATS.values())):
        cause = "has boxes, but no masks or outlines to segment"
        raise FovealError(folder.given, cause, "Use the detect task, or label outlines")
    formats: list[Format | MaskFormat] = [*FORMATS.values(), *MASK_FORMATS.values()]
    expected = ", ".join(
        [*(format.EXPECTED for format in formats), *[ClassFolders.EXPECTED] * (task is None)]
    )
    remedy = _GIVE_BOTH + (", or --task classify if its folders are classes" if task is None else "")
    raise FovealError(folder.given, f"found no labels, expected one of: {expected}", remedy)


def _several_labellings(where: Path, places: Iterable[object]) -> FovealError:
    return FovealError(where, f"holds several labellings: {', '.join(map(str, places))}", "Pass one of them")


def _boxes(
    entries: dict[Path, Entry], labelling: Labelling, ignore: Collection[str], findings: Findings
) -> tuple[tuple[str, ...], dict[Path, Sample]]:
    samples = {}
    for picture, entry in entries.items():
        try:
            size = picture_size(picture)
            scale = scale_to_picture(entry, picture, size, findings)
            samples[picture] = repair(entry, picture, size, scale, findings)
        except FovealError as fault:
            findings.leave_out(fault)
    used = {label for sample in samples.values() for label in sample.objects.labels.tolist()}
    return tuple(dict.fromkeys([*labelling.classes, *sorted(used)])), samples


def _regions(
    entries: dict[Path, Entry], labelling: Labelling, ignore: Collection[str], findings: Findings
) -> tuple[tuple[str, ...], dict[Path, Sample]]:
    if any(entry.mask_of for entry in entries.values()):
        return read_masks(entries, labelling.class_list, ignore, findings)
    used = {label for entry in entries.values() for label in entry.objects.labels.tolist()}
    return read_outlines(entries, [*labelling.classes, *sorted(used)], ignore, findings)


_READERS = {"localize": _boxes, "detect": _boxes, "segment": _regions}
TASKS = ("classify", *_READERS)


def _undisputed(paired: dict[Path, list[Entry]], findings: Findings) -> dict[Path, Entry]:
    disputed = _disputed(paired)
    for picture in sorted(disputed):
        cause = f"is labelled differently in {' and '.join(str(entry.source) for entry in paired[picture])}"
        findings.leave_out(FovealError(picture, cause, "Keep one"))
    return {path: paired[path][0] for path in sorted(paired.keys() - disputed, key=lambda path: path.parts)}


def _disputed(paired: dict[Path, list[Entry]]) -> set[Path]:
    """The pictures whose entries disagree. Raises if that is the rule and not the exception."""

    def content(entry: Entry) -> frozenset[object]:
        if entry.mask_of:
            return frozenset([entry.source])
        boxes = map(tuple, entry.objects.boxes.tolist())
        return frozenset(zip(entry.objects.labels.tolist(), boxes, strict=True))

    disputed = {
        path for path, entries in paired.items() if entries[1:] and len(set(map(content, entries))) > 1
    }
    if not disputed:
        return disputed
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


def _root(folder: Folder, labelling: Labelling, pictures: Iterable[Path]) -> Path:
    """The outermost folder known to be the set's. A description kept apart from its data doesn't count."""
    description, files = labelling.description, [*pictures, *(entry.source for entry in labelling.entries)]
    root = common_folder(
        [*files, *(each.source for each in labelling.listings if each.source != description)]
    )
    if folder.given in root.parents:
        return folder.given
    if description and description.parent in root.parents:
        between = root.relative_to(description.parent).parts
        return description.parent if all(map(is_part_of_a_set, between)) else root
    return root
