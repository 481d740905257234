"""The actions that hold a body by a new joint, to the world or to another body. The bodies stay where they are."""

import math
from collections import Counter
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
from newton_lsp.rules.mounting import root_removal
from newton_lsp.rules.physics.frames import written
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change, Value

_TYPES = {"revolute": "PhysicsRevoluteJoint", "prismatic": "PhysicsPrismaticJoint", "fixed": "PhysicsFixedJoint"}
PARENTS_IN_MENU = 6
"""A prim's actions join it to this many of the nearest bodies. A list of its own has the others."""


def pin_body(body: Prim, site: Site) -> Fix | None:
    if _free_mechanism(body) is None:
        return None
    values = {ENDS[1]: own_path(site), **first_frame(None, body)}
    return fix("Pin it to the world", new_child(body, site, _TYPES["fixed"], unused_name(body, "pin"), values))


def parents_for(body: Prim, site: Site) -> dict[Prim, str]:
    """Map each body that could be this one's parent, nearest first, to the path by which the layer names it."""
    own = _free_mechanism(body)
    if own is None:
        return {}
    others = [other for other in body.scene.prims(BODY) if _can_hold(other, own)]
    others.sort(key=lambda other: math.dist(other.world[3], body.world[3]))
    return {other: path for other in others if (path := path_in_layer(other, body, site))}


def join_to_parents(body: Prim, site: Site, most: int = PARENTS_IN_MENU) -> Iterator[Fix | None]:
    """Yield a joint of each type to each of the nearest bodies that could be this one's parent."""
    own, parents = _free_mechanism(body), parents_for(body, site)
    names = Counter(each.name for each in parents)
    for parent in list(parents)[:most]:
        assert own
        label = parent.name if names[parent.name] == 1 else parent.path
        values = {ENDS[0]: parents[parent], ENDS[1]: own_path(site), **first_frame(parent, body)}
        root = list(_one_root(parent, own, site))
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
    """Return whether a joint from the parent would close no loop, and the whole could be left with one root."""
    mechanism = mechanisms.at(parent)
    if mechanism is None or mechanism is held or doubt_about(mechanism.bodies[0]) or not _is_movable(parent):
        return False
    spare = (root for root in held.roots if root not in mechanism.roots)
    return not parent.is_inside_instance and all(_is_only_root_of(root, held) for root in spare)


def _is_only_root_of(root: Prim, mechanism: Mechanism) -> bool:
    """Return whether no other mechanism would miss the root."""
    return all(each in mechanism.bodies for each in root.descendants() if each.has(BODY))


def _one_root(parent: Prim, held: Mechanism, site: Site) -> Iterator[Change | None]:
    """Yield the changes that make one articulation of the two mechanisms. The parent's root stays, if it has one."""
    mechanism = mechanisms.at(parent)
    assert mechanism
    for root in (each for each in held.roots if each not in mechanism.roots):
        taken = root_removal(root, site)
        yield from taken.changes if taken else [None]
    if mechanism.roots:
        return
    home = root_home(replace(mechanism, bodies=mechanism.bodies + held.bodies, joints=mechanism.joints + held.joints))
    if home.has(BODY):
        # With the root on a link, PhysX would count a pinned base as floating.
        home = next((joint.prim for joint in mechanism.joints if len(joint.bodies) == 1), home)
    yield Edit(home, site).apply(ROOT)


def first_frame(parent: Prim | None, child: Prim) -> dict[str, Value]:
    """Return the frame, in the parent or the world, that lies on the child's own. The second frame is the default."""
    world = Pose((0.0, 0.0, 0.0), IDENTITY), (child.scene.meters_per_unit,) * 3
    (outer, scale), inner = pose_and_scale(parent) if parent else world, pose_and_scale(child)[0]
    position = [length / size for length, size in zip(outer.to_local(inner.position), scale, strict=True)]
    axes = [[dot(axis, row) for row in outer.axes] for axis in inner.axes]
    return {"physics:localPos0": written(position), "physics:localRot0": written(quaternion_of(axes))}
