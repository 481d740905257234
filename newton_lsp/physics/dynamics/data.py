"""The plain data about one degree of freedom. It pickles, and can be read without OpenUSD or numpy."""

import math
from typing import NamedTuple

from newton_lsp.physics.joints.motor import Motor, critical_damping

_SLACK_ANGLE = math.radians(0.5)
_SLACK_METERS = 5e-4


class Controls(NamedTuple):
    """What limits, pushes and slows one degree of freedom."""

    axis: str
    """See `physics.joints.dofs.Dof.name`."""
    turns: bool
    lower: float
    upper: float
    start: float
    armature: float
    friction: float
    passive_stiffness: float
    passive_damping: float
    drive: Motor | None
    target: float
    target_velocity: float
    actuators: tuple[Motor, ...]
    effort_limit: float
    """The joint's own limit on all of its motors together."""

    @property
    def motors(self) -> tuple[Motor, ...]:
        return (self.drive, *self.actuators) if self.drive else self.actuators

    @property
    def max_force(self) -> float:
        """The most effort that the motors can exert. It is inf without a motor, as a program may then apply any."""
        is_drive_idle = self.actuators and self.drive and not self.drive.has_gain
        forces = [motor.max_force * abs(motor.gearing) for motor in (self.actuators if is_drive_idle else self.motors)]
        return min(sum(forces) if forces else math.inf, self.effort_limit)

    @property
    def starts_at_target(self) -> bool:
        return math.isclose(self.target, self.start, abs_tol=1e-4)

    @property
    def leaves_start(self) -> bool:
        """Whether the drive pulls the joint towards another position than its start."""
        return self.drive is not None and self.drive.stiffness > 0 and not self.starts_at_target

    @property
    def slack(self) -> float:
        """How far outside its limits a position may lie by rounding."""
        return _SLACK_ANGLE if self.turns else _SLACK_METERS

    @property
    def starts_outside(self) -> bool:
        return self.excess(self.start) > self.slack

    def excess(self, position: float) -> float:
        """Return how far a position is outside the limits, or 0 if those are out of order."""
        return abs(position - self.clamped(position)) if self.lower <= self.upper else 0.0

    def clamped(self, position: float) -> float:
        """Return the nearest position within the limits."""
        return min(max(position, self.lower), self.upper)


class Load(NamedTuple):
    """What the links beyond a degree of freedom put on it at the start pose, while all other joints are held."""

    inertia: float
    """It leaves out the joint's own armature."""
    gravity: float
    """The effort that gravity exerts, positive where it would raise the joint's position."""
    gravity_slope: float
    """How much that effort grows with the joint's position."""

    def gravity_after(self, turn: float) -> float:
        """Return gravity's effort on a joint that has turned by this angle from its start."""
        return self.gravity * math.cos(turn) + self.gravity_slope * math.sin(turn)


class Instability(NamedTuple):
    """How a degree of freedom diverges at the solver's time step."""

    motor: Motor | None
    """The motor that is to blame, or None for the joint's passive spring and damper."""
    growth: float
    """How many times its gains exceed what the step can take."""
    felt_inertia: float
    """The inertia that meets a sudden push, to which the other joints give way."""
    buzz_speed: float
    """The least speed at which it shakes between its force limits, or inf if it has none."""
    stable_step: float
    """The longest time step at which the whole mechanism is stable."""


class DofDynamics(NamedTuple):
    """One degree of freedom. A value that depends on something unknown, such as a missing layer, is None."""

    prim: str
    controls: Controls
    load: Load | None
    coupled_load: Load | None
    """The same, with the links and armatures of the joints that mimic this one."""
    leader: str | None
    """The path of the joint that this one mimics."""
    bears_load: bool
    """Whether its motors must hold `coupled_load`. A leader, a loop or the ground under a floating base may instead."""
    is_stable: bool | None
    """None where stability is not judged."""
    instability: Instability | None
    follower_motors: tuple[Motor, ...]
    """The motors of the joints that mimic this one, each with its gearing to this one."""

    @property
    def coupled_motors(self) -> list[Motor]:
        """Its own motors and its followers'. A tendon over several of these joints is one, with the summed gearing."""
        motors: dict[object, Motor] = {}
        for index, motor in enumerate((*self.controls.motors, *self.follower_motors)):
            first = motors.setdefault(motor.prim if motor.shared else index, motor)
            if first is not motor:
                motors[motor.prim] = first._replace(gearing=first.gearing + motor.gearing)
        return list(motors.values())

    @property
    def main_motor(self) -> Motor | None:
        """The motor with the highest gains, which is the one to tune."""
        motors = self.controls.motors
        return motors[0] if len(motors) == 1 else max(motors, key=lambda motor: motor.gains(1.0), default=None)

    @property
    def inertia(self) -> float | None:
        """The diagonal entry of the joint-space mass matrix."""
        return self.load.inertia + self.controls.armature if self.load else None

    @property
    def effective_inertia(self) -> float | None:
        """The inertia that the joint's motors move, that of its followers included."""
        return self.coupled_load.inertia + self.controls.armature if self.coupled_load else None

    @property
    def gravity_load(self) -> float | None:
        return abs(self.load.gravity) if self.load else None

    @property
    def effective_load(self) -> float | None:
        """The effort that holds the joint and its followers."""
        return abs(self.coupled_load.gravity) if self.coupled_load else None

    @property
    def stiffness(self) -> float | None:
        """The stiffness of the drive and the actuators."""
        return self._gain(0)

    @property
    def damping(self) -> float | None:
        """The damping of the drive and the actuators."""
        return self._gain(1)

    @property
    def critical_damping(self) -> float | None:
        """The damping in all at which the joint settles fastest without overshooting. None without a stiffness."""
        inertia, stiffness = self.effective_inertia, self.stiffness
        if inertia is None or stiffness is None:
            return None
        damping = critical_damping(stiffness + self.controls.passive_stiffness, inertia)
        return damping if 0 < damping < math.inf else None

    @property
    def natural_frequency(self) -> float | None:
        """The frequency in hertz at which the joint would swing without damping."""
        critical, inertia = self.critical_damping, self.effective_inertia
        return critical / (2 * inertia) / math.tau if critical and inertia else None

    @property
    def damping_ratio(self) -> float | None:
        critical, damping = self.critical_damping, self.damping
        return (damping + self.controls.passive_damping) / critical if critical and damping is not None else None

    def _gain(self, index: int) -> float | None:
        inertia, motors = self.effective_inertia, self.coupled_motors
        if inertia is None and any(motor.per_inertia or (index and motor.damping_ratio) for motor in motors):
            return None
        return sum((motor.gains(inertia or 0.0)[index] for motor in motors), 0.0)
