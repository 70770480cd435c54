"""The contact sheet: a few objects of every class, to see at a glance that they are whole and upright."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from foveal.core.depth import Depth, read_depth
from foveal.core.drawing import font_for
from foveal.core.parallel import cores, map_ahead
from foveal.core.pictures import Picture
from foveal.render.folder import Folder, plain
from foveal.render.layouts import Source
from foveal.render.mesh import RADIUS_M
from foveal.render.views import DISTANCE_M, intrinsics

_MOST_OBJECTS, _MOST_VIEWS, _TILES_A_ROW = 20, 6, 12
_TILE_PX, _CAPTION_PX, _MARGIN_PX = 112, 20, 12
_PAPER, _INK = (24, 26, 31), (214, 218, 226)
_FAR, _NEAR = (50, 120, 255), (255, 225, 150)
_RAMP = np.linspace(_FAR, _NEAR, 256).astype(np.uint8)[:, None]


def contact_sheet(folder: Folder, sources: Sequence[Source]) -> Picture:
    shown, views = _sample(sources), min(folder.settings.views, _MOST_VIEWS)
    numbers = [number * folder.settings.views // views for number in range(views)]
    columns = min(len(shown), _TILES_A_ROW // max(views, 2))
    width, height = max(views, 2) * _TILE_PX + _MARGIN_PX, _CAPTION_PX + _TILE_PX + _MARGIN_PX
    size = _MARGIN_PX + columns * width, _MARGIN_PX + math.ceil(len(shown) / columns) * height
    sheet = Image.new("RGB", size, _PAPER)

    def draw(source: Source) -> Image.Image:
        files = folder.files(source)
        return _strip(source, [folder.path / files[number] for number in numbers], width - _MARGIN_PX)

    for place, strip in enumerate(map_ahead(draw, shown, cores())):
        sheet.paste(strip, (_MARGIN_PX + place % columns * width, _MARGIN_PX + place // columns * height))
    return np.asarray(sheet)


def _sample(sources: Sequence[Source]) -> list[Source]:
    """The first of each class, then the second of each, and so on, in their own order."""
    counts: Counter[str | None] = Counter()
    turns = []
    for source in sources:
        turns.append(counts[source.label])
        counts[source.label] += 1
    return [sources[index] for index in sorted(np.argsort(turns, kind="stable")[:_MOST_OBJECTS])]


def _strip(source: Source, views: Sequence[Path], width: int) -> Image.Image:
    strip = Image.new("RGB", (width, _CAPTION_PX + _TILE_PX), _PAPER)
    caption = "  /  ".join(map(plain, filter(None, (source.split, source.label, source.title))))
    caption += f"  ({source.path.suffix[1:].upper()})"
    ImageDraw.Draw(strip).text((0, 0), caption, _INK, font_for(caption, 13))
    for place, path in enumerate(views):
        strip.paste(Image.fromarray(_tile(read_depth(path))), (place * _TILE_PX, _CAPTION_PX))
    return strip


def _tile(depth_m: Depth) -> Picture:
    """Warm where near and blue where far, and darker where the surface turns away."""
    depth_m = np.asarray(
        cv2.resize(depth_m, (_TILE_PX, _TILE_PX), interpolation=cv2.INTER_NEAREST), np.float32
    )
    nearness = np.clip((DISTANCE_M + RADIUS_M - depth_m) / (2 * RADIUS_M), 0, 1)
    slope = np.hypot(*np.gradient(depth_m)) * (intrinsics(_TILE_PX).focal_px / DISTANCE_M)
    light = (0.4 + 0.6 / np.sqrt(1 + slope**2)) * (depth_m > 0)
    colours = cv2.applyColorMap((255 * nearness).astype(np.uint8), _RAMP)
    return np.asarray(colours * light[..., None], np.uint8)
