"""One set from a folder that holds its labels in several formats, as when they have been converted."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from foveal.core.boxes import sides
from foveal.core.errors import FovealError
from foveal.core.results import Objects
from foveal.data.dataset import Dataset, Sample
from foveal.data.files.folder import common_folder
from foveal.data.findings import Findings
from foveal.data.reading.disputes import several_labellings
from foveal.data.reading.labelled import Request, read_labelled
from foveal.data.reading.membership import gather_splits

_SLACK_PX = 1.6  # converters round, and differ on whether pixels count from 0 or from 1
_MOST_DISPUTED = 0.1
_DERIVED = "csv"  # a table beside label files was made from them


class _Disagreement(Exception):
    """The formats hold different labellings, and not copies of one."""


def read_several(request: Request, found: dict[str, list[Path]], findings: Findings) -> Dataset:
    """A format that can't be read counts for nothing beside one that can."""
    folder = request.folder

    def reading(name: str, *, strict: bool) -> Dataset:
        return read_labelled(request, {name: found[name]}, Findings(strict))

    readings, faults = [], {}
    for name in found:
        try:
            dataset = reading(name, strict=False)
            readings.append(dataset if dataset.splits else reading(name, strict=True))
        except FovealError as fault:
            faults[name] = fault
    if not readings:
        return read_labelled(request, dict([*found.items()][:1]), findings)
    for name, error in faults.items():
        findings.warn(Path(error.where), f"{error.cause}, so the {name.upper()} labels are not used")
    try:
        dataset = _reconcile(readings, folder.given, findings)
    except _Disagreement:
        places = []
        for name, files in found.items():
            shared = common_folder(files)
            shown = files if len(files) <= 3 else [files[0] if shared == folder.scope else shared]
            places += [f"{place} ({name.upper()})" for place in shown]
        raise several_labellings(folder.given, places) from None
    if findings.strict and any(problem.severity == "error" for problem in dataset.problems):
        reading(dataset.format, strict=True)  # to refuse a faulty label file, as if this format were alone
    return dataset


def _reconcile(readings: list[Dataset], given: Path, findings: Findings) -> Dataset:
    """The fullest reading, without the pictures that another labels differently."""
    chosen = max([each for each in readings if each.format != _DERIVED] or readings, key=_fullness)
    findings.problems += chosen.problems
    samples = _samples(chosen)
    members = {name: {sample.path for sample in split} for name, split in chosen.splits.items()}
    disputed: dict[Path, str] = {}
    for other in (each for each in readings if each is not chosen):
        theirs = _samples(other)
        twins = _twins(theirs, samples)
        differing = [
            ours for path, ours in twins.items() if not _agree(samples[ours].objects, theirs[path].objects)
        ]
        is_copy = len(differing) + len(theirs) - len(twins) <= _MOST_DISPUTED * len(samples)
        if other.format == _DERIVED:
            if count := len(differing) + len(theirs) - len(twins):
                found = f"its CSV labels differ from its {chosen.format.upper()} labels in {count} pictures"
                findings.warn(given, f"{found}, and are not used. To use them, give that file")
        elif is_copy:
            disputed |= dict.fromkeys(differing, other.format)
            for path in theirs.keys() - twins.keys():
                findings.warn(path, f"is labelled only in {other.format.upper()}, and is left out")
        else:
            raise _Disagreement
        if is_copy and len(members) == 1 < len(other.splits):
            members = {
                name: {twins[each.path] for each in split if each.path in twins}
                for name, split in other.splits.items()
            }
    for path, name in disputed.items():
        cause = f"is labelled differently in {chosen.format.upper()} and in {name.upper()}"
        findings.leave_out(FovealError(path, cause, "Give the folder or file of the labels that are right"))
        del samples[path]
    splits = gather_splits(samples, members, given, findings)
    return replace(chosen, splits=splits, problems=tuple(findings.problems))


def _fullness(dataset: Dataset) -> tuple[int, bool, bool, bool]:
    samples = dataset.samples
    has_flags = any(sample.objects.ignored.any() for sample in samples)
    return len(samples), dataset.task == "segment", has_flags, len(dataset.splits) > 1


def _samples(dataset: Dataset) -> dict[Path, Sample]:
    return {sample.path: sample for sample in dataset.samples}


def _twins(theirs: Mapping[Path, Sample], ours: Mapping[Path, Sample]) -> dict[Path, Path]:
    """Each of their pictures among ours: the same file, or the one that it is a copy of, by name and size."""
    names = Counter((path.stem, sample.size) for path, sample in ours.items())
    by_name = {key: path for path, sample in ours.items() if names[key := (path.stem, sample.size)] == 1}
    found = {
        path: path if path in ours else by_name.get((path.stem, each.size)) for path, each in theirs.items()
    }
    return {path: twin for path, twin in found.items() if twin}


def _agree(ours: Objects, theirs: Objects) -> bool:
    """Converters may drop difficult objects and crowds, and keep or drop a box of next to no size."""

    def covers(some: Objects, others: Objects) -> bool:
        needed = others[~others.ignored & (sides(others.boxes) > _SLACK_PX).all(axis=1)]
        return all(
            ((np.abs(some.boxes - box) <= _SLACK_PX).all(axis=1) & (some.labels == label)).any()
            for box, label in zip(needed.boxes, needed.labels, strict=True)
        )

    # Most converters keep the order, which spares comparing every pair.
    if np.array_equal(ours.labels, theirs.labels) and (np.abs(ours.boxes - theirs.boxes) <= _SLACK_PX).all():
        return True
    return covers(ours, theirs) and covers(theirs, ours)
