"""A frozen backbone: exported once a computer, and run at most once a picture."""

import hashlib
import math
import shutil
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Self

import numpy as np
import torch
from torch import nn

from foveal.core.errors import FovealError
from foveal.core.files import cache_folder, digest, replacing
from foveal.core.parallel import map_ahead
from foveal.core.pictures import Picture
from foveal.export.graphs import write_graph
from foveal.export.int8 import calibration_pictures, quantize
from foveal.models import dinov2
from foveal.models.weights import Published, fetch_weights, read_weights
from foveal.runtime.card import Graph
from foveal.runtime.engine import Engine, Tensors
from foveal.runtime.timing import time_calls
from foveal.training import frame_rate
from foveal.training.frozen.cache import Cache
from foveal.training.job import Job

_REVISION = 1  # of the networks and their quantisation: a change to either needs new graphs and features
_TRUNK_PX = 224
_SHARE_OF_A_MODEL = 0.85


class Backbone:
    """`graph` is the ONNX file that a saved model carries. `threads` calls at once keep the device busy.

    `name` stands for the network that `build` makes. It is traced on a square of `traced_px`. With
    `keeps_pictures`, they are cached too.
    """

    def __init__(
        self,
        name: str,
        build: Callable[[], nn.Module],
        device: torch.device,
        *,
        traced_px: int,
        keeps_pictures: bool,
    ) -> None:
        self.cache = Cache(cache_folder() / "features")
        self.graph, self._keeps_pictures = cache_folder() / f"{name}.onnx", keeps_pictures
        try:
            engine = Engine(self.graph, exact=False, many=True)
        except FovealError:  # absent or damaged
            example = torch.zeros((1, traced_px, traced_px, 3), dtype=torch.uint8)
            write_graph(build(), {"picture": example}, ["features"], self.graph)
            engine = Engine(self.graph, exact=False, many=True)
        self.threads = engine.streams
        self._run = engine if device.type == "cpu" else on_device(build(), device)

    @classmethod
    def dinov2(cls, job: Job, *, summary: bool = False) -> Self:
        """In int8: a vector a patch, or with `summary` one for the whole picture."""
        job.clock.enter("Preparing the backbone")
        weights = job.download(lambda: fetch_weights(dinov2.REPOSITORY))
        name = f"dinov2{'-summary' * summary}-int8-{_REVISION}-{digest(weights)}"
        kind = dinov2.DinoV2Summary if summary else dinov2.DinoV2
        return cls(
            name,
            lambda: quantized(kind(), weights),
            job.accelerator.device,
            traced_px=4 * dinov2.PATCH,
            keeps_pictures=not summary,
        )

    @classmethod
    def trunk(cls, job: Job, published: Published, build: Callable[[Published], nn.Module]) -> Self:
        """One of timm's. Random weights are the same for the same seed."""
        job.clock.enter("Preparing the backbone")

        def seeded() -> nn.Module:
            with torch.random.fork_rng():
                torch.manual_seed(job.settings.seed)
                return build(published)

        origin = repr(
            (published.architecture, digest(published.weights) if published.weights else job.settings.seed)
        )
        name = f"trunk-{_REVISION}-{hashlib.sha256(origin.encode()).hexdigest()[:32]}"
        return cls(name, seeded, job.accelerator.device, traced_px=_TRUNK_PX, keeps_pictures=False)

    def key(self, picture: Picture) -> str:
        """Names the very pixels that the network sees, so no edit to the data can meet stale features."""
        content = hashlib.sha256(f"{self.graph.name} {picture.shape}".encode())
        content.update(picture.data)
        return content.hexdigest()[:32]

    def tensors(self, picture: Picture) -> tuple[str, Tensors]:
        """The cache's key, and under it a batch of one picture's `features`."""
        key, inputs = self.key(picture), {"picture": picture[None]}
        if (tensors := self.cache.get(key)) is None:
            tensors = {**(inputs if self._keeps_pictures else {}), "features": self._run(inputs)["features"]}
            self.cache.put(key, tensors)
        return key, tensors

    def measure(self, side_px: int) -> float:
        """Seconds for a million input pixels, in squares of this side, with every core at work."""
        probe = {"picture": np.zeros((1, side_px, side_px, 3), np.uint8)}

        def timed(_: int) -> float:
            return time_calls(lambda: self._run(probe))[0]

        call_s = median(map_ahead(timed, range(self.threads), self.threads))
        return float(call_s / self.threads / (side_px**2 / 1e6))

    def largest_px(self, fps: float | None) -> float:
        """The largest input with which a model on this backbone reaches a frame rate, if one is asked for."""
        return (
            frame_rate.largest_for_graph(self.graph, fps, exact=False, share=_SHARE_OF_A_MODEL)
            if fps
            else math.inf
        )

    def save(self, folder: Path) -> Graph:
        graph = Graph("backbone.onnx", exact=False)
        with replacing(folder / graph.file) as draft:
            shutil.copyfile(self.graph, draft)
        return graph


def quantized(network: dinov2.DinoV2, weights: Path) -> nn.Module:
    network.load_published(read_weights(weights))
    return quantize(network, calibration_pictures(), keep=dinov2.SENSITIVE_LAYERS)


def on_device(network: nn.Module, device: torch.device) -> Callable[[Tensors], Tensors]:
    """Run the network in torch, so that a GPU gives the features that the saved graph will."""
    network.to(device).eval()

    @torch.no_grad()
    def run(tensors: Tensors) -> Tensors:
        return {"features": network(torch.tensor(tensors["picture"], device=device)).cpu().numpy()}

    return run
