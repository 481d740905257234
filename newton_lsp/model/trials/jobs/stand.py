"""Stand: a legged robot, set on a ground, carries its own weight in the pose that its drives hold.

A robot that would need a balance controller, such as a biped, stands in a guide that only lets it sink.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from newton_lsp.base.findings import Finding, Severity, Subject
from newton_lsp.model.places import collider_name, prim_name
from newton_lsp.model.trials import blame, results
from newton_lsp.model.trials.jobs import common, grippers
from newton_lsp.model.trials.jobs.wheels import find_wheels
from newton_lsp.model.trials.results import DofName, Ground, Measurement, Trial, TrialResult, Values
from newton_lsp.model.trials.rig import Rig, moves_to
from newton_lsp.model.trials.run import Run
from newton_lsp.model.trials.servos import TOLERANCE, Servos, is_limited
from newton_lsp.model.trials.simulator import Load, Setup
from newton_lsp.model.trials.solids import Moves
from newton_lsp.model.trials.wording import amount, solver_and_step
from newton_lsp.stage.numerics import Array

_POSE_SECONDS, _WINDOW, _MOST_WINDOWS = 0.5, 1.0, 10
_REST = 0.002
"""A robot has stopped sinking once a window adds less than this share of its clearance."""
_FOOT_SHARE = 0.1
"""A foot ends within this share of the robot's clearance above its lowest point."""
_STABLE_SHARE = 0.15
"""A robot needs no balance if its centre of mass lies inside its feet by this share of that centre's height."""
_NEAR_LIMIT = 0.75
_GIVEN = 3 * TOLERANCE
"""A joint has given way once it is this share of its span from its target."""
_MOST_SINK, _MOST_SOFT_SINK = 0.5, 0.75
"""Up to the second, a sink on soft gains is an info, since a learnt policy makes up for those."""
_UPRIGHT = math.cos(math.radians(45))


class _Stance(NamedTuple):
    feet: list[str]
    dofs: list[DofName]
    """The degrees of freedom between the trunk and the feet that the weight would move."""
    trunk: list[str]
    height: float
    """The height of the trunk's centre of mass above the lowest foot."""
    clearance: float
    """The same for the trunk's lowest point."""
    is_stable: bool


def stand(rig: Rig, load: Load) -> TrialResult:
    bases = [base for base, bodies in rig.floating.items() if sum(bool(rig.dofs_of(body)) for body in bodies) > 1]
    return common.for_each(
        Trial.STAND, bases, lambda base: _stand(rig, load, base), "floating robot that is on its legs"
    )


def _stand(rig: Rig, load: Load, base: str) -> TrialResult:
    held = Servos(rig, load(Setup(held=True)))
    up, start = common.up_in(held.simulator), common.start_moves(rig, held.simulator)
    if up is None:
        return results.unfit(Trial.STAND, "")
    posed = start
    if held.leading:
        hanging = Run(held.simulator, "Stand", may_chatter=True)
        hanging.advance(_POSE_SECONDS, held.start(hanging))
        hanging.advance(_POSE_SECONDS)
        posed = moves_to(rig, held.simulator, hanging.now)
    stance = _stance(rig, base, posed, up)
    if stance is None:
        return results.unfit(Trial.STAND, "")
    driven = {dof for index in held.leading for dof in held.moved_by(index)}
    own = [dof for dof in stance.dofs if dof.joint not in rig.loop_joints or dof in driven]
    if 2 * len(driven.intersection(own)) <= len(own):
        if set(stance.feet) <= {body for wheel in find_wheels(rig, base, start, up) for body in wheel.bodies}:
            return results.unfit(Trial.STAND, "")
        reason = f"the legs of {prim_name(base)} have no position drives, so only a program could hold them"
        return results.skipped(Trial.STAND, reason)

    setup = common.on_the_ground(rig, base, start, up)._replace(is_guided=not stance.is_stable)
    servos = Servos(rig, load(setup))
    run = Run(servos.simulator, "Stand", setup, may_chatter=True)
    run.advance(_POSE_SECONDS, servos.start(run))
    assert setup.ground
    legs = [index for index in servos.leading if servos.moved_by(index).intersection(stance.dofs)]
    sink, shares = _last_sink(servos, run, stance, legs, setup.ground), _force_shares(servos, run, legs)
    saturated = [index for index in legs if blame.is_saturated(servos[index], servos.effort(index, run))]
    values: Values = {"sink": sink, "clearance": stance.clearance, "force_shares": shares}
    measurement = Measurement(base, values, f"stands, sinking {amount(max(sink, 0), False)}", rig.root_of(base))
    is_overloaded = sink > _FOOT_SHARE * stance.clearance and any(
        _miss(servos, run, each) > _GIVEN for each in saturated
    )
    if is_overloaded or sink > _MOST_SINK * stance.clearance:
        finding = _giving_way(servos, run, stance, legs, setup, sink)
        if finding is None:
            return results.skipped(Trial.STAND, f"{prim_name(base)} tips over, although its joints hold")
        return common.judged(Trial.STAND, run, measurement._replace(headline="does not stand"), "", [finding])
    detail = f"{prim_name(base)} sinks {amount(max(sink, 0), False)} on {len(stance.feet)} feet"
    if setup.is_guided:
        detail += ", kept upright by a guide"
    if shares:
        hardest = max(shares, key=shares.__getitem__)
        detail += f"; {prim_name(hardest)} works hardest, at {shares[hardest]:.0%} of its force limit"
    return common.judged(Trial.STAND, run, measurement, detail)


