"""The target: all that decides what an asset means. It is plain data, which the editor's process reads too."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from newton_lsp.base.settings import Options
from newton_lsp.catalog.engines import Behaviour, Engine
from newton_lsp.catalog.solvers import RESOLVERS, SOLVERS, Simulated, Solver
from newton_lsp.catalog.versions import FRAMEWORKS, ISAAC_LAB, NEW_IN, NEWEST, Framework, is_before

_PHYSX_DEFAULT_STEP = 1 / 60
_NEWTON_DEFAULT_STEP = 0.001
"""The time step in seconds that Newton's importer reports for a scene that states none."""


class SolverChoice(NamedTuple):
    solver: Solver
    is_named: bool
    """Whether the settings or the physics scene's APIs name it. Otherwise it is only assumed."""


class TimeStep(NamedTuple):
    seconds: float
    source: str | None
    """This is the setting "time-step" or "framework", or the physics scene's attribute. It is None for the default."""


class SceneSettings(NamedTuple):
    """What an asset itself says about how it is run."""

    scene_engines: frozenset[Engine] = frozenset()
    """The engines whose APIs are on a physics scene."""
    used_engines: frozenset[Engine] = frozenset()
    """The engines whose schemas are on any prim. It is empty if there are `scene_engines`."""
    scene_apis: frozenset[str] = frozenset()
    newton_step: TimeStep | None = None
    physx_step: TimeStep | None = None
    integrator: str | None = None
    is_config: bool = False
    """Whether the asset is an Isaac Lab config. That settles the version and the resolvers, but not the task's step."""


@dataclass(frozen=True)
class Target:
    """Each value is given by the settings, else by the asset, and is otherwise assumed."""

    engines: frozenset[Engine]
    """The engines that the asset is meant for. There may be none."""
    is_named: bool
    """Whether the settings or the physics scene's APIs name the engines. Otherwise they follow from the schemas."""
    allowed_engines: frozenset[Engine]
    """The engines that the `target` setting does not rule out."""
    physx_version: str
    physx_step: TimeStep
    newton_step: TimeStep
    rigid_solver: SolverChoice
    deformable_solver: SolverChoice
    resolvers: tuple[str, ...]
    """The resolvers that Newton imports the asset with. The first that finds a value wins."""
    integrator: str | None
    """It is None for the solver's own default."""
    newton_version: str
    framework: Framework | None
    assumed: frozenset[str]
    """Those of "newton-version" and "newton-resolvers" that nothing gives."""

    def lacks(self, name: str) -> bool:
        """Return whether a type, API or attribute is newer than the target's Newton."""
        return name in NEW_IN and is_before(self.newton_version, NEW_IN[name])

    def surely_has(self, version: str) -> bool:
        """Return whether the target is given, and not only assumed, to be this version of Newton or a later one."""
        return "newton-version" not in self.assumed and not is_before(self.newton_version, version)

    @cached_property
    def engine(self) -> Engine:
        """The engine whose reading of the asset counts where only one can."""
        return min(self.engines or self.allowed_engines)

    @property
    def solver(self) -> Solver:
        """Newton's solver for rigid bodies."""
        return self.rigid_solver.solver

    @cached_property
    def runs_in_mujoco(self) -> bool:
        """Whether Newton is a target, and SolverMuJoCo is named or assumed as its solver."""
        return Engine.NEWTON in self.engines and self.solver.name == "mujoco"

    def solver_for(self, simulated: Simulated) -> Solver:
        return self.solver if simulated == "rigid bodies" else self.deformable_solver.solver

    def engine_that(self, behaviour: Behaviour) -> Engine | None:
        """Return the first of `engines` that has the behaviour, or None if none has it."""
        return _first_that(behaviour, self.engines)

    def label_of_engine_that(self, behaviour: Behaviour) -> str:
        """Name an engine that has the behaviour, for a message that holds without a target too."""
        engine = self.engine_that(behaviour) or _first_that(behaviour, Engine)
        assert engine
        return engine.label


def choose_target(options: Options, asset: SceneSettings) -> Target:
    """Combine the settings with what the asset says. To name a solver or a framework is to name Newton too."""
    framework = FRAMEWORKS.get(options.framework)
    runner = ISAAC_LAB if asset.is_config else framework
    allowed = frozenset(engine for engine in Engine if options.target in (engine, "auto", "both"))
    engines = allowed if options.target != "auto" else asset.scene_engines or asset.used_engines
    if options.target == "auto" and runner:
        engines = frozenset({Engine.NEWTON})
    elif options.target == "auto" and options.solver != "auto":
        engines |= {Engine.NEWTON}
    given_step = TimeStep(1 / framework.steps_per_second, "framework") if framework else None
    if options.time_step:
        given_step = TimeStep(options.time_step, "time-step")
    integrator = framework.integrator if framework else asset.integrator
    given = {"newton-version": options.newton_version, "newton-resolvers": options.newton_resolvers}
    return Target(
        engines=engines,
        is_named=options.target != "auto" or bool(asset.scene_engines or runner),
        allowed_engines=allowed,
        physx_version=options.physx_version,
        physx_step=given_step or asset.physx_step or TimeStep(_PHYSX_DEFAULT_STEP, None),
        newton_step=given_step or asset.newton_step or TimeStep(_NEWTON_DEFAULT_STEP, None),
        rigid_solver=_choose_solver(options.solver, asset.scene_apis, "rigid bodies"),
        deformable_solver=_choose_solver(options.solver, asset.scene_apis, "deformables"),
        resolvers=choose_resolvers(options, asset.is_config),
        integrator=integrator if options.integrator == "auto" else options.integrator,
        newton_version=options.newton_version or (runner.newton_version if runner else NEWEST),
        framework=runner,
        assumed=frozenset(key for key, value in given.items() if value is None and not runner),
    )


def choose_resolvers(options: Options, is_config: bool = False) -> tuple[str, ...]:
    if options.newton_resolvers is not None:
        return options.newton_resolvers
    framework = ISAAC_LAB if is_config else FRAMEWORKS.get(options.framework)
    return tuple(framework.resolvers if framework else RESOLVERS)


def _choose_solver(setting: str, scene_apis: Collection[str], simulated: Simulated) -> SolverChoice:
    if setting != "auto":
        return SolverChoice(SOLVERS[setting], is_named=True)
    able = [solver for solver in SOLVERS.values() if simulated in solver.simulates]
    configured = [solver for solver in able if solver.scene_api in scene_apis]
    # A scene that configures several solvers does not say which of them will run.
    return SolverChoice((configured or able)[0], is_named=len(configured) == 1)


def _first_that(behaviour: Behaviour, engines: Iterable[Engine]) -> Engine | None:
    return min((engine for engine in engines if engine.does(behaviour)), default=None)
