"""What the trials know of an asset before it runs: how its bodies hang together, and where its values are written."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from newton_lsp.model.places import Places
from newton_lsp.model.trials.results import DofName
from newton_lsp.physics.dynamics.data import DofDynamics
from newton_lsp.physics.dynamics.joint import dynamics_of
from newton_lsp.physics.mechanisms.mechanism import KINEMATIC
from newton_lsp.physics.robot.data import BodyItem, BuiltRobot, ColliderItem, JointAxis, JointItem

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

    def carries(self, joint: str, body: str) -> bool:
        """Return whether the joint lies between the body and its base."""
        return any(each.path == joint for branch in self.branches_above(body) for each in branch.joints)

    @cached_property
    def loop_joints(self) -> frozenset[str]:
        """The joints that are part of a closed loop, and so cannot move alone."""
        in_tree = {joint.path for branch in self.tree.values() for joint in branch.joints}
        paths: set[str] = set()
        for closer in self.robot.joints:
            if closer.path not in in_tree and _ties(closer):
                first, second = (
                    {joint.path for branch in self.branches_above(end) for joint in branch.joints}
                    for end in self.ends(closer)
                )
                paths |= {closer.path, *(first ^ second)}
        return frozenset(paths)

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


def _ties(joint: JointItem) -> bool:
    """Return whether a joint holds anything. One that frees all six axes does not."""
    return len(joint.axes) < 6
