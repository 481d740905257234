"""Gathers the built robot of a composed scene from what is derived for each prim."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import Parameter, is_read, number_parameter, source_of
from newton_lsp.physics.bodies.inertia import CENTER_OF_MASS, mass_properties
from newton_lsp.physics.bodies.mass import DENSITY, DIAGONAL_INERTIA, MASS, NEWTON_INERTIA, PRINCIPAL_AXES
from newton_lsp.physics.bodies.meshes import read_mesh
from newton_lsp.physics.bodies.shapes import Shape, ShapeType, collides, shape_of
from newton_lsp.physics.deformable.families import SIM_APIS, VOLUME, family_of
from newton_lsp.physics.deformable.shapes import elements, read_deformable
from newton_lsp.physics.joints.actuation import TARGETS
from newton_lsp.physics.mechanisms.joint_tree import branch_of
from newton_lsp.physics.mechanisms.links import SITES
from newton_lsp.physics.mechanisms.mechanism import (
    BODY,
    JOINT,
    articulation_of,
    body_of,
    is_dynamic,
    is_enabled,
    joints,
)
from newton_lsp.physics.robot.attributes import digest, other_attributes
from newton_lsp.physics.robot.data import (
    BodyItem,
    BuiltRobot,
    ColliderItem,
    DeformableItem,
    Geometry,
    JointItem,
    MaterialItem,
    Numbers,
    OtherItem,
    Path,
    RobotItem,
    SiteItem,
)
from newton_lsp.physics.robot.joints import is_in_joint_item, joint_item
from newton_lsp.physics.space.arrays import POINTS
from newton_lsp.physics.space.geometry import quaternion_of
from newton_lsp.physics.space.gravity import GRAVITY_DIRECTION, GRAVITY_MAGNITUDE, gravity, up_index
from newton_lsp.physics.space.poses import Pose, pose_and_scale
from newton_lsp.physics.target.scene import physics_scene
from newton_lsp.stage.derived import per_prim, per_scene
from newton_lsp.stage.numerics import Array
from newton_lsp.stage.types import Prim, Scene

ItemType = TypeVar("ItemType", bound=RobotItem)

_MATERIAL, _GROUP = "PhysicsMaterialAPI", "PhysicsCollisionGroup"
_APPROXIMATION = "physics:approximation"
_FRICTION = ("physics:staticFriction", "physics:dynamicFriction", "physics:restitution")
_MASS_PROPERTIES = frozenset({MASS, DENSITY, CENTER_OF_MASS, DIAGONAL_INERTIA, PRINCIPAL_AXES, NEWTON_INERTIA})
_WITH_FIELDS = frozenset({*_FRICTION, _APPROXIMATION, GRAVITY_DIRECTION, GRAVITY_MAGNITUDE})
_POSITION_OPS = ("xformOp:translate", "xformOp:transform")
_ORIENTATION_OPS = ("xformOp:orient", "xformOp:rotateXYZ", "xformOp:transform")


def build_robot(scene: Scene, engine: Engine, paths: Iterable[str] | None = None) -> BuiltRobot:
    """Return what the engine builds from the scene. With `paths`, only those prims get items."""
    geometries: dict[str, Geometry] = {}
    chosen = scene.prims() if paths is None else filter(None, map(scene.prim, sorted(paths)))
    prims = [prim for prim in chosen if prim.live and prim.parent]
    items: list[RobotItem] = []
    for prim in prims:
        items += _items_of(prim, engine, geometries)

    def of_type(item_type: type[ItemType]) -> tuple[ItemType, ...]:
        return tuple(item for item in items if isinstance(item, item_type))

    settings = physics_scene(scene)
    gravity_site = source_of(settings, GRAVITY_MAGNITUDE, GRAVITY_DIRECTION) if settings else None
    return BuiltRobot(
        engine=engine,
        complete=scene.root.complete and all(prim.complete and not prim.doubt for prim in prims),
        up_axis=Parameter("XYZ"[up_index(scene)], site=scene.metadata_site("upAxis")),
        gravity=Parameter(tuple(gravity(scene)), "m/s²", gravity_site),
        bodies=of_type(BodyItem),
        colliders=of_type(ColliderItem),
        sites=of_type(SiteItem),
        joints=of_type(JointItem),
        materials=of_type(MaterialItem),
        deformables=of_type(DeformableItem),
        others=of_type(OtherItem),
        geometries=geometries,
    )


def add_geometry(geometries: dict[str, Geometry], points: Array, indices: Array) -> str:
    """Add points and their elements, one to a row of `indices`, and return their key."""
    geometry = Geometry(points.astype("<f4").tobytes(), indices.astype("<i4").tobytes(), indices.shape[1])
    key = digest(geometry.points, geometry.elements)
    geometries.setdefault(key, geometry)
    return key


def _items_of(prim: Prim, engine: Engine, geometries: dict[str, Geometry]) -> list[RobotItem]:
    """Return an item for each of the prim's roles. The first carries the attributes that no field stands for."""
    items: list[RobotItem] = []
    if joint := joints.at(prim):
        if not joint.enabled:
            return []
        items.append(joint_item(joint, engine))
    if prim.has(BODY) and is_enabled(prim):
        items.append(_body(prim))
    if deformable := _deformable(prim, geometries):
        items.append(deformable)
    elif collides(prim) and (shape := shape_of(prim)):
        items.append(_collider(prim, shape, engine, geometries))
    elif (
        (prim.has(*SITES) or prim in _on_tendons(prim.scene))
        and (shape := shape_of(prim))
        and is_read(prim, TARGETS, engine)
    ):
        items.append(_site(prim, shape))
    if prim.has(_MATERIAL):
        items.append(_material(prim))
    attributes = other_attributes(prim, engine, lambda name: _has_field(prim, name))
    if not items and (attributes or has_physics_type(prim)):
        items.append(OtherItem(path=prim.path, site=prim.site(), type=Parameter(prim.type)))
    return [replace(item, attributes=attributes) for item in items[:1]] + items[1:]


