"""`train`: everything that can be refused is checked here, before torch is even imported."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foveal.core.errors import FovealError
from foveal.core.extras import require_extra
from foveal.data import read_dataset, training_split
from foveal.training.clock import Clock
from foveal.training.folder import new_run_folder
from foveal.training.progress import Display
from foveal.training.settings import Settings
from foveal.training.tasks import TASKS

_TRAINING_PACKAGES = ("accelerate", "huggingface_hub", "onnx", "safetensors", "timm", "torch")


@dataclass(frozen=True)
class Run:
    """A finished run. `metrics` are the saved model's, on the validation pictures."""

    path: Path
    report: Path
    task: str
    model: str
    seconds: float
    metrics: dict[str, float]


def train(data: str | Path, *, quiet: bool = False, **options: Any) -> Run:
    """Train a model on a labelled folder. `options` are the fields of `Settings`, such as `minutes=3`."""
    settings = Settings(**options)
    clock = Clock(settings.seconds, "Reading data")
    require_training_packages()
    _require_one_of(TASKS, settings.task, "task")
    dataset = read_dataset(data, settings.task, ignore=settings.ignore)
    split = training_split(dataset, settings.val)
    _require_one_of(TASKS[dataset.task].recipes, settings.model, f"model for the {dataset.task} task")
    name = dataset.root.resolve().name
    with new_run_folder(settings.out, name, split.roots) as folder, Display(clock, quiet=quiet) as display:
        clock.enter("Starting torch")
        from foveal.training.course import REPORT_NAME, conduct

        record = conduct(dataset, split, settings, folder, clock, display)
    return Run(folder, folder / REPORT_NAME, record.task, record.model, clock.elapsed_s, record.metrics)


def require_training_packages() -> None:
    require_extra("train", _TRAINING_PACKAGES, "training")


def _require_one_of(known: Collection[str], name: str | None, kind: str) -> None:
    if name is not None and name not in known:
        raise FovealError(name, f"is not a {kind}", f"Choose from {', '.join(known)}")
