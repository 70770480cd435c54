"""Small meshes, and files of them."""

import numpy as np

from foveal.render.mesh import Mesh

CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def box(half_sides=(1, 1, 1)):
    return Mesh.of(CORNERS * half_sides, [face for a, b, c, d in SIDES for face in ((a, b, c), (a, c, d))])


def write_mesh(path, mesh=None):
    """As OFF or OBJ, by the suffix."""
    mesh, is_obj = mesh or box((1, 2, 3)), path.suffix.lower() == ".obj"
    lines = [] if is_obj else ["OFF", f"{len(mesh.vertices)} {len(mesh.faces)} 0"]
    lines += [("v {} {} {}" if is_obj else "{} {} {}").format(*row) for row in mesh.vertices]
    lines += [("f {} {} {}" if is_obj else "3 {} {} {}").format(*row) for row in mesh.faces + is_obj]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def area(triangles):
    sides = triangles[:, 1:] - triangles[:, :1]
    return np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).sum() / 2
