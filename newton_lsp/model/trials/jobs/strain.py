"""Strain: closed loops, couplings and limits hold under the robot's own weight, and are measured under its drives."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from newton_lsp.base.findings import Finding, Remedy, Severity, Subject
from newton_lsp.model.places import prim_name
from newton_lsp.model.trials import blame, results
from newton_lsp.model.trials.jobs import common
from newton_lsp.model.trials.results import DofName, Measurement, Trial, TrialResult
from newton_lsp.model.trials.rig import Rig, moves_to
from newton_lsp.model.trials.run import Diverged, Run
from newton_lsp.model.trials.servos import Servos
from newton_lsp.model.trials.simulator import Load, Reading, Setup
from newton_lsp.model.trials.solids import moved
from newton_lsp.model.trials.wording import amount, solver_and_step
from newton_lsp.physics.robot.data import JointItem

_MOVE_SECONDS, _WATCH_SECONDS = 0.5, 0.3
_PUSH = 0.5
"""A drive is aimed this share of its span beyond each limit."""
# A pin gapes from this share of its loop's size on, and from this many metres.
_GAP_SHARE, _LEAST_GAP = 0.01, 1e-3
_OVERSHOOT_SHARE = 0.15
_STIFFENING = {
    "gap": ("mjc:solimp", "mjc:solref"),
    "overshoot": ("newton:limitStiffness", "mjc:solreflimit", "physxLimit:{}:stiffness", "mjc:solimplimit"),
    "coupling_gap": ("mjc:solref", "physxMimicJoint:{}:naturalFrequency", "newton:mimicJoint"),
}
"""For each quantity, the attributes that say how firmly the solver holds it, the most likely first."""


class _Yield(NamedTuple):
    """How far one pin, limit or coupling has given."""

    quantity: str
    dof: DofName
    size: float
    turns: bool
    excess: float
    """The size as a multiple of what is allowed."""


def strain(rig: Rig, load: Load) -> TrialResult:
    has_limits = any(math.isfinite(axis.upper_limit.value - axis.lower_limit.value) for axis in rig.axes.values())
    if not (has_limits or rig.loop_joints or any(joint.mimic for joint in rig.robot.joints)):
        return results.unfit(Trial.STRAIN, "the asset has no closed loop, coupling or limit")
    servos = Servos(rig, load(Setup(held=bool(rig.floating))))
    run = Run(servos.simulator, "Strain", may_chatter=True)
    run.advance(_MOVE_SECONDS, servos.start(run))
    run.advance(_MOVE_SECONDS)
    by_weight = list(_yields(servos, run, run.advance(_WATCH_SECONDS)))
    if not by_weight:
        return results.skipped(
            Trial.STRAIN, f"no joint with a loop, a coupling or a limit can be read in {run.simulator.solver}"
        )
    findings = [_report(servos, each) for each in sorted(by_weight, key=lambda each: -each.excess) if each.excess > 1]
    by_drives = [] if findings else list(_under_drives(servos, run))
    result = common.judged(Trial.STRAIN, run, Measurement("", {}), _detail(by_weight, by_drives), findings)
    return replace(result, measurements=tuple(_measurements(by_weight, by_drives)))


def _under_drives(servos: Servos, run: Run) -> Iterator[_Yield]:
    """Press each servo against both of its limits. A program need never do that, so nothing here is a failure."""
    limits = {index: ends for index in servos.leading if math.isfinite(np.ptp(ends := servos.limits(index)))}
    for end, sign in enumerate((-1, 1) if limits else ()):
        goals = {index: ends[end] + sign * _PUSH * servos.span(servos[index].dof) for index, ends in limits.items()}
        try:
            run.advance(_MOVE_SECONDS, servos.targets_for(goals))
            run.advance(_WATCH_SECONDS)
            yield from _yields(servos, run, run.advance(_WATCH_SECONDS))
        except Diverged:
            return


def _yields(servos: Servos, run: Run, readings: Sequence[Reading]) -> Iterator[_Yield]:
    """Yield how far each thing stays open in these readings. A knock that passes does not count."""
    rig, names = servos.rig, servos.simulator.dofs
    positions = np.array([reading.positions for reading in readings])
    for dof, name in enumerate(names):
        axis = servos.axis(dof)
        if 0 <= axis.upper_limit.value - axis.lower_limit.value < math.inf:
            beyond = np.maximum(axis.lower_limit.value - positions[:, dof], positions[:, dof] - axis.upper_limit.value)
            size = max(float(np.median(beyond)), 0.0)
            yield _Yield("overshoot", name, size, axis.turns, size / (_OVERSHOOT_SHARE * servos.span(dof)))
    for each in servos.followers:
        size = float(np.median(np.abs(positions[:, each.dof] - each.gearing * positions[:, each.leader] - each.offset)))
        excess = size / (_OVERSHOOT_SHARE * servos.span(each.dof))
        yield _Yield("coupling_gap", names[each.dof], size, servos.axis(each.dof).turns, excess)
    if pins := list(_pins(rig)):
        all_moves = [moves_to(rig, run.simulator, reading) for reading in readings[::3]]
        for pin, loop_size in pins:
            (first, second), points = rig.ends(pin), np.array([pin.frame0.position.value, pin.frame1.position.value])
            gaps = [math.dist(moved(moves[first], points[0]), moved(moves[second], points[1])) for moves in all_moves]
            # A solver may keep a gap that the frames are written with, which a rule reports.
            size = min(float(np.median(gaps)), abs(float(np.median(gaps)) - math.dist(*points)))
            yield _Yield("gap", DofName(pin.path, ""), size, False, size / max(_GAP_SHARE * loop_size, _LEAST_GAP))


def _pins(rig: Rig) -> Iterator[tuple[JointItem, float]]:
    """Yield each joint that closes a loop at one point, with the size of the loop."""
    for pin, joints in rig.loops.items():
        closer = rig.joints[pin]
        if all(axis.turns for axis in closer.axes) and closer.type.value != "PhysicsDistanceJoint":
            yield closer, common.size_of(np.array([rig.joints[each].frame0.position.value for each in sorted(joints)]))


def _report(servos: Servos, given: _Yield) -> Finding:
    rig, joint, name = servos.rig, given.dof.joint, prim_name(given.dof.joint)
    size, prim = amount(given.size, given.turns), rig.places.prim(joint)
    event, advice, subject = {
        "gap": (
            f"the pin {name} gapes by {size}",
            "stiffen it, or check the masses and that the solver closes this kind of loop",
            Subject.LOOP,
        ),
        "overshoot": (f"{name} stays {size} beyond its limit", "stiffen the limit, or add armature", Subject.LIMITS),
        "coupling_gap": (
            f"{name} stays {size} from where its leader puts it",
            "stiffen the coupling, or check its gearing and that the solver enforces it",
            Subject.GEARING | Subject.MIMIC,
        ),
    }[given.quantity]
    settings = (each.format(given.dof.axis) for each in _STIFFENING[given.quantity])
    site = rig.places.site(joint, next((each for each in settings if prim and prim.authored(each)), None))
    evidence = f"{event} under the robot's own weight {solver_and_step(servos.simulator)}"
    return blame.finding_of(
        servos,
        results.STRAINED,
        Severity.WARNING,
        evidence,
        blame.Suspect(site, joint, advice, subject).needing(Remedy.MORE_ARMATURE, joint),
        joint,
    )


def _measurements(by_weight: Sequence[_Yield], by_drives: Sequence[_Yield]) -> Iterator[Measurement]:
    joints: dict[str, dict[str, float]] = {}
    for suffix, yields in (("", by_weight), ("_under_drives", by_drives)):
        for each in yields:
            values = joints.setdefault(each.dof.joint, {})
            values[each.quantity + suffix] = max(each.size, values.get(each.quantity + suffix, 0.0))
    return (Measurement(joint, values) for joint, values in joints.items())


def _detail(by_weight: Sequence[_Yield], by_drives: Sequence[_Yield]) -> str:
    stages = {"under its weight": by_weight, "under its drives": by_drives}
    return "; ".join(f"{stage}, {_worst(yields)}" for stage, yields in stages.items() if yields)


def _worst(yields: Sequence[_Yield]) -> str:
    parts = []
    for quantity, noun in (("gap", "pins"), ("coupling_gap", "couplings"), ("overshoot", "limits")):
        worst = max((each for each in yields if each.quantity == quantity), key=lambda each: each.excess, default=None)
        if worst and worst.excess > 0.01:
            parts.append(f"{noun} give {amount(worst.size, worst.turns)}")
    return ", ".join(parts) or "nothing gives"
