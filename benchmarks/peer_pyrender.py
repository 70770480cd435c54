"""Time pyrender on OSMesa for the meshes and cameras that `render_speed.py` describes.

This runs in an environment of its own, and imports nothing of Foveal's.
"""

import json
import os
import sys
import time
from pathlib import Path


def main(work: Path) -> None:
    os.environ["PYOPENGL_PLATFORM"] = "osmesa"
    import cv2
    import numpy as np
    import pyrender
    import trimesh
    from OpenGL import GL

    np.infty = np.inf  # noqa: NPY201 (pyrender still uses the name)
    # Drawing depth alone, pyrender drops back faces whatever its flags say, and real meshes then have holes.
    pyrender.renderer.glCullFace = lambda _: GL.glDisable(GL.GL_CULL_FACE)

    job = json.loads((work / "job.json").read_text())
    size, focal_px = job["size"], job["focal_px"]
    renderer, scene = pyrender.OffscreenRenderer(size, size), pyrender.Scene()
    camera = scene.add(pyrender.IntrinsicsCamera(focal_px, focal_px, size / 2, size / 2, znear=0.5, zfar=2.5))
    flags = pyrender.RenderFlags.DEPTH_ONLY

    def load(path, axes):
        mesh = trimesh.load_mesh(path, process=False)
        vertices = (mesh.vertices - mesh.bounds.mean(axis=0)) @ np.array(axes)
        vertices *= job["radius_m"] / np.linalg.norm(vertices[mesh.referenced_vertices], axis=1).max()
        return pyrender.Mesh([pyrender.Primitive(vertices, indices=mesh.faces)])  # depth needs no normals

    def views(mesh):
        node = scene.add(mesh)
        for pose in job["poses"]:
            scene.set_pose(camera, np.array(pose))
            yield renderer.render(scene, flags)
        scene.remove_node(node)

    def render_alone():
        for mesh in meshes:
            for _ in views(mesh):
                pass

    def whole():
        for index, source in enumerate(job["meshes"]):
            for number, depth_m in enumerate(views(load(*source))):
                units = np.rint(depth_m * job["units_per_m"]).astype(np.uint16)
                cv2.imwrite(str(work / f"{index}_{number}.png"), units)

    def seconds(task):
        start = time.perf_counter()
        task()
        return time.perf_counter() - start

    meshes = [load(*source) for source in job["meshes"]]
    list(views(meshes[0]))  # shaders are compiled on first use
    spells = {task.__name__: [seconds(task) for _ in range(job["repeats"])] for task in (render_alone, whole)}
    (work / "peer.json").write_text(json.dumps({"version": pyrender.__version__, **spells}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
