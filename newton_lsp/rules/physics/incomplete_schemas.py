"""Materials and APIs that lack the half that would give the written half its effect."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding
from newton_lsp.physics.attributes.api_needs import bases_of
from newton_lsp.physics.bodies.mass import is_deformable
from newton_lsp.physics.bodies.shapes import collides
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER
from newton_lsp.physics.target.effective import is_tuned
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import warning
from newton_lsp.stage.types import Prim

_MATERIAL = "PhysicsMaterialAPI"
_FRICTIONS = ("physics:dynamicFriction", "physics:staticFriction")
_TUNING_APIS = ("PhysxCollisionAPI", "PhysxRigidBodyAPI")


@rule("PHYSICS.MAT.002", "material-without-friction", on=COLLIDER)
def material_without_friction(prim: Prim) -> Iterator[Finding]:
    """A collider's material gives no friction, which makes it 0.

    A collider without a material has the engine's default friction, which is 1 in Newton. A material that is bound only
    for its density or restitution takes that away, because the schema's fallback is 0. A friction of 0 that is written
    is taken as meant.

    Bad:

    ```usda
    def Material "steel" (prepend apiSchemas = ["PhysicsMaterialAPI"])
    {
        float physics:density = 7800
    }
    def Cube "crate" (prepend apiSchemas = ["PhysicsCollisionAPI", "MaterialBindingAPI"])
    {
        rel material:binding:physics = </steel>
    }
    ```

    Good:

    ```usda
    def Material "steel" (prepend apiSchemas = ["PhysicsMaterialAPI"])
    {
        float physics:density = 7800
        float physics:staticFriction = 0.6
        float physics:dynamicFriction = 0.6
    }
    def Cube "crate" (prepend apiSchemas = ["PhysicsCollisionAPI", "MaterialBindingAPI"])
    {
        rel material:binding:physics = </steel>
    }
    ```
    """
    paths = prim.targets("material:binding:physics") if "material:binding:physics" in prim.opinions else []
    material = prim.scene.prim(paths[0]) if paths else None
    if not material or not material.has(_MATERIAL) or not material.complete or any(map(material.authored, _FRICTIONS)):
        return
    is_bound = collides(prim) and prim.has("MaterialBindingAPI") and not is_deformable(prim)
    if is_bound:
        finding = warning(
            prim.value_site("material:binding:physics"),
            f"the material {material.name} has no friction written, which makes it 0 and not the engine's default, so "
            f"{prim.name} is slippery; set {_FRICTIONS[0]} and {_FRICTIONS[1]} on it",
        )
        yield replace(finding, cause=material.path)


@rule("PHYSICS.BODY.010", "tuning-without-its-base", on=_TUNING_APIS)
def tuning_without_its_base(prim: Prim) -> Iterator[Finding]:
    """PhysX's settings for a collider or a body are on a prim that is none.

    `PhysxCollisionAPI` and `PhysxRigidBodyAPI` only add to the standard API on the same prim. They do not make a
    collider or a body, and are not passed down, so offsets on a link do not reach the colliders below it.

    Bad:

    ```usda
    def Xform "finger" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysxCollisionAPI"])
    {
        float physxCollision:contactOffset = 0.005
        def Cube "pad" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    }
    ```

    Good:

    ```usda
    def Xform "finger" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
    {
        def Cube "pad" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysxCollisionAPI"])
        {
            float physxCollision:contactOffset = 0.005
        }
    }
    ```
    """
    for api in filter(prim.has, _TUNING_APIS):
        (base,) = bases_of(prim.scene.catalog.schemas[api])
        if prim.has(base) or base in prim.deleted_apis() or (not prim.has("Xformable")):
            continue
        if is_deformable(prim):
            continue
        declared = (prim.kind.properties.get(name) for name in prim.opinions)
        name = next((each.name for each in declared if each and each.schema == api and is_tuned(prim, each)), None)
        if name:
            role = "rigid body" if base == BODY else "collider"
            finding = warning(
                prim.name_site(name),
                f"{name} has no effect, because {prim.name} has no {base}; move {api} and its values to the {role}",
            )
            yield replace(finding, cause=api)
