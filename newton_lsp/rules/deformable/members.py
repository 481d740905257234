"""Rules on what else a deformable body holds: colliders, visual geometry, bind poses and velocities."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related, Tag
from newton_lsp.physics.bodies.meshes import read_mesh
from newton_lsp.physics.deformable.families import (
    CABLE,
    CLOTH,
    COLLISION_ENABLED,
    SIM_APIS,
    VOLUME,
    collides,
    enclosing_body,
    followed_geometry,
    simulated,
)
from newton_lsp.physics.mechanisms.mechanism import COLLIDER, may_collide
from newton_lsp.physics.space.arrays import POINTS, numbers
from newton_lsp.rules.deformable.arrays import describe_non_finite, remove_properties
from newton_lsp.rules.deformable.cloth import describe_bad_faces
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, declare, rule
from newton_lsp.rules.reporting import hint, warning
from newton_lsp.stage.numerics import np
from newton_lsp.stage.types import Prim

POSE = "PhysicsDeformablePoseAPI"
_VELOCITIES = "velocities"

COLLISION = declare(
    "DEFORM.BODY.006",
    "deformable-collider",
    """A deformable does not collide as its colliders say.

    Newton always collides the simulation geometry itself. Cloth and soft bodies collide even with no enabled
    `PhysicsCollisionAPI`, and a separate collision mesh in the body is not used. A cable without one does not collide.

    Bad:

    ```usda
    def TetMesh "sponge" (prepend apiSchemas = ["PhysicsVolumeDeformableSimAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int4[] tetVertexIndices = [(0, 1, 2, 3)]
    }
    ```

    Good:

    ```usda
    def TetMesh "sponge" (prepend apiSchemas = ["PhysicsVolumeDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int4[] tetVertexIndices = [(0, 1, 2, 3)]
    }
    ```
    """,
)


@check(COLLISION, on=(CLOTH.api, VOLUME.api))
def collides_anyway(prim: Prim) -> Iterator[Finding]:
    family = simulated(prim)
    if family is None or family is CABLE or collides(prim) is not False:
        return
    if prim.has(COLLIDER):
        site = prim.value_site(COLLISION_ENABLED)
        yield warning(
            site,
            f"{COLLISION_ENABLED} is false, but Newton cannot switch off the collisions of a {family.noun}",
            fix("Change to true", Edit(prim, site).set(COLLISION_ENABLED, True)),
        )
    else:
        site = prim.api_site(family.api)
        yield warning(
            site,
            f"this {family.noun} has no collider, but Newton collides it anyway and warns; apply {COLLIDER} to say so",
            fix(f"Apply {COLLIDER}", Edit(prim, site).apply(COLLIDER), safe=True),
        )


@check(COLLISION, on=COLLIDER)
def separate_collider(prim: Prim) -> Iterator[Finding]:
    if (geometry := followed_geometry(prim)) and may_collide(prim):
        site = prim.api_site(COLLIDER)
        applied = () if geometry.has(COLLIDER) else (Edit(geometry, site).apply(COLLIDER),)
        yield warning(
            site,
            f"Newton does not use {prim.name} as a collider, and collides {geometry.name} in its place; "
            f"keep {COLLIDER} on {geometry.name} alone",
            fix(f"Collide {geometry.name} alone", Edit(prim, site).unapply(COLLIDER), *applied),
            related=[Related(geometry.site(), "the simulation geometry")],
        )


@rule("DEFORM.BODY.007", "deformable-unused-geometry", on="PointBased")
def unused_geometry(prim: Prim) -> Iterator[Finding]:
    """Geometry in a deformable body is neither simulated nor drawn.

    Beside its simulation geometry, a body can hold meshes that follow it as visuals. Newton leaves out any other
    curves, points or tetrahedral mesh, and a mesh whose faces are malformed.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]

        def TetMesh "plug"
        {
            point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
            int4[] tetVertexIndices = [(0, 1, 2, 3)]
        }
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }
    ```
    """
    if prim.has(COLLIDER) or (geometry := followed_geometry(prim)) is None:
        return
    if prim.has("Mesh"):
        yield from _malformed_visual(prim)
    else:
        yield warning(
            prim.site(),
            f"Newton neither simulates nor draws {prim.name}: its body simulates {geometry.name}, and only a Mesh "
            "can follow as a visual; make it a Mesh or a body of its own",
        )


def _malformed_visual(prim: Prim) -> Iterator[Finding]:
    if (mesh := read_mesh(prim)) is None:
        return
    if not mesh.empty_arrays:
        for name, reason in describe_bad_faces(mesh):
            yield warning(prim.value_site(name), f"{reason}, or Newton cannot draw this visual mesh as written")
    else:
        name = mesh.empty_arrays[0]
        yield warning(prim.name_site(name), f"{name} needs a default value, or Newton leaves out this visual mesh")


@rule("DEFORM.BODY.008", "deformable-bind-pose", on=POSE)
def bind_pose(prim: Prim) -> Iterator[Finding]:
    """A bind pose cannot be used.

    Newton binds a body's visual meshes to its simulation geometry in the pose whose purposes list `bindPose`. It leaves
    a visual mesh out if there are two such poses on a prim, or if the pose lacks one finite position for each point.

    Bad:

    ```usda
    def BasisCurves "hose" (
        prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsCurvesDeformableSimAPI", "PhysicsDeformablePoseAPI:a"]
    )
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0)]
        uniform token[] physics:deformablePose:a:purposes = ["bindPose"]
        point3f[] physics:deformablePose:a:points = [(0, 0, 0), (2, 0, 0)]
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (
        prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsCurvesDeformableSimAPI", "PhysicsDeformablePoseAPI:a"]
    )
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0)]
        uniform token[] physics:deformablePose:a:purposes = ["bindPose"]
        point3f[] physics:deformablePose:a:points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }
    ```
    """
    if enclosing_body(prim) is None or not (simulated(prim) or (followed_geometry(prim) and not prim.has(COLLIDER))):
        return
    poses = [f"physics:deformablePose:{instance}" for instance in prim.kind.instances(POSE)]
    poses = [pose for pose in poses if isinstance(uses := prim.get(f"{pose}:purposes"), list) and "bindPose" in uses]
    left_out = "the body's visual meshes" if prim.has(*SIM_APIS) else "this visual mesh"
    if len(poses) > 1:
        yield warning(
            prim.value_site(f"{poses[1]}:purposes"),
            f"{prim.name} has {len(poses)} bind poses, so Newton leaves out {left_out}; keep one",
            related=[Related(prim.value_site(f"{poses[0]}:purposes"), "another bind pose")],
        )
    elif poses and (reason := _describe_bad_pose(prim, f"{poses[0]}:points")):
        name = f"{poses[0]}:points"
        site = prim.value_site(name if prim.authored(name) else f"{poses[0]}:purposes")
        yield warning(site, f"{reason}, so Newton leaves out {left_out}; give each point a finite position")


def _describe_bad_pose(prim: Prim, name: str) -> str | None:
    pose, points = numbers(prim, name, 3), numbers(prim, POINTS, 3)
    if pose is None or points is None:
        return None
    if len(points) and len(pose) != len(points):
        return f"{name} has {count(len(pose), 'position')} for {count(len(points), 'point')}"
    reason = describe_non_finite(pose)
    return f"in {name}, {reason}" if reason else None


@rule("DEFORM.BODY.009", "deformable-velocities", on=SIM_APIS)
def velocities(prim: Prim) -> Iterator[Finding]:
    """A deformable has initial velocities, which Newton does not import.

    It starts at rest. Set the velocities on the state, in the program that runs the model.

    Bad:

    ```usda
    def BasisCurves "whip" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        vector3f[] velocities = [(0, 0, 0), (0, 0, 1), (0, 0, 2)]
    }
    ```

    Good:

    ```usda
    def BasisCurves "whip" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }
    ```
    """
    opinion = prim.opinion(_VELOCITIES)
    if opinion is None or not prim.authored(_VELOCITIES) or (family := simulated(prim)) is None:
        return
    site = prim.name_site(_VELOCITIES)
    if any(np.any(value) for _, _, value in opinion.values()):
        message = f"Newton does not import velocities, so this {family.noun} starts at rest; set them at run time"
        yield warning(site, message, remove_properties(prim, site, _VELOCITIES))
    else:
        message = f"Newton warns that it does not import velocities; this {family.noun} starts at rest without them"
        yield hint(site, message, remove_properties(prim, site, _VELOCITIES, safe=True), tag=Tag.UNNECESSARY)
