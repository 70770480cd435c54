"""What the two networks with anchors minimise."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from foveal.models import anchors, ssd300, ssdnet, totals
from foveal.models.layers import take_rows
from foveal.models.truth import NO_OBJECT, Truth

_FOCAL_ALPHA, _FOCAL_GAMMA = 0.25, 1
_BOX_WEIGHT = 10.0  # of SSDNet's L1, in fractions of the picture, against its plain class loss
_NEGATIVES_A_POSITIVE = 3
_FEWEST_NEGATIVES = 12  # so that a picture with no object still teaches background


class _Wanted(NamedTuple):
    """For each anchor (B, A). One on a difficult object or a crowd is neither positive nor negative."""

    boxes: Tensor
    classes: Tensor
    positive: Tensor
    negative: Tensor


def _wanted(default_boxes: Tensor, truth: Truth) -> _Wanted:
    rows = anchors.match_anchors(default_boxes, truth.boxes)
    negative, rows = rows == anchors.BACKGROUND, rows.clamp(min=0)
    classes = truth.classes.gather(1, rows).masked_fill(negative, NO_OBJECT)
    return _Wanted(take_rows(truth.boxes, rows), classes, classes != NO_OBJECT, negative)


class SsdNetObjective(nn.Module):
    """A sigmoid for each class, plain or `focal`, and L1 on the corners of the positives."""

    def __init__(self, network: ssdnet.SsdNet, *, focal: bool) -> None:
        super().__init__()
        self.network, self.focal = network, focal

    def forward(self, inputs: tuple[Tensor], truth: Truth) -> dict[str, Tensor]:
        (boxes, logits), wanted = self.network.guess(*inputs), _wanted(self.network.anchors, truth)
        targets = F.one_hot(wanted.classes + 1, logits.shape[2] + 1)[..., 1:].float()
        losses = (focal_loss if self.focal else _plain_loss)(logits, targets)
        errors = (boxes - wanted.boxes)[wanted.positive].abs() / ssdnet.INPUT_PX
        return {
            "class": totals.ratio(losses[wanted.positive | wanted.negative].sum(), wanted.positive.sum()),
            "box": _BOX_WEIGHT * (_FOCAL_ALPHA if self.focal else 1) * totals.mean(errors),
        }


def focal_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Lin et al. (2017), element by element."""
    doubt = (targets - logits.sigmoid()).abs()
    balance = torch.where(targets > 0, _FOCAL_ALPHA, 1 - _FOCAL_ALPHA)
    return balance * doubt**_FOCAL_GAMMA * _plain_loss(logits, targets)


def _plain_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, targets, reduction="none")


class Ssd300Objective(nn.Module):
    """Softmax cross-entropy on the positives and the hardest negatives, and smooth L1 on the offsets."""

    def __init__(self, network: ssd300.Ssd300) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: tuple[Tensor], truth: Truth) -> dict[str, Tensor]:
        default_boxes = self.network.anchors
        (offsets, logits), wanted = self.network.guess(*inputs), _wanted(default_boxes, truth)
        positive = wanted.positive
        losses = F.cross_entropy(logits.flatten(0, 1), wanted.classes.flatten() + 1, reduction="none")
        losses = losses.view_as(positive)
        ranks = (losses.detach() * wanted.negative).argsort(dim=1, descending=True).argsort(dim=1)
        allowed = (_NEGATIVES_A_POSITIVE * positive.sum(1, keepdim=True)).clamp(min=_FEWEST_NEGATIVES)
        hard = wanted.negative & (ranks < allowed)
        targets = anchors.encode(wanted.boxes[positive], default_boxes.expand_as(offsets)[positive])
        targets = targets / targets.new_tensor(ssd300.OFFSET_SCALES)
        return {
            "class": totals.ratio(losses[positive | hard].sum(), positive.sum()),
            "box": totals.ratio(
                F.smooth_l1_loss(offsets[positive], targets, reduction="sum"), positive.sum()
            ),
        }
