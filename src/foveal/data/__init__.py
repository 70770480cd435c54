"""Labelled pictures, as a user's tool left them, found and read into one representation and its splits."""

from foveal.data.checks import check
from foveal.data.converting import Conversion, convert
from foveal.data.dataset import Dataset, Problem, Sample
from foveal.data.formats.yolo import write_yolo
from foveal.data.reading import read_dataset
from foveal.data.splits import TrainingSplit, select_split, training_split

__all__ = [
    "Conversion",
    "Dataset",
    "Problem",
    "Sample",
    "TrainingSplit",
    "check",
    "convert",
    "read_dataset",
    "select_split",
    "training_split",
    "write_yolo",
]
