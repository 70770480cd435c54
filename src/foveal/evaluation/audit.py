"""Holding a data set's labels against a saved model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.progress import track

from foveal.core.console import stderr
from foveal.core.errors import FovealError, Unreadable
from foveal.core.masks import BACKGROUND
from foveal.data import Sample
from foveal.data.checking.run import CheckedDataset
from foveal.data.findings import Findings
from foveal.evaluation.seen import count_seen
from foveal.evaluation.suspects import CRITICS, Suspect, rank_suspects

if TYPE_CHECKING:
    from foveal.runtime.model import Model


@dataclass(frozen=True, kw_only=True)
class Audit(CheckedDataset):
    """`suspects` is None if no model was asked. They are doubts, and not among `problems`."""

    suspects: tuple[Suspect, ...] | None = None
    page: Path | None = None
    """The HTML file that shows all this, if one was written."""

    def summary(self) -> dict[str, Any]:
        ranked = {} if self.suspects is None else {"suspects": [each.summary() for each in self.suspects]}
        return super().summary() | ranked


def audit(dataset: CheckedDataset, model: "Model[Any]") -> Audit:
    """Run the model over every picture, whatever its split."""
    samples, findings = dataset.samples, Findings(problems=list(dataset.problems))
    if unknown := [name for name in dataset.classes if name not in model.classes]:
        if set(dataset.classes) <= {BACKGROUND, *unknown}:
            cause = f"knows {', '.join(model.classes)}, and none of the data's classes"
            raise FovealError(model.folder, cause, "Give a model with the data's class names")
        findings.warn(model.folder, f"doesn't know {', '.join(unknown)}, so those labels aren't judged")
    judged: list[Sample] = []

    def pairs() -> Iterator[tuple[Sample, Any]]:
        console = stderr(quiet=False)
        shown = track(samples, "Predicting", console=console, transient=True, disable=not console.is_terminal)
        outcomes = model.predict((each.path for each in samples), threshold=CRITICS[dataset.task].threshold)
        for sample, outcome in zip(shown, outcomes, strict=True):
            if isinstance(outcome, Unreadable):
                findings.leave_out(outcome)
            else:
                judged.append(sample)
                yield sample, outcome.found.without(dataset.ignore) if dataset.ignore else outcome.found

    suspects = rank_suspects(pairs(), dataset.task, model.classes, model.threshold)
    if seen := count_seen(model.folder, judged):
        findings.warn(model.folder, f"learnt from {seen:,} of these pictures, and may repeat their mistakes")
    return Audit(**vars(replace(dataset, problems=tuple(findings.problems))), suspects=tuple(suspects))
