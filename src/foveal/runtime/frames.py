"""What a model looks at, from whatever it is given: a picture, a depth picture, or the views of a mesh."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from foveal.core.depth import MILLIMETRES, Depth, read_depth, sense_of
from foveal.core.errors import Unreadable
from foveal.core.pictures import Picture, Size, as_picture, opened, picture_size, read_picture
from foveal.render.formats import is_mesh
from foveal.render.views import render_views
from foveal.runtime.preprocessing import Frame, Preprocessing

Source: TypeAlias = str | Path | Image.Image | NDArray[np.generic]

_JPEG_SUFFIXES = {".jpg", ".jpeg", ".jfif"}
# A JPEG decoder's own shrinking is coarser than the preprocessing's, which so keeps the last halving.
_MARGIN = 2


class Original(NamedTuple):
    """A picture that has not been decoded whole. `read` does that, once."""

    size: Size
    read: Callable[[], Picture]


def open_reduced(source: Source, preprocessing: Preprocessing) -> tuple[Picture, Original] | None:
    """A JPEG far larger than the input, at a half, a quarter or an eighth of its size, which is quicker.

    None for any other source.
    """
    if not isinstance(source, str | Path) or preprocessing.depth:
        return None
    if (path := Path(source)).suffix.lower() not in _JPEG_SUFFIXES:
        return None
    size = picture_size(path)
    wanted = preprocessing.input_size(size)
    if (scale := _MARGIN * max(wanted.width / size.width, wanted.height / size.height)) > 1 / 2:
        return None
    return read_picture(path, scale=scale), Original(size, cache(lambda: read_picture(path)))


def open_picture(source: Source, preprocessing: Preprocessing) -> list[Frame]:
    """Whatever can be shown as RGB."""
    return [as_picture(source)]


def open_by_sense(source: Source, preprocessing: Preprocessing) -> list[Frame]:
    """Colour for a model of colour, and depth or a mesh for a model of depth. The other is refused."""
    source = Path(source) if isinstance(source, str) else source
    if (kind := _kind(source)).startswith("a colour") == bool(preprocessing.depth):
        wanted = "a 16-bit depth picture or a mesh" if preprocessing.depth else "a colour picture"
        cause = f"is {kind}, but the model learnt from {'depth' if preprocessing.depth else 'colour'}"
        raise Unreadable(source if isinstance(source, Path) else "the picture", cause, f"Give {wanted}")
    if not preprocessing.depth:
        return [as_picture(source)]
    if isinstance(source, Path) and is_mesh(source):
        return [view.depth_m for view in render_views(source, up=preprocessing.depth.up)]
    return [as_depth(source)]


def as_depth(source: Path | Image.Image | NDArray[np.generic]) -> Depth:
    """From a file, or from (height, width) of float metres or of integer millimetres."""
    if isinstance(source, Path):
        depth_m = read_depth(source)
    elif isinstance(source, Image.Image) and (file := getattr(source, "filename", "")):
        depth_m = read_depth(Path(file))  # its scale lies in the file, or beside it
    else:
        values = np.asarray(source)
        metres = values.astype(np.float32) / (1 if values.dtype.kind == "f" else MILLIMETRES)
        depth_m = np.where(np.isfinite(metres) & (metres > 0), metres, np.float32(0))
    if not depth_m.any():
        where = source if isinstance(source, Path) else "the picture"
        raise Unreadable(where, "has no depth reading", "Give a picture with something in range")
    return depth_m


def _kind(source: Path | Image.Image | NDArray[np.generic]) -> str:
    if isinstance(source, Path):
        if is_mesh(source):
            return "a mesh"
        with opened(source) as image:
            return _kind(image)
    if isinstance(source, Image.Image):
        return f"a {'depth' if source.mode == 'F' else sense_of(source)} picture"
    return f"a {'depth' if source.ndim == 2 and source.itemsize > 1 else 'colour'} picture"
