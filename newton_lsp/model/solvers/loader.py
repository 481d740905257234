"""Loads an asset into the target's solver, changed as a trial needs it."""

import importlib.util
import itertools
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import newton
import warp as wp

from newton_lsp.base.findings import Severity, Subject
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.solvers import RESOLVERS, SOLVERS, Solver
from newton_lsp.model import deformables
from newton_lsp.model.built import WORLD, Built
from newton_lsp.model.capture import listening
from newton_lsp.model.guards import missing_package
from newton_lsp.model.importing import NotBuilt, explained, finalize, import_stage, is_installed
from newton_lsp.model.places import Places
from newton_lsp.model.report import Request
from newton_lsp.model.solvers.stepping import NewtonSimulator
from newton_lsp.model.trials import results
from newton_lsp.model.trials.results import BLOCK
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.simulator import BLOCK_FRICTION, BLOCK_START, Refused, Setup, Simulator, Unavailable
from newton_lsp.physics.robot.build import build_robot
from newton_lsp.physics.target.scene import target_of

if TYPE_CHECKING:
    from newton_lsp.model.solvers.mujoco_stepping import MuJoCoSimulator

_DEFAULT_RESOLVERS = [name for name, resolver in RESOLVERS.items() if resolver.is_default]
_MUJOCO, _VBD = SOLVERS["mujoco"], SOLVERS["vbd"]
_DEFORMABLE_STEP = 1 / 240
"""The step for deformables where none is stated. Each step of theirs is slow, and VBD is stable at any."""


def needs_python(solver: Solver) -> bool:
    """Return whether a solver is one of the special ones for cloth or grains, which an application must set up."""
    return "rigid bodies" not in solver.simulates


class _HoldingBuilder(newton.ModelBuilder):  # type: ignore[misc]  # Newton has no types here.
    """Fixes to the world what the importer would leave free, except for the robot that the set-up releases.

    add_usd's `floating=False` would also replace the authored joint of a pendulum or a rail with a fixed one.
    """

    def __init__(self, setup: Setup, base_of: Callable[[str], str]) -> None:
        super().__init__()
        self._setup, self._base_of = setup, base_of

    def add_joint_free(self, child: int, label: str | None = None, **options: Any) -> int:
        setup, pose, body = self._setup, self.body_q[child], self.body_label[child]
        if body != BLOCK and self._base_of(body) != setup.released:
            return int(self.add_joint_fixed(-1, child, parent_xform=pose, label=label))
        if setup.is_guided and setup.ground:
            axis = wp.quat_rotate_inv(wp.transform_get_rotation(pose), wp.vec3(*setup.ground.normal))
            return int(self.add_joint_prismatic(-1, child, parent_xform=pose, axis=axis, label=label))
        return int(super().add_joint_free(child, label=label, **options))


def _add_ground_and_block(builder: Any, setup: Setup, meters: float) -> None:
    own = range(builder.shape_count)
    if setup.ground:
        config = newton.ModelBuilder.ShapeConfig(collision_group=-1) if setup.held else None
        plane = (*setup.ground.normal, -setup.ground.height / meters)
        builder.add_shape_plane(plane=plane, width=0.0, length=0.0, cfg=config)
    if setup.block:
        half, start = setup.block / meters / 2, wp.vec3(*BLOCK_START) / meters
        block = builder.add_body(xform=wp.transform(start, wp.quat_identity()), label=BLOCK)
        config = newton.ModelBuilder.ShapeConfig(mu=BLOCK_FRICTION, collision_group=-1)
        builder.add_shape_box(block, hx=half, hy=half, hz=half, cfg=config)
    if setup.touched is not None:
        for shape, added in itertools.product(own, range(len(own), builder.shape_count)):
            body = builder.shape_body[shape]
            if body == WORLD or builder.body_label[body] not in setup.touched:
                builder.add_shape_collision_filter_pair(shape, added)


