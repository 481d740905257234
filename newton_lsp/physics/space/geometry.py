"""Vectors and frames as tuples: for three numbers, plain Python is several times faster than numpy."""

import math
from collections.abc import Sequence
from typing import TypeAlias

Vector: TypeAlias = Sequence[float]
Basis: TypeAlias = Sequence[Vector]
"""The X, Y and Z axes of a frame, as the rows of a USD matrix."""

IDENTITY: Basis = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
_SHEAR = 1e-3


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def combine(weights: Vector, basis: Basis) -> Vector:
    """Convert a vector from a frame to the space that the frame is given in."""
    (a, b, c), x, y, z = weights, basis[0], basis[1], basis[2]
    return a * x[0] + b * y[0] + c * z[0], a * x[1] + b * y[1] + c * z[1], a * x[2] + b * y[2] + c * z[2]


def scale_of(matrix: Basis) -> Vector:
    return [math.sqrt(dot(row, row)) for row in matrix[:3]]


def rotation_of(matrix: Basis) -> Basis | None:
    """Return a transform's rotation, or None if it flattens, mirrors or shears, on which engines differ."""
    scale = scale_of(matrix)
    if not all(0 < size < math.inf for size in scale):
        return None
    x, y, z = ((row[0] / size, row[1] / size, row[2] / size) for row, size in zip(matrix, scale, strict=False))
    return (x, y, z) if math.dist(cross(x, y), z) < _SHEAR and abs(dot(x, y)) < _SHEAR else None


def basis_of(quaternion: Vector) -> Basis:
    """Return the rotation of a quaternion that has its real part first, and any length but 0."""
    w, x, y, z = quaternion
    s = 2 / (w * w + x * x + y * y + z * z)
    return (
        (1 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y)),
        (s * (x * y - w * z), 1 - s * (x * x + z * z), s * (y * z + w * x)),
        (s * (x * z + w * y), s * (y * z - w * x), 1 - s * (x * x + y * y)),
    )


def quaternion_of(basis: Basis) -> Vector:
    """Return the unit quaternion of a rotation, real part first."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = basis
    # Each row is a multiple of the quaternion. The longest loses the fewest digits.
    multiples = (
        (1 + xx + yy + zz, yz - zy, zx - xz, xy - yx),
        (yz - zy, 1 + xx - yy - zz, xy + yx, zx + xz),
        (zx - xz, xy + yx, 1 - xx + yy - zz, yz + zy),
        (xy - yx, zx + xz, yz + zy, 1 - xx - yy + zz),
    )
    return normalized(max(multiples, key=lambda row: math.hypot(*row)))


def normalized(vector: Vector) -> Vector:
    length = math.hypot(*vector)
    return tuple(number / length for number in vector)


def degrees_from_cosine(cosine: float) -> float:
    return math.degrees(math.acos(max(-1.0, min(1.0, cosine))))
