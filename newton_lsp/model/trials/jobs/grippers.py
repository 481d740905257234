"""Finds grippers: small branches on one link, each moved by one servo, whose colliders close on each other."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from newton_lsp.model.places import prim_name
from newton_lsp.model.trials.jobs.common import center_of, size_of, unit
from newton_lsp.model.trials.rig import WORLD, Rig, moves_to
from newton_lsp.model.trials.run import Control, Run
from newton_lsp.model.trials.servos import Servos, turns_freely
from newton_lsp.model.trials.simulator import Reading, Unavailable
from newton_lsp.model.trials.solids import Moves, transform
from newton_lsp.physics.dynamics.figures import length
from newton_lsp.stage.numerics import Array

_LONGEST_FINGER = 0.3
_MOST_SERVOS = 4
_MOVE_SECONDS, _WINDOW, _MOST_WINDOWS = 0.5, 0.1, 20
_TIP_SHARE = 0.25
"""The opening is measured between these last shares of the fingers' lengths."""
_SWEEP_FRAMES = 16


class Hand(NamedTuple):
    """A link with several small branches, which may be fingers."""

    palm: str
    fingers: list[list[str]]
    """The bodies of each branch, parents first."""

    @property
    def name(self) -> str:
        return prim_name(self.palm or self.fingers[0][0])


class Gripper(NamedTuple):
    """Two sides that close on each other. Points and directions are those of the palm in its authored pose."""

    hand: Hand
    sides: tuple[list[str], list[str]]
    tips: tuple[Array, Array]
    """For each side, which points of its outline are near its tip."""
    axes: Array
    """The rows are the direction in which the first side closes, one across it, and the one out of the gripper."""
    open_goals: dict[int, float]
    closed_goals: dict[int, float]
    opening: float = 0.0
    pinch: Array = np.zeros(3)
    """The point between the ends of the pads, when they are half closed."""
    leverage: Mapping[int, float] = MappingProxyType({})
    """How far each servo moves there for each metre by which the gap narrows."""


def find_hands(rig: Rig) -> list[Hand]:
    authored = dict.fromkeys((WORLD, *rig.bodies), np.eye(4))
    branches = defaultdict(list)
    for branch in rig.tree.values():
        dofs, bodies = rig.dofs_of(branch.child), rig.subtree(branch.child)
        is_finger = dofs and not any(turns_freely(rig.axes[dof]) for dof in dofs)
        if is_finger and size_of(rig.outline(bodies, authored)) <= _LONGEST_FINGER:
            branches[rig.rigid_top(branch.parent)].append(bodies)
    return [Hand(rig.tree[fingers[0][0]].parent, fingers) for fingers in branches.values() if len(fingers) > 1]


def relative_moves(rig: Rig, run: Run, reading: Reading, hand: Hand) -> Moves:
    """Return the moves of a hand in a reading, as if its palm had stayed in its authored pose."""
    moves = moves_to(rig, run.simulator, reading, {hand.palm}.union(*hand.fingers))
    back = np.linalg.inv(moves[hand.palm])
    return {body: back @ move for body, move in moves.items()}


def tip_points(rig: Rig, gripper: Gripper, moves: Moves) -> tuple[Array, Array]:
    """Return the points near each side's tip, along the gripper's axes."""
    first, second = (rig.outline(gripper.sides[side], moves)[gripper.tips[side]] @ gripper.axes.T for side in (0, 1))
    return first, second


def gap_of(rig: Rig, gripper: Gripper, moves: Moves) -> float:
    first, second = tip_points(rig, gripper, moves)
    return float(second[:, 0].min() - first[:, 0].max())


def move(servos: Servos, run: Run, goals: dict[int, float], control: Control | None = None) -> list[Reading]:
    """Send some servos to their goals, and wait until they stop. The others keep their targets."""
    targets = servos.within_limits(servos.targets_for(goals))
    readings = run.advance(_MOVE_SECONDS, targets, control)
    for _ in range(_MOST_WINDOWS):
        before = run.now.positions
        readings += run.advance(_WINDOW, control=control)
        ways = (
            abs(servos.position(each, run.now.positions - before)) / servos.span(servos[each].dof) for each in goals
        )
        if max(ways) < 0.005:
            break
    return readings


