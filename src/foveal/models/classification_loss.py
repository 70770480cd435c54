"""What a classifier minimises: cross-entropy, plain, weighted by class, or focal."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from foveal.models import totals

_FOCAL_GAMMA = 2


class ClassTruth(NamedTuple):
    """`classes` (B,). All are `mirrored`, or none."""

    classes: Tensor
    mirrored: bool = False


class ClassificationObjective(nn.Module):
    """`shares` says how often each class is drawn, which the `weighted` loss evens out."""

    def __init__(self, network: nn.Module, loss: str | None, shares: Tensor, smoothing: float = 0.0) -> None:
        super().__init__()
        self.network, self.focal, self.smoothing = network, loss == "focal", smoothing
        weights = shares.min() / shares if loss == "weighted" else torch.ones_like(shares)
        self.weights = nn.Buffer((weights / (weights * shares).sum()).float(), persistent=False)

    def forward(self, inputs: tuple[Tensor, ...], truth: ClassTruth) -> dict[str, Tensor]:
        (logits,) = self.network(*inputs, mirrored=True) if truth.mirrored else self.network(*inputs)
        losses = F.cross_entropy(logits, truth.classes, reduction="none", label_smoothing=self.smoothing)
        if self.focal:
            losses = losses * (1 - logits.softmax(1).gather(1, truth.classes[:, None])[:, 0]) ** _FOCAL_GAMMA
        return {"class": totals.mean(losses * self.weights[truth.classes])}
