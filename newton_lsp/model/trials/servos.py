"""The servos of a loaded asset: their ranges, their followers, and how closely a run keeps them at their targets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from newton_lsp.model.trials.results import DofName
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.run import Run
from newton_lsp.model.trials.simulator import Reading, Servo, Simulator
from newton_lsp.physics.robot.data import JointAxis
from newton_lsp.stage.numerics import Array

# Errors are judged as a share of a joint's span: its range, but kept between these bounds, in radians or metres.
_TURNING_SPAN, _SLIDING_SPAN = (0.35, 1.0), (0.02, 0.5)
TOLERANCE = 0.05
# A joint is still while it swings through less than this share of its span, at less than a span a second.
_STILL_SWING, _STILL_SPEED = 0.02, 1.0
_WINDOW = 0.5
_MOST_WINDOWS = 8


class Follower(NamedTuple):
    dof: int
    leader: int
    gearing: float
    offset: float

    def position_for(self, leader_position: float) -> float:
        return self.gearing * leader_position + self.offset


class Tracking(NamedTuple):
    """How one servo did in a stretch of a run."""

    servo: int
    target: float
    position: float
    """The mean."""
    error: float
    """The distance from the target, as a share of the span. A target beyond a limit is also met at the limit."""
    swing: float
    """The distance between the highest position and the lowest."""
    speed: float
    """The root of the mean square."""
    is_still: bool
    is_oscillating: bool

    @property
    def is_on_target(self) -> bool:
        return self.is_still and self.error <= TOLERANCE


@dataclass(frozen=True)
class Servos:
    rig: Rig
    simulator: Simulator

    def __getitem__(self, index: int) -> Servo:
        return self.simulator.servos[index]

    def axis(self, dof: int) -> JointAxis:
        return self.rig.axes[self.simulator.dofs[dof]]

    def joint(self, dof: int) -> str:
        return self.simulator.dofs[dof].joint

    def span(self, dof: int) -> float:
        axis = self.axis(dof)
        least, most = _TURNING_SPAN if axis.turns else _SLIDING_SPAN
        return min(max(axis.upper_limit.value - axis.lower_limit.value, least), most)

    def limits(self, index: int) -> tuple[float, float]:
        """Return the positions between which a servo can move, by its joints' limits and the targets it accepts."""
        lower, upper = 0.0, 0.0
        for dof, weight in self[index].weights.items():
            axis = self.axis(dof)
            ends = weight * axis.lower_limit.value, weight * axis.upper_limit.value
            lower, upper = lower + min(ends), upper + max(ends)
        return max(lower, self[index].target_range[0]), min(upper, self[index].target_range[1])

    @cached_property
    def followers(self) -> list[Follower]:
        dofs = {name: index for index, name in enumerate(self.simulator.dofs)}
        return [
            Follower(dofs[follower], leader, gearing, offset)
            for name, leader in dofs.items()
            for follower, gearing, offset in self.rig.followers(name)
            if follower in dofs
        ]

    @cached_property
    def leading(self) -> list[int]:
        """The servos that a user commands: one for each position, and none for the follower of a driven joint."""
        driven = {dof for servo in self.simulator.servos for dof in servo.weights}
        led = {follower.dof for follower in self.followers if follower.leader in driven}
        first_for_dofs: dict[frozenset[int], int] = {}
        for index, servo in enumerate(self.simulator.servos):
            if not led.issuperset(servo.weights):
                first_for_dofs.setdefault(frozenset(servo.weights), index)
        return list(first_for_dofs.values())

    def targets_for(self, goals: Mapping[int, float]) -> Array:
        """Return all servos' targets, given new ones for some. A servo on one of their followers goes along."""
        positions = {self[index].dof: goal for index, goal in goals.items() if len(self[index].weights) == 1}
        for follower in self.followers:
            if follower.leader in positions:
                positions[follower.dof] = follower.position_for(positions[follower.leader])
        targets = [
            positions.get(servo.dof, servo.target) if len(servo.weights) == 1 else goals.get(index, servo.target)
            for index, servo in enumerate(self.simulator.servos)
        ]
        return np.array(targets)

    def position(self, index: int, dof_values: Array) -> Array:
        """Return a servo's position or velocity from those of all degrees of freedom, which are the last axis."""
        weights = self[index].weights
        return np.asarray(dof_values[..., list(weights)] @ list(weights.values()))

    def effort(self, index: int, run: Run) -> float:
        """Return the effort that a servo's gains ask for at the end of a run, within its limit."""
        servo, now = self[index], run.now
        error = run.targets[index] - self.position(index, now.positions)
        wanted = servo.stiffness * error - servo.damping * self.position(index, now.velocities)
        return float(np.clip(wanted, -servo.max_effort, servo.max_effort))

    def within_limits(self, targets: Array) -> Array:
        limits = np.sort(np.reshape([self.limits(index) for index in range(len(targets))], (-1, 2)))
        return np.asarray(np.clip(targets, limits[:, 0], limits[:, 1]))

    def start(self, run: Run) -> Array:
        """Aim each servo at where it is, and return the authored targets within the limits, to move to from there."""
        authored = self.within_limits(run.targets)
        run.aim(np.array([self.position(index, run.now.positions) for index in range(len(authored))]))
        return authored

    def moved_by(self, index: int) -> set[DofName]:
        """Return the degrees of freedom that a servo moves, itself or through a coupling."""
        own = set(self[index].weights)
        own |= {each.leader for each in self.followers if each.dof in own}
        own |= {each.dof for each in self.followers if each.leader in own}
        return {self.simulator.dofs[dof] for dof in own}

    def wait(self, run: Run, indices: Sequence[int]) -> list[Tracking]:
        """Simulate until the servos are on target, or have stopped coming closer, or time is up."""
        before: list[Tracking] = []
        windows = []
        for _ in range(_MOST_WINDOWS):
            windows.append(run.advance(_WINDOW))
            now = self._tracking(run, windows[-1:], indices)
            if all(each.is_on_target for each in now) or (before and all(map(_has_stopped, before, now))):
                return now
            before = now
        # One window may hold only a part of a slow swing.
        longer = self._tracking(run, windows[_MOST_WINDOWS // 2 :], indices)
        return [
            long if long.is_oscillating and not (short.is_still or short.is_oscillating) else short
            for short, long in zip(now, longer, strict=True)
        ]

    def _tracking(self, run: Run, windows: list[list[Reading]], indices: Sequence[int]) -> list[Tracking]:
        readings, seconds = [reading for window in windows for reading in window], _WINDOW * len(windows)
        all_positions = np.array([reading.positions for reading in readings])
        all_velocities = np.array([reading.velocities for reading in readings])
        trackings = []
        for index in indices:
            positions, velocities = self.position(index, all_positions), self.position(index, all_velocities)
            span, target, mean = self.span(self[index].dof), float(run.targets[index]), float(positions.mean())
            lower, upper = self.limits(index)
            least, most = sorted((target, min(max(target, lower), upper)))
            swing, speed = float(np.ptp(positions)), math.sqrt(np.mean(velocities**2))
            is_still = swing < _STILL_SWING * span and speed < _STILL_SPEED * span
            # A joint that swings covers far more ground than it gains.
            is_oscillating = not is_still and speed * seconds > 2 * abs(positions[-1] - positions[0])
            error = max(least - mean, mean - most, 0.0) / span
            trackings.append(Tracking(index, target, mean, error, swing, speed, is_still, is_oscillating))
        return trackings


def turns_freely(axis: JointAxis) -> bool:
    """Return whether a joint has no limits, or such wide ones as an exporter writes for none."""
    return axis.turns and axis.upper_limit.value - axis.lower_limit.value > 2.01 * math.tau


def is_limited(servo: Servo) -> bool:
    """Return whether a servo has a force limit. Newton writes a million where there is none."""
    return servo.max_effort < 1e6


def _has_stopped(before: Tracking, now: Tracking) -> bool:
    return now.is_on_target or (now.is_still and abs(now.error - before.error) < TOLERANCE / 50)
