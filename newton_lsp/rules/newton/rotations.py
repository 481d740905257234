"""Quaternions, real part first."""

import math

import numpy as np
import numpy.typing as npt


def rotation_matrix(quaternion: tuple[float, ...]) -> npt.NDArray[np.float64]:
    """For column vectors. The zero quaternion, which stands for unset, gives the identity."""
    length = math.hypot(*quaternion)
    w, x, y, z = (each / length for each in quaternion) if length else (1.0, 0.0, 0.0, 0.0)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.asarray(np.identity(3) + 2 * w * cross + 2 * cross @ cross)


def with_axis_reversed(quaternion: tuple[float, ...], axis: str) -> tuple[float, ...]:
    """The frame after half a turn about another of its own axes, so that `axis` points the opposite way."""
    w, x, y, z = quaternion
    turned = (-y, -z, w, x) if axis == "X" else (-x, w, z, -y)
    return tuple(each + 0.0 for each in turned)
