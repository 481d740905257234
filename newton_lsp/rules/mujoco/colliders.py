"""Colliders that SolverMuJoCo refuses."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.bodies.shapes import ShapeType, collides, shape_of
from newton_lsp.physics.deformable.families import enclosing_body, family_of, is_physx_deformable
from newton_lsp.physics.mechanisms.mechanism import COLLIDER, body_of
from newton_lsp.physics.space.arrays import POINTS, turned
from newton_lsp.physics.space.geometry import combine, cross, dot
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.mirroring import mirror_site, mirroring_prim, unmirrored
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import error, show
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

_APPROXIMATION = "physics:approximation"
_HULL_LIMIT = "newton:maxHullVertices"
_REFUSES = "SolverMuJoCo refuses the model"
_FLATNESS = 1e-6
"""Newton takes a mesh for flat if it is no thicker than this share of its diagonal."""
_SMALLEST_MESH = 2e-6
"""MuJoCo finds no surface on a mesh whose diagonal is shorter than this, in metres."""
_SAMPLE_SIZE = 16
_PLAIN_VOLUME = 1000 * _FLATNESS


@rule("MUJOCO.101", "mujoco-mirrored-mesh", on="Mesh", engine=Engine.NEWTON)
def mirrored_mesh(prim: Prim) -> Iterator[Finding]:
    """`SolverMuJoCo` refuses a mesh collider that is mirrored.

    A left hand is often made from a right one with a negative scale. The solver then stops with "Only plane shapes are
    allowed to have a size of zero", and names no prim. The finding is on the scale that mirrors, which may be an
    ancestor's. Two negative factors are a rotation, and are fine. So are mirrored boxes, spheres and capsules.

    The fix mirrors up to 10,000 points, and undoes the mirroring in the mesh's own transform. A mirrored body has none.

    Bad:

    ```usda
    def Mesh "pad" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
        float3 xformOp:scale = (-1, 1, 1)
        uniform token[] xformOpOrder = ["xformOp:scale"]
    }
    ```

    Good:

    ```usda
    def Mesh "pad" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (-1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2]
    }
    ```
    """
    if not prim.has(COLLIDER) or not prim.is_mirrored or not _is_mesh_for_mujoco(prim):
        return
    cause = mirroring_prim(prim)
    site = mirror_site(cause)
    meshes = "this mesh collider" if cause is prim else f"the mesh collider {prim.name}"
    yield error(
        site,
        f"the transform of {cause.name} mirrors {meshes}, so {_REFUSES}; mirror the mesh's points instead",
        fix("Mirror the points, and undo the mirroring in the transform", *unmirrored(prim, site, cause)),
    )


def _is_mesh_for_mujoco(prim: Prim) -> bool:
    """Whether the solver is given this collider as a mesh, and not as a box, a sphere or a deformable."""
    if prim.type != "Mesh" or not target_of(prim.scene).runs_in_mujoco or not collides(prim):
        return False
    is_bounded = prim.has("PhysicsMeshCollisionAPI") and prim.token(_APPROXIMATION) in (
        "boundingCube",
        "boundingSphere",
    )
    return not (is_bounded or family_of(prim) or enclosing_body(prim) or is_physx_deformable(prim))


@rule("MUJOCO.102", "mujoco-collider-without-volume", on="Mesh", engine=Engine.NEWTON)
def flat_mesh(prim: Prim) -> Iterator[Finding]:
    """`SolverMuJoCo` refuses a collider that has no volume.

    MuJoCo collides the convex hull of a mesh, and a flat mesh has none. A floor made of one quad is the usual case; use
    a `Plane` for it. A program that passes `use_mujoco_contacts=False` can keep a flat mesh, and then wants this rule
    ignored. The solver also refuses a mesh of a micrometre, a hull of fewer than 4 vertices, a flat cone, and any other
    shape whose sizes are all 0.

    Bad:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def Mesh "floor" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
        point3f[] points = [(-5, -5, 0), (5, -5, 0), (5, 5, 0), (-5, 5, 0)]
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [0, 1, 2, 3]
    }
    ```

    Good:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def Plane "floor" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    ```
    """
    points = prim.array(POINTS, 3) if prim.has(COLLIDER) and target_of(prim.scene).runs_in_mujoco else None
    if points is None or len(points) < 3 or _is_plainly_solid(prim, points) or not _is_mesh_for_mujoco(prim):
        return
    placed = turned(prim, points)
    if not _lacks_volume(placed):
        return
    diagonal = _diagonal(placed)
    if diagonal < _SMALLEST_MESH:
        message = f"{prim.name} is {diagonal:.2g} m across, so {_REFUSES}; check its scale and its unit of length"
    else:
        message = (
            f"{prim.name} is a flat mesh, so {_REFUSES}; give it a thickness, or use a Cube, or a Plane for a floor"
        )
    yield error(prim.site(COLLIDER), message)


def _is_plainly_solid(mesh: Prim, points: Array) -> bool:
    """Whether a few of the points already span a volume. That settles nearly every mesh, however large."""
    origin, *others = points[:: 1 + len(points) // _SAMPLE_SIZE].tolist()
    world = mesh.world
    edges = [combine([end - start for start, end in zip(origin, point, strict=True)], world) for point in others]
    span = max(math.hypot(*edge) for edge in edges)
    volumes = (abs(dot(cross(a, b), c)) for a, b, c in zip(edges, edges[1:], edges[2:], strict=False))
    return span > _SMALLEST_MESH and any(volume > _PLAIN_VOLUME * span * span * span for volume in volumes)


def _diagonal(points: Array) -> float:
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def _lacks_volume(points: Array) -> bool:
    """Whether the points lie in one plane or one spot. Those that are not finite have their own finding."""
    diagonal = _diagonal(points)
    if not np.isfinite(diagonal):
        return False
    centred = points - points.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    return bool(diagonal < _SMALLEST_MESH or np.ptp(centred @ axes[:, 0]) <= _FLATNESS * diagonal)


@check("MUJOCO.102", on=COLLIDER, engine=Engine.NEWTON)
def too_few_hull_vertices(prim: Prim) -> Iterator[Finding]:
    limit = prim.number(_HULL_LIMIT) if _HULL_LIMIT in prim.opinions else None
    # Where Newton makes the hull itself, it falls back to a box.
    if limit in (1, 2, 3) and _is_mesh_for_mujoco(prim) and prim.token(_APPROXIMATION) in (None, "none"):
        site = prim.value_site(_HULL_LIMIT)
        yield error(
            site,
            f"{_HULL_LIMIT} is {show(limit)}; a hull needs at least 4, or {_REFUSES}",
            fix(f"Remove {_HULL_LIMIT}", Edit(prim, site).remove(_HULL_LIMIT)),
        )


@check("MUJOCO.102", on=("Cube", "Sphere", "Capsule", "Cylinder", "Cone"), engine=Engine.NEWTON)
def shape_without_size(prim: Prim) -> Iterator[Finding]:
    zeros = [name for name in ("size", "radius", "height") if name in prim.opinions and prim.number(name) == 0]
    shape = shape_of(prim) if zeros and collides(prim) and target_of(prim.scene).runs_in_mujoco else None
    if shape and (not any(shape.size) or shape.type is ShapeType.CONE):
        message = f"{zeros[0]} is 0, so {_REFUSES}; give {prim.name} a size, or switch its collision off"
        yield error(prim.value_site(zeros[0]), message)


@rule("MUJOCO.103", "mujoco-plane-on-body", on="Plane", engine=Engine.NEWTON)
def plane_on_body(prim: Prim) -> Iterator[Finding]:
    """`SolverMuJoCo` refuses a plane collider that belongs to a rigid body.

    A plane has no end, so it can only be part of the world. It makes no difference whether the body is kinematic or
    welded to the world.

    Bad:

    ```usda
    def Cube "table" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        def Plane "floor" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    }
    ```

    Good:

    ```usda
    def Cube "table" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def Plane "floor" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    ```
    """
    body = body_of(prim) if collides(prim) and target_of(prim.scene).runs_in_mujoco else None
    if body:
        message = f"this plane belongs to the rigid body {body.name}, so {_REFUSES}; make it static, or use a thin Cube"
        yield error(prim.site(COLLIDER), message)
