"""The actions that make a rigid body, and give it colliders."""

import math
from itertools import product

from newton_lsp.base.findings import Fix, Site
from newton_lsp.physics.bodies.bounds import box_of, shapes_of, whole_box
from newton_lsp.physics.bodies.fit import LONGEST_METERS
from newton_lsp.physics.bodies.inertia import CENTER_OF_MASS, mass_properties
from newton_lsp.physics.bodies.mass import MASS, has_inertia
from newton_lsp.physics.bodies.meshes import read_mesh
from newton_lsp.physics.bodies.shapes import SHAPE_TYPES, ShapeType, collides, drawn_half_extents, shape_of
from newton_lsp.physics.deformable import families
from newton_lsp.physics.mechanisms.links import SITES
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, JOINT, ROOT, body_of
from newton_lsp.physics.space.arrays import is_flattened, to_world
from newton_lsp.physics.space.geometry import rotation_of
from newton_lsp.physics.space.poses import pose_and_scale
from newton_lsp.rules.authoring.children import new_child, unused_name
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.physics.frames import written
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change, Value

_MESH_COLLIDER, _APPROXIMATION = "PhysicsMeshCollisionAPI", "physics:approximation"
_DEFORMABLE = (*families.SIM_APIS, families.BODY, families.PARTICLES, families.VOLUME.type)
_NOT_IN_A_BODY = (BODY, JOINT, ROOT, "PhysicsScene", "Plane", *_DEFORMABLE)
_ROUND = (ShapeType.CAPSULE, ShapeType.CYLINDER, ShapeType.CONE)
_BOX_METERS, _THINNEST_METERS = 0.1, 0.001


def make_rigid(prim: Prim, site: Site) -> Fix | None:
    """Make an Xform or a shape a rigid body. If it has no collider it gets some, since they give it its mass."""
    if not (prim.type == "Xform" or prim.type in SHAPE_TYPES) or prim.nearest(BODY, *_DEFORMABLE):
        return None
    if any(each.has(COLLIDER) for each in prim.ancestors()):
        return None  # That group's collider would lose the shape.
    parts = _parts(prim)
    if not rotation_of(prim.world) or any(part.has(*_NOT_IN_A_BODY) or not part.complete for part in parts):
        return None
    if (box := whole_box(prim)) and max(box.size) > LONGEST_METERS:
        return None
    body = Edit(prim, site).apply(BODY)
    colliders = [part for part in parts if collides(part)]
    if not colliders and any(part.has(COLLIDER) for part in parts):
        return None  # Its colliders are switched off or are on groups, so it would have no mass.
    if not colliders:
        what, changes = _new_colliders(prim, site)
        return fix(f"Make it a rigid body, with {what}", body, *changes)
    if not all(map(_can_collide, colliders)):
        return None
    return fix("Make it a rigid body", body, *(change for each in colliders for change in _as_hull(each, site)))


def add_collider(prim: Prim, site: Site) -> Fix | None:
    """Make a shape collide, or give colliders to a body that has none."""
    if prim.has(COLLIDER, *SITES) or prim.nearest(*_DEFORMABLE):
        return None
    if prim.type in SHAPE_TYPES:
        body = body_of(prim)
        moves = body is not None
        # A body's colliders stand for its visuals, so one more of those would only double them.
        if not _can_collide(prim, moves) or (body and _is_covered(prim, body)):
            return None
        return fix("Add a collider", Edit(prim, site).apply(COLLIDER), *(_as_hull(prim, site) if moves else ()))
    if not prim.has(BODY) or is_flattened(prim) or any(part.has(COLLIDER) for part in _parts(prim)):
        return None
    what, changes = _new_colliders(prim, site)
    return fix(f"Add {what}", *changes)


def _is_covered(shape: Prim, body: Prim) -> bool:
    """Return whether the body has a collider in the same place and of the same size."""
    box = box_of(body, [shape])
    return any(each.type == shape.type and box_of(body, [each]) == box for each in shapes_of(body).colliders)


def _parts(prim: Prim) -> list[Prim]:
    """List the prim and what moves with it."""
    body = prim.nearest(BODY)
    return [prim, *(each for each in prim.descendants() if each.live and (not body or each.nearest(BODY) is body))]


