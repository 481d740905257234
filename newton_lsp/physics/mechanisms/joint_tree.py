"""The tree of a mechanism: which body hangs from which, and which joints are left over and close loops.

It is derived only here. The rules, the dynamics, `diff`, the preview and the trials all read it.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from newton_lsp.base.groups import Groups
from newton_lsp.physics.mechanisms.guests import guests_in
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import (
    EQUALITIES,
    KINEMATIC,
    Joint,
    Mechanism,
    articulation_table,
    joints_in,
    mechanisms,
    mechanisms_in,
)
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.derived import Table
from newton_lsp.stage.types import Prim

_Node: TypeAlias = Prim | None
"""A body, or None for the world."""
_Neighbours: TypeAlias = dict[_Node, dict[_Node, tuple[Joint, ...]]]

_TREE_TYPES = frozenset(f"Physics{name}Joint" for name in ("", "Fixed", "Revolute", "Prismatic", "Spherical"))


class Branch(NamedTuple):
    """A body, and the joints by which it hangs from its parent. A base that no joint holds has none."""

    body: Prim
    parent: _Node
    joints: tuple[Joint, ...]

    @property
    def floats(self) -> bool:
        """Whether the body is a base that is free to move in every way."""
        return not self.joints and not self.body.flag(KINEMATIC)


class Tree(NamedTuple):
    branches: dict[Prim, Branch]
    """The branch of each body. Each comes after that of its parent."""
    loops: list[Joint]
    """The other enabled joints on these bodies. They add no degree of freedom, and may lead to another mechanism."""


@Table
def trees(assembly: Assembly) -> dict[Prim, Tree]:
    """Map every body, and every joint of a mechanism, to the tree of that mechanism."""
    excluded = [joint for joint in joints_in(assembly) if joint.enabled and joint.excluded]
    table: dict[Prim, Tree] = {}
    for mechanism in mechanisms_in(assembly):
        branches = _branches(mechanism)
        in_tree = {joint.prim for branch in branches.values() for joint in branch.joints}
        loops = [joint for joint in mechanism.joints if joint.prim not in in_tree]
        loops += [joint for joint in excluded if any(mechanisms.at(body) is mechanism for body in joint.bodies)]
        members = (*mechanism.bodies, *(joint.prim for joint in mechanism.joints))
        table.update(dict.fromkeys(members, Tree(branches, loops)))
    return table


def branch_of(body: Prim) -> Branch | None:
    tree = trees.at(body)
    return tree.branches.get(body) if tree else None


def branches_above(body: Prim) -> Iterator[Branch]:
    """Yield the branches from a body up to its base."""
    branch = branch_of(body)
    while branch:
        yield branch
        branch = branch_of(branch.parent) if branch.parent else None


@articulation_table
def reversed_joints(mechanism: Mechanism) -> dict[Prim, bool]:
    """Mark each articulation joint whose body0 is farther from the base than its body1."""
    tree = trees.at(mechanism.bodies[0])
    # A loop has its own finding, and no direction through it is the right one.
    if tree is None or doubt_about(mechanism.bodies[0]) or any(map(_may_be_in_tree, tree.loops)):
        return {}
    backwards = (
        joint for each in tree.branches.values() for joint in each.joints if joint.parent_and_child[0] is each.body
    )
    return {joint.prim: True for joint in backwards}


def _may_be_in_tree(joint: Joint) -> bool:
    is_plain = joint.prim.type in _TREE_TYPES and not joint.prim.has(*EQUALITIES)
    return is_plain and not joint.excluded and joint.body0 is not joint.body1


def _branches(mechanism: Mechanism) -> dict[Prim, Branch]:
    neighbours: _Neighbours = {}
    connected: Groups[_Node] = Groups()
    for on_pair in _pairs_by_precedence(mechanism):
        first, second = on_pair[0].body0, on_pair[0].body1
        if connected.join(first, second):
            neighbours.setdefault(first, {})[second] = neighbours.setdefault(second, {})[first] = on_pair
    branches = {branch.body: branch for branch in _hanging_from(None, neighbours)}
    for body in mechanism.bodies:
        if body not in branches:
            base = _base_around(body, neighbours, mechanism)
            branches[base] = Branch(base, None, ())
            branches.update((branch.body, branch) for branch in _hanging_from(base, neighbours))
    return branches


def _pairs_by_precedence(mechanism: Mechanism) -> list[tuple[Joint, ...]]:
    """Group the joints by their two bodies. Those that are likeliest to be meant as the closers of loops come last."""
    by_pair: dict[frozenset[_Node], list[Joint]] = {}
    for joint in filter(_may_be_in_tree, mechanism.joints):
        by_pair.setdefault(frozenset((joint.body0, joint.body1)), []).append(joint)
    firsts = sorted((each[0] for each in by_pair.values()), key=lambda each: (not each.body1, len(each.bodies)))
    spare_anchors = {guest.anchor for guest in guests_in(mechanism)}
    if not target_of(mechanism.bodies[0].scene).engine_that("puts every joint in the tree"):
        to_world = [joint.prim for joint in firsts if len(joint.bodies) == 1 and joint.prim not in spare_anchors]
        spare_anchors.update(to_world[1:])
    parent_joints: dict[Prim, Joint] = {}
    for joint in firsts:
        if joint.prim not in spare_anchors:
            parent_joints.setdefault(joint.bodies[-1], joint)
    firsts.sort(key=lambda each: (each.prim in spare_anchors, parent_joints.get(each.bodies[-1]) is not each))
    # The UsdPhysics parser sorts joints by path, which decides how those on one pair of bodies are chained.
    groups = (by_pair[frozenset((joint.body0, joint.body1))] for joint in firsts)
    return [tuple(sorted(group, key=lambda each: each.prim.path)) for group in groups]


def _hanging_from(base: _Node, neighbours: _Neighbours) -> list[Branch]:
    """List the branches of all that hangs from the base, each after its parent's."""
    branches = [Branch(body, base, joints) for body, joints in neighbours.get(base, {}).items() if body]
    for branch in branches:
        onward = neighbours[branch.body].items()
        branches += [Branch(body, branch.body, joints) for body, joints in onward if body and body is not branch.parent]
    return branches


def _base_around(start: Prim, neighbours: _Neighbours, mechanism: Mechanism) -> Prim:
    """Choose the base of a floating tree. It is the body from which the fewest joints point backwards.

    If every choice leaves some, a body that is the articulation's root comes first.
    """
    branches = _hanging_from(start, neighbours)
    backwards = {start: sum(any(joint.body0 is body for joint in joints) for body, _, joints in branches)}
    for body, parent, joints in branches:
        assert parent
        points_outwards = {joint.body1 is body for joint in joints}
        backwards[body] = backwards[parent] + (True in points_outwards) - (False in points_outwards)
    return min(backwards, key=lambda body: (backwards[body] > 0, body not in mechanism.roots, backwards[body]))
