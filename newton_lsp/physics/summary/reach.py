"""Finds the part of a scene where an edit of one prim shows in the summary, so that only that part is compared."""

from newton_lsp.physics.mechanism import BODY, COLLIDER, body_of, joints
from newton_lsp.stage.derived import Derived
from newton_lsp.stage.types import Prim, Scene


def reach_of(prim: Prim) -> set[Prim]:
    """Return the prim, those below it, the bodies that they are part of or join, and the joints of all those bodies.

    Any other value of the summary follows from theirs, so it can change only if one of theirs does.
    """
    edited = [prim, *prim.descendants()]
    bodies = {each for each in (*edited, body_of(prim)) if each and each.has(BODY)}
    joined = {body for each in edited if (joint := joints.at(each)) for body in joint.bodies}
    attached = {joint for body in bodies for joint in _joints_by_body(prim.scene).get(body, ())}
    return {*edited, *bodies, *joined, *attached}


def partners_of(prim: Prim) -> set[Prim]:
    """Return the prims whose opinions combine with this one's into a value, such as the parts of one body."""
    joint = joints.at(prim)
    parts = [body_of(prim) or prim]
    for part in parts:
        parts.extend(child for child in part.children if not child.has(BODY))
    materials = (part.material for part in parts if part.has(COLLIDER))
    nearest = {prim, *parts, *filter(None, materials), *(joint.bodies if joint else ())}
    return nearest.union(*(each.ancestors() for each in nearest))


@Derived
def _joints_by_body(scene: Scene) -> dict[Prim, list[Prim]]:
    by_body: dict[Prim, list[Prim]] = {}
    for joint in joints(scene).values():
        for body in joint.bodies:
            by_body.setdefault(body, []).append(joint.prim)
    return by_body
