import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision import ops

from foveal.core import boxes
from tests.geometry import random_boxes

seeds, counts = st.integers(0, 10**6), st.integers(0, 12)


@given(seeds, counts, counts)
def test_iou_agrees_with_torchvision(seed, n, m):
    a, b = random_boxes(seed, n), random_boxes(seed + 1, m)
    np.testing.assert_allclose(boxes.iou(a, b), ops.box_iou(torch.tensor(a), torch.tensor(b)), atol=1e-12)


@given(seeds, counts)
def test_conversions_and_clipping_agree_with_torchvision(seed, n):
    a = random_boxes(seed, n) - 20
    np.testing.assert_allclose(boxes.to_xywh(a), ops.box_convert(torch.tensor(a), "xyxy", "xywh"))
    np.testing.assert_allclose(boxes.from_xywh(boxes.to_xywh(a)), a)
    np.testing.assert_array_equal(
        boxes.clip(a, width=60, height=30), ops.clip_boxes_to_image(torch.tensor(a), (30, 60))
    )


def test_empty_boxes_do_not_overlap():
    assert boxes.iou(np.zeros((1, 4)), np.zeros((1, 4))) == 0
