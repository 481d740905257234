"""Units: reading them from text, choosing the form for a joint's axis, and naming them in a stage's units."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from newton_lsp.catalog.entries import Kind, Property, Unit

_EXPONENTS = {
    "mass": (1, 0, 0, 0, 0),
    "distance": (0, 1, 0, 0, 0),
    "time": (0, 0, 1, 0, 0),
    "second": (0, 0, 1, 0, 0),
    "seconds": (0, 0, 1, 0, 0),
    "hertz": (0, 0, -1, 0, 0),
    "degrees": (0, 0, 0, 1, 0),
    "radians": (0, 0, 0, 0, 1),
    "force": (1, 1, -2, 0, 0),
    "torque": (1, 2, -2, 0, 0),
    "1": (0, 0, 0, 0, 0),
}
_REMARK = re.compile(r"\((?:angular|linear|matches)[^)]*\)|\.$")
_ROTATIONAL = re.compile("angular|degrees|radians|torque")
_SLIDING_AXES = frozenset({"linear", "distance", "transX", "transY", "transZ"})
_ROTATION_AXES = frozenset({"rotX", "rotY", "rotZ"})
_LENGTHS = {1.0: "m", 0.1: "dm", 0.01: "cm", 0.001: "mm", 1e-6: "µm", 1000.0: "km", 0.0254: "in", 0.3048: "ft"}
_MASSES = {1.0: "kg", 0.001: "g", 1e-6: "mg", 1000.0: "t", 0.45359237: "lb"}
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@cache
def parse_unit(text: str) -> Unit | None:
    """Parse a unit in the notation of Newton's schemas: `mass / distance^3`, `torque / degrees or force / distance`.

    `effort` is torque or force, by the axis. The result is None for a plain number and for unknown words.
    """
    forms = sorted(text.split(" or "), key=lambda form: not _ROTATIONAL.search(form))
    angular = _product(forms[0].replace("effort", "torque"))
    linear = _product(forms[-1].replace("effort", "force"))
    if angular is None or linear is None:
        return None
    return axis_unit(angular, linear)


def axis_unit(angular: Unit, linear: Unit) -> Unit | None:
    if angular != linear:
        return replace(angular, linear=linear)
    return None if angular == Unit() else angular


def is_angular(prop: Property, kind: Kind) -> bool | None:
    """Whether the value is about rotation. None where that depends on an axis that the prim does not settle."""
    if prop.unit is None or prop.unit.linear is None:
        return prop.unit is not None and bool(prop.unit.degrees or prop.unit.radians)
    parts = set(prop.name.split(":"))
    if parts & {"angular", "cone"}:
        return True
    # A mimic on a prismatic joint is named rotX, so the joint's type goes before that name.
    if parts & _SLIDING_AXES or "PhysicsPrismaticJoint" in kind.schemas:
        return False
    if parts & _ROTATION_AXES or kind.schemas & {"PhysicsRevoluteJoint", "PhysicsSphericalJoint"}:
        return True
    return False if "PhysicsDistanceJoint" in kind.schemas else None


def unit_on(prop: Property, kind: Kind) -> Unit | None:
    """Return the unit on this prim. It keeps both forms where the axis is not settled."""
    if prop.unit is None or prop.unit.linear is None or (angular := is_angular(prop, kind)) is None:
        return prop.unit
    return replace(prop.unit, linear=None) if angular else prop.unit.linear


def degree_exponent(prop: Property, kind: Kind) -> int:
    """Return 1 for a value in degrees, -1 for one per degree, and 0 for any other or an unsettled axis."""
    unit = unit_on(prop, kind)
    return unit.degrees if unit and unit.linear is None else 0


def unit_label(prop: Property, kind: Kind, meters_per_unit: float = 1.0, kilograms_per_unit: float = 1.0) -> str | None:
    """Spell the unit for this stage: "kg·m²", "cm/s", or "deg/s or m/s" where the axis is not settled."""
    unit = unit_on(prop, kind)
    if unit is None:
        return None
    length, mass = _symbol(meters_per_unit, _LENGTHS), _symbol(kilograms_per_unit, _MASSES)
    return " or ".join(_label(form, length, mass) for form in (unit, unit.linear) if form) or None


def _product(text: str) -> Unit | None:
    exponents = [0] * 5
    sign = group = 1
    for token in re.findall(r"[\w^]+|\S", _REMARK.sub("", text.strip())):
        word, _, power = token.partition("^")
        if token in "*/":
            sign = group if token == "*" else -group
        elif token in "()":
            group = sign if token == "(" else 1
        elif word in _EXPONENTS:
            exponents = [a + sign * int(power or 1) * b for a, b in zip(exponents, _EXPONENTS[word], strict=True)]
        else:
            return None
    mass, length, time, degrees, radians = exponents
    return Unit(mass, length, time, degrees, radians)


def _symbol(scale: float, symbols: Mapping[float, str]) -> str:
    # Stages often carry a scale that went through a float: 0.009999999776.
    named = (symbol for size, symbol in symbols.items() if math.isclose(scale, size, rel_tol=1e-6))
    return next(named, f"({scale:g} {symbols[1.0]})")


def _label(unit: Unit, length: str, mass: str) -> str:
    forces = unit.mass if (length, mass) == ("m", "kg") and unit.mass * unit.time < 0 else 0
    factors = [
        ("N", forces),
        (mass, unit.mass - forces),
        (length, unit.length - forces),
        ("deg", unit.degrees),
        ("rad", unit.radians),
        ("s", unit.time + 2 * forces),
    ]
    above = _powers([(symbol, power) for symbol, power in factors if power > 0])
    below = [(symbol, -power) for symbol, power in factors if power < 0]
    if not below:
        return above or "1"
    return f"{above or 1}/{_powers(below)}" if len(below) == 1 else f"{above or 1}/({_powers(below)})"


def _powers(factors: Sequence[tuple[str, int]]) -> str:
    return "·".join(symbol + (str(power).translate(_SUPERSCRIPTS) if power > 1 else "") for symbol, power in factors)
