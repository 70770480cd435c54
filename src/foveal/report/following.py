"""A model at work: an animation of it following its target."""

import base64
import io
from collections.abc import Mapping, Sequence

from PIL import Image

from foveal.core.pictures import Picture
from foveal.report.markup import Section, render


def following_section(pictures: Sequence[Picture], fps: float, shares: Mapping[str, float]) -> Section:
    """`shares` are of the frames, by title."""
    uri = f"data:image/webp;base64,{base64.b64encode(animation(pictures, fps)).decode()}"
    body = render("following.html", uri=uri, shares=shares, seconds=len(pictures) / fps)
    return Section("Following", body)


def animation(pictures: Sequence[Picture], fps: float, quality: int = 70) -> bytes:
    """A WebP that plays for ever."""
    file, (first, *rest) = io.BytesIO(), map(Image.fromarray, pictures)
    # With every frame a key frame, none is encoded twice to see which way is smaller.
    options = {"duration": round(1000 / fps), "quality": quality, "method": 2, "kmax": 1}
    first.save(file, "WEBP", save_all=True, append_images=rest, **options)
    return file.getvalue()
