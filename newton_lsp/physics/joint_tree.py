"""Which way the joints of a mechanism point: along which axes, and from the base outwards or back towards it."""

from typing import TypeAlias

from newton_lsp.physics.articulations import EQUALITIES, parallel_joints
from newton_lsp.physics.axes import AXIS, ONE_AXIS
from newton_lsp.physics.mechanism import ArticulationTable, Mechanism, first_body_of, mechanisms
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.types import Prim

Node: TypeAlias = Prim | None
"""A body, or None for the world."""


@ArticulationTable
def reversed_joints(mechanism: Mechanism) -> dict[Prim, bool]:
    """Mark each articulation joint whose body0 is farther from the base than its body1."""
    return dict.fromkeys(_reversed_in(mechanism), True) if mechanism.certain else {}


def written_axes_around(joint: Prim) -> tuple[str | None, ...]:
    """List the axis that each one-axis joint of this joint's mechanism authors, or None for one that authors none.

    Joints on one pair of bodies are left out, since they must name their axes to differ.
    """
    first_body = first_body_of(joint)
    return _written_axes(first_body) if first_body else ()


@per_prim
def _written_axes(first_body: Prim) -> tuple[str | None, ...]:
    mechanism = mechanisms.at(first_body)
    prims = [each.prim for each in mechanism.joints if each.prim.type in ONE_AXIS] if mechanism else []
    alone = (prim for prim in prims if not parallel_joints.at(prim))
    return tuple((prim.token(AXIS) or "") if prim.authored(AXIS) else None for prim in alone)


def _reversed_in(mechanism: Mechanism) -> list[Prim]:
    edges = {joint.prim: joint.parent_and_child for joint in mechanism.joints if not joint.prim.has(*EQUALITIES)}
    pairs = dict.fromkeys(edges.values())
    if len({child for _, child in pairs}) == len(pairs):
        return []
    neighbours: dict[Node, dict[Node, None]] = {}
    for parent, child in pairs:
        neighbours.setdefault(parent, {})[child] = None
        neighbours.setdefault(child, {})[parent] = None
    # A loop has its own finding, and no direction through it is the right one.
    if len(pairs) != len(neighbours) - 1:
        return []
    bases = [node for node in (None, *mechanism.roots) if node in neighbours]
    parents = _parents(neighbours, bases[0] if bases else _likeliest_base(neighbours, pairs))
    return [prim for prim, (parent, child) in edges.items() if parent in parents and parents[parent] is child]


def _parents(neighbours: dict[Node, dict[Node, None]], base: Node) -> dict[Node, Node]:
    """Map every node but the base to its parent, from the base outwards."""
    parents: dict[Node, Node] = {}
    reached = [base]
    for node in reached:
        for other in neighbours[node]:
            if other is not base and other not in parents:
                parents[other] = node
                reached.append(other)
    return parents


def _likeliest_base(neighbours: dict[Node, dict[Node, None]], pairs: dict[tuple[Node, Node], None]) -> Node:
    """Return the body from which the fewest joints point backwards."""
    start = next(iter(neighbours))
    backwards = {start: 0}
    for node, parent in _parents(neighbours, start).items():
        backwards[node] = backwards[parent] + ((parent, node) in pairs) - ((node, parent) in pairs)
    return min(backwards, key=backwards.__getitem__)
