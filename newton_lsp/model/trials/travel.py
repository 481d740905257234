"""Travel: moving a joint through its range does not at once drive its link into a neighbour, the parent included.

Engines do not let a link collide with its parent, so a run cannot show this. The links are posed, and measured.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Observation, Related, Severity, Subject
from newton_lsp.model.places import collider_name, prim_name
from newton_lsp.model.trials import results
from newton_lsp.model.trials.results import DofName, Motion, Trial, TrialResult
from newton_lsp.model.trials.rig import WORLD, Rig
from newton_lsp.model.trials.run import MotionRecorder
from newton_lsp.model.trials.simulator import Load, Reading, Setup, Simulator
from newton_lsp.model.trials.solids import Solids, moves_to, transform
from newton_lsp.model.trials.verdict import failed, observed, passed
from newton_lsp.model.trials.wording import amount
from newton_lsp.physics.dynamics.figures import length
from newton_lsp.physics.joints.axes import AXIS_INDEX
from newton_lsp.stage.numerics import Array

# "At once" is within this share of the range, and within this angle.
_FIRST_SHARE, _FIRST_ANGLE = 0.25, math.radians(30)
_LEAST_ROOM = 0.1
"""A direction counts if this share of the range lies that way."""
_TOUCHING = 1e-4
"""Colliders that overlap by less than this many metres only touch."""
_LEAST_SHARE = 0.05
"""An overlap counts from this share of the smaller collider's bounding radius."""
# An overlap is measured against the way that its collider has come. Corners that rub near a hinge stay below 0.5,
# while a link that meets a wall head on comes close to 1. Less is enough where the opposite direction is clear.
_HEAD_ON, _GLANCING = 0.6, 0.25
_SHOWN_FRAMES, _SHOWN_JOINTS = 12, 12
"""The motion has this many frames for each move, and shows only the first joints."""


class _Hit(NamedTuple):
    directness: float
    """The depth, as a share of the way that the collider has come."""
    depth: float
    move: float
    solid: int
    obstacle: int


def travel(rig: Rig, load: Load) -> TrialResult:
    if not rig.axes:
        return results.skipped(Trial.TRAVEL, "the asset has no joint that moves")
    poser = _Poser(rig, load(Setup()))
    dofs = [dof for dof in poser.start_positions if poser.can_sweep(dof)]
    if not dofs:
        return results.skipped(Trial.TRAVEL, "no joint outside a closed loop has both limits and colliders to move")
    blocked = {dof: found for dof in dofs if (found := _blocked(poser, dof))}
    if not blocked:
        return passed(
            Trial.TRAVEL,
            f"{count(len(dofs), 'joint')} can leave the start pose",
            poser.motion(dofs[:_SHOWN_JOINTS], None),
        )
    dof, (_, hit) = next(iter(blocked.items()))
    return failed(Trial.TRAVEL, [finding for finding, _ in blocked.values()], poser.motion([dof], hit.move))


