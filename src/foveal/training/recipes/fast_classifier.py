"""The `fast` classifier: a small pretrained CNN, fine-tuned on crops, or on fresh views of meshes."""

import numpy as np
import torch
from torch.optim import Optimizer

from foveal.models.classifiers import FastClassifierNet
from foveal.runtime.preprocessing import Preprocessing
from foveal.training import classifying
from foveal.training.examples.subjects import usual_width_px
from foveal.training.job import Job
from foveal.training.learning.muon import muon_and_adam
from foveal.training.tuning.on_specimens import OnSpecimens
from foveal.training.tuning.pretrained import pretrained_mobilenet
from foveal.training.tuning.sizing import choose_size

_STRIDE = 32
_SIZES_PX = {"colour": (96, 160), "depth": (96, 96)}
_BATCH = 64
_RATE = 0.01
_BACKBONE_SHARE = {"colour": 0.2, "depth": 1.0}  # of that rate: it knows photographs already
_SMOOTHING = 0.1
_BATCHES_MEASURED = 8


class FastClassifier(OnSpecimens):
    def __init__(self, job: Job) -> None:
        encoding, classes = classifying.depth_encoding(job, "normals"), len(job.classes)
        backbone = pretrained_mobilenet(job, _STRIDE)
        wanted_px = 32 * round(np.clip(usual_width_px(job.split.train), *_SIZES_PX[job.sense]) / 32)
        # Measures cost nothing, so a network for colour times one for depth as well.
        timed = FastClassifierNet(backbone, classes, depth=False)
        size_px = choose_size(
            job, timed, self.outputs, (wanted_px, f"enough for {job.sense} pictures of this size"), 16
        )
        self._net = net = FastClassifierNet(backbone, classes, depth=bool(encoding))
        self.inputs = ("picture", "measures") if encoding else ("picture",)
        super().__init__(
            job, net, Preprocessing(size_px, 1, square=True, depth=encoding), rows=_BATCH, mirrors=True
        )
        self.objective = classifying.class_objective(job, net, self.training, _SMOOTHING)
        self.readouts = [net.readout, net.mirror_readout]
        if net.measures:
            batches = self.draw(self.shelf.held, np.random.default_rng(job.settings.seed))
            net.measures.standardize.fit(torch.cat([next(batches)[0][1] for _ in range(_BATCHES_MEASURED)]))

    def optimizers(self) -> dict[str, list[Optimizer]]:
        return {
            "head": muon_and_adam([self._net.widen], self.readouts, rate=_RATE),
            "backbone": muon_and_adam([self._net.backbone], [], rate=_RATE * _BACKBONE_SHARE[self.job.sense]),
        }