def measure_gripper(servos: Servos, hand: Hand) -> Gripper | None:
    """Work a hand in the air, and return it as a gripper, or None if it is none. Raises `Unavailable` if unsure."""
    rig, driven = servos.rig, _driven_fingers(servos, hand)
    if not driven:
        return None
    run = Run(servos.simulator, "Grasp", may_chatter=True)
    servos.start(run)
    ends = [{index: servos.limits(index)[end] for index in driven} for end in (0, 1)]
    move(servos, run, ends[0])
    readings = [run.now, *move(servos, run, ends[1])]
    low, high = (_centers(rig, hand, relative_moves(rig, run, each, hand)) for each in (readings[0], run.now))
    if len(low) < 2:
        if any(len(own) > 1 for own in driven.values()):
            raise Unavailable(f"the coupled fingers on {hand.name} lack the colliders to touch a block")
        return None
    middle = np.mean([*low.values(), *high.values()], axis=0)
    closes_upwards = {
        index: sum((high[each] - low[each]) @ (middle - (high[each] + low[each]) / 2) for each in own if each in low)
        > 0
        for index, own in driven.items()
    }
    open_goals, closed_goals = (
        {index: ends[int(is_up == is_closed)][index] for index, is_up in closes_upwards.items()}
        for is_closed in (False, True)
    )
    if not any(closes_upwards.values()):
        readings.reverse()
    elif not all(closes_upwards.values()):
        move(servos, run, open_goals)
        readings = [run.now, *move(servos, run, closed_goals)]
    frames = _evenly_spaced(servos, next(iter(driven)), readings)
    sweep = [relative_moves(rig, run, each, hand) for each in frames]
    gripper = _opposed(rig, hand, sweep[0], sweep[-1], open_goals, closed_goals)
    return gripper and _with_pinch(servos, gripper, frames, sweep)


def _driven_fingers(servos: Servos, hand: Hand) -> dict[int, list[int]]:
    """Map each servo to the fingers that it alone moves. Raises `Unavailable` for a hand that one move cannot close."""
    rig, driven = servos.rig, defaultdict(list)
    dofs = [{dof for body in finger for dof in rig.dofs_of(body)} for finger in hand.fingers]
    for finger, own in enumerate(dofs):
        movers = [index for index in servos.leading if own & servos.moved_by(index)]
        if len(movers) == 1 and math.isfinite(np.ptp(servos.limits(movers[0]))):
            driven[movers[0]].append(finger)
    if is_dexterous(rig, hand):
        raise Unavailable(f"{hand.name} may be a hand, but no one motion closes its many joints")
    leaders = [{rig.leader(dof.joint) for dof in own} for own in dofs]
    if not driven and sum(map(len, leaders)) > len(set().union(*leaders)):
        raise Unavailable(f"the coupled fingers on {hand.name} have no position drive to close them")
    return dict(driven) if len(driven) <= _MOST_SERVOS else {}


def is_dexterous(rig: Rig, hand: Hand) -> bool:
    """Return whether a hand has three or more fingers with several joints that move on their own."""

    def free_joints(finger: list[str]) -> int:
        joints = {dof.joint for body in finger for dof in rig.dofs_of(body)} - rig.loop_joints
        return sum(rig.leader(joint) == joint for joint in joints)

    return sum(free_joints(finger) > 1 for finger in hand.fingers) > 2


def _centers(rig: Rig, hand: Hand, moves: Moves) -> dict[int, Array]:
    """Return the middle of each finger that has a collider, by its number."""
    outlines = {index: rig.outline(finger, moves) for index, finger in enumerate(hand.fingers)}
    return {index: points.mean(axis=0) for index, points in outlines.items() if len(points)}


def _evenly_spaced(servos: Servos, index: int, readings: Sequence[Reading]) -> list[Reading]:
    positions = np.array([servos.position(index, each.positions) for each in readings])
    wanted = np.linspace(positions[0], positions[-1], _SWEEP_FRAMES)
    return [readings[np.abs(positions - each).argmin()] for each in wanted]


