"""A drive or an actuator, as plain data."""

import math
from typing import NamedTuple


class Motor(NamedTuple):
    """A drive or an actuator. Its gains and its force limit are in its own coordinate, and not the joint's."""

    prim: str
    """The path of the actuator, or of the joint for a drive."""
    stiffness: float = 0.0
    damping: float = 0.0
    max_force: float = math.inf
    gearing: float = 1.0
    """How far its coordinate moves when the joint moves by 1."""
    damping_ratio: float = 0.0
    """A MuJoCo actuator may ask for this instead of a damping."""
    per_inertia: bool = False
    """Whether the gains give an acceleration, so that the engine multiplies them by the inertia."""
    outside_solver: bool = False
    """Whether its effort is computed before each step, from the state that the last one left."""
    shared: bool = False
    """Whether it pulls a tendon that other joints are on too."""
    offsets_load: bool = False
    """Whether it has an integral gain or a constant effort, which can hold a load without an error in position."""

    @property
    def has_gain(self) -> bool:
        return self.stiffness > 0 or self.damping > 0

    def gain_factor(self, inertia: float) -> float:
        """Return how many times its own gains a joint with this inertia feels."""
        return self.gearing * self.gearing * (inertia if self.per_inertia else 1.0)

    def gains(self, inertia: float) -> tuple[float, float]:
        """Return the stiffness and the damping that a joint with this inertia feels."""
        factor = self.gain_factor(inertia)
        stiffness = self.stiffness * factor
        return stiffness, self.damping * factor + self.damping_ratio * critical_damping(stiffness, inertia)


def critical_damping(stiffness: float, inertia: float) -> float:
    return 2 * math.sqrt(stiffness * inertia) if stiffness > 0 and inertia > 0 else 0.0
