"""What a recipe is given, and what it gives the one loop in return."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from accelerate import Accelerator
from torch import Tensor, nn
from torch.optim import Optimizer

from foveal.core.errors import FovealError
from foveal.data import Sample, TrainingSplit
from foveal.runtime.card import Graph
from foveal.runtime.engine import Tensors
from foveal.runtime.preprocessing import Preprocessing
from foveal.training.clock import Clock
from foveal.training.progress import Display
from foveal.training.settings import Settings


@dataclass(frozen=True)
class Job:
    """One run's data, settings and surroundings. What it is told goes to the user and into the report."""

    settings: Settings
    classes: tuple[str, ...]
    split: TrainingSplit
    accelerator: Accelerator
    clock: Clock
    display: Display
    choices: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def explain(self, choice: str) -> None:
        self.choices.append(choice)
        self.display.say(choice)

    def warn(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)
            self.display.say(f"warning: {problem}")

    def choose_validation(self, count: int) -> list[Sample]:
        """At most so many validation pictures, the same each time, in random order."""
        samples = self.split.val
        if count < len(samples):
            self.explain(f"Validating on {count} of {len(samples)} pictures, to save time.")
        return [samples[row] for row in np.random.default_rng(0).permutation(len(samples))[:count]]

    def require_labels(self, training: Sequence[Sample], validation: Sequence[Sample]) -> None:
        """Stop if the pictures that proved readable have nothing to teach or to test."""
        for purpose, samples in {"training": training, "validation": validation}.items():
            if not any(sample.classes for sample in samples):
                cause = "no readable picture has an object that counts"
                raise FovealError(f"the {purpose} pictures", cause, "Run `foveal check` on the data")


class Lesson(Protocol):
    """A network with its training data made ready.

    `network` is what is exported: it takes the tensors named in `inputs` and gives those in `outputs`.
    `objective` holds the same weights, and maps a batch to its losses by name.
    """

    network: nn.Module
    objective: nn.Module
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    preprocessing: Preprocessing
    training: Sequence[Sample]
    validation: Sequence[Sample]
    """In random order, so that the first few are a fair sample."""
    rows_an_epoch: float
    """How many rows of batches show as much as all the training pictures do."""
    most_epochs: float
    """Beyond this there is nothing left to learn, however much time remains."""

    def optimizers(self) -> list[Optimizer]:
        """Each at its highest rate, which the loop scales."""

    def batches(self) -> Iterator[tuple[tuple[Tensor, ...], Any]]:
        """The objective's arguments, endlessly: the network's inputs, a row an example, and their truth."""

    def inputs_of(self, sample: Sample) -> Tensors:
        """The network's inputs for a validation picture, as a batch of one."""

    def save_frozen(self, folder: Path) -> tuple[Graph, ...]:
        """Write the graphs that come before the network, if any."""
