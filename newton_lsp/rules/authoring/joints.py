"""The actions that hold a body by a new joint, to the world or to another body. The bodies stay where they are."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Fix, Site
from newton_lsp.physics.mechanisms.articulations import root_home
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import BODY, ENDS, ROOT, Mechanism, is_dynamic, mechanisms
from newton_lsp.physics.space.geometry import IDENTITY, dot, quaternion_of, rotation_of
from newton_lsp.physics.space.poses import Pose, pose_and_scale
from newton_lsp.rules.authoring.children import new_child, own_path, path_in_layer, unused_name
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.physics.frames import written
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change, Value

_TYPES = {"revolute": "PhysicsRevoluteJoint", "prismatic": "PhysicsPrismaticJoint", "fixed": "PhysicsFixedJoint"}
_MOST_NEIGHBOURS = 2


def pin_body(body: Prim, site: Site) -> Fix | None:
    if _free_mechanism(body) is None:
        return None
    values = {ENDS[1]: own_path(site), **first_frame(None, body)}
    return fix("Pin it to the world", new_child(body, site, _TYPES["fixed"], unused_name(body, "pin"), values))


def join_to_neighbours(body: Prim, site: Site) -> Iterator[Fix | None]:
    """Yield a joint of each type to each of the nearest bodies that could be this one's parent."""
    own = _free_mechanism(body)
    if own is None:
        return
    parents = {
        other: path
        for other in body.scene.prims(BODY)
        if _can_hold(other, own) and (path := path_in_layer(other, body, site))
    }
    nearest = sorted(parents, key=lambda other: math.dist(other.world[3], body.world[3]))[:_MOST_NEIGHBOURS]
    for parent in nearest:
        label = parent.name if len({each.name for each in nearest}) == len(nearest) else parent.path
        values = {ENDS[0]: parents[parent], ENDS[1]: own_path(site), **first_frame(parent, body)}
        root = _missing_root(parent, own, site)
        for word, type in _TYPES.items():
            axis = {} if word == "fixed" else {"physics:axis": "Z"}
            joint = new_child(body, site, type, unused_name(body, f"{body.name}_joint"), values | axis)
            yield fix(f"Join it to {label} with a {word} joint", joint, *root)


def _free_mechanism(body: Prim) -> Mechanism | None:
    """Return the mechanism of a body that can take a parent: it is the base, and nothing ties it to the world."""
    mechanism = mechanisms.at(body) if _is_movable(body) else None
    if mechanism is None or doubt_about(mechanism.bodies[0]):
        return None
    is_held = any(joint.body1 is body or len(joint.bodies) == 1 for joint in mechanism.joints)
    return None if is_held else mechanism


def _is_movable(prim: Prim) -> bool:
    return prim.has(BODY) and is_dynamic(prim) and rotation_of(prim.world) is not None


def _can_hold(parent: Prim, held: Mechanism) -> bool:
    """Return whether a joint from the parent would close no loop, and leave the whole with no second root."""
    mechanism = mechanisms.at(parent)
    if mechanism is None or mechanism is held or doubt_about(mechanism.bodies[0]) or not _is_movable(parent):
        return False
    return held.roots in ((), mechanism.roots) and not parent.is_inside_instance


def _missing_root(parent: Prim, held: Mechanism, site: Site) -> list[Change | None]:
    """Return the change that makes an articulation of the two mechanisms, unless the parent is in one."""
    mechanism = mechanisms.at(parent)
    assert mechanism
    if mechanism.roots:
        return []
    home = root_home(replace(mechanism, bodies=mechanism.bodies + held.bodies, joints=mechanism.joints + held.joints))
    if home.has(BODY):
        # With the root on a link, PhysX would count a pinned base as floating.
        home = next((joint.prim for joint in mechanism.joints if len(joint.bodies) == 1), home)
    return [Edit(home, site).apply(ROOT)]


def first_frame(parent: Prim | None, child: Prim) -> dict[str, Value]:
    """Return the frame, in the parent or the world, that lies on the child's own. The second frame is the default."""
    world = Pose((0.0, 0.0, 0.0), IDENTITY), (child.scene.meters_per_unit,) * 3
    (outer, scale), inner = pose_and_scale(parent) if parent else world, pose_and_scale(child)[0]
    position = [length / size for length, size in zip(outer.to_local(inner.position), scale, strict=True)]
    axes = [[dot(axis, row) for row in outer.axes] for axis in inner.axes]
    return {"physics:localPos0": written(position), "physics:localRot0": written(quaternion_of(axes))}
