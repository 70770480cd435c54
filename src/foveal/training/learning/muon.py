"""Muon (Jordan et al., 2024), which gets much further than AdamW in a few hundred steps.

Torch's own takes only matrices, not convolutions, and computes in bfloat16, which many processors lack.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.1
_ADAM_RATE = 0.2  # of Muon's
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


def muon_and_adam(
    modules: Iterable[nn.Module], readouts: Iterable[nn.Module], *, rate: float
) -> list[torch.optim.Optimizer]:
    """Muon for the layers that mix channels; Adam for `readouts`, norms, biases and depthwise kernels."""
    last = dict.fromkeys(weight for readout in readouts for weight in readout.parameters())
    weights = [weight for module in modules for weight in module.parameters() if weight not in last]
    mixing = dict.fromkeys(weight for weight in weights if weight.ndim > 1 and weight.shape[1] > 1)
    rest = [*(weight for weight in weights if weight not in mixing), *last]
    return [
        Muon(list(mixing), lr=rate, weight_decay=_WEIGHT_DECAY),
        torch.optim.AdamW(rest, lr=rate * _ADAM_RATE, betas=(0.9, 0.99), fused=True),
    ]


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, with each layer's update made nearly orthogonal."""

    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                state = self.state[weight]
                momentum = (
                    state["momentum"] if state else state.setdefault("momentum", torch.zeros_like(weight))
                )
                update = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
                update = orthogonalize(update.flatten(1)).reshape(weight.shape)
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"])


def orthogonalize(matrix: Tensor) -> Tensor:
    """Keep the singular vectors, and bring the singular values near 1 by five Newton-Schulz steps.

    The steps run on the small Gram matrix, so the wide one is multiplied only twice.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalize(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    a, b, c = _NEWTON_SCHULZ
    gram = matrix @ matrix.T
    product = identity = torch.eye(len(gram), device=gram.device)
    for _ in range(5):
        factor = torch.addmm(a * identity + b * gram, gram, gram, alpha=c)
        product, gram = factor @ product, factor @ gram @ factor
    return product @ matrix
