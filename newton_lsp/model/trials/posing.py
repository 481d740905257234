"""Poses the links of a robot without an engine, and measures where they meet."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from newton_lsp.model.trials.results import DofName, Motion
from newton_lsp.model.trials.rig import WORLD, Rig, moves_to
from newton_lsp.model.trials.run import MotionRecorder
from newton_lsp.model.trials.simulator import Reading, Simulator
from newton_lsp.model.trials.solids import Moves
from newton_lsp.stage.numerics import Array

# "At once" is within this share of the range, and within this angle.
_FIRST_SHARE, _FIRST_ANGLE = 0.25, math.radians(30)
_LEAST_ROOM = 0.1
"""A direction counts if this share of the range lies that way."""
_TOUCHING = 1e-4
"""Colliders that overlap by less than this many metres only touch."""
_LEAST_SHARE = 0.05
"""An overlap counts from this share of the smaller collider's bounding radius."""
_DEEP_STEPS = 16
_SHOWN_FRAMES = 12
"""The motion has this many frames for each move."""


class Hit(NamedTuple):
    directness: float
    """The depth, as a share of the way that the collider has come."""
    depth: float
    move: float
    solid: int
    obstacle: int


class Poser:
    """Moves one joint and its followers away from the start pose."""

    def __init__(self, rig: Rig, simulator: Simulator) -> None:
        simulator.reset()
        self.rig, self.solids, self._simulator, self._start = rig, rig.solids, simulator, simulator.read()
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

    def worst_hit(self, dof: DofName, move: float) -> Hit | None:
        """Return the most direct overlap on the way. Several places are tried, as a link may pass through a wall."""
        return max((hit for share in (1 / 3, 2 / 3, 1) for hit in self._hits(dof, share * move)), default=None)

    def deep_hit(self, dof: DofName, move: float) -> Hit | None:
        """Return the first overlap on the way that is a third as deep as the thinner of its two colliders."""
        solids = self.solids
        for share in np.linspace(0, 1, _DEEP_STEPS + 1)[1:]:
            for hit in self._hits(dof, share * move, least_share=0.0):
                if hit.depth > min(solids.thickness(solids.paths[each]) for each in (hit.solid, hit.obstacle)) / 3:
                    return hit
        return None

    def moves_at(self, dof: DofName, move: float) -> Moves:
        displacements = self._displacements(dof, move)
        return self._start_moves | {body: each @ self._start_moves[body] for body, each in displacements.items()}

    def is_unyielding(self, hit: Hit) -> bool:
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

    def _hits(self, dof: DofName, move: float, least_share: float = _LEAST_SHARE) -> list[Hit]:
        rig, solids, moved = self.rig, self.solids, self._displacements(dof, move)
        base = rig.base_of(dof.joint)
        # Loose objects give way, and so does a floating robot that touches the scenery.
        neighbours = self._exact_solids(rig.members[base] if base in rig.floating else [WORLD, *rig.members[base]])
        solids.place({body: moved[body] @ self._start_moves[body] for body in moved})
        hits = []
        for (solid, obstacle), depth in solids.overlaps(self._exact_solids(moved), neighbours).items():
            pair = [solid, obstacle]
            if depth > least_share * solids.radii[pair].min() and (solid, obstacle) not in self._nested:
                way = np.linalg.norm(solids.corners(pair) - self._start_corners[pair], axis=2).max(axis=1).sum()
                hits.append(Hit(depth / max(way, depth), depth, move, solid, obstacle))
        solids.place({body: self._start_moves[body] for body in moved})
        return hits

    def _displacements(self, dof: DofName, move: float) -> dict[str, Array]:
        """Return the transform of world space that takes each moved body from its start pose to its new one."""
        changes, moved = self._changes(dof, move), dict[str, Array]()
        for branch in filter(None, map(self.rig.tree.get, self.rig.members[self.rig.base_of(dof.joint)])):
            matrix = moved.get(branch.parent)
            for changed, change in changes.items():
                if any(joint.path == changed.joint for joint in branch.joints):
                    screw = self._screw(changed, change)
                    matrix = screw if matrix is None else matrix @ screw
            if matrix is not None:
                moved[branch.child] = matrix
        return moved

    def _screw(self, dof: DofName, change: float) -> Array:
        point, direction = self.rig.line_of(dof, self._start_moves)
        matrix = np.eye(4)
        if self.rig.axes[dof].turns:
            matrix[:3, :3] = Rotation.from_rotvec(direction * change).as_matrix()
            matrix[:3, 3] = point - matrix[:3, :3] @ point
        else:
            matrix[:3, 3] = direction * change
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
