"""One stretch of the Drive trial and its result, for wheels and for a planar base alike."""

import math
from typing import NamedTuple

import numpy as np

from newton_lsp.base.findings import Severity, Subject
from newton_lsp.model.places import prim_name
from newton_lsp.model.trials import blame, results
from newton_lsp.model.trials.jobs import common
from newton_lsp.model.trials.jobs.wheels import Throttle
from newton_lsp.model.trials.results import DofName, Measurement, Trial, TrialResult
from newton_lsp.model.trials.rig import Rig, moves_to
from newton_lsp.model.trials.run import Run
from newton_lsp.model.trials.servos import Servos
from newton_lsp.model.trials.simulator import Unavailable
from newton_lsp.model.trials.wording import amount, solver_and_step
from newton_lsp.stage.numerics import Array

SETTLE_SECONDS, AHEAD_SECONDS, TURN_SECONDS = 0.5, 2.0, 1.5
_RAMP_SECONDS = 0.5
MOST_SPEED = 0.5
LEAST_PROGRESS = 0.1
"""A robot must go this share of the commanded way."""


class Way(NamedTuple):
    """What a robot did in one stretch."""

    distance: float
    drift: float
    turn: float
    travels: Array
    """How far each degree of freedom moved."""
    commanded: Array
    """How far each was told to."""


def go_for(rig: Rig, run: Run, throttle: Throttle, base: str, speeds: Array, seconds: float, heading: Array) -> Way:
    """Speed up smoothly and keep going. `heading` has the directions ahead and up."""
    began, positions, wanted = run.time, run.now.positions, throttle.wanted.copy()
    before, (ahead, up) = moves_to(rig, run.simulator, run.now), heading

    def control(interval: float) -> None:
        throttle.apply(speeds * min((run.time - began) / _RAMP_SECONDS, 1.0), interval)

    run.advance(seconds, control=control)
    now, left = moves_to(rig, run.simulator, run.now), np.cross(up, ahead)
    way = common.center_of(rig, [base], now) - common.center_of(rig, [base], before)
    turned = now[base][:3, :3] @ before[base][:3, :3].T @ ahead
    turn = math.atan2(turned @ left, turned @ ahead)
    return Way(float(way @ ahead), float(way @ left), turn, run.now.positions - positions, throttle.wanted - wanted)


def indices_of(servos: Servos, dofs: list[DofName]) -> list[int]:
    if unseen := [dof for dof in dofs if dof not in servos.simulator.dofs]:
        raise Unavailable(f"{prim_name(unseen[0].joint)} cannot be commanded in {servos.simulator.solver}")
    return [servos.simulator.dofs.index(dof) for dof in dofs]


def drive_result(
    servos: Servos,
    run: Run,
    base: str,
    way: Way,
    travel: float,
    turn: float | None,
    failure: tuple[str, blame.Suspect] | None,
) -> TrialResult:
    values = {"distance": way.distance, "wheel_travel": travel, "drift": way.drift, "veer": way.turn, "turn": turn}
    headline = "does not drive" if failure else f"drives {amount(way.distance, False)}"
    measurement, findings = Measurement(base, values, headline, servos.rig.root_of(base)), []
    if failure:
        evidence = f"{prim_name(base)} {failure[0]} {solver_and_step(run.simulator)}"
        findings.append(blame.finding_of(servos, results.DOES_NOT_DRIVE, Severity.WARNING, evidence, failure[1], base))
    detail = (
        f"{prim_name(base)} goes {amount(way.distance, False)} for a travel of {amount(travel, False)}, drifts "
        f"{amount(abs(way.drift), False)}, and then turns {amount(turn or 0.0, True)}"
    )
    return common.judged(Trial.DRIVE, run, measurement, detail, findings)


def stalled(servos: Servos, throttle: Throttle, dof: int) -> blame.Suspect:
    """Blame what keeps a joint from moving: its limit, its friction or its motor."""
    axis, joint, motor = servos.axis(dof), servos.joint(dof), throttle.motor_of(dof)
    limit = axis.upper_limit if throttle.wanted[dof] > 0 else axis.lower_limit
    if abs(throttle.wanted[dof]) > abs(limit.value) and limit.site:
        return blame.Suspect(
            limit.site, joint, f"{prim_name(joint)} stops at its limit: remove the limits", Subject.LIMITS
        )
    if axis.friction.site and axis.friction.value > min(abs(throttle.efforts[dof]), motor.max_effort) / 2:
        words = (
            f"the friction of {prim_name(joint)} takes most of its motor's effort: lower it, or strengthen the motor"
        )
        return blame.Suspect(axis.friction.site, joint, words, Subject.JOINT)
    return blame.too_weak(servos, motor, throttle.efforts[dof], ", or check what drags on the ground")
