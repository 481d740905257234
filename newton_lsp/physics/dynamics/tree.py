"""Orders a mechanism's bodies from its base outwards, and sets apart the joints that close loops."""

from collections import deque
from typing import NamedTuple, TypeAlias

from newton_lsp.physics.articulations import EQUALITIES
from newton_lsp.physics.mechanism import KINEMATIC, Joint, Mechanism, assemblies, first_body_of, joints_in
from newton_lsp.stage.grouped import PrimGroup
from newton_lsp.stage.types import Prim

_Node: TypeAlias = Prim | None
"""A body, or None for the world."""
_TREE_TYPES = frozenset(f"Physics{name}Joint" for name in ("", "Fixed", "Revolute", "Prismatic", "Spherical"))


class Branch(NamedTuple):
    """A body, and the joints by which it hangs from its parent. A base that no joint holds has none."""

    body: Prim
    parent: _Node
    joints: tuple[Joint, ...]


class Tree(NamedTuple):
    branches: list[Branch]
    """Each comes after that of its parent."""
    loops: list[Joint]
    """The other joints on these bodies. They add no degree of freedom, and may lead to another mechanism."""


def tree_of(mechanism: Mechanism) -> Tree:
    neighbours: dict[_Node, dict[_Node, list[Joint]]] = {}
    # The UsdPhysics parser sorts joints by path, which decides how those on one pair of bodies are chained.
    for joint in sorted(mechanism.joints, key=lambda each: each.prim.path):
        if joint.prim.type in _TREE_TYPES and not joint.prim.has(*EQUALITIES) and joint.body0 is not joint.body1:
            on_pair = neighbours.setdefault(joint.body0, {}).setdefault(joint.body1, [])
            neighbours.setdefault(joint.body1, {})[joint.body0] = on_pair
            on_pair.append(joint)
    branches: dict[_Node, Branch] = {}
    _grow(None, neighbours, branches)
    for body in _likeliest_bases(mechanism):
        if body not in branches:
            branches[body] = Branch(body, None, ())
            _grow(body, neighbours, branches)
    in_tree = {joint.prim for branch in branches.values() for joint in branch.joints}
    loops = [joint for joint in mechanism.joints if joint.prim not in in_tree]
    return Tree(list(branches.values()), loops + (_excluded_joints.at(mechanism.bodies[0]) or []))


def _grow(base: _Node, neighbours: dict[_Node, dict[_Node, list[Joint]]], branches: dict[_Node, Branch]) -> None:
    """Add all that hangs from the base. A joint is followed backwards only to a body that no other way leads to."""
    pending: deque[tuple[_Node, _Node]] = deque([(base, base)])
    while pending:
        parent, body = pending.popleft()
        if body is not base:
            if body is None or body in branches:
                continue
            branches[body] = Branch(body, parent, tuple(neighbours[parent][body]))
        for other, on_pair in neighbours.get(body, {}).items():
            if on_pair[0].parent_and_child[0] is body:
                pending.appendleft((body, other))
            else:
                pending.append((body, other))


def _likeliest_bases(mechanism: Mechanism) -> list[Prim]:
    children = {joint.body1 for joint in mechanism.joints if not joint.prim.has(*EQUALITIES)}
    return sorted(mechanism.bodies, key=lambda body: (body in children, body not in mechanism.roots))


def floats(branch: Branch) -> bool:
    """Whether the branch is a base that is free to move in every way."""
    return not branch.joints and not branch.body.flag(KINEMATIC)


@assemblies.table
def _excluded_joints(assembly: PrimGroup) -> dict[Prim, list[Joint]]:
    """List each enabled joint that is excluded from articulations under the first body of each end's mechanism."""
    table: dict[Prim, list[Joint]] = {}
    for joint in joints_in(assembly):
        if joint.enabled and joint.excluded:
            for first in filter(None, set(map(first_body_of, joint.bodies))):
                table.setdefault(first, []).append(joint)
    return table
