"""The interface between the trials and an engine.

All numbers are in SI units and radians, and all poses are in the stage's world space.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from newton_lsp.base.findings import Finding
from newton_lsp.model.trials.results import DofName, Ground
from newton_lsp.stage.numerics import Array

BLOCK_START = (0.0, 0.0, 100.0)
BLOCK_FRICTION = 0.5
"""This is about what dry wood has on metal or plastic."""


class Setup(NamedTuple):
    """How a trial wants the asset changed before it is loaded."""

    held: bool = False
    """Fix each free body and floating robot where it is, so that gravity loads the joints.

    As it can no longer give way, it must then collide only with itself.
    """
    ground: Ground | None = None
    for_deformables: bool = False
    """Use the engine's solver for deformables, even if the target names another."""
    with_default_resolvers: bool = False
    """Import the asset as Newton does when it is given no resolvers."""
    released: str | None = None
    """The base of a floating robot that `held` does not fix. It still collides with no other part of the asset."""
    is_guided: bool = False
    """Let the released robot move only along the ground's normal, so that it cannot tip over."""
    block: float | None = None
    """The side of a cube to add, as the last of the bodies. It starts at `BLOCK_START`."""
    touched: frozenset[str] | None = None
    """The only bodies that the ground and the block collide with, or None for all."""


class Servo(NamedTuple):
    """A drive or actuator that pulls a position towards a target. One without stiffness does so with a speed."""

    prim: str
    """The joint or tendon that it acts on."""
    weights: Mapping[int, float]
    """Its position is the sum of these degrees of freedom, each times its weight. The weights' sizes add up to 1."""
    target: float
    """The authored target."""
    stiffness: float
    damping: float
    max_effort: float
    target_range: tuple[float, float] = (float("-inf"), float("inf"))
    """The targets that it accepts."""

    @property
    def dof(self) -> int:
        """The first degree of freedom that it moves."""
        return next(iter(self.weights))


class Reading(NamedTuple):
    """The state at one moment. What the solver has lost is NaN."""

    positions: Array
    """One number for each of `Simulator.dofs`, like `velocities`. An angle does not wrap round."""
    velocities: Array
    poses: Array
    """A row for each of `Simulator.bodies`: its position, and its quaternion with the real part first."""
    particles: Array
    """A row for each of `Simulator.particles`."""


class Contact(NamedTuple):
    colliders: tuple[str, str]
    """The paths of two colliders that touch. The ground that a trial adds has none, and is left out."""
    depth: float


class Simulator(Protocol):
    """An asset that a solver has loaded."""

    solver: str
    """The solver's name for a message, such as "SolverMuJoCo"."""
    time_step: float
    gravity: Array
    start_speed: float
    """The highest linear speed that a body or particle is authored with."""
    dofs: Sequence[DofName]
    """The degrees of freedom whose position is a single number."""
    servos: Sequence[Servo]
    speed_servos: Sequence[Servo]
    """The drives and actuators that have damping but no stiffness. Their targets are speeds."""
    bodies: Sequence[str]
    """The prim of each body. The segments of a cable all have the cable's."""
    particles: Sequence[str]
    """The prim of each particle."""
    edges: Mapping[str, Array]
    """For each deformable, the pairs of points that its elements join. Points count bodies first, then particles."""

    def reset(self) -> None:
        """Go back to the start pose and the authored targets. The same calls must then give the same motion."""

    def set_targets(self, targets: Array) -> None:
        """Give each of `servos` a target."""

    def set_speeds(self, speeds: Array) -> None:
        """Give each of `speed_servos` a target."""

    def set_efforts(self, efforts: Array) -> None:
        """Push each of `dofs` from outside, until the next call or a reset."""

    def put_block(self, pose: Array, mass: float) -> None:
        """Put the block at rest in a pose, and give it a mass."""

    def push_block(self, force: Array) -> None:
        """Push the block at its centre, beside gravity, until the next call or a reset."""

    def step(self, count: int) -> None:
        """Advance by this many time steps."""

    def read(self) -> Reading: ...

    def contacts(self) -> list[Contact]:
        """Return the contacts that the last step began with."""


class Refused(Exception):
    """The engine or its solver does not take the asset."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(findings[0].message)
        self.findings = findings


class Unavailable(Exception):
    """The asset cannot be run here, through no fault of its own. The text gives the reason."""


Load: TypeAlias = Callable[[Setup], Simulator]
"""All that an engine gives to the trials. It may raise `Refused` or `Unavailable`."""