def _last_sink(servos: Servos, run: Run, stance: _Stance, legs: list[int], ground: Ground) -> float:
    """Let the robot stand, and return how far its trunk ends below its height without a load.

    Feet creep apart in MuJoCo, whose friction is soft. So it goes on longer only while a joint is near its force limit.
    """
    sink = -math.inf
    for window in range(_MOST_WINDOWS):
        run.advance(_WINDOW)
        center = common.center_of(servos.rig, stance.trunk, moves_to(servos.rig, run.simulator, run.now))
        before, sink = sink, float(stance.height - (center @ ground.normal - ground.height))
        is_near_limit = max(_force_shares(servos, run, legs).values(), default=0.0) > _NEAR_LIMIT
        if window and (abs(sink - before) < _REST * stance.clearance or not is_near_limit):
            break
    return sink


def _force_shares(servos: Servos, run: Run, legs: list[int]) -> dict[str, float]:
    limited = [index for index in legs if servos[index].max_effort > 0 and is_limited(servos[index])]
    return {servos[index].prim: abs(servos.effort(index, run)) / servos[index].max_effort for index in limited}


def _miss(servos: Servos, run: Run, index: int) -> float:
    """Return how far a servo is from its target, as a share of its span."""
    return float(abs(servos.position(index, run.now.positions) - run.targets[index]) / servos.span(servos[index].dof))


def _stance(rig: Rig, base: str, moves: Moves, up: Array) -> _Stance | None:
    """Return how a robot would stand in this pose, or None unless two or more legs would carry it."""
    bodies = rig.floating[base]
    lowest = common.lowest_points(rig, bodies, moves, up)
    bearing = {body: [dof for dof in rig.dofs_above(body) if _bears(rig, dof, moves, up)] for body in bodies}
    if wheels := {wheel.dof for wheel in find_wheels(rig, base, moves, up)}:
        bearing = {body: [dof for dof in dofs if dof not in wheels] for body, dofs in bearing.items()}
    trunk = [body for body in bodies if not bearing[body]]
    floor = min(lowest.values(), default=math.inf)
    height = float(common.center_of(rig, trunk, moves) @ up - floor)
    clearance = min((lowest[body] - floor for body in trunk if body in lowest), default=height)
    if not min(height, clearance) > 0.1 * abs(height):
        return None
    low = [body for body, each in lowest.items() if each - floor < _FOOT_SHARE * clearance]
    # A foot and its toes count once.
    feet = list({bearing[body][0]: body for body in low if not _is_above_another(bearing, body, low)}.values())
    points = rig.outline(low, moves)
    soles = points[points @ up - floor < _FOOT_SHARE * clearance]
    center = common.center_of(rig, bodies, moves)
    margin = _margin_inside(soles, center, up) / max(center @ up - floor, 1e-9)
    is_stable = len(feet) > 2 and margin > _STABLE_SHARE
    if len(feet) < 2 or margin < -2 * _STABLE_SHARE or (not is_stable and _are_fingers(rig, feet)):
        return None
    dofs = list(dict.fromkeys(dof for foot in feet for dof in bearing[foot]))
    return _Stance(feet, dofs, trunk, height, clearance, is_stable)


