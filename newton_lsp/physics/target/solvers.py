"""How an asset will be run in Newton: with which solver, at which time step, and through which resolvers."""

import math
from collections.abc import Collection
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.solvers import RESOLVERS, SOLVERS, Resolver, Simulated, Solver
from newton_lsp.stage.derived import per_scene
from newton_lsp.stage.types import Scene

DEFAULT_TIME_STEP = 0.001
"""The time step in seconds that Newton's importer reports for a scene that states none."""
_IN_SECONDS = "mjc:option:timestep"
"""The other attributes that state the time step give steps per second."""
_PHYSX_RATES = ("physxScene:timeStepsPerSecond", "newton:timeStepsPerSecond")
_PHYSX_DEFAULT_RATE = 60


class SolverChoice(NamedTuple):
    solver: Solver
    is_named: bool
    """Whether the settings or the physics scene's APIs name it. Otherwise it is only assumed."""


class TimeStep(NamedTuple):
    seconds: float
    source: str | None
    """This is "time-step" for the setting, or the physics scene's attribute. It is None for the default."""


def target_solver(scene: Scene, simulated: Simulated = "rigid bodies") -> SolverChoice:
    """Return the solver of the `solver` setting, else the one that the physics scene's APIs name, else the usual."""
    return choose_solver(scene.options.solver, _scene_apis(scene), simulated)


def choose_solver(setting: str, scene_apis: Collection[str], simulated: Simulated = "rigid bodies") -> SolverChoice:
    """Return what `target_solver` does from plain values, for the editor's process, which has no scene."""
    if setting != "auto":
        return SolverChoice(SOLVERS[setting], is_named=True)
    able = [solver for solver in SOLVERS.values() if simulated in solver.simulates]
    configured = [solver for solver in able if solver.scene_api in scene_apis]
    # A scene that configures several solvers does not say which of them will run.
    return SolverChoice((configured or able)[0], is_named=len(configured) == 1)


def target_resolvers(scene: Scene) -> tuple[Resolver, ...]:
    """Return the resolvers that Newton imports the asset with. The first that finds a value wins."""
    return tuple(RESOLVERS[name] for name in scene.options.newton_resolvers)


@per_scene
def target_time_step(scene: Scene) -> TimeStep:
    """Return the `time-step` setting, else the step that the resolvers find on the physics scene, else the default."""
    if scene.options.time_step:
        return TimeStep(scene.options.time_step, "time-step")
    names = Engine.NEWTON.imports["step rate"].in_order(scene.options.newton_resolvers)
    for prim in scene.prims("PhysicsScene")[:1]:
        for name in filter(prim.authored, names):
            value = prim.number(name) or 0
            if 0 < value < math.inf:
                # The importer rounds a step in seconds down to a whole number of steps per second.
                return TimeStep(1 / (max(int(min(1 / value, 1e12)), 1) if name == _IN_SECONDS else value), name)
    return TimeStep(DEFAULT_TIME_STEP, None)


def physx_time_step(scene: Scene) -> float:
    """Return the `time-step` setting, else the step that PhysX finds on the scene, else its default."""
    if scene.options.time_step:
        return scene.options.time_step
    for prim in scene.prims("PhysicsScene")[:1]:
        for name in filter(prim.authored, _PHYSX_RATES):
            if 0 < (rate := prim.number(name) or 0) < math.inf:
                return 1 / rate
    return 1 / _PHYSX_DEFAULT_RATE


@per_scene
def _scene_apis(scene: Scene) -> frozenset[str]:
    return frozenset(api for prim in scene.prims("PhysicsScene") for api in (*prim.kind.applied, *prim.kind.schemas))
