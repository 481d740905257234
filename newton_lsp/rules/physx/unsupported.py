"""What OpenUSD's validators call invalid on a dynamic body, and PhysX leaves out."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.bodies.shapes import collides
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, body_of, is_dynamic
from newton_lsp.rules.fixes import removal
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error
from newton_lsp.stage.types import Prim


@rule("PHYSX.RB.103", "physx-body-inside-instance", on=BODY, engine=Engine.PHYSX)
def body_inside_instance(prim: Prim) -> Iterator[Finding]:
    """PhysX drops a dynamic body that lies inside an instance.

    The prims inside an instance are shared, so none can have a pose of its own. The instance itself may be a body, and
    its colliders may be inside it. Newton imports such a body.

    Bad:

    ```usda
    def Xform "crate" (instanceable = true; prepend references = </Template>) {}
    class Xform "Template"
    {
        def Cube "box" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    }
    ```

    Good:

    ```usda
    def Xform "crate" (instanceable = true; prepend references = </Template>) {}
    class Xform "Template" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
    {
        def Cube "box" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    }
    ```
    """
    if prim.is_inside_instance and is_dynamic(prim):
        instance = next(each for each in prim.ancestors() if not each.is_inside_instance)
        finding = error(
            prim.api_site(BODY),
            f"the dynamic body {prim.name} lies inside the instance {instance.name}, so PhysX drops it; set "
            f"instanceable = false on {instance.name}, and instance only the shapes",
            related=[Related(instance.site(), "the instance")],
        )
        yield replace(finding, cause=instance.path)


@rule("PHYSX.COL.103", "physx-plane-on-dynamic-body", on="Plane", engine=Engine.PHYSX)
def plane_on_dynamic_body(prim: Prim) -> Iterator[Finding]:
    """PhysX drops a plane collider that belongs to a dynamic body.

    A plane has no end and no mass, so it can only be static or kinematic.

    Bad:

    ```usda
    def Plane "tray" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    ```

    Good:

    ```usda
    def Plane "ground" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    ```
    """
    body = body_of(prim) if collides(prim) else None
    if body and is_dynamic(body):
        site = prim.api_site(COLLIDER)
        yield error(
            site,
            f"the plane {prim.name} belongs to the dynamic body {body.name}, so PhysX drops it; use a thin Cube, or "
            "take the plane out of the body",
            removal(prim, site, [BODY]) if body is prim else None,
        )
