"""Which of a joint's gains the target's solver integrates explicitly, and at which time step."""

from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.data import Motor
from newton_lsp.physics.gravity import physics_scene
from newton_lsp.physics.solvers import target_solver, target_time_step
from newton_lsp.stage.derived import Derived
from newton_lsp.stage.types import Scene

_INTEGRATOR = "mjc:option:integrator"


class Stepping(NamedTuple):
    solver: str
    """The name of its class."""
    seconds: float
    explicit: frozenset[str]
    """Some of "stiffness", "motor damping" and "passive damping"."""
    limits_force: bool

    def explicit_gains(self, motor: Motor | None) -> tuple[bool, bool]:
        """Return whether the stiffness, and the damping, of a motor or else of the joint itself are explicit."""
        if motor and motor.outside_solver:
            return True, True
        return "stiffness" in self.explicit, ("motor damping" if motor else "passive damping") in self.explicit


def stepping_of(scene: Scene, engine: Engine) -> Stepping | None:
    """Return how the engine steps the scene, or None if its drives cannot diverge or we cannot tell when they do."""
    return _solver_stepping(scene) if engine.does("lets the user choose a solver") else None


@Derived
def _solver_stepping(scene: Scene) -> Stepping | None:
    solver, settings = target_solver(scene).solver, physics_scene(scene)
    explicit = solver.explicit_gains
    if solver.integrators and settings and settings.authored(_INTEGRATOR):
        integrator = settings.token(_INTEGRATOR) or ""
        if integrator not in solver.integrators:
            return None
        explicit = solver.integrators[integrator]
    return Stepping(solver.class_name, target_time_step(scene).seconds, frozenset(explicit), solver.limits_force)
