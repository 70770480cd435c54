"""Teach a robot to see on an ordinary computer.

    run = foveal.train("pets/", minutes=5)
    found = foveal.load(run.path)("dog.jpg")

Each name is imported when first used, so that a program pays only for what it calls.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# These libraries report their use to their makers unless told not to before they are imported.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", HF_HUB_DISABLE_TELEMETRY="1")

if TYPE_CHECKING:
    from foveal.core.errors import FovealError
    from foveal.core.masks import Segmentation
    from foveal.core.results import Classification, Detections, Localization
    from foveal.data import check
    from foveal.evaluation.evaluate import evaluate
    from foveal.render.run import Rendering, render_meshes
    from foveal.render.views import View, render_views
    from foveal.runtime.model import Model, load
    from foveal.sweeping.run import Sweep, sweep
    from foveal.sweeping.space import Range
    from foveal.training.run import Run, train

__all__ = [
    "Classification",
    "Detections",
    "FovealError",
    "Localization",
    "Model",
    "Range",
    "Rendering",
    "Run",
    "Segmentation",
    "Sweep",
    "View",
    "check",
    "evaluate",
    "load",
    "render_meshes",
    "render_views",
    "sweep",
    "train",
]

_HOMES = {
    "Classification": "core.results",
    "Detections": "core.results",
    "FovealError": "core.errors",
    "Localization": "core.results",
    "Model": "runtime.model",
    "Rendering": "render.run",
    "Run": "training.run",
    "Segmentation": "core.masks",
    "View": "render.views",
    "check": "data",
    "evaluate": "evaluation.evaluate",
    "load": "runtime.model",
    "render_meshes": "render.run",
    "render_views": "render.views",
    "Range": "sweeping.space",
    "Sweep": "sweeping.run",
    "sweep": "sweeping.run",
    "train": "training.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'foveal' has no attribute {name!r}")
    return getattr(import_module(f"foveal.{_HOMES[name]}"), name)
