"""The frozen backbone in int8: prepared once a computer, and run at most once a picture."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from foveal.core.errors import FovealError
from foveal.core.files import cache_folder, digest
from foveal.core.parallel import map_ahead
from foveal.core.pictures import Picture
from foveal.export.graphs import write_graph
from foveal.export.int8 import calibration_pictures, quantize
from foveal.models import dinov2
from foveal.models.weights import read_weights
from foveal.runtime.engine import Engine, Tensors
from foveal.training.cache import Cache

_REVISION = 1  # of the network and its quantisation: a change to either needs new graphs and features
_PROBE_PX = 336


class Backbone:
    """`graph` is the ONNX file that a saved model carries. `threads` calls at once keep the device busy."""

    def __init__(self, weights: Path, device: torch.device) -> None:
        self.cache = Cache(cache_folder() / "features")
        self.graph = cache_folder() / f"dinov2-int8-{_REVISION}-{digest(weights)}.onnx"
        try:
            engine = Engine(self.graph, exact=False, many=True)
        except FovealError:  # absent or damaged
            example = torch.zeros((1, 2 * dinov2.PATCH, 2 * dinov2.PATCH, 3), dtype=torch.uint8)
            write_graph(quantized(weights), {"picture": example}, ["features"], self.graph)
            engine = Engine(self.graph, exact=False, many=True)
        self.threads = engine.streams
        self._run = engine if device.type == "cpu" else on_device(quantized(weights), device)

    def key(self, picture: Picture) -> str:
        """Names the very pixels that the network sees, so no edit to the data can meet stale features."""
        content = hashlib.sha256(f"{self.graph.name} {picture.shape}".encode())
        content.update(picture.data)
        return content.hexdigest()[:32]

    def tensors(self, picture: Picture) -> tuple[str, Tensors]:
        """The cache's key, and under it a batch of one `picture` with its `features`."""
        key = self.key(picture)
        if (tensors := self.cache.get(key)) is None:
            tensors = {"picture": picture[None], **self._run({"picture": picture[None]})}
            self.cache.put(key, tensors)
        return key, tensors

    def measure(self) -> float:
        """Seconds for a million input pixels, with every core at work."""
        probe = {"picture": np.zeros((1, _PROBE_PX, _PROBE_PX, 3), np.uint8)}

        def timed(_: int) -> float:
            start = time.perf_counter()
            self._run(probe)
            return time.perf_counter() - start

        # The first calls also generate the engine's kernels, which the median leaves out.
        call_s = np.median(list(map_ahead(timed, range(5 * self.threads), self.threads)))
        return float(call_s / self.threads / (_PROBE_PX**2 / 1e6))


def quantized(weights: Path) -> nn.Module:
    network = dinov2.DinoV2()
    network.load_published(read_weights(weights))
    return quantize(network, calibration_pictures(), keep=dinov2.SENSITIVE_LAYERS)


def on_device(network: nn.Module, device: torch.device) -> Callable[[Tensors], Tensors]:
    """Run the quantised network in torch, so that a GPU gives the features that the saved graph will."""
    network.to(device)

    @torch.no_grad()
    def run(tensors: Tensors) -> Tensors:
        return {"features": network(torch.tensor(tensors["picture"], device=device)).cpu().numpy()}

    return run
