"""Angles in the wrong unit, and quaternions that are no rotation."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Kind, Unit
from newton_lsp.catalog.units import degree_exponent, unit_on
from newton_lsp.physics.attributes.declarations import meanings
from newton_lsp.physics.bodies.mass import MASS_API, PRINCIPAL_AXES
from newton_lsp.physics.joints.axes import LIMITS
from newton_lsp.physics.joints.frames import LOCAL_ROTATIONS
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, JOINT
from newton_lsp.physics.space.geometry import normalized
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import info, join, show, tidy, warning
from newton_lsp.stage.types import Prim

RADIANS = "PHYSICS.UNIT.001"
# Up to two turns, in the steps that people choose.
_MULTIPLES = frozenset(
    {Fraction(steps, 12) for steps in range(1, 25) if steps % 2 == 0 or steps % 3 == 0} | {Fraction(3), Fraction(4)}
)
# Below half a turn every 5° counts too. Those lie so close together that it takes more decimals to rule out chance.
_FINE_STEPS, _FINE_DECIMALS = 36, 4
_KNOWN_BY_TWO_DECIMALS = (1.57, 3.14, 6.28)
_ANGLE_UNITS = (Unit(degrees=1), Unit(time=-1, degrees=1))
_PAIRS = (("lowerLimit", "upperLimit"), ("physics:low", "physics:high"), ("coneAngle0Limit", "coneAngle1Limit"))
_PER_RADIAN_TWINS = {
    "newton:damping": "mjc:damping",
    "drive:angular:physics:damping": "mjc:damping",
    "drive:angular:physics:stiffness": "mjc:stiffness",
}
_SMALL_ANGLE = "PHYSICS.UNIT.010"
_NARROWEST, _ONE_TURN = 0.5, 6.3
_SLOWEST_JOINT, _SLOWEST_WHOLE, _SLOWEST_BODY = 40, 13, 100
_SPEED_LIMITS = ("newton:velocityLimit", "physxJoint:maxJointVelocity", "physxJointAxis:angular:maxJointVelocity")
_SPIN_LIMIT = "physxRigidBody:maxAngularVelocity"
_ORIENT = "xformOp:orient"
_QUATERNIONS = (*LOCAL_ROTATIONS, PRINCIPAL_AXES, _ORIENT)
# (0.7, 0.7, 0, 0) is how people type a quarter turn.
_LENGTH_TOLERANCE = 0.02

_angles: dict[tuple[Kind, str], bool] = {}


@rule(RADIANS, "radians-for-degrees", on=(JOINT, BODY), partial=True)
def radians_for_degrees(prim: Prim) -> Iterator[Finding]:
    """A value in degrees looks as if it is in radians.

    USD's angles, angular speeds and angular gains are in degrees, while URDF, MuJoCo and most code use radians. A
    number copied across is off by a factor of 57. Only strong evidence counts:

    - The value is a simple fraction of π, such as 1.57, 0.7854 or 3.1415927, or a multiple of 5° to four
      decimals, such as 0.3491.
    - A gain per degree has the same number as its per-radian twin, `mjc:damping` or `mjc:stiffness`.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        float physics:lowerLimit = -1.5708
        float physics:upperLimit = 1.5708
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
    reported: set[str] = set()
    for name in prim.opinions:
        if name in reported or not _is_angle(prim, name):
            continue
        value = prim.get(name)
        multiple = next(filter(None, map(_multiple_of_pi, _numbers(value))), None)
        if not multiple:
            continue
        names = [name, *_other_bound(prim, name)]
        reported.update(names)
        # Anything beyond two turns beside it shows that the author thought in degrees.
        if all(abs(number) < 4.01 * math.pi for each in names for number in _numbers(prim.get(each))):
            yield _in_radians(prim, names, multiple)


@check(RADIANS, on=JOINT, partial=True)
def per_radian_gains(prim: Prim) -> Iterator[Finding]:
    for name, twin in _PER_RADIAN_TWINS.items():
        if name not in prim.opinions or twin not in prim.opinions:
            continue
        ours, theirs = prim.number(name), prim.number(twin)
        if not (ours and theirs and 0 < ours < math.inf and math.isclose(ours, theirs, rel_tol=1e-5)):
            continue
        if all(degree_exponent(prop, prim.kind) == -1 for prop in meanings(prim, name)):
            site, converted = prim.value_site(name), tidy(math.radians(tidy(ours)))
            yield warning(
                site,
                f"{name} is {show(ours)}, the same number as {twin}, but it is per degree and that is per radian, so "
                f"it acts 57 times as strongly; write {show(converted)}",
                fix(f"Convert to per degree: {show(converted)}", Edit(prim, site).set(name, converted)),
                related=[Related(prim.value_site(twin), "per radian")],
            )