def _blocked(poser: "_Poser", dof: DofName) -> tuple[Finding, _Hit] | None:
    """Report a joint that meets an obstacle in every direction that its limits allow."""
    rig, solids, axis = poser.rig, poser.solids, poser.rig.axes[dof]
    moves = poser.first_moves(dof)
    hits = [hit for move in moves if (hit := poser.worst_hit(dof, move))]
    if not hits or len(hits) < len(moves) or min(hit.directness for hit in hits) < _GLANCING:
        return None
    hit = max(hits)
    link, obstacle = solids.bodies[hit.solid], solids.bodies[hit.obstacle]
    follower = next((each for each, _, _ in rig.followers(dof) if rig.carries(each.joint, link)), None)
    opposite = poser.worst_hit(dof, -moves[0])
    prim, subject = dof.joint, Subject.LIMITS
    if len(moves) == 1 and (opposite is None or opposite.directness < hit.directness / 4):
        site = (axis.upper_limit if hit.move > 0 else axis.lower_limit).site
        advice = "the other direction is clear, so check the sign of the limits and the direction of the axis"
    elif min(each.directness for each in hits) >= _HEAD_ON and all(map(poser.is_unyielding, hits)):
        site, advice = axis.axis.site, "both directions are blocked, so check the axis and the joint's frames"
    else:
        return None
    mimic = rig.joints[follower.joint].mimic if follower else None
    if follower and mimic and not rig.carries(dof.joint, link) and not rig.carries(dof.joint, obstacle):
        prim, site, subject = follower.joint, mimic.gearing.site, Subject.GEARING
        advice = f"that link follows through {prim_name(prim)}, so check the sign of its gearing"
    evidence = (
        f"moving {prim_name(dof.joint)} by {amount(hit.move, axis.turns)}, in a range of "
        f"{amount(axis.lower_limit.value, axis.turns)} to {amount(axis.upper_limit.value, axis.turns)}, drives "
        f"{prim_name(link)} {length(hit.depth)} into {collider_name(solids.paths[hit.obstacle])}"
    )
    related = (Related(rig.places.site(solids.paths[hit.obstacle]), "the collider in the way"),)
    site = site or rig.places.site(prim)
    return observed(results.BLOCKED, Severity.WARNING, site, prim, Observation(evidence, advice), subject, related), hit


