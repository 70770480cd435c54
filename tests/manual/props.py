"""The files and variables that the manual's examples take for granted, made small."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

import foveal
from tests import things
from tests.arrows import draw_arrows, write_arrow_masks, write_arrows
from tests.manual.pages import ROOT
from tests.runtime.streams import write_video
from tests.shapes import write_mesh

VIDEO = "walk.mp4"
_PICTURE = np.asarray(draw_arrows(0, (320, 320))[0])
_COUNTS = {"train": 8, "val": 4}
_CLASSIFYING = ("docs/classification.md", "docs/experimenting.md")  # where `pets/` is a folder a class


def variables():
    return {
        "foveal": foveal,
        "paths": ["dog.jpg"],
        "picture": _PICTURE,
        "time_s": 0.0,
        "depth_m": np.full(_PICTURE.shape[:2], 4, np.float32),
        "first_frame": _PICTURE,
        "later_frames": [_PICTURE] * 3,
    }


def lay_out(page, detector):
    """Fill the working folder. `detector` is a run that learnt `tests.arrows`."""
    for name in ("dog.jpg", "frame.jpg", "street.jpg", "garden.jpg", "photos/1.jpg", "new-photos/1.jpg"):
        Path(name).parent.mkdir(exist_ok=True)
        Image.fromarray(_PICTURE).save(name)
    Image.fromarray(things.surface_mm("dome", 0)).save("crop.png")
    shutil.copy(write_video(Path(VIDEO), [_PICTURE] * 4), "garden.mp4")
    write_mesh(Path("chair.off"))
    Path("mug.stl").write_text(_as_stl(things.solid("post", 0)), "ascii")

    if page in _CLASSIFYING:
        things.write_colour_folders(Path("pets"), _COUNTS)
    else:
        write_arrows(Path("pets"), _COUNTS)
        _rename(Path("pets/classes.txt"), "dog")
    write_arrows(Path("VOC2007"), _COUNTS)
    write_arrow_masks(Path("streets"), _COUNTS)
    things.write_mesh_folders(Path("ModelNet10"), {"train": 2, "val": 1})
    things.write_mesh_folders(Path("ShapeNetCore"), {"train": 3})

    _rename(shutil.copytree(ROOT / "tests/released/version-1", Path("runs/drone")) / "model.json", "hero")
    if detector:
        run = shutil.copytree(detector, Path("runs/pets"))
        _rename(run / "model.json", "dog")
        record = json.loads((run / "run.json").read_bytes())
        (run / "run.json").write_text(json.dumps(record | {"data": "pets"}), "utf-8")


def _rename(path, name):
    path.write_text(re.sub(r"\bleft\b", name, path.read_text("utf-8")), "utf-8")


def _as_stl(mesh):
    corners = (
        "".join("vertex {} {} {}\n".format(*each) for each in face) for face in mesh.vertices[mesh.faces]
    )
    facets = "".join(f"facet normal 0 0 0\nouter loop\n{each}endloop\nendfacet\n" for each in corners)
    return f"solid mug\n{facets}endsolid mug\n"
