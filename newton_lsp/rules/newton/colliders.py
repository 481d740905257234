"""Newton's collision and material APIs."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.newton.placement import misplaced
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import error, warning
from newton_lsp.stage.types import Prim

CODE = "NEWTON.COL.001"
BASE, MESH, SDF = "NewtonCollisionAPI", "NewtonMeshCollisionAPI", "NewtonSDFCollisionAPI"
MATERIAL = "NewtonMaterialAPI"


@rule(CODE, "newton-collider-api", on=BASE)
def collider_api(prim: Prim) -> Iterator[Finding]:
    """A Newton collider has one representation, on a prim that can have it.

    - `NewtonCollisionAPI` and `NewtonSDFCollisionAPI` go on a shape, and `NewtonMeshCollisionAPI` on a mesh.
    - A mesh has `NewtonMeshCollisionAPI` or `NewtonSDFCollisionAPI`, not both. Given both, Newton uses the SDF.
    - Under the `simready` profile, every mesh collider has one of the two.

    Bad:

    ```usda
    def Xform "ball" (prepend apiSchemas = ["NewtonSDFCollisionAPI"]) {}
    ```

    Good:

    ```usda
    def Sphere "ball" (prepend apiSchemas = ["NewtonSDFCollisionAPI"]) {}
    ```
    """
    if not prim.has("Mesh"):
        unfit = (
            api for api in (SDF, MESH, BASE) if api in prim.kind.applied and not prim.scene.catalog.fits(api, prim.kind)
        )
        if api := next(unfit, None):
            yield from misplaced(prim, api, "a mesh" if api == MESH else "a mesh or primitive")
    elif prim.has(MESH) and prim.has(SDF):
        site = prim.api_site(MESH)
        yield warning(
            site,
            f"this mesh has both {MESH} and {SDF}; Newton uses the SDF, so keep only one",
            fix(f"Remove {MESH}", Edit(prim, site).unapply(MESH)),
        )


@check(CODE, on=("PhysicsMeshCollisionAPI", BASE), profile="simready")
def mesh_representation(prim: Prim) -> Iterator[Finding]:
    if prim.has("Mesh") and not prim.has(MESH, SDF):
        site = prim.api_site("PhysicsMeshCollisionAPI" if prim.has("PhysicsMeshCollisionAPI") else BASE)
        edit = Edit(prim, site)
        yield error(
            site,
            f"SimReady asks that a mesh collider name its representation for Newton; apply {MESH} or {SDF}",
            fix(f"Apply {MESH}", edit.apply(MESH), safe=prim.has("PhysicsCollisionAPI")),
        )


@rule("NEWTON.MAT.001", "newton-material-attributes", on=MATERIAL)
def material_api(prim: Prim) -> Iterator[Finding]:
    """`NewtonMaterialAPI` must be on a `Material`.

    Newton takes contact stiffness and rolling friction only from the physics material that is bound to a collider. The
    API brings `PhysicsMaterialAPI` with it.

    Bad, with `profile = "simready"`:

    ```usda
    def Cube "pad" (prepend apiSchemas = ["NewtonMaterialAPI"])
    {
        float newton:rollingFriction = 0.01
    }
    ```

    Good:

    ```usda
    def Material "rubber" (prepend apiSchemas = ["PhysicsMaterialAPI", "NewtonMaterialAPI"])
    {
        float newton:rollingFriction = 0.01
    }
    ```
    """
    yield from misplaced(prim, MATERIAL, "a Material, and bind that with material:binding:physics")
