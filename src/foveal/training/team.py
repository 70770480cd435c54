"""The processes that train one model together. Each takes every nth row of the same batch.

Norms and losses are summed across them, and random numbers are drawn for the whole batch, so the weights
are those that one process would reach.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list, gather_object, recursively_apply
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from foveal.models.totals import total

Value = TypeVar("Value")

_RANDOM_BY_ROW = (F.dropout, F.dropout2d, Tensor.multinomial, torch.rand_like, torch.randn_like)


class Team:
    """A process on its own is a team of one."""

    def __init__(self, accelerator: Accelerator) -> None:
        self.rank: int = accelerator.process_index
        self.size: int = accelerator.num_processes

    @property
    def leads(self) -> bool:
        """The leader alone reads the clock, validates and writes the run."""
        return self.rank == 0

    def agree(self, work: Callable[[], Value]) -> Value:
        """What the leader gets from `work`, which the others wait for."""
        if self.size == 1:
            return work()
        value: Value = broadcast_object_list([work() if self.leads else None])[0]
        return value

    def most(self, count: int) -> int:
        return int(max(gather_object([count])))

    @contextmanager
    def sharing(self, batch: Any, rows: int) -> Iterator[Any]:
        """This process's rows of a batch, on which a network then acts as it would within the whole."""
        if self.size == 1:
            yield batch
            return
        # With more processes than rows, some rows count twice.
        mine = torch.arange(self.rank, max(rows, self.size), self.size)
        with _AsOneBatch(mine, max(rows, self.size)):
            yield recursively_apply(lambda tensor: tensor[mine % rows], batch)

    def average_gradients(self, weights: Sequence[Tensor]) -> None:
        """A weight that no process used keeps no gradient."""
        if self.size == 1:
            return
        used = total(torch.tensor([each.grad is not None for each in weights], device=weights[0].device))
        learning = [each for each, count in zip(weights, used.tolist(), strict=True) if count]
        for each in learning:
            each.grad = torch.zeros_like(each) if each.grad is None else each.grad
        gradients = [each.grad for each in learning if each.grad is not None]
        means = total(torch.cat([each.flatten() for each in gradients])) / self.size
        for gradient, mean in zip(
            gradients, torch.split(means, [each.numel() for each in gradients]), strict=True
        ):
            gradient.copy_(mean.view_as(gradient))


class _AsOneBatch(TorchFunctionMode):
    def __init__(self, mine: Tensor, rows: int) -> None:
        super().__init__()
        self._mine, self._rows = mine, rows

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is F.batch_norm and kwargs["training"]:
            return _batch_norm(*args, **kwargs)
        if func in _RANDOM_BY_ROW:
            whole = args[0].new_ones((self._rows, *args[0].shape[1:]))
            whole[self._mine] = args[0]
            return func(whole, *args[1:], **kwargs)[self._mine]
        return func(*args, **kwargs)


def _batch_norm(
    maps: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    weight: Tensor,
    bias: Tensor,
    training: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    """With the whole batch's statistics. Torch's own SyncBatchNorm runs only on GPUs."""
    values = maps.float().movedim(1, -1)
    axes = tuple(range(values.ndim - 1))
    count = total(values.new_tensor(values.numel() / values.shape[-1]))
    centred = values - (its_mean := total(values.sum(axes)) / count)
    its_variance = total(centred.square().sum(axes)) / count
    mean.lerp_(its_mean.detach(), momentum)
    variance.lerp_(its_variance.detach() * count / (count - 1), momentum)
    return (centred * (weight * (its_variance + eps).rsqrt()) + bias).movedim(-1, 1).to(maps.dtype)
