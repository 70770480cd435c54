"""The sun's shadows, from a map of the ground around the camera on which each thing paints its outline.

Things paint their rank, and those nearer the sun rank higher. A point is in shade when the ray from the sun
through it lands on a rank above its own, so things shade the ground and each other, but not themselves.
"""

import math

import cv2
import numpy as np

from foveal.core.boxes import Floats
from foveal.core.camera import Camera
from foveal.sim.tracing import CORNERS, Hits, Solids
from foveal.sim.world import Shape, World

_TEXELS, _TEXELS_A_METRE = 1600, 28
_AHEAD_M = 22  # from the camera to the middle of the map
_SUBTEXEL_BITS = 4


def sunlit(world: World, camera: Camera, hits: Hits, points_m: Floats, sun: Floats) -> Floats:
    """1 in the sun and 0 in shade, with soft edges, for each pixel's point: (3, H, W) -> (H, W)."""
    ahead = _AHEAD_M * np.array([math.cos(camera.pose.yaw), math.sin(camera.pose.yaw)])
    to_map = np.column_stack([np.eye(2), -sun[:2] / sun[2]]) * _TEXELS_A_METRE
    offset = _TEXELS / 2 - (camera.pose.position_m[:2] + ahead) * _TEXELS_A_METRE

    sunward = [x * sun[0] + y * sun[1] for x, y in (thing.position_m for thing in world.things)]
    ranks = 1 + np.argsort(np.argsort(sunward))[hits.solids.owners] * 255 // max(len(sunward), 255)
    outlines = ((_hull_points(hits.solids) @ to_map.T + offset) * 2**_SUBTEXEL_BITS).astype(np.int32)
    on_map = ((outlines.max(1) > 0) & (outlines.min(1) < _TEXELS << _SUBTEXEL_BITS)).all(1)
    shade = np.zeros((_TEXELS, _TEXELS), np.uint8)
    for row in sorted(np.flatnonzero(on_map), key=ranks.__getitem__):
        cv2.fillConvexPoly(shade, cv2.convexHull(outlines[row]), (int(ranks[row]),), shift=_SUBTEXEL_BITS)

    across, down = np.einsum("ij,jhw->ihw", to_map.astype(np.float32), points_m)
    own = np.append(ranks, 0).astype(np.uint8).take(hits.rows)
    lit = cv2.remap(shade, across + float(offset[0]), down + float(offset[1]), cv2.INTER_NEAREST) <= own
    return np.asarray(cv2.GaussianBlur(lit.astype(np.float32), (5, 5), 0), np.float32)


def _hull_points(solids: Solids) -> Floats:
    """Points on each solid whose convex hull is nearly the solid: (N, P, 3)."""
    angle = np.arange(40) * math.tau / 8 + np.arange(40) // 8 * math.tau / 16
    z = np.repeat([-1, -0.65, 0, 0.65, 1], 8)
    radius = np.sqrt(np.maximum(solids.profiles @ [np.ones(40), z, -(z**2)], 0))
    points = np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), z), axis=2)
    points[[shape is Shape.BOX for shape in solids.shapes]] = np.tile(CORNERS, (5, 1))
    return solids.place(points)
