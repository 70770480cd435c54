"""`foveal render`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import foveal
from foveal.cli import output
from foveal.cli.options import Json
from foveal.render.settings import ViewSettings


def command(
    meshes: Path,
    /,
    *,
    out: Path,
    settings: Annotated[ViewSettings | None, Parameter(name="*")] = None,
    json: Json = False,
) -> None:
    """Turn meshes into depth pictures.

    Args:
        meshes: An OFF, OBJ, STL, PLY or GLB file, or a folder of them.
        out: A new folder for the pictures, or an earlier one to bring up to date.
    """
    rendering = foveal.render_meshes(meshes, out, **asdict(settings or ViewSettings()))
    (output.show_json if json else _show)(rendering.summary())


def _show(summary: Mapping[str, Any]) -> None:
    counts = {
        "objects": summary["objects"],
        "views": summary["views"],
        "classes": len(summary["classes"]),
        "already done": summary["reused"],
        "left out": len(summary["left_out"]),
        "old views removed": summary["removed"],
    }
    print(f"{summary['path']}: " + "  ".join(f"{name} {count}" for name, count in counts.items() if count))
    print(summary["contact_sheet"])
