"""How each driven joint answers a small step of its target, while the others hold theirs with their own gains."""

import math
from typing import NamedTuple

from newton_lsp.stage.numerics import Array, np

_BAND = 0.05
_SECONDS = 5.0
_SAMPLES = 80
"""The answer is read this many times at each of several intervals, of which each is four times the last."""


class Loop(NamedTuple):
    """The gains of all driven joints, and how the solver takes them."""

    stiffness: Array
    damping: Array
    explicit_stiffness: Array
    """For each joint, whether the gain acts on the last step's state, like the next."""
    explicit_damping: Array
    seconds: float


def step_answers(masses: Array, loop: Loop) -> tuple[Array, Array]:
    """Return each joint's overshoot and settling time, in the worse of its heaviest and its lightest pose.

    Both are NaN for a joint that runs away.
    """
    inertias, count = np.diagonal(masses, axis1=1, axis2=2), len(loop.stiffness)
    poses, places = np.unique([inertias.argmax(axis=0), inertias.argmin(axis=0)], return_inverse=True)
    step, joints = _one_step(masses[poses], loop), np.arange(count)
    # Each column is one joint's error after its target has moved by 1, and then the speeds.
    state, errors, times, stride = np.tile(-np.eye(2 * count, count), (len(poses), 1, 1)), [], [0.0], loop.seconds
    with np.errstate(all="ignore"):
        while times[-1] < _SECONDS:
            for _ in range(_SAMPLES):
                state = step @ state
                errors.append(state[places.reshape(2, -1), joints, joints])
                times.append(times[-1] + stride)
            step, stride = np.linalg.matrix_power(step, 4), 4 * stride
        history = np.array(errors)
        is_bounded = (np.abs(history) < 3).all(axis=(0, 1))
        is_outside = np.abs(history).max(axis=1) > _BAND
    last = len(history) - is_outside[::-1].argmax(axis=0)
    settling = np.where(
        is_outside[-_SAMPLES // 4 :].any(axis=0), math.inf, np.array(times)[last] * is_outside.any(axis=0)
    )
    overshoot = np.maximum(history.max(axis=(0, 1)), 0.0)
    return np.where(is_bounded, overshoot, math.nan), np.where(is_bounded, settling, math.nan)


def _one_step(masses: Array, loop: Loop) -> Array:
    """Return for each pose the matrix that takes the errors and the speeds through one semi-implicit step."""
    seconds, identity = loop.seconds, np.broadcast_to(np.eye(len(loop.stiffness)), masses.shape)
    implicit = seconds * loop.damping * ~loop.explicit_damping + seconds**2 * loop.stiffness * ~loop.explicit_stiffness
    pushes = [-seconds * identity * loop.stiffness, masses - seconds * identity * loop.damping * loop.explicit_damping]
    speeds = np.linalg.solve(masses + identity * implicit, np.concatenate(pushes, axis=2))
    return np.concatenate([np.concatenate([identity, 0 * identity], axis=2) + seconds * speeds, speeds], axis=1)
