"""Finds the part of a scene where an edit of one prim shows in the built robot, so that only that part is compared."""

from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, body_of, joints, joints_of_body
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Patch


def reach_of(prim: Prim, patch: Patch) -> set[Prim]:
    """Return the prims whose values an edit of this one changes, if it changes any.

    Any other value of the built robot follows from theirs, so it can change only if one of theirs does.
    """
    edited = {prim, *prim.descendants(), body_of(prim) or prim}
    if not patch.header and not any(name.startswith("xformOp") for name in patch.properties):
        return edited
    # An API may make a joint the root of its bodies, and a body's scale moves the frames of its joints.
    joined = {body for each in edited if (joint := joints.at(each)) for body in joint.bodies}
    attached = {joint.prim for each in edited for joint in joints_of_body.at(each) or ()}
    return edited | joined | attached


def partners_of(prim: Prim) -> set[Prim]:
    """Return the prims whose opinions combine with this one's into a value, such as the parts of one body."""
    joint = joints.at(prim)
    parts = [body_of(prim) or prim]
    for part in parts:
        parts.extend(child for child in part.children if not child.has(BODY))
    materials = (part.material for part in parts if part.has(COLLIDER))
    nearest = {prim, *parts, *filter(None, materials), *(joint.bodies if joint else ())}
    return nearest.union(*(each.ancestors() for each in nearest))
