"""Samples held in memory whose colours spell their classes, so that any cut of one can be checked."""

import numpy as np
from PIL import Image

from foveal.core.masks import Segmentation
from foveal.core.pictures import Size
from foveal.data import Sample, TrainingSplit
from foveal.training.clock import Clock
from foveal.training.job import Job
from foveal.training.machine import start_accelerator
from foveal.training.progress import Display
from foveal.training.settings import Settings

CLASSES = ("background", "green", "blue")


class Held:
    def __init__(self, mask):
        self.segmentation = Segmentation(mask, CLASSES)
        self.areas = self.segmentation.areas

    def read(self):
        return self.segmentation


def painted(path, size, **boxes):
    """A red picture with a box of each class named. A pixel's brightest channel is its class."""
    mask = np.zeros(size[::-1], np.uint8)
    for name, (x0, y0, x1, y1) in boxes.items():
        mask[y0:y1, x0:x1] = CLASSES.index(name)
    Image.fromarray(200 * np.eye(3, dtype=np.uint8)[mask]).save(path)
    return Sample(path, Size(*size), regions=Held(mask))


def job_for(samples, **options):
    settings = Settings(**options)
    clock = Clock(settings.seconds, "Start")
    split = TrainingSplit(tuple(samples), tuple(samples[:2]), "some", (), ())
    return Job(settings, "segment", CLASSES, split, start_accelerator(), clock, Display(clock, quiet=True))
