"""Reports bodies that PhysX does not simulate as they are written."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Fix, Related, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.declarations import properties_of
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, body_of, is_dynamic, is_unjointed, resets_transform
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix, removal
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import info, show, tidy, warning
from newton_lsp.stage.types import Prim

APPROXIMATION = "physics:approximation"
_MESH_API, _SDF_API = "PhysicsMeshCollisionAPI", "PhysxSDFMeshCollisionAPI"
_SDF_RESOLUTION = "physxSDFMeshCollision:sdfResolution"
_DEFORMABLE = "OmniPhysicsDeformableBodyAPI"
_DEFORMABLE_DENSITY = "omniphysics:density"
_MASS_API = "PhysicsMassAPI"


@rule("PHYSX.COL.102", "physx-triangle-mesh-on-dynamic-body", on="Mesh", engine=Engine.PHYSX)
def triangle_mesh(prim: Prim) -> Iterator[Finding]:
    """PhysX replaces a plain triangle mesh on a dynamic body with its convex hull.

    That fills every hollow. Ask for `convexHull` to say that this is meant, or keep the hollows with
    `convexDecomposition`, or with `sdf` and `PhysxSDFMeshCollisionAPI`. Static and kinematic bodies may have triangle
    meshes. With `sdf` but without its API, or with a resolution of 0, the mesh collides and keeps its hollows, but as
    triangles and not as a distance field. That is only worth knowing.

    Bad:

    ```usda
    def Mesh "wedge" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMeshCollisionAPI"])
    {
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        uniform token physics:approximation = "none"
    }
    ```

    Good:

    ```usda
    def Mesh "wedge" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMeshCollisionAPI"])
    {
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        uniform token physics:approximation = "convexHull"
    }
    ```
    """
    if not prim.has(COLLIDER) or prim.flag("physics:collisionEnabled") is False:
        return
    body = prim.nearest(BODY, _DEFORMABLE)
    if body is None or body.has(_DEFORMABLE) or not body.complete or not is_dynamic(body):
        return
    authored = prim.authored(APPROXIMATION)
    if authored and (not prim.has(_MESH_API)):
        return
    approximation = prim.token(APPROXIMATION) if authored else "none"
    if approximation == "sdf":
        yield from _sdf_without_field(prim)
    if approximation not in ("none", "meshSimplification"):
        return
    site = prim.value_site(APPROXIMATION) if authored else prim.api_site(COLLIDER)
    edit = Edit(prim, site)
    applied = [] if prim.has(_MESH_API) else [edit.apply(_MESH_API)]
    subject = f"{APPROXIMATION} is {show(approximation)}," if authored else f"without {APPROXIMATION} this is"
    # Newton collides the mesh as it is, and may simulate an asset from which only PhysX is inferred.
    is_safe = all(engine.does("replaces dynamic meshes with hulls") for engine in target_of(prim.scene).allowed_engines)
    yield warning(
        site,
        f"{subject} a triangle mesh, which PhysX replaces with its convex hull on a dynamic body;"
        ' ask for "convexHull", "convexDecomposition" or "sdf"',
        fix('Use "convexHull", as PhysX does', *applied, edit.set(APPROXIMATION, "convexHull"), safe=is_safe),
        fix('Use "convexDecomposition"', *applied, edit.set(APPROXIMATION, "convexDecomposition")),
        related=[Related(body.site(BODY), "the dynamic body")] if body is not prim else (),
    )


def _sdf_without_field(prim: Prim) -> Iterator[Finding]:
    consequence = "so PhysX builds no distance field and collides the triangles"
    if not prim.has(_SDF_API) and not any(name.startswith("physxSDFMeshCollision:") for name in prim.opinions):
        site = prim.value_site(APPROXIMATION)
        message = f'{APPROXIMATION} is "sdf" but {_SDF_API} is not applied, {consequence}; apply it'
        yield info(site, message, fix(f"Apply {_SDF_API}", Edit(prim, site).apply(_SDF_API)))
    elif prim.has(_SDF_API) and prim.number(_SDF_RESOLUTION) == 0:
        site = prim.value_site(_SDF_RESOLUTION)
        default = fix(f"Remove {_SDF_RESOLUTION} to get the default", Edit(prim, site).remove(_SDF_RESOLUTION))
        yield info(site, f"{_SDF_RESOLUTION} is 0, {consequence}; give it a resolution", default)


@rule("PHYSX.RB.101", "physx-nested-rigid-body", on=BODY, engine=Engine.PHYSX)
def nested_body(prim: Prim) -> Iterator[Finding]:
    """A rigid body lies inside another, and no joint holds it.

    Nesting does not attach it: PhysX simulates two free bodies, and the inner one falls off. To make it a part of the
    outer body, take `PhysicsRigidBodyAPI` off it. To keep it a body of its own, add a joint, or start its
    `xformOpOrder` with `!resetXformStack!` to say that it is free.

    Bad:

    ```usda
    def Cube "head" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        def Sphere "camera" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    }
    ```

    Good:

    ```usda
    def Cube "head" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        def Sphere "camera" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    }
    ```
    """
    outer = body_of(prim.parent) if prim.parent else None
    if outer is None or not outer.complete or outer.flag("physics:rigidBodyEnabled") is False:
        return
    if not is_dynamic(prim) or not is_unjointed(prim) or resets_transform(prim, outer):
        return
    site = prim.api_site(BODY)
    apis = [api for api in (BODY, "PhysxRigidBodyAPI") if prim.has(api)]
    yield warning(
        site,
        f"this rigid body is inside {outer.path} but no joint holds it, so PhysX lets it fall off;"
        f" remove {BODY} to make it a part of that body, or add a joint",
        removal(prim, site, apis),
        related=[Related(outer.site(BODY), "the outer body")],
    )


@rule("PHYSX.DEF.101", "physx-rigid-mass-on-deformable", on=_MASS_API)
def rigid_mass(prim: Prim) -> Iterator[Finding]:
    """A PhysX deformable does not read `PhysicsMassAPI`.

    Its mass is `omniphysics:mass` on the body, or else comes from `omniphysics:density` on its material.

    Bad:

    ```usda
    def Xform "towel" (prepend apiSchemas = ["OmniPhysicsDeformableBodyAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 0.05
    }
    ```

    Good:

    ```usda
    def Xform "towel" (prepend apiSchemas = ["OmniPhysicsDeformableBodyAPI"])
    {
        float omniphysics:mass = 0.05
    }
    ```
    """
    body = prim.nearest(BODY, _DEFORMABLE)
    if body is None or body.has(BODY, "PhysicsDeformableBodyAPI"):
        return
    mass, density = prim.number("physics:mass") or 0, prim.number("physics:density") or 0
    own_mass = body.number("omniphysics:mass")
    if mass > 0 and mass != own_mass:
        site = prim.name_site("physics:mass")
        edit = Edit(prim, site)
        dropped = [edit.remove("physics:mass")]
        if properties_of(prim, _MASS_API) == ["physics:mass"] and (unapplied := edit.unapply(_MASS_API)):
            dropped.append(unapplied)
        move = fix("Change to omniphysics:mass", Edit(body, site).set("omniphysics:mass", tidy(mass)), *dropped)
        yield warning(
            site,
            f"a PhysX deformable ignores physics:mass = {show(mass)}; it reads omniphysics:mass",
            None if own_mass else move,
            fix("Remove physics:mass", *dropped),
        )
    if density > 0:
        site = prim.name_site("physics:density")
        yield warning(
            site,
            f"a PhysX deformable ignores physics:density = {show(density)}; set omniphysics:density on its material",
            _density_fix(prim, site, density),
        )


def _density_fix(prim: Prim, site: Site, density: float) -> Fix | None:
    """Move a density to the bound material if that has none, or else remove it where the material's is in force."""
    material, removed = prim.material, Edit(prim, site).remove("physics:density")
    if material is None or _DEFORMABLE_DENSITY not in material.kind.properties:
        return None
    if material.authored(_DEFORMABLE_DENSITY):
        return fix("Remove physics:density", removed)
    return fix(f"Move to {material.name}", Edit(material, site).set(_DEFORMABLE_DENSITY, tidy(density)), removed)
