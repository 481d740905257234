"""Masses, inertias and centres of mass that do not fit the shape of their body."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Fix, Site
from newton_lsp.physics.bodies.bounds import Box, shapes_of, with_joints
from newton_lsp.physics.bodies.fit import box_density, inertia_matters, mass_box, written_mass
from newton_lsp.physics.bodies.inertia import CENTER_OF_MASS, MassProperties
from newton_lsp.physics.bodies.mass import (
    DENSEST,
    DIAGONAL_INERTIA,
    MASS,
    MASS_API,
    NEWTON_INERTIA,
    PRINCIPAL_AXES,
    breaks_inertia_triangle,
    has_inertia,
    principal_moments,
)
from newton_lsp.physics.dynamics.figures import figure, length
from newton_lsp.physics.dynamics.parts import body_part
from newton_lsp.physics.mechanisms.anchors import immobile_bodies
from newton_lsp.physics.mechanisms.mechanism import BODY, is_welded, mechanisms
from newton_lsp.physics.space.geometry import Vector, dot
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import info, show, warning
from newton_lsp.stage.types import Prim

_ODDLY_LARGE, _FAR_TOO_LARGE = 2, 10
_SURELY_TURNED = 3
_ODDLY_SMALL, _FAR_TOO_SMALL = 25, 90
_ODDLY_OUTSIDE, _FAR_OUTSIDE = 0.25, 0.5
_OFF_CENTER = 0.3
_FAR_TOO_DENSE = 150_000
_LIGHTEST, _FAR_TOO_LIGHT = 2, 0.002
_SMALL_KILOGRAMS = 0.01
_PLACEHOLDER_KILOGRAMS = 1e-6
_LETTERS = "XYZ"


@rule("PHYSICS.FIT.001", "inertia-does-not-fit", on=MASS_API)
def inertia_does_not_fit(prim: Prim) -> Iterator[Finding]:
    """No body of this mass and size has this inertia.

    The usual causes are a unit (kg·mm² is a million times kg·m²), a placeholder such as 1 or 1e-6, and moments that are
    given in another frame than `physics:principalAxes` says. Engines simulate the numbers as they are.

    The size is that of the box around the body's shapes and joints. A moment is greatest with all of the mass in the
    farthest corner of that box. The working robots that were measured reach 1.2 times that bound, so twice it is an
    info, and ten times a warning. They go down to a seventh of a solid box's inertia, so a 25th is an info, and a 90th
    a warning. Moments that would fit about other axes may be in another frame. That is a warning from three times the
    bound, since an inertia that was identified on a real arm reaches 2.3.

    Bad:

    ```usda
    def Cube "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        double size = 0.1
        float physics:mass = 1.2
        float3 physics:diagonalInertia = (2000, 2000, 2000)
    }
    ```

    Good:

    ```usda
    def Cube "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        double size = 0.1
        float physics:mass = 1.2
        float3 physics:diagonalInertia = (0.002, 0.002, 0.002)
    }
    ```
    """
    box = mass_box(prim) if prim.has(BODY) and has_inertia(prim) and written_mass(prim) else None
    if box is None or not _FAR_TOO_LIGHT < box_density(written_mass(prim), box) < DENSEST or not inertia_matters(prim):
        return
    name = NEWTON_INERTIA if prim.authored(NEWTON_INERTIA) else DIAGONAL_INERTIA
    written = principal_moments(prim)
    if name == DIAGONAL_INERTIA and (not written or breaks_inertia_triangle(written)):
        return
    body = _properties(prim)
    moments = [body.inertia[axis][axis] for axis in range(3)]
    solid = body.mass * box.diagonal**2 / 6
    if not 0 < sum(moments) < math.inf:
        return
    if sum(moments) * _ODDLY_SMALL < solid:
        excess = solid / sum(moments)
        report = warning if excess > _FAR_TOO_SMALL else info
        problem = f"{figure(excess, 2)} times too small for {_described(body.mass, box)}, so the least torque spins it"
    elif _excess(moments, _greatest_moments(body, box)) > _ODDLY_LARGE:
        greatest = _greatest_moments(body, with_joints(prim, box))
        excess = _excess(moments, greatest)
        if excess <= _ODDLY_LARGE:
            return
        if _excess(sorted(moments), sorted(greatest)) <= 1:
            yield _report_turned(prim, name, moments, box, excess)
            return
        report = warning if excess > _FAR_TOO_LARGE else info
        problem = f"{figure(excess, 2)} times the most that {_described(body.mass, box)} can have, so it hardly turns"
    else:
        return
    site, expected = prim.value_site(name), figure(solid / 3 / _inertia_unit(prim), 2)
    message = f"{name} is {problem}; check its unit and that of the mass, as a solid box has about {expected}"
    yield replace(report(site, message, _computing_fix(prim, site)), cause="inertia")


@rule("PHYSICS.FIT.002", "center-of-mass-does-not-fit", on=MASS_API)
def center_of_mass_does_not_fit(prim: Prim) -> Iterator[Finding]:
    """A body's centre of mass is not where its shapes are.

    `physics:centerOfMass` is in the body's own frame and is scaled with it. One that is copied from a model with other
    frames, or is in millimetres, loads the joints wrongly and tips a robot over. The working robots that were measured
    have it up to 0.15 diagonals outside the box around the shapes and joints, so 0.25 is an info, and 0.5 a warning.

    A centre of (0, 0, 0) does not mean "compute it", and a mass with neither a centre nor a collider sits there too.
    That is an info if the middle of the shapes is more than 0.3 diagonals away; working robots reach 0.28.

    Bad:

    ```usda
    def Cube "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        double size = 0.1
        point3f physics:centerOfMass = (0, 0, 12)
    }
    ```

    Good:

    ```usda
    def Cube "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        double size = 0.1
        point3f physics:centerOfMass = (0, 0, 0.012)
    }
    ```
    """
    if not prim.has(BODY):
        return
    written = prim.vector(CENTER_OF_MASS) if CENTER_OF_MASS in prim.opinions else None
    if not written or not all(map(math.isfinite, written)):
        yield from _without_center(prim)
        return
    box = mass_box(prim)
    if box is None or box_density(written_mass(prim), box) > DENSEST:
        return
    center, site = _properties(prim).center, prim.value_site(CENTER_OF_MASS)
    removal = None
    if shapes_of(prim).colliders:
        removal = fix("Remove it to have it computed", Edit(prim, site).remove(CENTER_OF_MASS))
    point, subject = Box(center, center), f"{CENTER_OF_MASS} is {show(written)}"
    if box.distance(point) > _ODDLY_OUTSIDE * box.diagonal:
        span = with_joints(prim, box)
        if span.distance(point) > _ODDLY_OUTSIDE * span.diagonal:
            yield (warning if span.distance(point) > _FAR_OUTSIDE * span.diagonal else info)(
                site,
                f"{subject}, which is {length(box.distance(point))} outside the shapes of {prim.name}, so its weight "
                "acts in the wrong place; give it in the body's own frame and the stage's unit",
                removal,
            )
            return
    if not any(written) and _is_off_center(box):
        message = f"{subject}, but {_middle(prim, box)}, and 0 does not ask to compute it; check it, or remove it"
        yield replace(info(site, message, removal), cause="zero")


@rule("PHYSICS.FIT.003", "mass-does-not-fit", on=MASS_API)
def mass_does_not_fit(prim: Prim) -> Iterator[Finding]:
    """A body is too heavy or too light for its size.

    Either the mass or the shapes are in another unit: grams for kilograms, or millimetres for metres. The working
    robots that were measured have 88 to 1,940 kg for each cubic metre of the box around a link's shapes. Above 25,000,
    which no metal reaches, it is an info, since toy mechanisms with round masses reach 100,000. Above 150,000 and
    below 0.002 it is a warning. Below 2, about the density of air, a part of less than 10 g gets an info. A marker of
    less than 1 cm and 50 g is not judged, nor is a dummy link or a body that cannot move.

    Bad:

    ```usda
    def Cube "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        double size = 0.1
        float physics:mass = 1200
    }
    ```

    Good:

    ```usda
    def Cube "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        double size = 0.1
        float physics:mass = 1.2
    }
    ```
    """
    mass = written_mass(prim) if prim.has(BODY) else 0
    box = mass_box(prim) if mass else None
    if box is None:
        return
    density = box_density(mass, box)
    if density > DENSEST and box_density(mass, with_joints(prim, box)) > DENSEST:
        report, comparison = (warning if density > _FAR_TOO_DENSE else info), "denser than any metal"
    elif density < _FAR_TOO_LIGHT and (mass >= _SMALL_KILOGRAMS or (inertia_matters(prim) and not is_welded(prim))):
        report, comparison = warning, "far lighter than air"
    elif density < _LIGHTEST and mass < _SMALL_KILOGRAMS and not has_inertia(prim):
        report, comparison = info, "no heavier than air"
    else:
        return
    finding = report(
        prim.value_site(MASS),
        f"{MASS} makes {prim.name} {_described(mass, box)}, which at {figure(density, 2)} kg/m³ is {comparison}; "
        "check the units of the mass and of the shapes",
    )
    yield replace(finding, cause=comparison)


@check("PHYSICS.FIT.003", on=MASS_API)
def weightless_robot(prim: Prim) -> Iterator[Finding]:
    """Report a robot without shapes whose moving links all have a placeholder for a mass."""
    mechanism = mechanisms.at(prim) if prim.has(BODY) and 0 < written_mass(prim) < _PLACEHOLDER_KILOGRAMS else None
    if mechanism is None or not mechanism.joints:
        return
    moving = [body for body in mechanism.bodies if not immobile_bodies.at(body)]
    is_weightless = all(0 < written_mass(each) < _PLACEHOLDER_KILOGRAMS for each in moving)
    if moving[:1] == [prim] and is_weightless and not any(map(mass_box, moving)):
        message = f"{MASS} is {show(prim.number(MASS))}, and no moving link weighs a milligram; write their masses"
        yield warning(prim.value_site(MASS), message)


def _properties(body: Prim) -> MassProperties:
    return body_part(body, target_of(body.scene).engine).mass


def _greatest_moments(body: MassProperties, box: Box) -> Vector:
    """Return the moments that the body would have with all of its mass in the farthest corner of the box."""
    reach = box.reach(body.center)
    return [body.mass * (dot(reach, reach) - along * along) for along in reach]


def _excess(moments: Vector, greatest: Vector) -> float:
    return max(moment / bound for moment, bound in zip(moments, greatest, strict=True) if bound)


def _report_turned(body: Prim, name: str, moments: Vector, box: Box, excess: float) -> Finding:
    longest, easiest = _LETTERS[box.size.index(max(box.size))], _LETTERS[moments.index(min(moments))]
    site = body.value_site(name)
    advice = f"reorder the moments, or correct {PRINCIPAL_AXES}" if name == DIAGONAL_INERTIA else "turn the tensor"
    return (warning if excess > _SURELY_TURNED else info)(
        site,
        f"{name} is that of a body that lies along {easiest}, but the shapes of {body.name} lie along {longest}, so "
        f"it may be in another frame; if so, {advice}",
        _computing_fix(body, site),
    )


def _computing_fix(body: Prim, site: Site) -> Fix | None:
    names = filter(body.authored, (DIAGONAL_INERTIA, PRINCIPAL_AXES, NEWTON_INERTIA))
    if not shapes_of(body).colliders:
        return None
    return fix("Remove the inertia to have it computed", *map(Edit(body, site).remove, names))


def _without_center(body: Prim) -> Iterator[Finding]:
    if not has_inertia(body) or not written_mass(body) or shapes_of(body).colliders:
        return
    box = mass_box(body)
    if box and _is_off_center(box):
        message = (
            f"without {CENTER_OF_MASS} or a collider the mass sits at the body's origin, but {_middle(body, box)}; "
            "write the centre"
        )
        yield replace(info(body.name_site(MASS), message), cause="unwritten")


def _is_off_center(box: Box) -> bool:
    return math.hypot(*box.center) > _OFF_CENTER * box.diagonal


def _middle(body: Prim, box: Box) -> str:
    return f"the middle of the shapes of {body.name} is {length(math.hypot(*box.center))} away"


def _described(mass: float, box: Box) -> str:
    return f"a body of {figure(mass)} kg that is {length(max(box.size))} long"


def _inertia_unit(body: Prim) -> float:
    return body.scene.kilograms_per_unit * body.scene.meters_per_unit**2
