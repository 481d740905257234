"""Track: each driven joint reaches a quarter and three quarters of its range, and its followers follow."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Severity
from newton_lsp.model.places import collider_name, prim_name
from newton_lsp.model.trials import blame, results
from newton_lsp.model.trials.results import Trial, TrialResult
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.run import Diverged, Run
from newton_lsp.model.trials.servos import TOLERANCE, Servos, is_limited, turns_freely
from newton_lsp.model.trials.simulator import Load, Setup
from newton_lsp.model.trials.verdict import combined, failed, passed
from newton_lsp.model.trials.wording import amount, solver_and_step

_SHARES = (0.25, 0.75)
_MOVE_SECONDS = 1.0
_SPEED, _LEAST_SPEED_SHARE = 2.0, 0.1
"""A speed drive without a target is given this many rad/s, and must reach this share of its target."""
_MOST_FAILURES = 6
"""Joints are tried alone until this many have failed. More would take long and tell the author nothing new."""


class _Attempt(NamedTuple):
    run: Run
    findings: dict[int, Finding]
    """The first failure of each servo that had one."""
    failure_time: float | None
    stopped: dict[int, str]
    """For each servo that was sent against something outside its robot or far along it, that collider."""


def track(rig: Rig, load: Load) -> TrialResult:
    """Move all joints at once, which is quick. One that fails may have met another, and is tried again alone."""
    if not rig.axes:
        return results.unfit(Trial.TRACK, "the asset has no joint that moves")
    servos = Servos(rig, load(Setup(held=bool(rig.floating))))
    tracked = [index for index in servos.leading if goals_of(servos, index)]
    parts = [each for each in (_track_positions(servos, tracked) if tracked else None, _track_speeds(servos)) if each]
    if not parts:
        return results.skipped(Trial.TRACK, "no joint has both a drive with gains and a range to move in")
    return combined(Trial.TRACK, parts)


def _track_speeds(servos: Servos) -> TrialResult | None:
    """Spin each joint that turns freely under a speed drive. One with no force limit or target is only a damper."""
    simulator = servos.simulator
    motors = {
        index: servo
        for index, servo in enumerate(simulator.speed_servos)
        if turns_freely(servos.axis(servo.dof)) and (servo.target or is_limited(servo))
    }
    if not motors:
        return None
    run, speeds = Run(simulator, "Track", may_chatter=True), [servo.target for servo in simulator.speed_servos]
    simulator.set_speeds(
        np.array([(speed or _SPEED) if index in motors else speed for index, speed in enumerate(speeds)])
    )
    run.advance(_MOVE_SECONDS)
    before = run.now.positions
    run.advance(_MOVE_SECONDS)
    findings, reached = [], (run.now.positions - before) / _MOVE_SECONDS
    for servo in motors.values():
        speed, wanted = float(reached[servo.dof]), servo.target or _SPEED
        if speed / wanted < _LEAST_SPEED_SHARE and not blame.collider_in_the_way(servos, run, servo):
            evidence = (
                f"{prim_name(servo.prim)}, with its target at {amount(wanted, True)}/s, turns at "
                f"{amount(speed, True)}/s {solver_and_step(simulator)}"
            )
            cause = blame.too_weak(servos, servo, servo.damping * (wanted - speed), ", or check its load")
            findings.append(blame.finding_of(servos, results.NOT_REACHED, Severity.INFO, evidence, cause, servo.prim))
    if findings:
        return failed(Trial.TRACK, findings, run.recording.motion(run.time))
    return passed(Trial.TRACK, f"{count(len(motors), 'speed drive')} turned", run.recording.motion())


def _track_positions(servos: Servos, tracked: list[int]) -> TrialResult:
    try:
        together = _attempt(servos, tracked)
        doubtful = list(together.findings)
    except Diverged:
        if len(tracked) == 1:
            raise
        together, doubtful = None, tracked

    attempts: list[_Attempt] = []
    failures: list[_Attempt] = []
    for indices in _one_from_each_mechanism(servos, doubtful):
        attempts.append(together if together and indices == tracked else _attempt(servos, indices))
        if attempts[-1].findings:
            failures.append(attempts[-1])
        if len(failures) == _MOST_FAILURES:
            break
    if failures:
        findings = [finding for attempt in failures for finding in attempt.findings.values()]
        shown = min(failures, key=lambda attempt: min(each.severity.rank for each in attempt.findings.values()))
        return failed(Trial.TRACK, findings, shown.run.recording.motion(shown.failure_time))
    stopped = {index: each for attempt in (together, *attempts) if attempt for index, each in attempt.stopped.items()}
    detail = f"{count(len(tracked), 'drive')} reached both positions{' or met an obstacle' if stopped else ''}"
    if doubtful:
        detail += f", {len(doubtful)} of them only when moved alone"
    untested = [
        f"{prim_name(servos[index].prim)} beyond {collider_name(each)}, which is in its way"
        for index, each in stopped.items()
    ]
    return replace(
        passed(Trial.TRACK, detail, (together or attempts[0]).run.recording.motion()), untested=tuple(untested)
    )


def _one_from_each_mechanism(servos: Servos, indices: Sequence[int]) -> list[list[int]]:
    """Split servos into rounds in which each is alone in its robot."""
    by_base = defaultdict(list)
    for index in indices:
        by_base[servos.rig.base_of(servos.joint(servos[index].dof))].append(index)
    return [[index for index in row if index is not None] for row in zip_longest(*by_base.values())]


def goals_of(servos: Servos, index: int) -> Sequence[float]:
    """Return the positions that a servo is sent to. A joint that turns freely is given the range of half a turn."""
    lower, upper = servos.limits(index)
    if math.isinf(upper - lower) and servos.axis(servos[index].dof).turns:
        lower = max(lower, min(upper - math.pi, servos[index].target - math.pi / 2))
        upper = min(upper, lower + math.pi)
    if not 0 < upper - lower < math.inf:
        return ()
    return [lower + share * (upper - lower) for share in _SHARES]


def _attempt(servos: Servos, indices: Sequence[int]) -> _Attempt:
    # A robot that gets here has held its pose. A drive that shakes when it moves is reported as jitter.
    run = Run(servos.simulator, "Track", may_chatter=True)
    findings: dict[int, Finding] = {}
    failure_time, stopped = None, dict[int, str]()
    for goals in zip(*(goals_of(servos, index) for index in indices), strict=True):
        run.advance(_MOVE_SECONDS, servos.targets_for(dict(zip(indices, goals, strict=True))))
        for tracking in servos.wait(run, indices):
            if tracking.is_on_target:
                finding = _stray_follower(servos, run, tracking.servo)
            elif collider := blame.collider_in_the_way(servos, run, servos[tracking.servo]):
                finding, stopped[tracking.servo] = None, collider
            else:
                finding = blame.miss(servos, run, tracking, results.NOT_REACHED)
            earlier = findings.get(tracking.servo)
            if finding and (earlier is None or finding.severity.rank < earlier.severity.rank):
                findings[tracking.servo], failure_time = finding, run.time
    return _Attempt(run, findings, failure_time, stopped)


def _stray_follower(servos: Servos, run: Run, index: int) -> Finding | None:
    positions = run.now.positions
    for follower in servos.followers:
        error = abs(positions[follower.dof] - follower.position_for(positions[follower.leader]))
        if follower.leader in servos[index].weights and error > 2 * TOLERANCE * servos.span(follower.dof):
            return blame.stray_follower(servos, run, follower)
    return None
