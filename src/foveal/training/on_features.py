"""What the heads that learn on the frozen backbone have in common."""

import shutil
from pathlib import Path

from foveal.core.files import replacing
from foveal.data import Sample
from foveal.runtime.card import Graph
from foveal.runtime.engine import Tensors
from foveal.training.features import Features

_MOST_PASSES = 30  # over the cached views


class OnFeatures:
    """The part of a `Lesson` that its `features` settle."""

    inputs: tuple[str, ...] = ("features", "picture")

    def __init__(self, features: Features) -> None:
        self.features, self.preprocessing = features, features.preprocessing
        self.training, self.validation = features.training, features.validation
        self.most_epochs = _MOST_PASSES * len(features.views) / len(features.training)

    def inputs_of(self, sample: Sample) -> Tensors:
        return self.features[sample]

    def save_frozen(self, folder: Path) -> tuple[Graph, ...]:
        graph = Graph("backbone.onnx", exact=False)
        with replacing(folder / graph.file) as draft:
            shutil.copyfile(self.features.backbone.graph, draft)
        return (graph,)
