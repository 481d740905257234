"""Where a prim is in the world, as a rigid pose in metres with its scale kept apart."""

import math
from typing import NamedTuple

from newton_lsp.physics.geometry import IDENTITY, Basis, Vector, combine, cross, dot, normalized, scale_of
from newton_lsp.stage.types import Prim


class Pose(NamedTuple):
    position: Vector
    axes: Basis

    def to_world(self, point: Vector) -> Vector:
        """Return the world position of a point that is given in this pose's frame."""
        return tuple(start + offset for start, offset in zip(self.position, combine(point, self.axes), strict=True))

    def to_local(self, point: Vector) -> Vector:
        """Return a world position in this pose's frame."""
        offset = [to - start for start, to in zip(self.position, point, strict=True)]
        return tuple(dot(offset, axis) for axis in self.axes)


def pose_and_scale(prim: Prim) -> tuple[Pose, Vector]:
    """Split a prim's world transform into a pose and the metres that one unit spans along each of its axes.

    A mirrored prim gets three negative scales, as in OpenUSD. Shear is dropped, and a flattened prim is not turned.
    """
    matrix, meters = prim.world, prim.scene.meters_per_unit
    position = tuple(number * meters for number in matrix[3][:3])
    normal = cross(matrix[0], matrix[1])
    volume = dot(normal, matrix[2])
    sign = -1.0 if volume < 0 else 1.0
    scale = tuple(sign * size * meters for size in scale_of(matrix))
    if not 0 < abs(volume) < math.inf:
        return Pose(position, IDENTITY), scale
    x_axis = normalized([sign * number for number in matrix[0][:3]])
    z_axis = normalized(normal)
    return Pose(position, (x_axis, cross(z_axis, x_axis), z_axis)), scale