class _Poser:
    """Moves one joint and its followers away from the start pose."""

    def __init__(self, rig: Rig, simulator: Simulator) -> None:
        simulator.reset()
        self.rig, self.solids, self._simulator, self._start = rig, Solids(rig), simulator, simulator.read()
        self.start_positions = dict(zip(simulator.dofs, self._start.positions.tolist(), strict=True))
        self._start_moves = moves_to(rig, simulator, self._start)
        self.solids.place(self._start_moves)
        self._start_corners = self.solids.corners()
        # Colliders that overlap from the start are drawn that way, as the two halves of a hinge often are.
        exact = self._exact_solids(self._start_moves)
        overlaps = self.solids.overlaps(exact, exact)
        self._nested = {pair for pair, depth in overlaps.items() if depth > _TOUCHING}

    def can_sweep(self, dof: DofName) -> bool:
        is_free = dof.joint not in self.rig.loop_joints and self.rig.leader(dof.joint) == dof.joint
        return is_free and bool(self.first_moves(dof)) and bool(self._exact_solids(self._displacements(dof, 1.0)))

    def first_moves(self, dof: DofName) -> list[float]:
        """Return the first stretch of travel in each direction that the limits allow."""
        axis, start = self.rig.axes[dof], self.start_positions[dof]
        whole = axis.upper_limit.value - axis.lower_limit.value
        if not 0 < whole < math.inf:
            return []
        most = min(_FIRST_SHARE * whole, _FIRST_ANGLE if axis.turns else math.inf)
        rooms = ((-1, start - axis.lower_limit.value), (1, axis.upper_limit.value - start))
        return [sign * min(room, most) for sign, room in rooms if room >= _LEAST_ROOM * whole]

    def worst_hit(self, dof: DofName, move: float) -> _Hit | None:
        """Return the most direct overlap on the way. Several places are tried, as a link may pass through a wall."""
        return max((hit for share in (1 / 3, 2 / 3, 1) for hit in self._hits(dof, share * move)), default=None)

    def is_unyielding(self, hit: _Hit) -> bool:
        """Return whether the obstacle has no joint of its own with which to get out of the way, as a finger has."""
        link, obstacle = self.solids.bodies[hit.solid], self.solids.bodies[hit.obstacle]
        shared = {branch.child for branch in self.rig.branches_above(link)}
        own = [branch for branch in self.rig.branches_above(obstacle) if branch.child not in shared]
        return not any(joint.axes for branch in own for joint in branch.joints)

    def motion(self, dofs: list[DofName], failing_move: float | None) -> Motion:
        """Return a motion in which each joint in turn goes through its first moves and back, a second for each."""
        recording, frame = MotionRecorder(self._simulator), 0
        no_targets = np.full(len(self.start_positions), np.nan)
        recording.add(0.0, self._start, no_targets)
        for dof in dofs:
            for move in [failing_move] if failing_move else self.first_moves(dof):
                for phase in np.linspace(0, math.pi, _SHOWN_FRAMES + 1)[1:]:
                    frame += 1
                    recording.add(frame / _SHOWN_FRAMES, self._reading(dof, move * math.sin(phase)), no_targets)
        return recording.motion(0.5 if failing_move else None)

    def _changes(self, dof: DofName, move: float) -> dict[DofName, float]:
        return {dof: move} | {follower: gearing * move for follower, gearing, _ in self.rig.followers(dof)}

    def _exact_solids(self, bodies: Iterable[str]) -> list[int]:
        return [solid for solid in self.solids.on_bodies(bodies) if self.solids.is_exact[solid]]

    def _hits(self, dof: DofName, move: float) -> list[_Hit]:
        rig, solids, moved = self.rig, self.solids, self._displacements(dof, move)
        base = rig.base_of(dof.joint)
        # Loose objects give way, and so does a floating robot that touches the scenery.
        neighbours = self._exact_solids(rig.members[base] if base in rig.floating else [WORLD, *rig.members[base]])
        solids.place({body: moved[body] @ self._start_moves[body] for body in moved})
        hits = []
        for (solid, obstacle), depth in solids.overlaps(self._exact_solids(moved), neighbours).items():
            pair = [solid, obstacle]
            if depth > _LEAST_SHARE * solids.radii[pair].min() and (solid, obstacle) not in self._nested:
                way = np.linalg.norm(solids.corners(pair) - self._start_corners[pair], axis=2).max(axis=1).sum()
                hits.append(_Hit(depth / max(way, depth), depth, move, solid, obstacle))
        solids.place({body: self._start_moves[body] for body in moved})
        return hits

    def _displacements(self, dof: DofName, move: float) -> dict[str, Array]:
        """Return the transform of world space that takes each moved body from its start pose to its new one."""
        changes, moved = self._changes(dof, move), dict[str, Array]()
        for branch in filter(None, map(self.rig.tree.get, self.rig.members[self.rig.base_of(dof.joint)])):
            matrix = moved.get(branch.parent)
            for changed, change in changes.items():
                if any(joint.path == changed.joint for joint in branch.joints):
                    screw = self._screw(changed, change, branch.child)
                    matrix = screw if matrix is None else matrix @ screw
            if matrix is not None:
                moved[branch.child] = matrix
        return moved

    def _screw(self, dof: DofName, change: float, child: str) -> Array:
        joint, axis = self.rig.joints[dof.joint], self.rig.axes[dof]
        body0, body1 = self.rig.ends(joint)
        frame = self._start_moves[body0] @ transform(joint.frame0.position.value, joint.frame0.orientation.value)
        vector = frame[:3, AXIS_INDEX[axis.axis.value]] * (change if child == body1 else -change)
        matrix = np.eye(4)
        if axis.turns:
            matrix[:3, :3] = Rotation.from_rotvec(vector).as_matrix()
            matrix[:3, 3] = frame[:3, 3] - matrix[:3, :3] @ frame[:3, 3]
        else:
            matrix[:3, 3] = vector
        return matrix

    def _reading(self, dof: DofName, move: float) -> Reading:
        changes, moved, poses = self._changes(dof, move), self._displacements(dof, move), self._start.poses.copy()
        rows = [row for row, body in enumerate(self._simulator.bodies) if body in moved]
        matrices = np.array([moved[self._simulator.bodies[row]] for row in rows])
        poses[rows, :3] = np.einsum("nij,nj->ni", matrices[:, :3, :3], poses[rows, :3]) + matrices[:, :3, 3]
        turned = Rotation.from_matrix(matrices[:, :3, :3]) * Rotation.from_quat(poses[rows, 3:], scalar_first=True)
        poses[rows, 3:] = turned.as_quat(scalar_first=True)
        positions = np.array([start + changes.get(name, 0.0) for name, start in self.start_positions.items()])
        return self._start._replace(positions=positions, poses=poses)
