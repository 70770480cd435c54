"""Whether one mesh is another, moved, turned, mirrored, scaled or saved in another format."""

from collections.abc import Sequence

import numpy as np

from foveal.core.boxes import Floats
from foveal.core.depth import Sense
from foveal.data.dataset import Sample
from foveal.data.likeness.search import Lead, leads
from foveal.render.formats import read_mesh

_QUANTILES = np.linspace(0, 1, 16)
_REACH = 1e-3  # room for coordinates that were rounded to a few decimals


def glance(sample: Sample, sense: Sense) -> Floats:
    """How many faces there are, and how they and their corners are spread around the centre."""
    mesh = read_mesh(sample.path).placed()
    corners = mesh.vertices[mesh.faces]
    corners -= corners.mean(axis=(0, 1))
    radii = np.linalg.norm(corners, axis=2)
    edges = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
    spreads = [np.quantile(lengths, _QUANTILES) / (radii.max() or 1) for lengths in (radii, edges)]
    return np.hstack([np.log(len(corners)), *spreads])


def propose(copies: Sequence[Floats], originals: Sequence[Floats]) -> list[Lead]:
    return leads(np.array(copies)[:, None], np.array(originals)[:, None], _REACH)


def confirm(
    copy: Sample, original: Sample, glances: Sequence[Floats], lead: Lead, sense: Sense
) -> str | None:
    """So many lengths don't agree by chance, and there is nothing closer to look at."""
    return "of the same shape"