def _new_colliders(body: Prim, site: Site) -> tuple[str, list[Change | None]]:
    """Describe and make a body's colliders: its own shapes where all can be made to collide, else a box around them."""
    shapes = [part for part in _parts(body) if part.type in SHAPE_TYPES and not part.has(*SITES)]
    changes = [change for each in shapes for change in (Edit(each, site).apply(COLLIDER), *_as_hull(each, site))]
    if shapes and all(changes) and all(_can_collide(each) and not each.is_inside_instance for each in shapes):
        return "a collider" if len(shapes) == 1 else f"colliders on its {len(shapes)} shapes", changes
    # USD allows no shape inside another.
    return "a box collider", [None if body.has("Gprim") else _box_around(body, shapes, site)]


def _can_collide(prim: Prim, moves: bool = True) -> bool:
    """Return whether every engine takes the shape as it is drawn."""
    shape = shape_of(prim)
    if shape is None or prim.type.endswith("_1") or not rotation_of(prim.world):
        return False
    if prim.flag("physics:collisionEnabled") is False:
        return False
    if shape.type is ShapeType.PLANE:
        return not moves
    if shape.type is ShapeType.MESH:
        mesh = read_mesh(prim)
        return bool(mesh and mesh.is_sound and np.linalg.matrix_rank(mesh.points - mesh.points[0]) == 3)
    scales = dict(zip("XYZ", pose_and_scale(prim)[1], strict=True))
    if shape.type in _ROUND:
        scales.pop(prim.token("axis") or "Z", None)
    is_even = math.isclose(min(scales.values()), max(scales.values()), rel_tol=1e-4)
    return all(shape.size) and (is_even or shape.type is ShapeType.BOX)


def _as_hull(shape: Prim, site: Site) -> list[Change | None]:
    """Return the changes that let a mesh move in every engine, which takes an approximation."""
    if shape.type != "Mesh" or shape.authored(_APPROXIMATION) or shape.has("NewtonSDFCollisionAPI"):
        return []
    if shape.is_inside_instance:
        return [None]
    edit = Edit(shape, site)
    return [edit.apply(_MESH_COLLIDER), edit.set(_APPROXIMATION, "convexHull")]


def _box_around(body: Prim, shapes: list[Prim], site: Site) -> Change | None:
    """Define a box along the body's axes that holds the shapes. Without any, it suits the body's mass."""
    meters = np.abs(pose_and_scale(body)[1])
    center, size = np.array(body.vector(CENTER_OF_MASS) or (0.0, 0.0, 0.0)), _size_for_inertia(body) / meters
    center = center if np.isfinite(center).all() else np.zeros(3)
    points = np.concatenate([np.empty((0, 3)), *map(_outline, shapes)])
    if len(points):
        matrix = np.array(body.world)
        local = (points - matrix[3, :3]) @ np.linalg.inv(matrix[:3, :3])
        center = (local.min(axis=0) + local.max(axis=0)) / 2
        size = np.maximum(np.ptp(local, axis=0), _THINNEST_METERS / meters)
    values: dict[str, Value] = {
        "size": 1.0,
        "xformOp:translate": written(center.tolist()),
        "xformOp:scale": written(size.tolist()),
        "xformOpOrder": ["xformOp:translate", "xformOp:scale"],
    }
    if shapes:
        values["purpose"] = "guide"
    return new_child(body, site, "Cube", unused_name(body, "collider"), values, [COLLIDER])


def _size_for_inertia(body: Prim) -> Array:
    """Return the edges in metres of the solid box that has the body's mass and inertia, or else of a small one."""
    properties = mass_properties(body) if body.authored(MASS) and has_inertia(body) else None
    if properties is None or not properties.mass > 0:
        return np.full(3, _BOX_METERS)
    moments = np.diagonal(properties.inertia)
    squares = 6 * (moments.sum() - 2 * moments) / properties.mass
    return np.asarray(np.sqrt(np.maximum(squares, _THINNEST_METERS**2)))


def _outline(prim: Prim) -> Array:
    """Return points that enclose the shape, in world space and the stage's units."""
    if prim.type == "Mesh":
        mesh = read_mesh(prim)
        return to_world(prim, mesh.points) if mesh and mesh.is_sound else np.empty((0, 3))
    extents = drawn_half_extents(prim)
    return to_world(prim, np.array(list(product((-1, 1), repeat=3))) * extents) if extents else np.empty((0, 3))
