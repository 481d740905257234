"""Checks the ranges of PhysX's attributes, apart from those of joints and contact reports."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.entries import Kind, Property
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import declare, rule
from newton_lsp.rules.reporting import error, show, tidy, warning
from newton_lsp.stage.types import Prim

CONTACT, REST = "physxCollision:contactOffset", "physxCollision:restOffset"


def _is_physx_attribute(prop: Property, _: Kind) -> bool:
    return prop.schema.startswith(("Physx", "OmniPhysics"))


declare(
    "PHYSX.VAL.101",
    "physx-values",
    """A value of a PhysX attribute is outside its range.

    PhysX clamps such a value, ignores it, or passes it to the solver. This covers the rigid body, collision, material,
    articulation, scene, particle material and deformable APIs.

    Bad:

    ```usda
    def Cube "box" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxRigidBodyAPI"])
    {
        int physxRigidBody:solverPositionIterationCount = 300
    }
    ```

    Good:

    ```usda
    def Cube "box" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxRigidBodyAPI"])
    {
        int physxRigidBody:solverPositionIterationCount = 255
    }
    ```
    """,
    claims=_is_physx_attribute,
)


@rule("PHYSX.COL.101", "physx-rest-offset", on="PhysxCollisionAPI")
def rest_offset(prim: Prim) -> Iterator[Finding]:
    """`physxCollision:restOffset` must be less than `physxCollision:contactOffset`.

    Contacts begin at the contact offset, and shapes come to rest at the rest offset. If the rest offset is the
    larger, PhysX drops both. If they are equal, it drops the rest offset. With an automatic contact offset, any rest
    offset is kept.

    Bad:

    ```usda
    def Cube "pad" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysxCollisionAPI"])
    {
        float physxCollision:contactOffset = 0.001
        float physxCollision:restOffset = 0.005
    }
    ```

    Good:

    ```usda
    def Cube "pad" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysxCollisionAPI"])
    {
        float physxCollision:contactOffset = 0.005
        float physxCollision:restOffset = 0.001
    }
    ```
    """
    if REST not in prim.opinions:
        return
    contact, rest = prim.number(CONTACT), prim.number(REST)
    if contact is None or not rest or not 0 <= contact <= rest < math.inf:
        return
    site = prim.value_site(REST)
    edit = Edit(prim, site)
    swap = fix("Swap the offsets", edit.set(REST, tidy(contact)), edit.set(CONTACT, tidy(rest)))
    yield (error if rest > contact else warning)(
        site,
        f"{REST} is {show(rest)} and {CONTACT} is {show(contact)}; the rest offset must be less, or PhysX drops "
        f"{'both' if rest > contact else 'it'}",
        swap if rest > contact else None,
        fix(f"Raise the contact offset to {show(2 * rest)}", edit.set(CONTACT, tidy(2 * rest))),
        fix(f"Remove {REST}", edit.remove(REST)),
        related=[Related(prim.value_site(CONTACT), f"{CONTACT} is set here")],
    )
