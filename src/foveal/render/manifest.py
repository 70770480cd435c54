"""What a folder of views says of itself: `manifest.json` for the whole, and `views.jsonl` a line a view."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from foveal.core.errors import require_version
from foveal.core.files import write_file
from foveal.render.layouts import Source
from foveal.render.mesh import RADIUS_M
from foveal.render.settings import ViewSettings
from foveal.render.views import DISTANCE_M, cameras, intrinsics

MANIFEST_NAME = "manifest.json"
INDEX_NAME = "views.jsonl"
FORMAT_VERSION = 1
UNITS_PER_M = 10_000  # in millimetres, a smooth slope would become steps
_FORMAT = "foveal-views"


def write_manifest(folder: Path, meshes: Path, settings: ViewSettings) -> None:
    lens, middle = intrinsics(settings.size), settings.size / 2
    fields = {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        "meshes": str(meshes.resolve()),
        "settings": asdict(settings),
        "intrinsics": {**lens.size._asdict(), "focal_px": lens.focal_px, "centre_px": [middle, middle]},
        "units_per_m": UNITS_PER_M,
        "radius_m": RADIUS_M,
        "distance_m": DISTANCE_M,
    }
    write_file(folder / MANIFEST_NAME, f"{json.dumps(fields, indent=2)}\n".encode())


def rendered_from(folder: Path) -> Path | None:
    """The meshes that a folder holds the views of, if it has Foveal's manifest."""
    path = folder / MANIFEST_NAME
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] != _FORMAT:
            return None
        require_version(path, fields["format_version"], FORMAT_VERSION)
        return Path(fields["meshes"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def index_lines(source: Source, files: Sequence[str], settings: ViewSettings) -> Iterator[str]:
    about = {
        "object": source.name,
        "class": source.label,
        "split": source.split,
        "source": str(source.path.absolute()),
        "up": settings.up or source.up,
    }
    for number, (file, camera) in enumerate(zip(files, cameras(settings, source.name), strict=True)):
        yield json.dumps({"file": file, **about, "view": number, "pose": vars(camera.pose)}) + "\n"
