"""Finds a robot's wheels, and turns them with whatever kind of motor they have."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from newton_lsp.model.trials.jobs.common import unit
from newton_lsp.model.trials.results import DofName
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.run import Run
from newton_lsp.model.trials.servos import Servos, turns_freely
from newton_lsp.model.trials.simulator import Servo
from newton_lsp.model.trials.solids import Moves
from newton_lsp.stage.numerics import Array

LEVEL, UPRIGHT = math.sin(math.radians(20)), math.cos(math.radians(20))
"""An axis is level while its part along the vertical is below the first, and upright while it is above the second."""
_RESPONSE_SECONDS = 0.1


class Wheel(NamedTuple):
    dof: DofName
    bodies: list[str]
    center: Array
    radius: float
    rolling: Array
    """The direction in which it rolls while its position rises."""
    swivel: DofName | None
    """The joint that turns it about the vertical."""
    has_motor: bool


def find_wheels(rig: Rig, base: str, moves: Moves, up: Array) -> Iterator[Wheel]:
    """Yield the parts of a floating robot that spin about a level axis through their middle, near its underside."""
    floor = (rig.outline(rig.floating[base], moves) @ up).min(initial=math.inf)
    rollers: set[str] = set()
    for body in rig.floating[base]:
        dofs, bodies = rig.dofs_of(body), rig.subtree(body)
        if body in rollers or len(dofs) != 1 or not rig.axes[dofs[0]].turns:
            continue
        dynamics, points = rig.dynamics(dofs[0]), rig.outline(bodies, moves)
        motors = dynamics.controls.motors if dynamics else ()
        is_speed_driven = any(motor.damping > 0 for motor in motors) and not any(motor.stiffness for motor in motors)
        origin, axis = rig.line_of(dofs[0], moves)
        if not len(points) or abs(axis @ up) > LEVEL or not (turns_freely(rig.axes[dofs[0]]) or is_speed_driven):
            continue
        rolling = unit(np.cross(axis, up))
        spread = (points - origin) @ np.array([rolling, np.cross(axis, rolling)]).T
        reaches = np.concatenate([spread.max(axis=0), -spread.min(axis=0)])
        radius = float(np.linalg.norm(spread, axis=1).max())
        if reaches.min() > radius / 2 and (points @ up).min() - floor < radius:
            center = origin + axis * ((points - origin) @ axis).mean()
            above = (dof for dof in rig.dofs_above(body)[1:] if rig.axes[dof].turns)
            swivel = next((dof for dof in above if abs(rig.line_of(dof, moves)[1] @ up) > UPRIGHT), None)
            rollers.update(bodies)
            yield Wheel(dofs[0], bodies, center, radius, rolling, swivel, bool(motors))


class Throttle:
    """Moves some degrees of freedom at given speeds, as a user's program would with the motors that they have.

    A speed servo is given the speed, and a position servo a target that moves. Any other motor gives an effort, within
    its limit, that grows with the speed and the way that are missing.
    """

    def __init__(self, servos: Servos, run: Run, inertias: Mapping[int, float]) -> None:
        """`inertias` has the share of the robot's inertia that each degree of freedom moves."""
        self._servos, self._run, self._inertias = servos, run, inertias
        simulator = run.simulator
        self._commanded = {
            dof: servo for servo in (*simulator.speed_servos, *simulator.servos) for dof in servo.weights
        }
        self._plain = {dof: self._motor(dof) for dof in inertias if dof not in self._commanded}
        self.wanted = run.now.positions.copy()
        """Where each degree of freedom would be, had it kept the speeds."""
        self.efforts = np.zeros(len(simulator.dofs))
        """The efforts that the motors were last asked for, whatever their limits."""

    def motor_of(self, dof: int) -> Servo:
        return self._commanded.get(dof) or self._plain[dof]

    def apply(self, speeds: Array, seconds: float) -> None:
        run, simulator = self._run, self._run.simulator
        self.wanted += speeds * seconds
        run.aim(run.targets + [_along(servo, speeds) * seconds for servo in simulator.servos])
        simulator.set_speeds(np.array([_along(servo, speeds) for servo in simulator.speed_servos]))
        pushes = np.zeros(len(speeds))
        for dof in self._inertias:
            motor = self.motor_of(dof)
            lag, slowness = self.wanted[dof] - run.now.positions[dof], speeds[dof] - run.now.velocities[dof]
            self.efforts[dof] = motor.stiffness * lag + motor.damping * slowness
            if dof in self._plain:
                pushes[dof] = np.clip(self.efforts[dof], -motor.max_effort, motor.max_effort)
        simulator.set_efforts(pushes)

    def _motor(self, dof: int) -> Servo:
        """Return a motor that only gives an effort, with the gains that a program might use for it."""
        name = self._run.simulator.dofs[dof]
        dynamics = self._servos.rig.dynamics(name)
        assert dynamics
        strongest = max(motor.max_force * abs(motor.gearing) for motor in dynamics.controls.motors)
        damping = self._inertias[dof] / _RESPONSE_SECONDS
        limit = min(strongest, dynamics.controls.effort_limit)
        return Servo(name.joint, {dof: 1.0}, 0.0, damping / (4 * _RESPONSE_SECONDS), damping, limit)


def _along(servo: Servo, values: Array) -> float:
    return float(sum(weight * values[dof] for dof, weight in servo.weights.items()))
