"""Joints whose `body0` is the child link, which Newton refuses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

from newton_lsp.base.findings import Finding, Fix, Site
from newton_lsp.catalog.entries import Engine
from newton_lsp.physics.articulations import EQUALITIES
from newton_lsp.physics.axes import ONE_AXIS
from newton_lsp.physics.links import is_torn
from newton_lsp.physics.mechanism import ENDS, JOINT, Joint, Mechanism, joints, mechanisms
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, tidy
from newton_lsp.stage.derived import Table
from newton_lsp.syntax.changes import Change

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim
    from newton_lsp.stage.scene import Scene

Node: TypeAlias = "Prim | None"
"""A body, or None for the world."""


@rule("NEWTON.DJ.101", "newton-reversed-joint", on=JOINT, engine=Engine.NEWTON)
def reversed_joint(prim: Prim) -> Iterator[Finding]:
    """In Newton, `physics:body0` of an articulation joint must be the parent link.

    Newton's import fails if a body is `physics:body1` of joints from two different sides, the world included. PhysX
    accepts either direction. The fix swaps the two ends. On a revolute or prismatic joint it also turns both frames
    round, so that limits, drives and couplings keep their sign.

    Bad:

    ```usda
    def Xform "arm" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

        def PhysicsFixedJoint "anchor"
        {
            rel physics:body1 = </arm/base>
        }

        def PhysicsRevoluteJoint "shoulder"
        {
            rel physics:body0 = </arm/link>
            rel physics:body1 = </arm/base>
        }
    }
    ```

    Good:

    ```usda
    def Xform "arm" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

        def PhysicsFixedJoint "anchor"
        {
            rel physics:body1 = </arm/base>
        }

        def PhysicsRevoluteJoint "shoulder"
        {
            rel physics:body0 = </arm/base>
            rel physics:body1 = </arm/link>
        }
    }
    ```
    """
    joint = joints.at(prim) if backward_joints.at(prim) and not is_torn(prim) else None
    if joint and joint.body0 and joint.body1:
        site = prim.value_site(ENDS[0])
        yield error(
            site,
            f"{ENDS[0]} is {joint.body0.name}, the child of {joint.body1.name}, so Newton's import fails;"
            " swap the joint's ends to make body0 the parent",
            _swap(prim, site),
        )


@Table
def backward_joints(scene: Scene) -> dict[Prim, bool]:
    distinct = {id(mechanism): mechanism for mechanism in mechanisms(scene).values()}.values()
    return {prim: True for each in distinct if each.roots and each.certain for prim in _against_the_tree(each)}


def _ends(joint: Joint) -> tuple[Node, Node]:
    """Parent and child. Newton takes the world for the parent on whichever side it is."""
    return (joint.body0, joint.body1) if joint.body1 else (None, joint.body0)


def _against_the_tree(mechanism: Mechanism) -> list[Prim]:
    edges = {joint.prim: _ends(joint) for joint in mechanism.joints if not joint.prim.has(*EQUALITIES)}
    pairs = dict.fromkeys(edges.values())
    if len({child for _, child in pairs}) == len(pairs):
        return []
    neighbours: dict[Node, dict[Node, None]] = {}
    for parent, child in pairs:
        neighbours.setdefault(parent, {})[child] = None
        neighbours.setdefault(child, {})[parent] = None
    # A loop is another mistake, and leaves no one right direction.
    if len(pairs) != len(neighbours) - 1:
        return []
    named = [None, *mechanism.roots]
    if bases := [node for node in named if node in neighbours]:
        parents = _parents(neighbours, bases[0])
    else:
        parents = _parents(neighbours, _likeliest_base(neighbours, pairs))
    return [prim for prim, (parent, child) in edges.items() if parent in parents and parents[parent] is child]


def _parents(neighbours: dict[Node, dict[Node, None]], base: Node) -> dict[Node, Node]:
    """The parent of every node but the base, from the base outwards."""
    parents: dict[Node, Node] = {}
    reached = [base]
    for node in reached:
        for other in neighbours[node]:
            if other is not base and other not in parents:
                parents[other] = node
                reached.append(other)
    return parents


def _likeliest_base(neighbours: dict[Node, dict[Node, None]], pairs: dict[tuple[Node, Node], None]) -> Node:
    """The body from which the fewest joints point backwards."""
    start = next(iter(neighbours))
    backwards = {start: 0}
    for node, parent in _parents(neighbours, start).items():
        backwards[node] = backwards[parent] + ((parent, node) in pairs) - ((node, parent) in pairs)
    return min(backwards, key=backwards.__getitem__)


def _swap(prim: Prim, site: Site) -> Fix | None:
    edit = Edit(prim, site)
    ends = [prim.opinion(end) for end in ENDS]
    one_axis = prim.has(*ONE_AXIS)
    changes: list[Change | None] = []
    for side, end in enumerate(ends):
        other = 1 - side
        position, rotation = prim.vector(f"physics:localPos{side}"), prim.vector(f"physics:localRot{side}", 4)
        # Targets are copied as they are spelt, which holds only within one spec.
        if not (end and position and rotation) or end.owner.path != site.owner or end.owner.layer != site.layer:
            return None
        if one_axis:
            rotation = _with_axis_reversed(rotation, prim.token("physics:axis") or "X")
        changes.append(edit.set(ENDS[other], [*end.targets]))
        for name, value in ((f"physics:localPos{other}", position), (f"physics:localRot{other}", rotation)):
            if value != prim.get(name):
                changes.append(edit.set(name, tuple(map(tidy, value))))
    return fix("Swap the joint's ends", *changes, safe=one_axis or prim.has("PhysicsFixedJoint"))


def _with_axis_reversed(quaternion: tuple[float, ...], axis: str) -> tuple[float, ...]:
    """The frame after half a turn about another of its own axes, so that `axis` points the opposite way."""
    w, x, y, z = quaternion
    turned = (-y, -z, w, x) if axis == "X" else (-x, w, z, -y)
    return tuple(each + 0.0 for each in turned)  # Adding 0 drops the sign of -0.
