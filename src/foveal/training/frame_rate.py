"""`--fps`: how large an input a network can take and still keep up, as timed on this machine."""

import math
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch
from torch import nn

from foveal.data import Sample
from foveal.export.graphs import write_graph
from foveal.runtime import tasks as running
from foveal.runtime.engine import Engine
from foveal.runtime.model import load
from foveal.runtime.timing import time_calls
from foveal.training.job import Job

_PROBES_PX = (224, 448)
_TIMING_S = 0.3
_NETWORK_SHARE = 0.8  # of a frame; the rest is resizing, decoding the result, and a margin


def largest_for_graph(graph: Path, fps: float, *, exact: bool, share: float = 1.0) -> int:
    """The side of the largest square `picture` for a graph that is `share` of a model's work."""
    engine = Engine(graph, exact=exact)
    pictures = [{"picture": np.zeros((1, side, side, 3), np.uint8)} for side in _PROBES_PX]
    small_s, large_s = (_seconds(partial(engine, each)) for each in pictures)
    # Time grows about as a power of the side: under 2 with fixed costs, over 2 with attention.
    power = np.clip(math.log(large_s / small_s, _PROBES_PX[1] / _PROBES_PX[0]), 1, 2.5)
    allowed_s = _NETWORK_SHARE * share / fps
    return int(
        _PROBES_PX[0] * (allowed_s / small_s) ** (1 / (power if allowed_s < large_s else max(power, 2)))
    )


def largest_px(job: Job, network: nn.Module, outputs: tuple[str, ...]) -> float:
    """For a network that takes only a `picture`. Endless if no rate is asked for."""
    if not (fps := job.settings.fps):
        return math.inf
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder, "network.onnx")
        write_graph(network, {"picture": torch.zeros((1, 64, 64, 3), dtype=torch.uint8)}, outputs, graph)
        return largest_for_graph(graph, fps, exact=True)


def confirm(job: Job, folder: Path, sample: Sample) -> None:
    """Time the saved model on a real picture, and say how it did."""
    model = load(folder)
    frame = running.TASKS[job.task].open_whole(sample.path, model.card.preprocessing)[0]
    reached, asked = 1 / _seconds(lambda: model(frame)), job.settings.fps or 0
    message = f"The model runs at {reached:.0f} frames a second here"
    if reached >= asked:
        job.explain(f"{message}.")
    else:
        job.warn(f"{message}, short of the {asked:g} asked for")


def _seconds(work: Callable[[], object]) -> float:
    return median(time_calls(work, seconds=_TIMING_S, fewest=2))
