"""What a segmenter minimises."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from foveal.models.totals import total


class PixelTruth(NamedTuple):
    """`masks` (B, H, W) of bytes; any value past the last class is ignored. All are `mirrored`, or none."""

    masks: Tensor
    mirrored: bool


class SegmentationObjective(nn.Module):
    """Cross-entropy, and with `dice` a term in which each class counts the same, however few its pixels."""

    def __init__(self, network: nn.Module, *, dice: bool = True) -> None:
        super().__init__()
        self.network, self.dice = network, dice

    def forward(self, inputs: tuple[Tensor, ...], truth: PixelTruth) -> dict[str, Tensor]:
        (logits,) = self.network(*inputs, truth.mirrored)
        # With classes last, as the network leaves them, a softmax over a few can't use vector instructions.
        log_chances = logits.contiguous().log_softmax(dim=1)
        masks = _under_cells(truth.masks, truth.masks.shape[1] // logits.shape[2])[:, None]
        classes = torch.arange(logits.shape[1], dtype=torch.uint8, device=masks.device)
        wanted = (masks == classes[:, None, None]).float()
        areas = total(wanted.sum((0, 2, 3)))
        losses = {"pixels": -total((log_chances * wanted).sum()) / areas.sum().clamp(min=1)}
        if self.dice:
            chances = log_chances.exp() * (masks <= classes[-1])
            overlaps = (
                2 * total((chances * wanted).sum((0, 2, 3))) / (total(chances.sum((0, 2, 3))) + areas + 1)
            )
            losses["overlap"] = ((1 - overlaps) * (areas > 0)).sum() / areas.count_nonzero().clamp(min=1)
        return losses


def _under_cells(masks: Tensor, stride: int) -> Tensor:
    """One pixel of each cell, at a random place in it, so that a cell learns its share of each class."""
    down, across = torch.randint(stride, (2,)).tolist()
    return masks[:, down::stride, across::stride]