def _bears(rig: Rig, dof: DofName, moves: Moves, up: Array) -> bool:
    """Return whether a weight could move a joint: it turns about a level axis, or slides up and down."""
    is_upright = abs(rig.line_of(dof, moves)[1] @ up) > _UPRIGHT
    return bool(is_upright != rig.axes[dof].turns)


def _is_above_another(bearing: dict[str, list[DofName]], body: str, others: list[str]) -> bool:
    return any(set(bearing[body]) < set(bearing[other]) for other in others)


def _are_fingers(rig: Rig, feet: list[str]) -> bool:
    """Return whether the feet are those of a hand that points down: many fingers, or ones that are coupled."""
    for hand in grippers.find_hands(rig):
        joints = [dof.joint for finger in hand.fingers for body in finger for dof in rig.dofs_of(body)]
        is_coupled = any(rig.leader(joint) != joint for joint in joints) or len(joints) == len(hand.fingers)
        if set(feet) <= set().union(*hand.fingers) and (is_coupled or grippers.is_dexterous(rig, hand)):
            return True
    return False


def _margin_inside(points: Array, center: Array, up: Array) -> float:
    """Return how far a centre lies inside the outline of some points, seen from above. Outside it is negative."""
    level = np.linalg.svd(up[None])[2][1:].T
    # Each point becomes a small cross, so that points on one line have an outline too.
    crosses = (points - center) @ level + 1e-4 * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])[:, None]
    return float(-ConvexHull(crosses.reshape(-1, 2)).equations[:, 2].max())


def _giving_way(
    servos: Servos, run: Run, stance: _Stance, legs: list[int], setup: Setup, sink: float
) -> Finding | None:
    """Blame a foot that is in the ground, or else the joint that is furthest from where it should be."""
    assert setup.ground and setup.released
    rig, simulator, base = servos.rig, run.simulator, setup.released
    feet = common.lowest_points(rig, stance.feet, moves_to(rig, simulator, run.now), np.array(setup.ground.normal))
    foot = min(feet, key=feet.__getitem__)
    servo_of = {dof: index for index in legs for dof in servos.moved_by(index)}

    def error(dof: int) -> float:
        index = servo_of.get(simulator.dofs[dof])
        if index is None:
            return float(abs(run.now.positions[dof] - run.start.positions[dof]) / servos.span(dof))
        return _miss(servos, run, index)

    worst = max((dof for dof, name in enumerate(simulator.dofs) if name in stance.dofs), key=error)
    joint, severity = servos.joint(worst), Severity.WARNING
    if setup.ground.height - feet[foot] > sink / 2:
        collider = rig.solids.paths[rig.solids.on_bodies([foot])[0]]
        words = (
            f"{collider_name(collider)} sinks into the ground: check its collision filters and its contact's stiffness"
        )
        cause = blame.Suspect(rig.places.site(collider), collider, words, Subject.COLLIDER)
    elif error(worst) < _GIVEN:
        return None
    elif (index := servo_of.get(simulator.dofs[worst])) is not None:
        effort = servos.effort(index, run)
        cause = blame.too_weak(servos, servos[index], effort, ", or check the masses")
        cause = cause._replace(joints=tuple(servos[each].prim for each in legs))
        if sink < _MOST_SOFT_SINK * stance.clearance and not blame.is_saturated(servos[index], effort):
            severity = Severity.INFO
    else:
        cause = blame.Suspect(
            rig.places.site(joint), joint, f"{prim_name(joint)} has no position drive: give it a stiffness"
        )
    evidence = (
        f"{prim_name(base)}, set on its feet, sinks {amount(sink, False)} of its clearance of "
        f"{amount(stance.clearance, False)} {solver_and_step(simulator)}"
    )
    return blame.finding_of(servos, results.GIVES_WAY, severity, evidence, cause, base)