def _has_field(prim: Prim, name: str) -> bool:
    if prim.has(JOINT):
        return is_in_joint_item(prim, name)
    if name in _MASS_PROPERTIES:  # On a material or a deformable, these are not part of any body's item.
        return not prim.has(_MATERIAL, *SIM_APIS) and prim.has("PhysicsMassAPI") and not _has_unknown_mass(prim)
    return name in _WITH_FIELDS


def _has_unknown_mass(part: Prim) -> bool:
    """Return whether the mass of the prim's body cannot be computed, so that what is authored must stand for it."""
    body = body_of(part)
    return body is not None and mass_properties(body) is None


def has_physics_type(prim: Prim) -> bool:
    schema = prim.scene.catalog.schemas.get(prim.type)
    return schema is not None and schema.physics


def _body(prim: Prim) -> BodyItem:
    position, orientation = _pose(prim, pose_and_scale(prim)[0])
    properties, branch = mass_properties(prim), branch_of(prim)
    mass, center, inertia = None, None, None
    if properties:
        (xx, xy, xz), (_, yy, yz), (_, _, zz) = properties.inertia
        mass, center, inertia = properties.mass, tuple(properties.center), (xx, yy, zz, xy, xz, yz)
    return BodyItem(
        path=prim.path,
        site=prim.site(BODY),
        position=position,
        orientation=orientation,
        mass=Parameter(mass, "kg", source_of(prim, MASS, DENSITY)),
        center_of_mass=Parameter(center, "m", source_of(prim, CENTER_OF_MASS)),
        inertia=Parameter(inertia, "kg·m²", source_of(prim, NEWTON_INERTIA, DIAGONAL_INERTIA)),
        articulation=_path(articulation_of(prim)),
        parent=branch.parent.path if branch and branch.parent else None,
        joints=tuple(joint.prim.path for joint in branch.joints) if branch else (),
    )


