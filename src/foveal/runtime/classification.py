"""From a classifier's logits to probabilities."""

import numpy as np

from foveal.core.pictures import Size
from foveal.core.results import Classification
from foveal.runtime.card import Card
from foveal.runtime.engine import Tensors


def decode(outputs: Tensors, card: Card, picture: Size, threshold: float) -> Classification:
    """Take `logits` (views, classes). The best class is named however improbable it is."""
    logits = outputs["logits"].astype(np.float64)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return Classification(odds / odds.sum(axis=1, keepdims=True), card.classes)
