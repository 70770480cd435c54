"""`--init`: starting from another run's weights, and knowing what that run had seen."""

from pathlib import Path

import torch

from foveal.core.boxes import Floats
from foveal.core.errors import FovealError
from foveal.core.files import digest
from foveal.data import Sample
from foveal.evaluation.seen import Seen
from foveal.models.weights import read_weights
from foveal.render.signature import is_among
from foveal.runtime.card import Card
from foveal.training.examples.specimens import load_mesh
from foveal.training.folder import WEIGHTS_NAME
from foveal.training.job import Job
from foveal.training.lesson import Lesson


@torch.no_grad()
def take_weights(job: Job, lesson: Lesson, run: Path) -> None:
    """All of them, but that a class's own are kept only where it has the same name."""
    theirs, classes = read_weights(run / WEIGHTS_NAME, "Train that run again"), Card.read(run).classes
    readouts = tuple(f"{name}." for name, each in lesson.network.named_modules() if each in lesson.readouts)
    shared = [name for name in job.classes if name in classes]
    for name, ours in lesson.network.state_dict().items():
        other = theirs.get(name, torch.empty(0)).to(ours.device)
        if classes != job.classes and name.startswith(readouts):
            if other.shape == (len(classes), *ours.shape[1:]) and len(ours) == len(job.classes):
                ours[list(map(job.classes.index, shared))] = other[list(map(classes.index, shared))]
        elif other.shape == ours.shape:
            ours.copy_(other)
        else:
            cause = f"has a network of another shape (at {name})"
            raise FovealError(run, cause, "Leave out the settings that shape the network, or --init")
    job.explain(f"Starting from the weights of {run}, which knows {len(shared)} of the classes.")


def inherited(job: Job, run: Path, held_out: dict[str, tuple[Sample, ...]]) -> Seen:
    """What the earlier run learnt from, with those of the `held_out` files that prove to show the same."""
    seen = Seen.read(run)

    def shape_of(mesh: Path) -> Floats:
        return load_mesh(mesh, None)[1]

    for purpose, samples in held_out.items():
        meshes = [mesh for mesh in dict.fromkeys(each.mesh for each in samples) if mesh and mesh.is_file()]
        shapes = job.readable(shape_of, meshes if len(seen.shapes) else ())
        twins = {digest(mesh) for mesh, shape in shapes if shape is not None and is_among(shape, seen.shapes)}
        seen = Seen(seen.files | twins, seen.shapes)
        if leaked := dict.fromkeys(each.mesh or each.path for each in seen.among(samples)):
            kind = "shapes" if meshes else "pictures"
            job.warn(
                f"{run}: its training set had {len(leaked)} of the {purpose} {kind}, such as "
                f"{next(iter(leaked))}, so {purpose} scores will be too high"
            )
    return seen
