"""PhysX tuning in an asset that only Newton will simulate."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Tag
from newton_lsp.catalog.entries import Engine, Property
from newton_lsp.physics.effective import COEFFICIENT, joint_tuning, tuned
from newton_lsp.physics.engines import target_engines
from newton_lsp.physics.precedence import joint_axes, quantity_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import hint, show, tidy, warning
from newton_lsp.stage.types import Prim

_PHYSICAL = (
    "physxContactReport:",
    "physxDrivePerformanceEnvelope:",
    "physxForce:",
    "physxJoint",
    "physxLimit:",
    "physxMaterial:",
    "physxPhysicsDistanceJoint:",
    "physxRigidBody:locked",
    "physxSurfaceVelocity:",
    "physxTendon:",
)
"""These attributes describe the robot. The others tune PhysX's solver and cooking, which nobody expects of Newton."""


@rule("NEWTON.PX.101", "newton-ignores-physx-tuning", engine=Engine.NEWTON)
def unread_tuning(prim: Prim) -> Iterator[Finding]:
    """Newton does not read this PhysX attribute.

    Reported where Newton is the only target, and the value is not the default. Joint friction, per-axis tuning,
    tendons and contact reports get a warning, unless Newton's own attribute for the quantity is set. Settings of
    PhysX's solver and mesh cooking get a hint. Set `target = "both"` if the asset also serves PhysX.

    Attributes that Newton reads through its PhysX resolver, such as `physxJoint:armature`, are not reported. A program
    has to pass that resolver to `add_usd`.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "hinge" (prepend apiSchemas = ["PhysxJointAPI"])
    {
        float physxJoint:jointFriction = 0.4
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "hinge" (prepend apiSchemas = ["NewtonJointAPI"])
    {
        float newton:friction = 0.4
    }
    ```
    """
    for prop in tuned(prim, "physx"):
        if not prop.readers or not prop.readers.isdisjoint(target_engines(prim.scene)):
            continue
        if quantity_of(prop.name):
            yield from _unread_quantity(prim, prop)
            continue
        site = prim.name_site(prop.name)
        removal = fix(f"Remove {prop.name}", Edit(prim, site).remove(prop.name))
        if prop.name.startswith(_PHYSICAL):
            message = f'Newton does not read {prop.name}; remove it, or set target to "both" if it is for PhysX'
            yield warning(site, message, removal)
        else:
            yield hint(site, f"Newton does not read {prop.name}", removal, tag=Tag.UNNECESSARY)


def _unread_quantity(prim: Prim, prop: Property) -> Iterator[Finding]:
    quantity, axis = quantity_of(prop.name) or (None, None)
    axes, value = joint_axes(prim.kind), prim.number(prop.name)
    if quantity is None or value is None or not axes or axis not in (None, *axes):
        return
    if joint_tuning(prim, Engine.NEWTON, axis)[quantity].source:
        return
    site = prim.name_site(prop.name)
    edit = Edit(prim, site)
    own = Engine.NEWTON.table.precedence[quantity][0].attribute
    caveat = ", which is a force or torque and not a coefficient" if prop.name == COEFFICIENT else ""
    yield warning(
        site,
        f"Newton does not read {prop.name} = {show(value)}, so this joint has no {quantity}; set {own}{caveat}",
        fix(f"Add {own} = {show(value)}", edit.set(own, tidy(value))) if value and not prim.authored(own) else None,
    )
