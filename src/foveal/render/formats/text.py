"""What the text formats share."""

import io
import re
from collections.abc import Sequence

import numpy as np

from foveal.core.boxes import Floats


def as_text(data: bytes) -> str:
    """Without comments, and with any system's line ends as newlines."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()
    return re.sub("#.*", "", text) if "#" in text else text


def points(lines: Sequence[str]) -> Floats:
    """The first three numbers of each line; normals and colours may follow them."""
    return np.loadtxt(lines, usecols=(0, 1, 2), ndmin=2) if lines else np.empty((0, 3))
