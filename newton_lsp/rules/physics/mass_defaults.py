"""Mass properties that are half written, so that the engine's default takes the place of what was meant."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Related, Tag
from newton_lsp.physics.bodies.bounds import box_of, shapes_of
from newton_lsp.physics.bodies.fit import LONGEST_METERS, mass_box, written_mass, written_mass_of_robot
from newton_lsp.physics.bodies.inertia import DEFAULT_DENSITY, collider_share, mass_from_colliders, mass_properties
from newton_lsp.physics.bodies.mass import (
    DENSITY,
    DIAGONAL_INERTIA,
    MASS,
    MASS_API,
    NOTICEABLE_SHARE,
    PRINCIPAL_AXES,
    authored_amount,
    has_inertia,
    has_own_density,
    parts_of,
)
from newton_lsp.physics.bodies.shapes import SHAPE_TYPES, collides
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, body_of, is_dynamic
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import info, show, warning
from newton_lsp.stage.types import Prim

_DEFAULT_DENSITY, _COLLIDER_MASS = "PHYSICS.FIT.004", "PHYSICS.FIT.005"
_UNTURNED = 0.9999
"""A unit quaternion with a larger real part turns by less than 2°."""


@rule(_DEFAULT_DENSITY, "default-density", on=BODY)
def default_density(prim: Prim) -> Iterator[Finding]:
    """A link has no mass although it was meant to, so its colliders count as solid water.

    Without a mass or a density, engines fill the colliders at 1,000 kg/m³. A robot's links are mostly hollow, so one
    that lost its mass in a conversion can double the weight of the robot. That is an info where most other links have a
    mass, or where the link has an inertia, and a warning if the link then outweighs all those others together.

    A mesh in millimetres weighs a billion times too much that way. That is a warning from a length of 30 m.

    Bad:

    ```usda
    def Cube "torso" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        double size = 0.4
        float3 physics:diagonalInertia = (0.3, 0.3, 0.3)
    }
    ```

    Good:

    ```usda
    def Cube "torso" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        double size = 0.4
        float physics:mass = 12
        float3 physics:diagonalInertia = (0.3, 0.3, 0.3)
    }
    ```
    """
    if prim.number(MASS) or prim.number(DENSITY) or (MASS in prim.opinions and prim.number(MASS) is None):
        return
    others = written_mass_of_robot(prim)
    if not (others or has_inertia(prim)):
        return
    colliders = shapes_of(prim).colliders
    if not mass_box(prim) or any(map(has_own_density, colliders)) or any(part.number(MASS) for part in parts_of(prim)):
        return
    computed = None if _giant_length(prim) else mass_from_colliders(prim)
    if computed and computed.mass:
        reason = f"the links that have one weigh {figure(others)} kg together" if others else "it has an inertia"
        finding = (warning if 0 < others < computed.mass else info)(
            prim.site(BODY),
            f"{prim.name} has no mass, so it weighs {figure(computed.mass)} kg at the default density of "
            f"{DEFAULT_DENSITY:g} kg/m³, while {reason}; set {MASS}",
        )
        yield replace(finding, cause="no mass")


@check(_DEFAULT_DENSITY, on=BODY)
def giant_mesh(prim: Prim) -> Iterator[Finding]:
    if length := _giant_length(prim):
        finding = warning(
            prim.site(BODY),
            f"{prim.name} moves, is {figure(length)} m long and takes its mass from that size; if its mesh is in "
            "millimetres or centimetres, scale it",
        )
        yield replace(finding, cause="giant")


@rule(_COLLIDER_MASS, "collider-mass-not-as-meant", on=MASS_API)
def collider_mass_not_as_meant(prim: Prim) -> Iterator[Finding]:
    """A collider adds another mass to its body than it seems to.

    A body without a mass of its own weighs as much as its colliders. A disabled collider adds nothing, whatever its
    mass. A mass of 0 means "not set", so beside colliders that have one it adds its volume at 1,000 kg/m³. A collider
    that is there twice counts twice. Where that changes the body's mass by less than 5%, it is an info.

    Bad:

    ```usda
    def Xform "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
    {
        def Sphere "shell" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
        def Cube "motor" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysicsMassAPI"])
        {
            bool physics:collisionEnabled = false
            float physics:mass = 900
        }
    }
    ```

    Good:

    ```usda
    def Xform "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 5000
        def Sphere "shell" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
        def Cube "motor" {}
    }
    ```
    """
    if not prim.has(COLLIDER) or prim.has(BODY) or prim.type not in SHAPE_TYPES or not prim.authored(MASS):
        return
    body = body_of(prim)
    if body is None or written_mass(body) or not is_dynamic(body):
        return
    site = prim.value_site(MASS)
    if not collides(prim) and authored_amount(prim, MASS):
        effect = f"is on a disabled collider, so it adds nothing to {body.name}"
        difference = written_mass(prim)
    elif collides(prim) and prim.number(MASS) == 0 and not has_own_density(prim) and _has_part_masses(body):
        if prim.token("newton:massModel") == "shell" and not prim.authored("newton:shellThickness"):
            return  # A shell without a thickness has no volume.
        effect = f"counts as not set, so {prim.name} adds its volume at {DEFAULT_DENSITY:g} kg/m³ to {body.name}"
        difference = _share_of(prim, body)
    else:
        return
    message = f"{MASS} = {show(prim.number(MASS))} {effect}; write the total mass on the body"
    report = warning if _is_noticeable(difference, body) else info
    yield replace(report(site, message), cause=str(collides(prim)))


@check(_COLLIDER_MASS, on=BODY)
def repeated_collider(prim: Prim) -> Iterator[Finding]:
    colliders = [] if written_mass(prim) or not is_dynamic(prim) else shapes_of(prim).colliders
    if len(colliders) < 2:
        return
    seen: dict[object, Prim] = {}
    for collider in colliders:
        box, points = box_of(prim, [collider]), collider.array("points", 3)
        # Two bars that cross have the same box, and so can two pieces of one mesh.
        key = collider.type, box, str(collider.world), None if points is None else points.tobytes()
        first = seen.setdefault(key, collider)
        if box and first is not collider:
            yield (warning if _is_noticeable(_share_of(collider, prim), prim) else info)(
                collider.site(),
                f"{collider.name} is the same collider as {first.name}, so {prim.name} gets its mass and its contacts "
                "twice; remove one of them",
                related=[Related(first.site(), "the first one")],
            )


@rule("PHYSICS.FIT.006", "axes-without-inertia", on=MASS_API)
def axes_without_inertia(prim: Prim) -> Iterator[Finding]:
    """A body has principal axes, but no moments to go with them.

    Newton then computes the whole inertia from the colliders, and drops the axes. Axes that do not turn are what
    editors write by default, and are not reported.

    Bad:

    ```usda
    def Cube "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        quatf physics:principalAxes = (0.7071, 0, 0.7071, 0)
    }
    ```

    Good:

    ```usda
    def Cube "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 3000
        float3 physics:diagonalInertia = (2000, 2100, 1800)
        quatf physics:principalAxes = (0.7071, 0, 0.7071, 0)
    }
    ```
    """
    axes = prim.vector(PRINCIPAL_AXES, 4) if PRINCIPAL_AXES in prim.opinions else None
    if not axes or not abs(axes[0]) < _UNTURNED * math.hypot(*axes) < math.inf or has_inertia(prim):
        return
    is_written_wrongly = prim.vector(DIAGONAL_INERTIA) is None
    if prim.has(BODY) and shapes_of(prim).colliders and not is_written_wrongly:
        site = prim.name_site(PRINCIPAL_AXES)
        finding = info(
            site,
            f"{PRINCIPAL_AXES} has no {DIAGONAL_INERTIA} to turn, so the inertia is computed from the colliders; "
            "write the moments, or remove the axes",
            fix(f"Remove {PRINCIPAL_AXES}", Edit(prim, site).remove(PRINCIPAL_AXES)),
            tag=Tag.UNNECESSARY,
        )
        yield replace(finding, cause="axes")


def _giant_length(body: Prim) -> float | None:
    """Return the length in metres of a body that takes its mass from a mesh, if no moving thing is that long."""
    if body.number(MASS) or not any(collider.type == "Mesh" for collider in shapes_of(body).colliders):
        return None
    box = mass_box(body)
    return max(box.size) if box and max(box.size) > LONGEST_METERS else None


def _has_part_masses(body: Prim) -> bool:
    if authored_amount(body, DENSITY):
        return False
    return any(authored_amount(collider, MASS) for collider in shapes_of(body).colliders)


def _share_of(collider: Prim, body: Prim) -> float:
    share = collider_share(collider, body)
    return share.mass if share else math.inf


def _is_noticeable(kilograms: float, body: Prim) -> bool:
    whole = mass_properties(body)
    return whole is None or kilograms >= NOTICEABLE_SHARE * whole.mass