def _collider(prim: Prim, shape: Shape, engine: Engine, geometries: dict[str, Geometry]) -> ColliderItem:
    position, orientation = _pose(prim, shape.pose)
    key, approximation = None, "none"
    if shape.type is ShapeType.MESH:
        mesh = read_mesh(prim)
        winding = -1 if prim.token("orientation") == "leftHanded" else 1
        key = add_geometry(geometries, mesh.points, mesh.triangles[:, ::winding]) if mesh and mesh.is_sound else None
        approximation = _approximation(prim, engine)
    return ColliderItem(
        path=prim.path,
        site=prim.site(),
        body=_path(body_of(prim)),
        shape=Parameter(shape.type.value),
        position=position,
        orientation=orientation,
        size=Parameter(tuple(shape.size), "m", source_of(prim, "size", "radius", "height", "xformOp:scale")),
        geometry=Parameter(key, site=source_of(prim, POINTS)),
        approximation=Parameter(approximation, site=source_of(prim, _APPROXIMATION)),
        material=_collider_material(prim, engine),
        groups=Parameter(tuple(group.path for group in prim.scene.prims(_GROUP) if _members(group)(prim.path)) or None),
    )


@per_prim
def _members(group: Prim) -> Callable[[str], bool]:
    return group.collection("colliders")


def _site(prim: Prim, shape: Shape) -> SiteItem:
    position, orientation = _pose(prim, shape.pose)
    return SiteItem(
        path=prim.path,
        site=prim.site(),
        type=Parameter(prim.type),
        body=_path(body_of(prim)),
        position=position,
        orientation=orientation,
        size=Parameter(tuple(shape.size), "m", source_of(prim, "size", "radius", "height", "xformOp:scale")),
    )


@per_scene
def _on_tendons(scene: Scene) -> frozenset[Prim | None]:
    return frozenset(scene.prim(path) for tendon in scene.prims("MjcTendon") for path in tendon.targets("mjc:path"))


def _approximation(mesh: Prim, engine: Engine) -> str:
    asked = (mesh.token(_APPROXIMATION) if mesh.has("PhysicsMeshCollisionAPI") else None) or "none"
    body = body_of(mesh)
    is_replaced = body and is_dynamic(body) and engine.does("replaces dynamic meshes with hulls")
    return "convexHull" if is_replaced and asked in ("none", "meshSimplification") else asked


def _deformable(prim: Prim, geometries: dict[str, Geometry]) -> DeformableItem | None:
    deformable = read_deformable(prim) if prim.has(*SIM_APIS, VOLUME.type) else None
    if deformable is None:
        return None
    key = add_geometry(geometries, deformable.world_points * prim.scene.meters_per_unit, elements(deformable))
    return DeformableItem(
        path=prim.path,
        site=prim.site(),
        family=Parameter((family_of(prim) or VOLUME).noun),
        geometry=Parameter(key, site=source_of(prim, POINTS)),
        material=_material_path(prim),
    )


def _material(prim: Prim) -> MaterialItem:
    static, dynamic, restitution = (number_parameter(prim, name) for name in _FRICTION)
    return MaterialItem(
        path=prim.path, site=prim.site(), static_friction=static, dynamic_friction=dynamic, restitution=restitution
    )


def _collider_material(collider: Prim, engine: Engine) -> Path:
    is_unseen = engine.does("needs the binding API on each collider") and not collider.has("MaterialBindingAPI")
    return Parameter(None) if is_unseen else _material_path(collider)


def _material_path(prim: Prim) -> Path:
    """Return the bound material, unless it is one for rendering only."""
    material = prim.material
    schemas = prim.scene.catalog.schemas
    if material is None or not any(schemas[name].physics for name in material.kind.schemas if name in schemas):
        return Parameter(None)
    return Parameter(material.path, site=source_of(prim, "material:binding:physics", "material:binding"))


def _pose(prim: Prim, pose: Pose) -> tuple[Numbers, Numbers]:
    position = Parameter(tuple(pose.position), "m", source_of(prim, *_POSITION_OPS))
    return position, Parameter(tuple(quaternion_of(pose.axes)), "", source_of(prim, *_ORIENTATION_OPS))


def _path(prim: Prim | None) -> Path:
    return Parameter(prim.path if prim else None)
