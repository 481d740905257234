"""Which of a joint's gains the target's solver integrates explicitly, and at which time step."""

import math
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.joints.motor import Motor
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.types import Scene


class Stepping(NamedTuple):
    solver: str
    """The name of its class."""
    seconds: float
    explicit: frozenset[str]
    """Some of "stiffness", "motor damping" and "passive damping"."""

    def explicit_gains(self, motor: Motor | None) -> tuple[bool, bool]:
        """Return whether the stiffness, and the damping, of a motor or else of the joint itself are explicit."""
        if motor and motor.outside_solver:
            return True, True
        return "stiffness" in self.explicit, ("motor damping" if motor else "passive damping") in self.explicit

    def safe_damping(self, stiffness: float, motor: Motor | None) -> float:
        """Return twice the damping that makes a stiffness stable at any inertia, or 0 if damping does not help."""
        return self.seconds * stiffness if self.explicit_gains(motor) == (True, False) else 0.0

    def slowing(self, stiffness: float, damping: float, growth: float) -> float:
        """Return by how much to scale the natural frequency of explicit gains, so that their growth falls to 1/2."""
        spring, damper = self.seconds**2 * stiffness, 2 * self.seconds * damping
        allowed = (spring + damper) / (2 * growth)
        # This is the positive root of spring * x² + damper * x = allowed.
        return 2 * allowed / (damper + math.sqrt(damper * damper + 4 * spring * allowed))


def stepping_of(scene: Scene, engine: Engine) -> Stepping | None:
    """Return how the engine steps the scene, or None if its drives cannot diverge or we cannot tell when they do."""
    target = target_of(scene)
    solver, is_chosen = target.solver, bool(target.solver.integrators) and target.integrator is not None
    explicit = solver.integrators.get(target.integrator or "") if is_chosen else solver.explicit_gains
    if explicit is None or not engine.does("lets the user choose a solver"):
        return None
    return Stepping(solver.class_name, target.newton_step.seconds, frozenset(explicit))
