"""What the trials know of an asset before it runs: how its bodies hang together, and where its values are written."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from newton_lsp.model.places import Places
from newton_lsp.model.trials.results import DofName
from newton_lsp.model.trials.simulator import Reading, Simulator
from newton_lsp.model.trials.solids import Moves, Solids, moved, transform
from newton_lsp.physics.dynamics.data import DofDynamics
from newton_lsp.physics.dynamics.joint import dynamics_of
from newton_lsp.physics.joints.axes import AXIS_INDEX
from newton_lsp.physics.mechanisms.mechanism import KINEMATIC
from newton_lsp.physics.robot.data import BodyItem, BuiltRobot, ColliderItem, JointAxis, JointItem
from newton_lsp.stage.numerics import Array

_PARTICLES = "NewtonPointsDeformableSimAPI"
WORLD = ""
"""This stands for the world, and for any body that is part of it, where a body's path is expected."""


class TreeBranch(NamedTuple):
    """An edge of the tree of bodies. Several joints on one pair of bodies make one branch."""

    parent: str
    child: str
    joints: tuple[JointItem, ...]


@dataclass(frozen=True)
class Rig:
    robot: BuiltRobot
    places: Places

    @cached_property
    def bodies(self) -> dict[str, BodyItem]:
        return {body.path: body for body in self.robot.bodies}

    @cached_property
    def joints(self) -> dict[str, JointItem]:
        return {joint.path: joint for joint in self.robot.joints}

    @cached_property
    def colliders(self) -> dict[str, ColliderItem]:
        return {collider.path: collider for collider in self.robot.colliders}

    @cached_property
    def axes(self) -> dict[DofName, JointAxis]:
        return {DofName(joint.path, axis.name): axis for joint in self.robot.joints for axis in joint.axes}

    @cached_property
    def has_deformables(self) -> bool:
        """Whether there is a cable, cloth or soft body, or a cloud of particles, which the built robot leaves out."""
        return bool(self.robot.deformables) or any(prim.has(_PARTICLES) for prim in self.places.scene.prims())

    @property
    def has_moving_parts(self) -> bool:
        return bool(self.bodies) or self.has_deformables

    @cached_property
    def solids(self) -> Solids:
        return Solids(self.robot, self.body_of)

    @cached_property
    def to_own_frames(self) -> dict[str, Array]:
        """For each body, the transform from world space to its own frame in the authored pose."""
        poses = {path: transform(body.position.value, body.orientation.value) for path, body in self.bodies.items()}
        return {path: np.linalg.inv(pose) for path, pose in poses.items()}

    def outline(self, bodies: Iterable[str], moves: Moves) -> Array:
        """Return points on the colliders of these bodies, where the moves take them."""
        solids = self.solids
        parts = [moved(moves[solids.bodies[each]], solids.outlines[each]) for each in solids.on_bodies(bodies)]
        return np.concatenate([np.zeros((0, 3)), *parts])

    def line_of(self, dof: DofName, moves: Moves) -> tuple[Array, Array]:
        """Return a point on a joint's axis, and the direction in which or about which it moves the body it carries."""
        joint = self.joints[dof.joint]
        first = self.ends(joint)[0]
        frame = moves[first] @ transform(joint.frame0.position.value, joint.frame0.orientation.value)
        sign = -1 if self.carries(dof.joint, first) else 1
        return frame[:3, 3], sign * frame[:3, AXIS_INDEX[self.axes[dof].axis.value]]

    def dynamics(self, dof: DofName) -> DofDynamics | None:
        joint = self.places.prim(dof.joint)
        of_joint = dynamics_of(joint, self.robot.engine) if joint else ()
        return next((each for each in of_joint if each.controls.axis == dof.axis), None)

    def body_of(self, collider: str) -> str:
        item = self.colliders.get(collider)
        return self._body_or_world(item.body.value if item else None)

    def ends(self, joint: JointItem) -> tuple[str, str]:
        return self._body_or_world(joint.body0.value), self._body_or_world(joint.body1.value)

    def _body_or_world(self, path: str | None) -> str:
        return path if path in self.bodies else WORLD

    def followers(self, leader: DofName) -> Iterator[tuple[DofName, float, float]]:
        """Yield each degree of freedom that mimics this one, with its gearing and offset."""
        for joint in self._followers.get(leader.joint, ()):
            if joint.mimic and len(joint.axes) == 1:
                yield DofName(joint.path, joint.axes[0].name), joint.mimic.gearing.value, joint.mimic.offset.value

    @cached_property
    def _followers(self) -> dict[str | None, list[JointItem]]:
        followers = defaultdict(list)
        for joint in self.robot.joints:
            if joint.mimic:
                followers[joint.mimic.leader.value].append(joint)
        return followers

    def leader(self, joint: str) -> str:
        """Return the joint that this one mimics, or else the joint itself."""
        mimic = self.joints[joint].mimic
        return mimic.leader.value if mimic and mimic.leader.value in self.joints else joint

    @cached_property
    def tree(self) -> dict[str, TreeBranch]:
        """The branch that each body hangs from, parents first. The base of a floating robot has none."""
        children: dict[str, list[BodyItem]] = defaultdict(list)
        for body in self.robot.bodies:
            children[body.parent or WORLD].append(body)
        bodies = list(children[WORLD])
        for body in bodies:
            bodies += children[body.path]
        branches = (
            TreeBranch(each.parent or WORLD, each.path, tuple(map(self.joints.__getitem__, each.joints)))
            for each in bodies
        )
        return {branch.child: branch for branch in branches if any(map(_ties, branch.joints))}

    def branches_above(self, body: str) -> Iterator[TreeBranch]:
        """Yield the branches from a body up to its base."""
        while branch := self.tree.get(body):
            yield branch
            body = branch.parent

    def dofs_of(self, body: str) -> list[DofName]:
        """Return the degrees of freedom between a body and its parent."""
        joints = self.tree[body].joints if body in self.tree else ()
        return [DofName(joint.path, axis.name) for joint in joints for axis in joint.axes]

    def dofs_above(self, body: str) -> list[DofName]:
        return [dof for branch in self.branches_above(body) for dof in self.dofs_of(branch.child)]

    def rigid_top(self, body: str) -> str:
        """Return the highest body that this one is fixed to. The world counts only for itself."""
        for branch in self.branches_above(body):
            if self.dofs_of(branch.child) or branch.parent == WORLD:
                return branch.child
            body = branch.parent
        return body

    def subtree(self, body: str) -> list[str]:
        """Return a body and all that hang from it, parents first."""
        bodies = [body]
        for each in bodies:
            bodies += self._children.get(each, ())
        return bodies

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for branch in self.tree.values():
            children[branch.parent].append(branch.child)
        return children

    def root_of(self, body: str) -> str:
        """Return the prim that stands for a body's robot: its articulation's root, or else its base."""
        return self.bodies[body].articulation.value or self.base_of(body)

    def carries(self, joint: str, body: str) -> bool:
        """Return whether the joint lies between the body and its base."""
        return any(each.path == joint for branch in self.branches_above(body) for each in branch.joints)

    @cached_property
    def loop_joints(self) -> frozenset[str]:
        """The joints that are part of a closed loop, and so cannot move alone."""
        return frozenset().union(*self.loops.values())

    @cached_property
    def loops(self) -> dict[str, set[str]]:
        """The joints of each closed loop, by the one that closes it."""
        in_tree = {joint.path for branch in self.tree.values() for joint in branch.joints}
        loops = {}
        for closer in self.robot.joints:
            if closer.path not in in_tree and _ties(closer):
                first, second = (
                    {joint.path for branch in self.branches_above(end) for joint in branch.joints}
                    for end in self.ends(closer)
                )
                loops[closer.path] = {closer.path, *(first ^ second)}
        return loops

    def _base_of_body(self, body: str) -> str:
        return next((each.parent or each.child for each in reversed(list(self.branches_above(body)))), body)

    @cached_property
    def members(self) -> dict[str, list[str]]:
        """The bodies of each mechanism, parents first, by its base."""
        members = defaultdict(list)
        for body in (*(base for base in self.bodies if base not in self.tree), *self.tree):
            members[self._base_of_body(body)].append(body)
        return dict(members)

    def base_of(self, prim: str) -> str:
        """Return the base of the mechanism that a body or a joint belongs to."""
        joint = self.joints.get(prim)
        first, second = self.ends(joint) if joint else (prim, prim)
        return self._base_of_body(first if second == WORLD else second)

    @cached_property
    def floating(self) -> dict[str, list[str]]:
        """The bodies of each free body and floating robot, by its base. A joint outside the tree may hold one too."""
        ends = ([self._base_of_body(end) for end in self.ends(self.joints[path])] for path in self.loop_joints)
        held = {second if second != WORLD else first for first, second in ends if first != second}
        return {
            base: bodies
            for base, bodies in self.members.items()
            if base not in self.tree and base not in held and not any(map(self._is_kinematic, bodies))
        }

    def _is_kinematic(self, body: str) -> bool:
        prim = self.places.prim(body)
        return bool(prim and prim.flag(KINEMATIC))


def moves_to(
    rig: Rig, simulator: Simulator, reading: Reading, bodies: Collection[str] | None = None
) -> dict[str, Array]:
    """Return the moves that take some bodies, or all, to their poses in a reading."""
    moves = dict.fromkeys((WORLD, *(rig.bodies if bodies is None else bodies)), np.eye(4))
    for path, pose in zip(simulator.bodies, reading.poses, strict=True):
        if path in moves:
            moves[path] = transform(pose[:3], pose[3:]) @ rig.to_own_frames[path]
    return moves


def _ties(joint: JointItem) -> bool:
    """Return whether a joint holds anything. One that frees all six axes does not."""
    return len(joint.axes) < 6
