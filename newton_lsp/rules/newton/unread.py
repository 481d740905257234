"""PhysX tuning in an asset that only Newton will simulate."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Tag
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.target.effective import COEFFICIENT, joint_tuning, tuned
from newton_lsp.physics.target.porting import physx_tuning, port_of
from newton_lsp.physics.target.precedence import Quantity, quantity_of
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.ignoring import once_per_layer, porting_fix, removal_fix, statement
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import hint, show, warning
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
    tendons and contact reports get a warning, unless a `newton:` or `mjc:` attribute sets the quantity. Settings of
    PhysX's solver and mesh cooking get a hint. Set `target = "both"` if the asset also serves PhysX.

    The fix writes Newton's own attribute, in its unit, with the value that PhysX would use. There is none for
    `physxJoint:jointFriction`: that is a share of the joint's load, and `newton:friction` is a force or torque.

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
        float newton:friction = 1.5
    }
    ```
    """
    for prop in tuned(prim, "physx"):
        if not prop.readers or not prop.readers.isdisjoint(target_of(prim.scene).engines):
            continue
        found = quantity_of(prop.name)
        finding = _unread_quantity(prim, prop.name, found[0]) if found else _unread_setting(prim, prop.name)
        if finding:
            # The many attributes of one feature, such as a tendon, are all unread for the same reason.
            yield once_per_layer(finding, prop.name if found else prop.name.partition(":")[0])


def _unread_setting(prim: Prim, name: str) -> Finding:
    site, message = prim.name_site(name), f"Newton does not read {name}"
    removal = removal_fix(prim, site, name)
    if name.startswith(_PHYSICAL):
        return warning(site, f'{message}; remove it, or set target to "both" if it is for PhysX', removal)
    return hint(site, message, removal, tag=Tag.UNNECESSARY)


def _unread_quantity(prim: Prim, name: str, quantity: Quantity) -> Finding | None:
    """Report the attribute that PhysX takes the quantity from, unless Newton has that value or one of its own."""
    meant = next((each for each in physx_tuning(prim, quantity) if each.source == name), None)
    used, row = joint_tuning(prim, Engine.NEWTON)[quantity], Engine.NEWTON.imports[quantity]
    if meant is None or (used.source and (Engine.NEWTON.owns(used.source) or used.value == meant.value)):
        return None
    site, own = prim.name_site(name), row.attributes[0]
    solver, is_named = target_of(prim.scene).rigid_solver
    message = f"Newton does not read {statement(prim, name)}, so "
    message += f"it takes {show(used.value)} from {used.source}" if used.source else f"this joint has no {quantity}"
    if not prim.kind.is_one_of(row.on):
        return warning(site, f"{message}; use a generic PhysicsJoint, or remove it", removal_fix(prim, site, name))
    if is_named and row.is_ignored_by(solver.name, prim.type):
        return warning(site, f"{message}; {solver.class_name} would ignore {own} too", removal_fix(prim, site, name))
    caveat = ", which is a force or torque and not a coefficient" if name == COEFFICIENT else ""
    return warning(site, f"{message}; set {own}{caveat}", porting_fix(prim, site, port_of(prim, name, row)))
