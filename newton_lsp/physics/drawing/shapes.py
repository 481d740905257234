"""Draws colliders as the engine takes them, and the visual shapes beside them."""

from msgspec.structs import replace

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import is_read
from newton_lsp.physics.bodies.meshes import read_mesh
from newton_lsp.physics.bodies.shapes import ShapeType, shape_of
from newton_lsp.physics.drawing.data import DrawnMesh, DrawnShape, Placement
from newton_lsp.physics.drawing.meshes import Meshes, add_mesh, box_of, hull_of, pack, points_of
from newton_lsp.physics.mechanisms.mechanism import body_of
from newton_lsp.physics.robot.data import BuiltRobot, ColliderItem
from newton_lsp.physics.space.geometry import basis_of, quaternion_of
from newton_lsp.physics.space.poses import Pose
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.numerics import np
from newton_lsp.stage.types import Prim

_HULL_CORNERS = 64
"""Newton and PhysX both give a hull this many corners at most, unless the collider sets a limit."""
_MOST_HULL_CORNERS = 256
"""More corners than this would not show, and would be slow to find."""


def collider_shape(prim: Prim, item: ColliderItem, robot: BuiltRobot, meshes: Meshes) -> DrawnShape | None:
    """Return a collider's figure, or None if it is a mesh that cannot be read."""
    placement = Placement(item.position.value, item.orientation.value)
    shape = DrawnShape("collider", item.body.value, item.shape.value, placement, item.size.value)
    if item.shape.value != ShapeType.MESH:
        return shape
    if item.geometry.value is None:
        return None
    geometry = robot.geometries[item.geometry.value]
    mesh = DrawnMesh(geometry.points, geometry.elements)
    approximation = item.approximation.value
    is_whole = approximation in ("none", "meshSimplification")
    if is_whole and robot.engine is Engine.NEWTON and target_of(prim.scene).solver.collides_hulls:
        approximation = "convexHull"
    shape = replace(shape, approximation=approximation)
    if approximation == "boundingSphere":
        return _bounding_sphere(shape, mesh)
    if approximation == "boundingCube":
        mesh = box_of(mesh)
    elif approximation == "convexHull":
        mesh = hull_of(mesh, _hull_corners(prim, robot.engine))
    return replace(shape, mesh=add_mesh(meshes, mesh))


def visual_shape(prim: Prim, meshes: Meshes) -> DrawnShape | None:
    """Return the figure of a shape that a renderer shows, or None if it shows none."""
    shape = shape_of(prim) if _is_rendered(prim) else None
    if shape is None:
        return None
    key = None
    if shape.type is ShapeType.MESH:
        mesh = read_mesh(prim)
        if mesh is None or not mesh.is_sound:
            return None
        key = add_mesh(meshes, pack(mesh.points, mesh.triangles))
    body = body_of(prim)
    placement = Placement(tuple(shape.pose.position), tuple(quaternion_of(shape.pose.axes)))
    return DrawnShape("visual", body.path if body else None, shape.type.value, placement, tuple(shape.size), key)


def _is_rendered(prim: Prim) -> bool:
    """Return whether the prim is visible, no guide, and no prototype of a point instancer."""
    return not any(
        each.token("visibility") == "invisible" or each.token("purpose") == "guide" or each.has("PointInstancer")
        for each in (prim, *prim.ancestors())
    )


def _hull_corners(prim: Prim, engine: Engine) -> int:
    names = Engine.NEWTON.imports["hull vertex limit"].in_order(target_of(prim.scene).resolvers)
    limits = (prim.number(name) for name in names if prim.authored(name) and is_read(prim, name, engine))
    limit = next(limits, None)
    if limit is None:
        return _HULL_CORNERS
    return int(limit) if 4 <= limit < _MOST_HULL_CORNERS else _MOST_HULL_CORNERS


def _bounding_sphere(shape: DrawnShape, mesh: DrawnMesh) -> DrawnShape:
    points = points_of(mesh) * np.array(shape.size)
    center = (points.min(axis=0) + points.max(axis=0)) / 2
    radius = float(np.linalg.norm(points - center, axis=1).max())
    position = Pose(shape.placement.position, basis_of(shape.placement.orientation)).to_world(center.tolist())
    placement = replace(shape.placement, position=tuple(position))
    return replace(shape, shape=ShapeType.SPHERE.value, placement=placement, size=(radius, radius, radius))
