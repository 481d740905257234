"""Which way the joints of an articulation point: from the base outwards, or back towards it."""

from typing import TypeAlias

from newton_lsp.physics.articulations import EQUALITIES
from newton_lsp.physics.mechanism import ArticulationTable, Mechanism
from newton_lsp.stage.types import Prim

Node: TypeAlias = Prim | None
"""A body, or None for the world."""


@ArticulationTable
def reversed_joints(mechanism: Mechanism) -> dict[Prim, bool]:
    """Mark each articulation joint whose body0 is farther from the base than its body1."""
    return dict.fromkeys(_reversed_in(mechanism), True) if mechanism.certain else {}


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
