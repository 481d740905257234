"""PhysX tuning in an asset that only Newton will simulate."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.target.effective import COEFFICIENT, joint_tuning, tuned
from newton_lsp.physics.target.porting import physx_tuning, port_of
from newton_lsp.physics.target.precedence import Quantity, quantity_of
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.ignoring import once_per_layer, porting_fix, statement
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import Reporter, hint, info, show, warning
from newton_lsp.stage.types import Prim


class _Feature(NamedTuple):
    """A feature of PhysX that describes the robot, and is lost in Newton."""

    report: Reporter
    effect: str


_COUPLE = "couple them with an MjcTendon whose type is fixed, or with NewtonMimicAPI"
_FEATURES = {
    "physxContactReport": _Feature(info, "it reports contacts through a SensorContact that your program makes"),
    "physxDrivePerformanceEnvelope": _Feature(info, "the drive's effort does not fall with its speed"),
    "physxForce": _Feature(warning, "the force is not applied; apply it from your program"),
    "physxJoint": _Feature(info, "the joint runs without it"),
    "physxJointAxis": _Feature(info, "the joint runs without it"),
    "physxLimit": _Feature(info, "the limit does not bounce"),
    "physxMaterial": _Feature(info, "contacts follow Newton's own rules"),
    "physxPhysicsDistanceJoint": _Feature(warning, "the joint has no spring; use an MjcTendon whose type is spatial"),
    "physxSurfaceVelocity": _Feature(warning, "the surface stands still; move the body itself"),
    "physxTendon": _Feature(warning, f"the tendon is lost and its joints move independently; {_COUPLE}"),
}
"""PhysX's other attributes tune its solver and cooking, which nobody expects of Newton."""
_LOCKED_AXES = _Feature(warning, "the body is free on these axes; hold it with a joint to the world")


@rule("NEWTON.PX.101", "newton-ignores-physx-tuning", engine=Engine.NEWTON)
def unread_tuning(prim: Prim) -> Iterator[Finding]:
    """Newton does not read this PhysX attribute.

    Reported where Newton is the only target, and the value is not the default. What changes the robot's motion gets a
    warning that names Newton's counterpart: joint friction and per-axis tuning, unless a `newton:` or `mjc:` attribute
    sets the quantity, and tendons, forces and locked axes. Finer points get an info, and the settings of PhysX's solver
    and mesh cooking one hint for a layer. No fix removes a value, since PhysX may still need it.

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
        if not found:
            yield replace(_unread_setting(prim, prop.name), is_said_once=True)
        elif finding := _unread_quantity(prim, prop.name, found[0]):
            yield once_per_layer(finding, prop.name)


def _unread_setting(prim: Prim, name: str) -> Finding:
    site, message, namespace = prim.name_site(name), f"Newton does not read {name}", name.partition(":")[0]
    feature = _LOCKED_AXES if name.startswith("physxRigidBody:locked") else _FEATURES.get(namespace)
    if feature is None:
        return replace(hint(site, f"{message}, which only tunes PhysX"), cause="PhysX's own settings")
    return replace(feature.report(site, f"{message}, so {feature.effect}"), cause=namespace)


def _unread_quantity(prim: Prim, name: str, quantity: Quantity) -> Finding | None:
    """Report the attribute that PhysX takes the quantity from, unless Newton has that value or one of its own."""
    meant = next((each for each in physx_tuning(prim, quantity) if each.source == name), None)
    used, row = joint_tuning(prim, Engine.NEWTON)[quantity], Engine.NEWTON.imports[quantity]
    if meant is None or (used.source and (Engine.NEWTON.owns(used.source) or used.value == meant.value)):
        return None
    site, own = prim.name_site(name), row.attributes[0]
    solver, is_named = target_of(prim.scene).rigid_solver
    repair = porting_fix(prim, site, port_of(prim, name, row))
    message = f"Newton does not read {statement(prim, name)}, so "
    message += f"it takes {show(used.value)} from {used.source}" if used.source else f"this joint has no {quantity}"
    if not prim.kind.is_one_of(row.on):
        return warning(site, f"{message}; use a generic PhysicsJoint")
    if row.is_ignored_by(solver.name, prim.type):
        report = warning if is_named else info
        return report(site, f"{message}; {solver.class_name} would ignore {own} too", None if is_named else repair)
    caveat = ", which is a force or torque and not a coefficient" if name == COEFFICIENT else ""
    return warning(site, f"{message}; set {own}{caveat}", repair)
