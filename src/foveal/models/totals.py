"""Sums over a batch that several processes may share, so that a loss is the same however it is shared."""

from typing import Any

import torch
from torch import Tensor, distributed


def total(values: Tensor) -> Tensor:
    """`values` added up across the processes, element by element. Gradients pass through."""
    if not distributed.is_initialized():
        return values
    summed: Tensor = _Total.apply(values.float())
    return summed


def ratio(amount: Tensor, count: Tensor | int) -> Tensor:
    """The whole batch's amount over its count, or over 1 if that is less."""
    return total(amount) / total(torch.as_tensor(count, device=amount.device)).clamp(min=1)


def mean(values: Tensor) -> Tensor:
    return ratio(values.sum(), values.numel())


class _Total(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, values: Tensor) -> Tensor:
        summed = values.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(summed)
        return summed

    @staticmethod
    def backward(_: Any, *gradients: Tensor) -> Tensor:
        return total(gradients[0])
