"""A model at work: an animation of it following its target."""

from collections.abc import Mapping, Sequence

from foveal.core.pictures import Picture
from foveal.report.markup import Section, animation_uri, render


def following_section(pictures: Sequence[Picture], fps: float, shares: Mapping[str, float]) -> Section:
    """`shares` are of the frames, by title."""
    uri = animation_uri(pictures, fps)
    body = render("following.html", uri=uri, shares=shares, seconds=len(pictures) / fps)
    return Section("Following", body)
