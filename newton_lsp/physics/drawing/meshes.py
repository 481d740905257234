"""Packs the meshes of a drawing, and keeps them within the triangle budget."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TypeAlias

from newton_lsp.physics.drawing.data import DrawnMesh, DrawnShape
from newton_lsp.physics.drawing.hulls import bounding_box, convex_hull
from newton_lsp.physics.robot.attributes import digest
from newton_lsp.stage.numerics import Array, np

TRIANGLE_BUDGET = 1_000_000
Meshes: TypeAlias = dict[str, DrawnMesh]


def pack(points: Array, elements: Array) -> DrawnMesh:
    return DrawnMesh(points.astype("<f4").tobytes(), elements.astype("<i4").tobytes())


def points_of(mesh: DrawnMesh) -> Array:
    return np.frombuffer(mesh.points, "<f4").reshape(-1, 3)


def add_mesh(meshes: Meshes, mesh: DrawnMesh) -> str:
    """Add a mesh under a digest of its content, and return that key."""
    key = digest(mesh.points, mesh.elements)
    meshes[key] = mesh
    return key


@lru_cache(64)
def hull_of(mesh: DrawnMesh, most_corners: int) -> DrawnMesh:
    """Return the mesh's convex hull. A flat mesh has none, and stays as it is."""
    hull = convex_hull(points_of(mesh), most_corners)
    return pack(*hull) if hull else mesh


def box_of(mesh: DrawnMesh) -> DrawnMesh:
    return pack(*bounding_box(points_of(mesh)))


def over_budget(shapes: Iterable[DrawnShape], meshes: Mapping[str, DrawnMesh]) -> set[str]:
    """Return the keys of the meshes that must be drawn as boxes: visuals before colliders, and the costliest first."""
    costs: Counter[str] = Counter()
    colliding = set()
    for shape in shapes:
        if shape.mesh:
            costs[shape.mesh] += meshes[shape.mesh].triangle_count
            if shape.role == "collider":
                colliding.add(shape.mesh)
    excess, boxed = costs.total() - TRIANGLE_BUDGET, set()
    for key in sorted(costs, key=lambda key: (key in colliding, -costs[key], key)):
        if excess <= 0:
            break
        boxed.add(key)
        excess -= costs[key]
    return boxed
