"""Render the same views with Foveal and with pyrender on OSMesa, in turn, and compare times and pictures."""

import json
import os
import subprocess
import tempfile
import time
import venv
from collections import deque
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import cyclopts
import numpy as np

import foveal
from foveal.core.camera import Camera, rotation
from foveal.core.depth import read_depth
from foveal.core.parallel import cores, map_ahead
from foveal.render.formats import read_mesh
from foveal.render.layouts import Source, find_meshes
from foveal.render.manifest import INDEX_NAME, UNITS_PER_M
from foveal.render.mesh import RADIUS_M, Mesh
from foveal.render.settings import ViewSettings
from foveal.render.views import cameras, intrinsics, photograph
from foveal.runtime.engine import processor

HERE = Path(__file__).parent
SETTINGS = ViewSettings()
# OpenGL's right, up and backward, as columns in a frame of forward, left and up.
OPENGL_AXES = np.array([[0, 0, -1], [-1, 0, 0], [0, 1, 0]])
TURNS = {"x": np.roll(np.eye(3), 1, axis=0), "y": np.roll(np.eye(3), -1, axis=0), "z": np.eye(3)}


def main(meshes: Path, /, *, repeats: int = 3, peer_environment: Path = HERE / "work" / "pyrender") -> None:
    """Print the median milliseconds a view, without start-up. Both sides may use every core; see `taskset`.

    Args:
        meshes: A folder of meshes that both can read.
        repeats: How often each side does each task.
        peer_environment: Where pyrender is installed, or is to be. It needs the system's libosmesa6.
    """
    sources = find_meshes(meshes)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        peer = time_peer(sources, repeats, work, peer_python(peer_environment))
        ours = time_foveal(meshes, sources, repeats, work)
        results = {
            "machine": f"{processor().name}, {cores()} cores",
            "peer": f"pyrender {peer['version']}",
            "views": (views := len(sources) * SETTINGS.views),
            "agreement": agreement(work / "0", work),
        }
    for task, spells_s in ours.items():
        foveal_ms, peer_ms = (1000 * median(each) / views for each in (spells_s, peer[task]))
        figures = {"foveal_ms": foveal_ms, "peer_ms": peer_ms, "times": peer_ms / foveal_ms}
        results[task] = {name: round(figure, 3) for name, figure in figures.items()}
    print(json.dumps(results, indent=2))


def time_foveal(root: Path, sources: list[Source], repeats: int, work: Path) -> dict[str, list[float]]:
    meshes = [read_mesh(source.path).placed(source.up) for source in sources]

    def draw(mesh: Mesh) -> None:
        deque(photograph(mesh, SETTINGS), maxlen=0)

    def seconds(task: Callable[[int], object]) -> list[float]:
        spells_s = []
        for repeat in range(repeats):
            start = time.perf_counter()
            task(repeat)
            spells_s.append(time.perf_counter() - start)
        return spells_s

    foveal.render_meshes(sources[0].path, work / "warm", quiet=True)
    return {
        "render_alone": seconds(lambda _: list(map_ahead(draw, meshes, cores()))),
        "whole": seconds(lambda repeat: foveal.render_meshes(root, work / str(repeat), quiet=True)),
    }


def time_peer(sources: list[Source], repeats: int, work: Path, python: Path) -> dict[str, Any]:
    job = {
        "meshes": [(str(source.path), TURNS[source.up].tolist()) for source in sources],
        "poses": [opengl_pose(camera) for camera in cameras(SETTINGS)],
        "size": SETTINGS.size,
        "focal_px": intrinsics(SETTINGS.size).focal_px,
        "radius_m": RADIUS_M,
        "units_per_m": UNITS_PER_M,
        "repeats": repeats,
    }
    (work / "job.json").write_text(json.dumps(job))
    threads = {"LP_NUM_THREADS": str(cores())}
    subprocess.run([python, HERE / "peer_pyrender.py", work], check=True, env=os.environ | threads)
    return json.loads((work / "peer.json").read_text())


def peer_python(environment: Path) -> Path:
    python = environment / "bin" / "python"
    if not python.exists():
        venv.create(environment, with_pip=True)
        # pyrender pins a PyOpenGL that is too old for OSMesa.
        for packages in (["pyrender", "opencv-python-headless"], ["--upgrade", "PyOpenGL"]):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    return python


def opengl_pose(camera: Camera) -> list[list[float]]:
    pose, matrix = camera.pose, np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation(pose.yaw, pose.pitch, pose.roll) @ OPENGL_AXES, pose.position_m
    return matrix.tolist()


def agreement(ours: Path, theirs: Path) -> dict[str, float]:
    """Of the pixels that either side covers, the shares that both cover, and that are within 1 mm."""
    either = both = close = 0
    for line, row in enumerate(map(json.loads, (ours / INDEX_NAME).read_text().splitlines())):
        own = read_depth(ours / row["file"])
        other = read_depth(theirs / f"{line // SETTINGS.views}_{row['view']}.png", UNITS_PER_M)
        either += np.count_nonzero(own + other)
        both += np.count_nonzero(own * other)
        close += np.count_nonzero((own > 0) & (np.abs(own - other) < 0.001))
    return {"covered": round(both / either, 5), "within_1_mm": round(close / either, 5)}


if __name__ == "__main__":
    cyclopts.run(main)
