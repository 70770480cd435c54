"""`examine`: the slow, thorough part of `foveal check`."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from foveal.core.errors import FovealError
from foveal.core.masks import BACKGROUND
from foveal.core.parallel import cores, map_ahead
from foveal.data.checking.class_names import confusable_names
from foveal.data.checking.leaks import Duplicate, find_duplicates, likeness_for
from foveal.data.dataset import Dataset, Sample
from foveal.data.findings import Findings

_BATCH = 16  # files a thread takes at once: handing over one costs a tenth of decoding it
_NAMES_LISTED = 12


@dataclass(frozen=True, kw_only=True)
class CheckedDataset(Dataset):
    """Each of `duplicates` is also among `problems`."""

    duplicates: tuple[Duplicate, ...]
    decoded: bool

    def summary(self) -> dict[str, Any]:
        duplicates = [each.summary() for each in self.duplicates]
        return super().summary() | {"decoded": self.decoded, "duplicates": duplicates}


def examine(dataset: Dataset, *, decode: bool) -> CheckedDataset:
    """Decode every picture, if asked to, and look over the splits and the classes' names."""
    findings = Findings(problems=list(dataset.problems))
    glances = {}
    if decode:
        glances = _glances(dataset, findings)
        splits = {
            name: tuple(sample for sample in samples if sample.path in glances)
            for name, samples in dataset.splits.items()
        }
        dataset = replace(dataset, splits=splits)
    _report_classes(dataset, findings)
    duplicates = find_duplicates(dataset, glances)
    for duplicate in duplicates:
        findings.warn(duplicate.sample.path, duplicate.describe())
    fields = vars(replace(dataset, problems=tuple(findings.problems)))
    return CheckedDataset(**fields, duplicates=tuple(duplicates), decoded=decode)


def pictures_by_class(dataset: Dataset) -> dict[str, dict[str, int]]:
    """How many pictures of each split can teach or test each class."""
    tallies = {
        split: Counter(name for sample in samples for name in sample.classes)
        for split, samples in dataset.splits.items()
    }
    return {name: {split: tally[name] for split, tally in tallies.items()} for name in dataset.classes}


def _glances(dataset: Dataset, findings: Findings) -> dict[Path, Any]:
    """One decoding both proves a file whole and gives what near-duplicates are found by."""
    likeness, samples = likeness_for(dataset), dataset.samples

    def look(sample: Sample) -> Any:
        try:
            return likeness.glance(sample, dataset.sense)
        except FovealError as fault:
            return FovealError(*fault.args)  # without the traceback, which holds the whole file in memory

    batches = (samples[start : start + _BATCH] for start in range(0, len(samples), _BATCH))
    looks = map_ahead(lambda batch: {sample.path: look(sample) for sample in batch}, batches, cores())
    outcomes = {path: outcome for batch in looks for path, outcome in batch.items()}
    for fault in {each.args: each for each in outcomes.values() if isinstance(each, FovealError)}.values():
        findings.leave_out(fault)
    return {path: each for path, each in outcomes.items() if not isinstance(each, FovealError)}


def _report_classes(dataset: Dataset, findings: Findings) -> None:
    pictures = pictures_by_class(dataset)
    used = {name for name, counts in pictures.items() if any(counts.values())}
    if used and (unused := [name for name in pictures if name not in used and name != BACKGROUND]):
        findings.warn(dataset.root, f"has no example of {_listed(unused)}")
    for split in dataset.splits:
        if missing := [name for name, counts in pictures.items() if name in used and not counts[split]]:
            findings.warn(dataset.root, f"the split {split} has no example of {_listed(missing)}")
    for rare, common, difference in confusable_names(pictures):
        findings.warn(dataset.root, f'the classes "{rare}" and "{common}" differ only by {difference}')


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_LISTED:,} more" if len(names) > _NAMES_LISTED else ""
    return f"the class{'es' * (len(names) > 1)} {', '.join(names[:_NAMES_LISTED])}{more}"
