"""The mass that PhysX invents."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.bodies.mass import MASS, MASS_API, has_inertia, parts_of
from newton_lsp.physics.mechanisms.anchors import immobile_bodies
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, is_dynamic, is_welded
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, tidy, warning
from newton_lsp.stage.types import Prim

_GRAM = 0.001


@rule("PHYSX.RB.102", "physx-default-mass", on=BODY, engine=Engine.PHYSX)
def default_mass(prim: Prim) -> Iterator[Finding]:
    """PhysX gives a mass of 1 to a body that has no mass and no collider.

    A tool or sensor frame that is welded to a link thus loads it with a kilogram, where Newton adds nothing. A mass of
    0, a density or an inertia does not prevent that. Give the frame a tiny mass, or make it a plain `Xform` below its
    link. A frame that is welded to the world does no harm, and a loose body without inertia is `PHYSICS.MAS.003`.

    Bad:

    ```usda
    def Cube "hand" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Xform "tool" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def PhysicsFixedJoint "mount" { rel physics:body0 = </hand>; rel physics:body1 = </tool>; }
    ```

    Good:

    ```usda
    def Cube "hand" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Xform "tool" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 0.001
    }
    def PhysicsFixedJoint "mount" { rel physics:body0 = </hand>; rel physics:body1 = </tool>; }
    ```
    """
    if prim.authored(MASS) and prim.number(MASS) != 0:
        return
    is_held = is_welded(prim)
    if not (is_held or has_inertia(prim)) or not is_dynamic(prim) or immobile_bodies.at(prim):
        return
    if any(map(_may_have_mass, parts_of(prim))):
        return
    site = prim.value_site(MASS) if prim.authored(MASS) else prim.api_site(BODY)
    edit, kilograms = Edit(prim, site), prim.scene.kilograms_per_unit
    tiny = None
    if is_held:
        applied = [] if prim.has(MASS_API) else [edit.apply(MASS_API)]
        tiny = fix("Give it a mass of 1 g", *applied, edit.set(MASS, tidy(_GRAM / kilograms)))
    yield warning(
        site,
        f"{prim.name} has no mass and no collider, so PhysX gives it {show(kilograms)} kg; set {MASS}"
        f"{', however small' if is_held else ''}",
        tiny,
    )


def _may_have_mass(part: Prim) -> bool:
    return part.has(COLLIDER) or not (part.complete and part.has_known_type)
