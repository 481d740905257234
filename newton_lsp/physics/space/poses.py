"""Where a prim is in the world, as a rigid pose in metres with its scale kept apart."""

import math
from functools import lru_cache
from typing import NamedTuple

from newton_lsp.physics.space.geometry import (
    IDENTITY,
    Basis,
    Vector,
    basis_of,
    combine,
    cross,
    dot,
    normalized,
    scale_of,
)
from newton_lsp.stage.types import Prim


class Pose(NamedTuple):
    position: Vector
    axes: Basis

    def to_world(self, point: Vector) -> Vector:
        """Return the world position of a point that is given in this pose's frame."""
        (x, y, z), start = combine(point, self.axes), self.position
        return start[0] + x, start[1] + y, start[2] + z

    def to_local(self, point: Vector) -> Vector:
        """Return a world position in this pose's frame."""
        (x_axis, y_axis, z_axis), start = self.axes, self.position
        offset = point[0] - start[0], point[1] - start[1], point[2] - start[2]
        return dot(offset, x_axis), dot(offset, y_axis), dot(offset, z_axis)

    def compose(self, inner: "Pose") -> "Pose":
        """Return the world pose of a frame that is given in this pose's frame."""
        axes = self.axes if inner.axes is IDENTITY else [combine(axis, self.axes) for axis in inner.axes]
        return Pose(self.to_world(inner.position), axes)

    def inverse(self) -> "Pose":
        """Return the world's pose in this pose's frame."""
        axes = IDENTITY if self.axes is IDENTITY else list(zip(*self.axes, strict=True))
        return Pose(self.to_local((0.0, 0.0, 0.0)), axes)

    def moved(self, direction: Vector, distance: float) -> "Pose":
        """Return the pose after it has slid along a direction that is given in its own frame."""
        return Pose(self.to_world([number * distance for number in direction]), self.axes)

    def turned(self, direction: Vector, angle: float) -> "Pose":
        """Return the pose after it has turned by an angle in radians about a direction in its own frame."""
        quaternion = math.cos(angle / 2), *(number * math.sin(angle / 2) for number in direction)
        return self.compose(Pose((0.0, 0.0, 0.0), basis_of(quaternion)))


def pose_and_scale(prim: Prim) -> tuple[Pose, Vector]:
    """Split a prim's world transform into a pose and the metres that one unit spans along each of its axes.

    A mirrored prim gets three negative scales, as in OpenUSD. Shear is dropped, and a flattened prim is not turned.
    """
    (x_row, y_row, z_row, origin), meters = prim.world, prim.scene.meters_per_unit
    axes, scale = _axes_and_scale((*x_row[:3],), (*y_row[:3],), (*z_row[:3],), meters)
    return Pose((origin[0] * meters, origin[1] * meters, origin[2] * meters), axes), scale


@lru_cache(1024)
def _axes_and_scale(x_row: Vector, y_row: Vector, z_row: Vector, meters: float) -> tuple[Basis, Vector]:
    """Split the linear part of a transform. It is cached, since most prims of a scene share a few of these."""
    normal = cross(x_row, y_row)
    volume = dot(normal, z_row)
    sign = -1.0 if volume < 0 else 1.0
    scale = tuple(sign * size * meters for size in scale_of((x_row, y_row, z_row)))
    if not 0 < abs(volume) < math.inf:
        return IDENTITY, scale
    x_axis = normalized([sign * number for number in x_row])
    z_axis = normalized(normal)
    axes = x_axis, cross(z_axis, x_axis), z_axis
    return IDENTITY if axes == IDENTITY else axes, scale
