"""The slow, thorough reading behind `foveal check`."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from foveal.core.depth import Sense
from foveal.core.errors import Unreadable
from foveal.core.naming import role
from foveal.core.pictures import read_picture
from foveal.data.dataset import Dataset
from foveal.data.duplicates import identities
from foveal.data.findings import Findings
from foveal.data.reading import read
from foveal.data.splits import with_role
from foveal.render.formats import is_mesh, read_mesh


def check(
    path: str | Path, task: str | None = None, *, ignore: Collection[str] = (), sense: Sense | None = None
) -> Dataset:
    """Read a set, going on past faulty label files; decode every picture; look for leaks between splits."""
    findings = Findings(strict=False)
    dataset = read(Path(path), task, ignore, findings, sense)
    pictures = list(dict.fromkeys(sample.path for samples in dataset.splits.values() for sample in samples))
    with ThreadPoolExecutor() as pool:
        faults = dict(zip(pictures, pool.map(_fault, pictures), strict=True))
    for fault in filter(None, faults.values()):
        findings.leave_out(fault)
    splits = {
        name: tuple(sample for sample in samples if not faults[sample.path])
        for name, samples in dataset.splits.items()
    }
    dataset = replace(dataset, splits=splits)
    _report_leaks(dataset, findings)
    return replace(dataset, problems=tuple(findings.problems))


def _fault(path: Path) -> Unreadable | None:
    try:
        read_mesh(path) if is_mesh(path) else read_picture(path, scale=1 / 8)
    except Unreadable as fault:
        return Unreadable(*fault.args)  # without the traceback, which holds the whole file in memory
    return None


def _report_leaks(dataset: Dataset, findings: Findings) -> None:
    identity = identities(with_role(dataset, "train", "val", "trainval", "test"))
    first_seen: dict[str, tuple[str, Path]] = {}
    for name in sorted(filter(role, dataset.splits), key=lambda name: role(name) == "trainval"):
        for sample in dataset.splits[name]:
            other, twin = first_seen.setdefault(identity[sample.path], (name, sample.path))
            roles = {role(name), role(other)}
            is_expected = role(name) == "trainval" and role(other) != "test"
            if len(roles) > 1 and not is_expected:
                findings.warn(sample.path, f"is in {name}, and the same picture is in {other} ({twin})")