class NewtonLoader:
    """Use it in a `with` block. There Newton runs on the CPU, whose results repeat exactly, and says nothing."""

    def __init__(self, places: Places, request: Request) -> None:
        self.rig = Rig(build_robot(places.scene, Engine.NEWTON), places)
        has_deformables = self.rig.has_deformables
        self.solver = target_of(places.scene).solver_for("deformables" if has_deformables else "rigid bodies")
        step = target_of(places.scene).newton_step
        self.time_step = _DEFORMABLE_STEP if has_deformables and step.source is None else step.seconds
        self.tainted = False
        """Whether a failed import may have damaged the process's memory."""
        self.mujoco_simulators: list[MuJoCoSimulator] = []
        """The simulators whose needs count towards the size of the buffers."""
        self._places, self._request = places, request
        self._context = ExitStack()

    def __enter__(self) -> Self:
        self._context.enter_context(wp.ScopedDevice("cpu"))
        self._context.enter_context(listening())
        return self

    def __exit__(self, *_: object) -> None:
        self._context.close()

    def solver_for(self, setup: Setup) -> Solver:
        return _VBD if setup.for_deformables else self.solver

    def load(self, setup: Setup) -> Simulator:
        solver = self.solver_for(setup)
        if needs_python(solver):
            raise Unavailable(f"{solver.class_name} needs a set-up in Python that an asset cannot give")
        if not is_installed(solver):
            raise Unavailable(f"{solver.class_name} needs Newton {solver.since}, but {newton.__version__} is installed")
        if reason := missing_package(self._places):
            raise Unavailable(reason)
        if solver is not _MUJOCO:
            if setup.block:  # Some of them would take the jump of the block for a speed.
                raise Unavailable(f"a block can be put between the fingers only in {_MUJOCO.class_name}")
            return NewtonSimulator(self._build(setup, solver), self.rig, solver, self.time_step)
        if not importlib.util.find_spec("mujoco_warp"):
            raise Unavailable("SolverMuJoCo is not installed; install newton-lsp with its model extra")
        from newton_lsp.model.solvers.mujoco_stepping import MuJoCoSimulator

        simulator = MuJoCoSimulator(self._build(setup, solver), self.rig, solver, self.time_step)
        # A ground that is added below the asset's own scenery gives contacts that the user will not have.
        has_scenery = any(not self.rig.body_of(collider) for collider in self.rig.colliders)
        if not (setup.ground and has_scenery and not setup.held):
            self.mujoco_simulators.append(simulator)
        return simulator

    def _build(self, setup: Setup, solver: Solver) -> Built:
        places = self._places
        builder = _HoldingBuilder(setup, self.rig.base_of) if setup.held else newton.ModelBuilder()
        resolvers = _DEFAULT_RESOLVERS if setup.with_default_resolvers else target_of(places.scene).resolvers
        try:
            with explained(builder, places):
                imported, _ = import_stage(
                    builder, self._request, places, solver, resolvers, apply_up_axis_from_stage=True
                )
                if setup.held:
                    self._isolate_floating(builder)
                _add_ground_and_block(builder, setup, places.scene.meters_per_unit)
                if solver is _VBD:
                    builder.color()
                return Built(places, builder, imported, deformables.sources(imported), finalize(builder))
        except NotBuilt as failure:
            self.tainted |= failure.tainted
            errors = [finding for finding in failure.findings if finding.severity is Severity.ERROR]
            if not errors:
                raise Unavailable(failure.findings[0].message) from failure
            refusals = [replace(each, code=results.REFUSED, subject=each.subject | Subject.ANY_RULE) for each in errors]
            raise Refused(refusals) from failure

    def _isolate_floating(self, builder: Any) -> None:
        """Give each floating mechanism collision groups of its own. Shapes collide only within a positive group."""
        first_unused, groups = max(builder.shape_collision_group, default=0) + 1, dict[tuple[str, int], int]()
        for shape, body in enumerate(builder.shape_body):
            base = self.rig.base_of(builder.body_label[body]) if body != WORLD else None
            group = builder.shape_collision_group[shape]
            if base in self.rig.floating and group > 0:
                builder.shape_collision_group[shape] = groups.setdefault((base, group), first_unused + len(groups))
