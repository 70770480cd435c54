"""The classic `pcrn` and `primalnet`, and `bare`, which is their backbone alone, to compare them with."""

import copy
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim import Adam, Optimizer

from foveal.core.files import replacing
from foveal.data import Sample
from foveal.models import primitives
from foveal.report import Section
from foveal.report.primitives import Moment, primitives_section
from foveal.runtime.card import Graph
from foveal.runtime.engine import Tensors
from foveal.runtime.preprocessing import Preprocessing
from foveal.training import classifying
from foveal.training.job import Job
from foveal.training.tuning.on_specimens import OnSpecimens
from foveal.training.tuning.pretrained import pretrained_trunk

_BATCH = 32
_RATE = 0.001
_PRIMITIVES_MULTIPLE = 10
_MOMENTS = 20
_GRID = 32


class Bare(OnSpecimens):
    inputs: tuple[str, ...] = ("depth",)

    def __init__(self, job: Job, stem: primitives.Stem | None = None) -> None:
        stem = stem or primitives.bare_stem()
        trunk = pretrained_trunk(job, primitives.BACKBONE, [32], stem.channels)
        self._net = net = primitives.PrimitiveNet(stem, trunk, len(job.classes))
        encoding = classifying.depth_encoding(job, "nearness")
        preprocessing = Preprocessing(
            job.settings.size or primitives.INPUT_PX, 1, square=True, depth=encoding
        )
        super().__init__(job, net, preprocessing, rows=_BATCH, mirrors=False)
        self.objective, self.readouts = classifying.class_objective(job, net, self.training), [net.readout]

    def optimizers(self) -> dict[str, list[Optimizer]]:
        net = self._net
        head = [*net.readout.parameters(), *net.stem.branches.parameters()]
        return {
            "head": [Adam(head, _RATE, fused=True)],
            "backbone": [Adam(net.backbone.parameters(), _RATE, fused=True)],
        }


class _WithPrimitives(Bare):
    """Logs the primitives at even moments of the run. A row is the share done, then their parameters."""

    report_s = 3.0

    def __init__(self, job: Job, stem: primitives.Stem) -> None:
        super().__init__(job, stem)
        self._families = stem.families
        log = torch.full((_MOMENTS + 1, 1 + len(parameters_to_vector(stem.families.parameters()))), torch.nan)
        self.objective.log = nn.Buffer(log)  # so that it is saved, and resumed, with the weights
        self.after_step(0)

    def optimizers(self) -> dict[str, list[Optimizer]]:
        own = Adam(self._families.parameters(), _PRIMITIVES_MULTIPLE * _RATE)
        return super().optimizers() | {"primitives": [own]}

    @torch.no_grad()
    def after_step(self, done: float) -> None:
        for family in self._families:
            cast(primitives.Family, family).confine()
        values = parameters_to_vector(self._families.parameters())
        self.objective.get_buffer("log")[int(np.ceil(done * _MOMENTS))] = torch.cat(
            [values.new_tensor([done]), values]
        )

    def save(self, folder: Path) -> tuple[Graph, ...]:
        log = [
            {"done": done}
            | {
                each.title: {name: value.tolist() for name, value in each.named_parameters()}
                for each in families
            }
            for done, families in self._moments()
        ]
        with replacing(folder / "primitives.json") as draft:
            draft.write_text(json.dumps(log))
        return ()

    @torch.no_grad()
    def sections(self, outputs_of: Callable[[Sample], Tensors]) -> list[Section]:
        sample = self.validation[0]
        depth = self.inputs_of(sample)["depth"][:1]
        points, steps = primitives.points_of(torch.tensor(depth))[0], torch.linspace(0, 1, _GRID)
        cube = torch.cartesian_prod(steps, steps, steps).view(_GRID, _GRID, _GRID, 3)

        def moment(done: float, families: list[primitives.Family]) -> Moment:
            return Moment(
                done, *({each.title: each(where).numpy() for each in families} for where in (points, cube))
            )

        kept = moment(1, cast(list[primitives.Family], list(self._families)))
        return [
            primitives_section(
                sample.path.name, depth[0, ..., 0], kept, [moment(*each) for each in self._moments()]
            )
        ]

    def _moments(self) -> Iterator[tuple[float, list[primitives.Family]]]:
        for row in self.objective.get_buffer("log").cpu():
            if row[0].isfinite():
                families = copy.deepcopy(self._families)
                vector_to_parameters(row[1:], families.parameters())
                yield row[0].item(), cast(list[primitives.Family], list(families))


class Pcrn(_WithPrimitives):
    def __init__(self, job: Job) -> None:
        super().__init__(job, primitives.pcrn_stem())


class PrimalNet(_WithPrimitives):
    def __init__(self, job: Job) -> None:
        super().__init__(job, primitives.primalnet_stem(job.settings.degree or primitives.DEGREE))