def _opposed(
    rig: Rig, hand: Hand, opened: Moves, closed: Moves, open_goals: dict[int, float], closed_goals: dict[int, float]
) -> Gripper | None:
    """Split the fingers into two sides that come towards each other, and find their tips."""
    starts, ends = _centers(rig, hand, opened), _centers(rig, hand, closed)
    ways = {finger: ends[finger] - starts[finger] for finger in starts}
    first = max(ways, key=lambda finger: math.hypot(*ways[finger]))
    second = min(ways, key=lambda finger: unit(ways[finger]) @ ways[first])
    # These two may be unlike links, whose ways differ along the fingers too. All the links together are symmetric.
    rough = unit(ways[first] - ways[second])
    along = {finger: way @ rough for finger, way in ways.items()}
    closing = unit(
        np.sum(
            [np.sign(each) * ways[finger] for finger, each in along.items() if abs(each) > 0.1 * along[first]]
            or [rough],
            axis=0,
        )
    )
    shares = {finger: way @ closing / (ways[first] @ closing or 1.0) for finger, way in ways.items()}
    if shares[second] > -0.1 or (starts[second] - starts[first]) @ closing <= 0:
        return None
    sides = [
        [body for finger, share in shares.items() if share * sign > 0.1 for body in hand.fingers[finger]]
        for sign in (1, -1)
    ]
    outlines = [rig.outline(side, closed) for side in sides]
    outward = _outward(rig, hand.fingers[first][0], np.concatenate(outlines).mean(axis=0), closing)
    if not outward.any():
        return None
    reaches = [points @ outward for points in outlines]
    reach = min(each.max() for each in reaches)
    tip_start = reach - _TIP_SHARE * min(map(np.ptp, reaches))
    for finger in (each for each, share in shares.items() if abs(share) <= 0.1):
        is_long = (rig.outline(hand.fingers[finger], closed) @ outward).max() > tip_start
        if is_long and math.hypot(*ways[finger]) > math.hypot(*ways[first]) / 2:
            raise Unavailable(f"the fingers on {hand.name} close on a point, and not on the two faces of a block")
    axes = np.array([closing, np.cross(outward, closing), outward])
    tips = reaches[0] >= tip_start, reaches[1] >= tip_start
    return Gripper(hand, (sides[0], sides[1]), tips, axes, open_goals, closed_goals)


def _outward(rig: Rig, knuckle: str, middle: Array, closing: Array) -> Array:
    """Return the direction from the palm to the fingers, or an axis of a finger's joint that is close to it."""
    authored, (dof, *_) = dict.fromkeys((WORLD, *rig.bodies), np.eye(4)), rig.dofs_of(knuckle)
    frame = rig.joints[dof.joint].frame0
    origin, axes = np.array(frame.position.value), transform((0, 0, 0), frame.orientation.value)[:3, :3].T
    if rig.axes[dof].turns:
        hinge = rig.line_of(dof, authored)[1]
        outward = unit(np.cross(hinge, closing))
        return outward if outward @ (middle - origin) > 0 else -outward
    if (palm := rig.tree[knuckle].parent) != WORLD:
        points = rig.outline([palm], authored)
        origin = (points.min(axis=0) + points.max(axis=0)) / 2 if len(points) else center_of(rig, [palm], authored)
    outward = unit(middle - origin, across=closing)
    nearest = max((*axes, *-axes), key=lambda axis: axis @ outward)
    return unit(nearest, across=closing) if nearest @ outward > math.cos(math.radians(35)) else outward


def _with_pinch(servos: Servos, gripper: Gripper, frames: Sequence[Reading], sweep: Sequence[Moves]) -> Gripper | None:
    rig = servos.rig
    gaps = np.array([gap_of(rig, gripper, moves) for moves in sweep])
    widest = int(gaps.argmax())
    opening, narrowest = float(gaps[widest]), float(gaps[widest:].min())
    if not 0 < opening <= _LONGEST_FINGER or narrowest > 0.9 * opening:
        return None
    if narrowest > 0.45 * opening:
        raise Unavailable(
            f"the fingers on {gripper.hand.name} close only from {length(opening)} to {length(narrowest)}, which does "
            "not pinch a block of half that opening"
        )
    after = widest + int(np.argmax(gaps[widest:] < opening / 2))
    pads = []
    for sign, points in zip((1, -1), tip_points(rig, gripper, sweep[after]), strict=True):
        inner = points[sign * points[:, 0] > (sign * points[:, 0]).max() - 0.03 * opening]
        pads.append((inner[:, 0].mean(), (inner[:, 1].min() + inner[:, 1].max()) / 2, inner[:, 2].max()))
    change, narrowing = frames[after].positions - frames[after - 1].positions, gaps[after - 1] - gaps[after]
    leverage = {index: float(servos.position(index, change) / narrowing) for index in gripper.open_goals}
    open_goals = gripper.open_goals
    if widest:  # The fingers fold back beyond their widest.
        open_goals = {index: float(servos.position(index, frames[widest].positions)) for index in open_goals}
    pinch = np.mean(pads, axis=0) @ gripper.axes
    return gripper._replace(open_goals=open_goals, opening=opening, pinch=pinch, leverage=leverage)


def finger_colliders(rig: Rig, gripper: Gripper) -> Iterator[str]:
    """Yield the collider of each side that is nearest to the pinch."""
    solids = rig.solids
    for side in gripper.sides:
        across = gripper.axes[1:].T
        distances = {
            each: np.linalg.norm((solids.outlines[each] - gripper.pinch) @ across, axis=1).min()
            for each in solids.on_bodies(side)
        }
        yield solids.paths[min(distances, key=distances.__getitem__)]
