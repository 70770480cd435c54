"""Turning a transformer's linear layers into int8 ones, by SmoothQuant (Xiao et al., 2023).

Attention and the residual stream stay in floating point: they hold the outliers that int8 can't.
"""

import copy
from collections.abc import Collection
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from foveal.core.pictures import Picture

# Weights use 7 bits. Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights overflow.
_WEIGHT_LIMIT = 63
_MIGRATION = 0.4  # how much of each channel's range moves from the input to the weights
_HEADROOM = 1.5  # clipping an outlier costs far more than a coarser step


def quantize(network: nn.Module, pictures: Picture, keep: Collection[str] = ()) -> nn.Module:
    """A copy for export, with every linear layer but `keep` in int8, ranged on (N, H, W, 3) `pictures`."""
    network = copy.deepcopy(network).eval()
    replacements: dict[nn.Module, nn.Module] = {}

    def observe(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        replacements[layer] = _Int8Linear(layer, *inputs[0].flatten(0, -2).aminmax(dim=0))

    layers = {
        name: layer
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear) and name not in keep
    }
    for layer in layers.values():
        layer.register_forward_pre_hook(observe)
    with torch.no_grad():
        network(torch.from_numpy(pictures))
    for name, layer in layers.items():
        network.set_submodule(name, replacements[layer])
    return network


def calibration_pictures(count: int = 8, side_px: int = 224) -> Picture:
    """Overlapping ellipses, from a few to hundreds, with the edges and range of scales of photographs.

    They belong to no data set, so one int8 backbone and one feature cache serve them all.
    """
    pictures = np.empty((count, side_px, side_px, 3), np.uint8)
    for index, picture in enumerate(pictures):
        rng = np.random.default_rng(index)
        picture[:] = rng.integers(0, 255, 3)
        for layer in range(10 * 4 ** (index % 4)):
            axes = rng.uniform(0.3, 1, 2) * 0.9 * side_px / (1 + layer) ** 0.5
            shape = (rng.uniform(0, side_px, 2).tolist(), axes.tolist(), rng.uniform(0, 180))
            cv2.ellipse(picture, shape, rng.integers(0, 255, 3).tolist(), cv2.FILLED, cv2.LINE_AA)
        blurred = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, 1.5))
        picture[:] = np.clip(blurred + rng.normal(0, rng.uniform(0, 8), picture.shape), 0, 255)
    return pictures


class _Int8Linear(nn.Module):
    """A linear layer whose inputs lie, channel by channel, from `low` to `high`."""

    def __init__(self, layer: nn.Linear, low: Tensor, high: Tensor) -> None:
        super().__init__()
        input_range = torch.maximum(high, -low).clamp(min=1e-3)
        weight_range = (layer.weight / layer.weight.abs().amax(1, keepdim=True)).abs().amax(0).clamp(min=1e-3)
        self.smoothing = nn.Buffer(weight_range ** (1 - _MIGRATION) / input_range**_MIGRATION)
        bottom = (low * self.smoothing).min().clamp(max=0) * _HEADROOM
        self.step = nn.Buffer(((high * self.smoothing).max() * _HEADROOM - bottom) / 255)
        self.zero = nn.Buffer((-bottom / self.step).round().to(torch.uint8))
        weight = layer.weight / self.smoothing
        self.weight_steps = nn.Buffer(weight.abs().amax(1) / _WEIGHT_LIMIT)
        self.weight = nn.Buffer((weight.T / self.weight_steps).round().to(torch.int8).contiguous())
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        operands = (inputs * self.smoothing, self.step, self.zero, self.weight, self.weight_steps)
        product: Tensor = _Int8Product.apply(*operands)
        return product + self.bias


class _Int8Product(torch.autograd.Function):
    """Exported as the quantize-dequantize pattern that engines run as one integer product."""

    @staticmethod
    def forward(_: Any, inputs: Tensor, step: Tensor, zero: Tensor, weight: Tensor, steps: Tensor) -> Tensor:
        levels = ((inputs / step).round() + zero).clamp(0, 255) - zero
        return (levels * step) @ (weight * steps)

    @staticmethod
    def symbolic(graph: Any, inputs: Any, step: Any, zero: Any, weight: Any, steps: Any) -> Any:
        rounded = graph.op("DequantizeLinear", graph.op("QuantizeLinear", inputs, step, zero), step, zero)
        return graph.op("MatMul", rounded, graph.op("DequantizeLinear", weight, steps, axis_i=1))
