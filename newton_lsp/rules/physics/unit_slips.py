"""Values in another unit than USD's, where their size or the values around them betray it."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.attributes.parameters import si_factor
from newton_lsp.physics.bodies.bounds import whole_box
from newton_lsp.physics.bodies.mass import DENSEST, DENSITY, MASS, MASS_API, authored_amount
from newton_lsp.physics.dynamics.figures import figure, travel
from newton_lsp.physics.joints.axes import LIMITS
from newton_lsp.physics.mechanisms.mechanism import joints
from newton_lsp.physics.space.gravity import EARTH, GRAVITY_MAGNITUDE
from newton_lsp.physics.target.scene import PHYSICS_SCENE
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.physics.angles import before_degrees
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import info, join, show, tidy, warning
from newton_lsp.stage.types import Prim

_SLIDE, _SLIDE_UNIT = "PhysicsPrismaticJoint", "PHYSICS.UNIT.011"
_SLIDE_VALUES = (
    *LIMITS,
    "newton:velocityLimit",
    "physxJoint:maxJointVelocity",
    "physxJointAxis:linear:maxJointVelocity",
    "drive:linear:physics:targetPosition",
    "drive:linear:physics:targetVelocity",
)
_LONGEST_STROKE = 25
_NO_LIMIT_METERS = 5000
_USUAL_DEGREES = frozenset(angle for angle in range(15, 361, 5) if angle % 50)
_LENGTH_SLIPS = (0.001, 0.01, 100, 1000)
_LIGHTEST = 0.01


@rule(_SLIDE_UNIT, "slide-in-other-units", on=_SLIDE)
def slide_in_degrees(prim: Prim) -> Iterator[Finding]:
    """A sliding joint's limit, speed or target is not in the stage's unit of length.

    A converter that turns every joint's radians into degrees makes a slide's values 57 times too large. That shows as a
    number of many digits that is a round one times 180/π. Limits in millimetres show as a stroke of more than 25 times
    the size of both links. A slide on a link without shapes, as under a mobile base, is not judged that way.

    Bad:

    ```usda
    def PhysicsPrismaticJoint "finger" (prepend apiSchemas = ["PhysxJointAPI"])
    {
        float physxJoint:maxJointVelocity = 11.459156
    }
    ```

    Good:

    ```usda
    def PhysicsPrismaticJoint "finger" (prepend apiSchemas = ["PhysxJointAPI"])
    {
        float physxJoint:maxJointVelocity = 0.2
    }
    ```
    """
    for name in _SLIDE_VALUES:
        meant = before_degrees(prim.number(name)) if name in prim.opinions else None
        if meant:
            site = prim.value_site(name)
            yield warning(
                site,
                f"{name} is {show(prim.number(name))}, which is {show(meant)} converted from radians to degrees, but "
                f"{prim.name} slides, so it is 57 times too large; write {show(meant)}",
                fix(f"Change to {show(meant)}", Edit(prim, site).set(name, meant)),
            )


@check(_SLIDE_UNIT, on=_SLIDE)
def slide_in_millimetres(prim: Prim) -> Iterator[Finding]:
    lower, upper = map(prim.number, LIMITS)
    joint = joints.at(prim)
    if lower is None or upper is None or not joint or len(joint.bodies) < 2:
        return
    stroke = (upper - lower) * prim.scene.meters_per_unit
    if not 0 < stroke < _NO_LIMIT_METERS or before_degrees(lower) or before_degrees(upper):
        return
    sizes = [box.diagonal for box in map(whole_box, joint.bodies) if box]
    if len(sizes) == 2 and stroke > _LONGEST_STROKE * max(sizes):
        far, near = LIMITS if abs(lower) > abs(upper) else LIMITS[::-1]
        yield warning(
            prim.value_site(far),
            f"{prim.name} slides by {travel(stroke, False)} between links that are at most "
            f"{travel(max(sizes), False)} across, so its limits never stop it; check their unit",
            related=[Related(prim.value_site(near), "the other limit")],
        )


@rule("PHYSICS.UNIT.014", "degrees-converted-again", on="PhysicsRevoluteJoint")
def degrees_converted_again(prim: Prim) -> Iterator[Finding]:
    """A hinge's limits were in degrees already when they were converted to degrees.

    A URDF that gives a limit of 90 means 90 radians, so a converter writes 5156.62, and the joint turns 14 times before
    it stops. A limit is reported if it is 180/π times a multiple of 5 between 15 and 360. Multiples of 50 are not,
    since 100 radians is a usual way to say "no limit".

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        float physics:lowerLimit = -5156.62
        float physics:upperLimit = 5156.62
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        float physics:lowerLimit = -90
        float physics:upperLimit = 90
    }
    ```
    """
    limits = {name: limit for name in LIMITS if (limit := prim.number(name)) and math.isfinite(limit)}
    meant = {name: float(round(math.radians(limit))) for name, limit in limits.items()}
    if not all(math.isclose(math.degrees(meant[name]), limits[name], rel_tol=1e-5) for name in limits):
        return
    name = next((name for name, angle in meant.items() if abs(angle) in _USUAL_DEGREES), None)
    if name:
        site, written = prim.value_site(name), join([show(each) for each in meant.values()], "and")
        finding = warning(
            site,
            f"{name} is {show(limits[name])}, which is {show(meant[name])} converted to degrees once more, so "
            f"{prim.name} turns {abs(limits[name]) / 360:.0f} times before it stops; write {show(meant[name])}",
            fix(f"Change to {written}", *map(Edit(prim, site).set, meant, meant.values())),
        )
        yield replace(finding, cause="limits")


@rule("PHYSICS.UNIT.012", "gravity-in-other-units", on=PHYSICS_SCENE)
def gravity_in_other_units(prim: Prim) -> Iterator[Finding]:
    """Gravity is Earth's, but in another unit of length than the stage's.

    `physics:gravityMagnitude` is in the stage's units: 9.81 in metres, and 981 in centimetres. A value that is within
    3% of Earth's gravity times or over 100 or 1,000 is reported. Without it, gravity is Earth's in any unit.

    Bad:

    ```usda
    def PhysicsScene "scene"
    {
        float physics:gravityMagnitude = 981
    }
    ```

    Good:

    ```usda
    def PhysicsScene "scene"
    {
        float physics:gravityMagnitude = 9.81
    }
    ```
    """
    written, meters = prim.number(GRAVITY_MAGNITUDE), prim.scene.metadata("metersPerUnit")
    if not written or not meters:
        return
    for factor in _LENGTH_SLIPS:
        if math.isclose(written * meters, EARTH * factor, rel_tol=0.03):
            site, meant = prim.value_site(GRAVITY_MAGNITUDE), tidy(tidy(written) / factor)
            yield warning(
                site,
                f"{GRAVITY_MAGNITUDE} is {show(written)}, which at a metersPerUnit of {show(meters)} is {factor:g} "
                f"times Earth's gravity; write {show(meant)}",
                fix(f"Change to {show(meant)}", Edit(prim, site).set(GRAVITY_MAGNITUDE, meant)),
            )


@rule("PHYSICS.UNIT.013", "density-in-other-units", on=(MASS_API, "PhysicsMaterialAPI"))
def density_in_other_units(prim: Prim) -> Iterator[Finding]:
    """A density is not in the stage's units.

    It is mass per cubed unit of length: water has 1,000 in metres, and 0.001 in centimetres. One above 25,000 kg/m³,
    which no material reaches, or below 0.01 kg/m³ is a warning. One between 0.5 and 23 that is no whole number, such as
    2.7 for aluminium, looks like g/cm³ and is an info.

    Bad:

    ```usda
    def Material "aluminium" (prepend apiSchemas = ["PhysicsMaterialAPI"])
    {
        float physics:density = 2.7
    }
    ```

    Good:

    ```usda
    def Material "aluminium" (prepend apiSchemas = ["PhysicsMaterialAPI"])
    {
        float physics:density = 2700
    }
    ```
    """
    written = authored_amount(prim, DENSITY) if DENSITY in prim.opinions else None
    if not written or authored_amount(prim, MASS) or not prim.scene.metadata("metersPerUnit"):
        return
    site, density = prim.value_site(DENSITY), written * si_factor(prim, DENSITY)
    if not _LIGHTEST < density < DENSEST:
        finding = warning(
            site,
            f"{DENSITY} is {show(written)}, which on this stage is {figure(density)} kg/m³, as no solid is; water "
            f"has {figure(1000 * written / density)} here",
        )
        yield replace(finding, cause="impossible")
    elif 0.5 < density < 23 and not tidy(density).is_integer():
        meant = tidy(tidy(written) * 1000)
        yield info(
            site,
            f"{DENSITY} is {show(written)}, which looks like g/cm³, but is read as {figure(density)} kg/m³ and so is "
            f"lighter than foam; write {show(meant)}",
            fix(f"Change to {show(meant)}", Edit(prim, site).set(DENSITY, meant)),
        )