@rule(_SMALL_ANGLE, "angle-small-as-radians", on="PhysicsRevoluteJoint")
def range_in_radians(prim: Prim) -> Iterator[Finding]:
    """A hinge's range or a speed limit is so small in degrees that it looks like radians.

    Limits such as ±2.8973 and speeds such as 2.175 come from a data sheet in radians, and are no simple fraction of π.
    A range is reported if it is at least 0.5 wide and both ends are within ±6.3. It is a warning if an end has two
    decimals or more, and else an info. So is a speed limit below 40°/s, or below 13°/s if it is a whole number. A
    body's spin limit of 100°/s or less is an info: the default is 5,730°/s, which is 100 rad/s. A number that is round
    in radians, such as 5.729578, has been converted already.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "shoulder"
    {
        float physics:lowerLimit = -2.8973
        float physics:upperLimit = 2.8973
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "shoulder"
    {
        float physics:lowerLimit = -166
        float physics:upperLimit = 166
    }
    ```
    """
    lower, upper = map(prim.number, LIMITS)
    if lower is not None and upper is not None and upper - lower >= _NARROWEST and max(-lower, upper) < _ONE_TURN:
        yield from _small_angles(prim, [name for name in LIMITS if prim.number(name)], "°")
    for name in _SPEED_LIMITS:
        speed = (prim.number(name) if name in prim.opinions else None) or 0
        if 0 < speed < (_SLOWEST_JOINT if speed % 1 else _SLOWEST_WHOLE):
            yield from _small_angles(prim, [name], "°/s")


@check(_SMALL_ANGLE, on="PhysxRigidBodyAPI", engine=Engine.PHYSX)
def spin_limit_in_radians(prim: Prim) -> Iterator[Finding]:
    if _SPIN_LIMIT in prim.opinions and 0 < (prim.number(_SPIN_LIMIT) or 0) <= _SLOWEST_BODY:
        yield from _small_angles(prim, [_SPIN_LIMIT], "°/s")


def _small_angles(prim: Prim, names: list[str], unit: str) -> Iterator[Finding]:
    values = [tidy(prim.number(name) or 0.0) for name in names]
    if any(map(_multiple_of_pi, values)) or any(map(before_degrees, values)):
        return
    converted = [tidy(math.degrees(value)) for value in values]
    site, written = prim.value_site(names[0]), join([show(each) for each in converted], "and")
    finding = (warning if any(round(value, 1) != value for value in values) else info)(
        site,
        f"{names[0]} is read as {show(values[0])}{unit}, so {prim.name} can hardly turn; if that is in radians, write "
        f"{show(converted[0])}",
        fix(f"Convert to degrees: {written}", *map(Edit(prim, site).set, names, converted)),
    )
    yield replace(finding, cause=names[0])


@rule("PHYSICS.UNIT.002", "non-unit-quaternion", on=(JOINT, BODY, COLLIDER, MASS_API), partial=True)
def non_unit_quaternion(prim: Prim) -> Iterator[Finding]:
    """A quaternion does not have length 1.

    Engines scale a joint's `localRot` to length 1, and read (0, 0, 0, 0) as no rotation. OpenUSD does not scale
    `xformOp:orient`: it takes the angle from the first number alone, so (1, 1, 0, 0) does not turn at all. The real
    part comes first, and no rotation is (1, 0, 0, 0). A `physics:principalAxes` of zeros is the fallback, and valid.
    One that the engine scales to an evident rotation, such as (1, 1, 0, 0), gets an info.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        quatf physics:localRot0 = (0, 0, 0, 0)
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        quatf physics:localRot0 = (1, 0, 0, 0)
    }
    ```
    """
    for name in _QUATERNIONS:
        value = prim.vector(name, 4) if name in prim.opinions else None
        length = math.hypot(*value) if value else 1
        if not value or not _LENGTH_TOLERANCE < abs(length - 1) < math.inf or (name == PRINCIPAL_AXES and not length):
            continue
        unit = tuple(map(tidy, normalized(value))) if length else (1.0, 0.0, 0.0, 0.0)
        if not length:
            effect = "which is no rotation, so it is read as the identity"
        elif name == _ORIENT:
            effect = f"of length {length:.3g}, and OpenUSD takes the angle from its first number alone"
        else:
            effect = f"of length {length:.3g}, so the engine scales it, and a mistyped number goes unseen"
        # With unlike numbers, one of them may be mistyped, and scaling would hide it.
        is_evident = not length or (name != _ORIENT and len({abs(number) for number in value if number}) == 1)
        site = prim.value_site(name)
        yield (info if is_evident and length else warning)(
            site,
            f"{name} is {show(value)}, {effect}; write {show(unit)}",
            fix(f"Change to {show(unit)}", Edit(prim, site).set(name, unit), safe=is_evident),
        )


