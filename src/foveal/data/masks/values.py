"""What a mask file holds, whichever way it is stored: numbers, or colours."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from foveal.core.errors import FovealError
from foveal.core.pictures import Colour, opened
from foveal.data.labelling import Value

WHITE = 255
_WIDE_WHITE = 65535


def open_mask(path: Path) -> Image.Image:
    """Decode a file, upright, to mode L, P, RGB or, only for numbers that need it, I;16."""
    with opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        image.info.pop("transparency", None)
        if image.mode in ("L", "P", "RGB"):
            return image
        if image.mode == "1":
            image = Image.fromarray(np.asarray(image).astype(np.uint8))
            image.putpalette([0, 0, 0, WHITE, WHITE, WHITE])
            return image
        if image.mode[0] in "IF":
            return _narrowed(path, image)
        return _flattened(image.convert("RGBA"))


def count_values(image: Image.Image) -> dict[Value, int] | None:
    """Pixels by number or colour, or None for more colours than there can be classes."""
    if image.mode == "I;16":
        numbers, counts = np.unique(np.asarray(image), return_counts=True)
        return dict(zip(numbers.tolist(), counts.tolist(), strict=True))
    found = image.getcolors(256)
    return None if found is None else {as_value(value): count for count, value in found}


def as_value(pixel: float | tuple[int, ...] | list[int]) -> Value:
    if not isinstance(pixel, tuple | list):
        return int(pixel)
    red, green, blue = pixel
    return red if red == green == blue else (red, green, blue)


def as_colour(value: Value) -> Colour:
    return (value, value, value) if isinstance(value, int) else value


def spelt(value: Value) -> str:
    return str(value) if isinstance(value, int) else ",".join(map(str, value))


def _voc_colour(number: int) -> Value:
    """VOC deals a number's bits to red, green and blue in turn, from the top bit down."""
    return as_value([sum((number >> 3 * i + channel & 1) << 7 - i for i in range(3)) for channel in range(3)])


VOC_NUMBERS = {_voc_colour(number): number for number in range(256)}
"""The palette that most labelling tools share, from colour to number."""


def _narrowed(path: Path, image: Image.Image) -> Image.Image:
    numbers = np.asarray(image)
    if not (
        np.isin(numbers, -1) | (numbers >= 0) & (numbers <= _WIDE_WHITE) & (numbers == numbers.round())
    ).all():
        cause = f"holds {numbers.min():g} to {numbers.max():g}, expected whole numbers up to {_WIDE_WHITE}"
        raise FovealError(path, cause, "Save it as a PNG of class numbers")
    numbers = np.where((numbers == -1) | (numbers == _WIDE_WHITE), WHITE, numbers)
    return Image.fromarray(numbers.astype(np.uint8 if numbers.max() <= WHITE else np.uint16))


def _flattened(image: Image.Image) -> Image.Image:
    """Transparent pixels turn black. A shape that only its opacity shows turns white."""
    colours, alpha = image.convert("RGB"), image.getchannel("A")
    opacity = np.asarray(alpha)
    if opacity.min() == opacity.max() and (opacity.max() or not colours.getcolors(1)):
        return colours
    shown = Image.fromarray(opacity > opacity.max() // 2)
    flat = Image.composite(colours, Image.new("RGB", image.size), shown)
    return flat if flat.getbbox() else shown.convert("L")
