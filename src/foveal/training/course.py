"""A run from start to finish: prepare the lesson, learn it, export, score what was exported, report."""

import json
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch

from foveal.core.files import replacing
from foveal.core.history import RunRecord
from foveal.data import Dataset, Sample, TrainingSplit
from foveal.evaluation.seen import write_seen
from foveal.export.graphs import write_graph
from foveal.report import write_report
from foveal.runtime.card import FORMAT_VERSION, Card, Graph
from foveal.runtime.engine import Engine, Tensors
from foveal.runtime.tasks import TASKS as RUNNING
from foveal.training import machine
from foveal.training.clock import Clock
from foveal.training.lesson import Job, Lesson
from foveal.training.loop import learn
from foveal.training.progress import Display
from foveal.training.settings import Settings
from foveal.training.tasks import TASKS

REPORT_NAME = "report.html"
_RECORD_NAME = "run.json"
_CHECKPOINT_NAME = "weights.safetensors"
_NETWORK = Graph("network.onnx", exact=True)
_PROBLEMS_SHOWN = 10
_FEWEST_VALIDATED = 16


def conduct(
    dataset: Dataset,
    split: TrainingSplit,
    settings: Settings,
    folder: Path,
    clock: Clock,
    display: Display,
) -> RunRecord:
    task = TASKS[dataset.task]
    torch.manual_seed(settings.seed)
    job = Job(settings, dataset.classes, split, machine.start_accelerator(), clock, display)
    _introduce(job, dataset)
    model, reason = (settings.model, "as asked") if settings.model else pkgutil.resolve_name(task.choose)(job)
    job.explain(f"Training the {model} model for the {dataset.task} task: {reason}.")
    job.explain(f"Validating on {split.source}.")
    lesson: Lesson = pkgutil.resolve_name(task.recipes[model])(job)

    card = Card(dataset.task, model, job.classes, lesson.preprocessing, (), 0)

    def look(network: Callable[[Tensors], Tensors], sample: Sample) -> Any:
        return RUNNING[dataset.task].decode(network(lesson.inputs_of(sample)), card, sample.size, 0)

    @torch.no_grad()
    def in_torch(tensors: Tensors) -> Tensors:
        with job.accelerator.autocast():
            outputs = lesson.network.eval()(*_arguments(lesson, tensors, job.accelerator.device).values())
        return {name: output.cpu().numpy() for name, output in zip(lesson.outputs, outputs, strict=True)}

    def validate(count: int, stop_s: float) -> tuple[dict[str, float], int]:
        done: list[Sample] = []

        def pairs() -> Iterator[tuple[Sample, Any]]:
            for sample in lesson.validation[:count]:
                done.append(sample)
                yield sample, look(in_torch, sample)
                if len(done) >= _FEWEST_VALIDATED and clock.elapsed_s > stop_s:
                    return

        return task.score(pairs()).metrics, len(done)

    milestones = learn(job, lesson, task, validate, folder / _CHECKPOINT_NAME)

    clock.enter("Export")
    example = _arguments(lesson, lesson.inputs_of(lesson.validation[0]), torch.device("cpu"))
    write_graph(lesson.network.cpu(), example, lesson.outputs, folder / _NETWORK.file)
    graphs = (*lesson.save_frozen(folder), _NETWORK)
    write_seen(folder, lesson.training)
    clock.enter("Validation")
    exported = Engine(folder / _NETWORK.file, exact=_NETWORK.exact)
    review = task.review(lesson.validation, partial(look, exported), job.classes)
    Card(
        dataset.task, model, job.classes, lesson.preprocessing, graphs, review.threshold, dataset.ignore
    ).write(folder)

    record = RunRecord(
        name=folder.resolve().name,
        task=dataset.task,
        model=model,
        data=str(dataset.root),
        classes=job.classes,
        training_pictures=len(lesson.training),
        validation_pictures=len(lesson.validation),
        validation_source=split.source,
        choices=tuple(job.choices),
        problems=tuple(job.problems),
        machine=machine.describe(job.accelerator),
        threshold=review.threshold,
        metrics=review.metrics,
        milestones=tuple(milestones),
        seconds=clock.seconds_by_stage(),
    )
    with replacing(folder / _RECORD_NAME) as draft:
        fields = {"format_version": FORMAT_VERSION, "settings": asdict(settings), **asdict(record)}
        draft.write_text(json.dumps(fields, indent=2, default=str))
    write_report(folder / REPORT_NAME, record, review.sections)
    return record


def _introduce(job: Job, dataset: Dataset) -> None:
    """Show the first of the data's problems, errors before warnings, and keep them all for the report."""
    problems = sorted(
        (*dataset.problems, *job.split.problems), key=lambda problem: problem.severity != "error"
    )
    for problem in problems[:_PROBLEMS_SHOWN]:
        job.warn(str(problem))
    if rest := problems[_PROBLEMS_SHOWN:]:
        job.problems.extend(map(str, rest))
        job.display.say(f"warning: {len(rest)} more, listed in the report")


def _arguments(lesson: Lesson, tensors: Tensors, device: torch.device) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(tensors[name], device=device) for name in lesson.inputs}
