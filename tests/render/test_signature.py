import numpy as np
import trimesh

from foveal.core.camera import rotation
from foveal.render.mesh import Mesh
from foveal.render.signature import is_among, signature
from tests.shapes import box


def test_a_shape_is_known_however_it_is_placed_and_cut_and_a_like_one_is_not():
    mesh = box((1, 2, 3))
    known = signature(mesh)[None]
    vertices, faces = trimesh.remesh.subdivide(mesh.vertices, mesh.faces, [0, 5])
    assert is_among(
        signature(Mesh.of((250 * vertices @ rotation(1, 2, 3) + 40).round(2), faces[::-1])), known
    )
    assert not is_among(signature(box((1, 2, 3.05))), known)


def test_a_spheres_signature_is_its_closed_form():
    sphere = trimesh.creation.icosphere(4)
    np.testing.assert_allclose(
        np.exp(signature(Mesh.of(sphere.vertices, sphere.faces))), [1 / 3, 1 / 3, 4 * np.pi, 1], rtol=0.005
    )
