"""How long a driven degree of freedom takes to get somewhere, while all other joints are held."""

import math

from newton_lsp.physics.dynamics.data import Controls, DofDynamics
from newton_lsp.physics.dynamics.stepping import Stepping

_TIME_CONSTANTS = 3
"""After this many, an error has shrunk to 5%."""
_SHAKING_STIFFNESS = 30
_SHAKING_SPEED = {True: 3.0, False: 1.0}


def will_shake(controls: Controls, stiffness: float, inertia: float, stepping: Stepping | None) -> bool:
    """Return whether a drive that its implicit damping keeps stable will shake once a command saturates it.

    At its force limit it has no damping left. NEWTON.DRV.102 gives the measurements behind the two bounds.
    """
    if stepping is None or not inertia > 0 or not controls.motors or math.isinf(controls.max_force):
        return False
    seconds = stepping.seconds
    is_quick = controls.max_force * seconds / inertia > _SHAKING_SPEED[controls.turns]
    is_steadied = stepping.explicit_gains(controls.motors[0]) == (True, False)
    return is_steadied and is_quick and stiffness * seconds**2 / inertia > _SHAKING_STIFFNESS


def settling_seconds(dynamics: DofDynamics) -> float | None:
    """Return the time in which the gains shrink an error to 5%. It is inf without damping, and None if unknown."""
    frequency, ratio = dynamics.natural_frequency, dynamics.damping_ratio
    if not frequency or ratio is None or not 0 <= ratio < math.inf:
        return None
    share = ratio if ratio <= 1 else 1 / (ratio + math.sqrt(ratio * ratio - 1))
    return _TIME_CONSTANTS / (math.tau * frequency * share) if share else math.inf


def travel_seconds(dynamics: DofDynamics, distance: float) -> float | None:
    """Return the least time in which the force limit can move the links this far and stop them, gravity aside."""
    inertia, force = dynamics.effective_inertia, dynamics.controls.max_force
    if not inertia or inertia < 0 or not force > 0:
        return None
    return 2 * math.sqrt(inertia * distance / force)
