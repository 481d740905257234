"""How long a driven degree of freedom takes to get somewhere, while all other joints are held."""

import math

from newton_lsp.physics.dynamics.data import DofDynamics

_TIME_CONSTANTS = 3
"""After this many, an error has shrunk to 5%."""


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
