"""Writing a network as an ONNX graph that takes pictures of any size."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from foveal.core.files import replacing

_OPSET = 20  # the first with GELU as one operator, which engines fuse into the layer before it


def write_graph(network: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str], path: Path) -> None:
    """Trace `network` on example `inputs`, a batch of one each, in the order it takes them."""
    sizes = {name: {1: f"{name}_height", 2: f"{name}_width"} for name in inputs if inputs[name].ndim == 4}
    with replacing(path) as draft, warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            draft,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=sizes,
            opset_version=_OPSET,
            dynamo=False,  # tracing takes about a second, and every second counts against `--minutes`
        )
