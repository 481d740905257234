"""Spells the values of a change as people read them: angles in degrees, and no more digits than tell them apart."""

import math
from collections import Counter
from collections.abc import Iterable

from newton_lsp.base.counting import count
from newton_lsp.physics.attributes.parameters import Parameter
from newton_lsp.physics.diff.data import MASS_PROPERTIES, UNKNOWN, Change
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.physics.space.geometry import Vector, basis_of

_IN_DEGREES = {"rad": "°", "rad/s": "°/s"}
_NOUNS = {
    "body": ("body", "bodies"),
    "joint": ("joint", "joints"),
    "collider": ("collider", "colliders"),
    "site": ("site", "sites"),
    "material": ("material", "materials"),
    "deformable": ("deformable", "deformables"),
    "articulation": ("articulation", "articulations"),
    "other": ("other prim", "other prims"),
}
_MOST_DIGITS = 7
_NOISE = 1e-7
"""A component that is this small beside the largest of its vector is shown as 0."""


def counted_roles(roles: Iterable[str]) -> str:
    """Return a count such as "2 bodies, 1 joint"."""
    counts = Counter(roles)
    return ", ".join(count(counts[role], *nouns) for role, nouns in _NOUNS.items() if counts[role])


def sentence(change: Change, digits: int = 4) -> str:
    """Return a change in words, such as "mass: 1 → 2 kg"."""
    name = f"{change.quantity} in {change.engine.label}" if change.engine else change.quantity
    only = change.old or change.new
    if only and change.is_whole:
        return f"{name} {'removed' if change.old else 'added'}" + (f": {only.value}" if only.value else "")
    if only and change.role == "transform" and not change.old:
        return f"{name}: {only.value}"
    for shown in range(digits, _MOST_DIGITS + 1):
        old, new = (_side(change, side, shown) for side in (change.old, change.new))
        if old != new:
            break
    if change.unit and new.endswith(f" {change.unit}"):
        old = old.removesuffix(f" {change.unit}")
    return f"{name}: {old} → {new}"


def spelt(quantity: str, parameter: Parameter[object], digits: int = 4) -> str:
    """Return a value with its unit."""
    value, unit = parameter.value, parameter.unit
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and not unit:
        return str(value)
    if isinstance(value, float) and math.isinf(value) and ("limit" in quantity or "max" in quantity):
        return "unlimited"
    parts = value if isinstance(value, tuple) else (value,)
    if not parts or not all(type(part) in (int, float) for part in parts):
        return "none" if value is None else ", ".join(map(str, parts))
    numbers = _without_noise(parts)
    if quantity.endswith("orientation") and len(numbers) == 4:
        numbers, unit = _without_noise(_angles(numbers), at_least=1.0), "rad"
    if quantity == "inertia" and not any(numbers[3:]):
        numbers = numbers[:3]
    if unit in _IN_DEGREES:
        return _vector([figure(math.degrees(number), digits) + _IN_DEGREES[unit] for number in numbers])
    return f"{_vector([figure(number, digits) for number in numbers])} {unit}".rstrip()


def _side(change: Change, side: Parameter[object] | None, digits: int) -> str:
    if side is None:
        return "none" if change.role else "default"
    text = spelt(change.quantity, Parameter(side.value, side.unit or change.unit), digits)
    is_authored_once = any(each and each.site for each in (change.old, change.new)) and not side.site
    if change.role == "body" and change.quantity in MASS_PROPERTIES and is_authored_once and side.value != UNKNOWN:
        return f"{text} (computed)"
    return text


def _vector(figures: list[str]) -> str:
    return figures[0] if len(figures) == 1 else f"({', '.join(figures)})"


def _without_noise(numbers: Vector, at_least: float = 0.0) -> list[float]:
    largest = max((abs(number) for number in numbers if math.isfinite(number)), default=0.0)
    return [0.0 if abs(number) < _NOISE * max(largest, at_least) else number for number in numbers]


def _angles(quaternion: Vector) -> Vector:
    """Return a rotation as turns about X, then Y, then Z, which is the order of `xformOp:rotateXYZ`."""
    x, y, z = basis_of(quaternion)
    level = math.hypot(x[0], x[1])
    about_y = math.atan2(-x[2], level)
    if level < 1e-6:  # The turns about X and Z are then about the same line.
        return math.atan2(-z[1], y[1]), about_y, 0.0
    return math.atan2(y[2], z[2]), about_y, math.atan2(x[1], x[0])
