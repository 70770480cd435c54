"""A pinhole camera in a world of metres and radians.

The world and the camera both have x forward, y left and z up, so a point's depth is its x in the camera's
frame. A pixel is `(u, v)`, right and down from the picture's top-left corner as for boxes: the pixel in row
r and column c has its centre at `(c + 0.5, r + 0.5)`.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from foveal.core.boxes import Floats
from foveal.core.pictures import Size

Vector: TypeAlias = tuple[float, float, float]


def rotation(yaw: ArrayLike, pitch: ArrayLike, roll: ArrayLike) -> Floats:
    """Rz(yaw) Ry(pitch) Rx(roll), for angles of one shape: (...) -> (..., 3, 3).

    Positive yaw turns left, positive pitch looks down, and positive roll lowers the right side.
    """
    angles = np.array([yaw, pitch, roll], np.float64)
    (cy, cp, cr), (sy, sp, sr) = np.cos(angles), np.sin(angles)
    rows = [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
        [-sp, cp * sr, cp * cr],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


@dataclass(frozen=True)
class Intrinsics:
    """Square pixels, no distortion, and the optical axis through the middle of the picture."""

    size: Size
    focal_px: float

    @classmethod
    def from_field_of_view(cls, size: Size, horizontal_rad: float) -> Self:
        return cls(size, size.width / 2 / math.tan(horizontal_rad / 2))

    def bearing(self, u: float) -> float:
        """The angle from the optical axis to a column of pixels, positive to the left."""
        return math.atan((self.size.width / 2 - u) / self.focal_px)


@dataclass(frozen=True)
class Pose:
    """Where something is, and how it is turned (see `rotation`)."""

    position_m: Vector = (0.0, 0.0, 0.0)
    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0


@dataclass(frozen=True)
class Camera:
    """Maps world points to pixels and back.

    >>> camera = Camera(Intrinsics(Size(640, 480), focal_px=500), Pose((0, 0, 1.5)))
    >>> camera.unproject([220, 290], depth_m=10).round(6).tolist()
    [10.0, 2.0, 0.5]
    """

    intrinsics: Intrinsics
    pose: Pose = Pose()

    @cached_property
    def ray_matrix(self) -> Floats:
        """Takes `(u, v, 1)` to the step in the world that goes 1 m deeper along that pixel's ray: (3, 3)."""
        (width, height), focal = self.intrinsics.size, self.intrinsics.focal_px
        own_frame = np.array([[0, 0, focal], [-1, 0, width / 2], [0, -1, height / 2]]) / focal
        return np.asarray(rotation(self.pose.yaw, self.pose.pitch, self.pose.roll) @ own_frame)

    @cached_property
    def pixel_matrix(self) -> Floats:
        """The inverse of `ray_matrix`."""
        return np.asarray(np.linalg.inv(self.ray_matrix), np.float64)

    def homogeneous(self, points_m: ArrayLike) -> Floats:
        """World points to `(u * depth, v * depth, depth)`, which holds behind the camera too: (..., 3)."""
        return np.asarray(np.subtract(points_m, self.pose.position_m) @ self.pixel_matrix.T)

    def project(self, points_m: ArrayLike) -> tuple[Floats, Floats]:
        """World points to pixels and depths: (..., 3) -> (..., 2), (...). Pixels not in front are NaN."""
        scaled = self.homogeneous(points_m)
        depth_m = scaled[..., 2:]
        return scaled[..., :2] / np.where(depth_m > 0, depth_m, np.nan), depth_m[..., 0]

    def unproject(self, pixels: ArrayLike, depth_m: ArrayLike) -> Floats:
        """Pixels and depths to world points: (..., 2), (...) -> (..., 3)."""
        rays = np.asarray(pixels) @ self.ray_matrix[:, :2].T + self.ray_matrix[:, 2]
        return np.asarray(rays * np.asarray(depth_m)[..., None] + self.pose.position_m)