def before_degrees(number: float | None) -> float | None:
    """Return the number of at most two digits that gives this one when it is converted to degrees, if there is one."""
    if not number or not math.isfinite(number) or math.isclose(number, float(f"{number:.4g}"), rel_tol=1e-6):
        return None
    rounded = float(f"{math.radians(number):.2g}")
    return rounded if math.isclose(math.degrees(rounded), number, rel_tol=1e-5) else None


def _is_angle(prim: Prim, name: str) -> bool:
    """Whether every schema that could read the attribute here has it in degrees, or degrees per second."""
    key = prim.kind, name
    if key not in _angles:
        _angles[key] = _has_angle_unit(prim, name)
    return _angles[key]


def _has_angle_unit(prim: Prim, name: str) -> bool:
    catalog, kind = prim.scene.catalog, prim.kind
    units = [unit_on(prop, kind) for prop in meanings(prim, name) if catalog.fits(prop.schema, kind)]
    return bool(units) and all(unit in _ANGLE_UNITS for unit in units)


def _numbers(value: object) -> tuple[float, ...]:
    """Return the finite numbers of a scalar or vector."""
    numbers = value if isinstance(value, tuple) else (value,)
    return tuple(number for number in numbers if isinstance(number, float) and math.isfinite(number))


def _multiple_of_pi(number: float) -> Fraction | None:
    """Return the simple multiple of π that gives the number when rounded or cut off, if there is one."""
    size = abs(number)
    steps = round(size / math.pi * _FINE_STEPS)
    exact = steps * math.pi / _FINE_STEPS
    if not 0 < steps <= 4 * _FINE_STEPS or abs(size - exact) > 0.01:
        return None
    size, multiple = tidy(size), Fraction(steps, _FINE_STEPS)
    decimals = len(repr(size).partition(".")[2])
    if decimals <= 2:
        return multiple if size in _KNOWN_BY_TWO_DECIMALS else None
    step = 10.0 ** -min(decimals, 5)
    is_telling = multiple in _MULTIPLES or (multiple < 1 and decimals >= _FINE_DECIMALS)
    return multiple if is_telling and -step < size - exact <= step / 2 else None


def _other_bound(prim: Prim, name: str) -> list[str]:
    """List the other bound of the same range, if it is written and needs converting."""
    others = (name.removesuffix(a) + b for pair in _PAIRS for a, b in (pair, pair[::-1]) if name.endswith(a))
    values = {other: prim.number(other) or 0 for other in others}
    # A negative cone angle means no limit, in any unit.
    return [other for other, value in values.items() if any(_numbers(value)) and not ("cone" in other and value < 0)]


def _to_degrees(number: float) -> float:
    multiple = _multiple_of_pi(number) if math.isfinite(number) else None
    return math.copysign(180 * multiple, number) if multiple else tidy(math.degrees(tidy(number)))


def _in_radians(prim: Prim, names: list[str], multiple: Fraction) -> Finding:
    values = [prim.get(name) for name in names]
    converted = [tuple(map(_to_degrees, each)) if isinstance(each, tuple) else _to_degrees(each) for each in values]
    site = prim.value_site(names[0])
    times = "" if multiple.numerator == 1 else multiple.numerator
    fraction = f"{times}π" + ("" if multiple.denominator == 1 else f"/{multiple.denominator}")
    written = join([show(each) for each in converted], "and")
    return warning(
        site,
        f"{names[0]} is {show(values[0])}, which looks like {fraction} in radians, but it is read in degrees and so is "
        f"57 times too small; write {show(converted[0])}",
        fix(f"Convert to degrees: {written}", *map(Edit(prim, site).set, names, converted)),
        related=[Related(prim.value_site(other), "the other limit") for other in names[1:]],
    )
