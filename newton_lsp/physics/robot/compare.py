"""Compares two built robots, value by value."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple

from newton_lsp.physics.attributes.parameters import Parameter
from newton_lsp.physics.robot.data import BuiltRobot, JointAxis

_TOLERANCE = 1e-5
"""Layers hold most numbers in single precision, and a fix writes seven digits."""
_NEARLY_ZERO = {"m": 1e-7, "rad": 1e-7}


class Key(NamedTuple):
    """The name of one value in a built robot."""

    prim: str
    """The path on the stage. The stage's own values, such as gravity, are at "/"."""
    quantity: str
    """For example "body mass", "joint angular drive stiffness", or the name of an attribute."""


class Difference(NamedTuple):
    key: Key
    old: Parameter[object] | None
    """None, as for `new`, where that built robot has no such value."""
    new: Parameter[object] | None


def values_of(robot: BuiltRobot) -> dict[Key, Parameter[object]]:
    """Return every value of the built robot under its name."""
    values = {Key("/", quantity): parameter for quantity, parameter in _named_values(robot, "")}
    for item in robot.items:
        role = type(item).__name__.removesuffix("Item").lower()
        values.update((Key(item.path, quantity), parameter) for quantity, parameter in _named_values(item, f"{role} "))
        values.update((Key(item.path, name), parameter) for name, parameter in item.attributes.items())
    return values


def differences(old: BuiltRobot, new: BuiltRobot) -> list[Difference]:
    """Return the values that differ by more than rounding, or that only one of the built robots has."""
    return differing_values(values_of(old), values_of(new))


def differing_values(old: Mapping[Key, Parameter[object]], new: Mapping[Key, Parameter[object]]) -> list[Difference]:
    pairs = (Difference(key, old.get(key), new.get(key)) for key in {**old, **new})
    return [pair for pair in pairs if not is_same(pair)]


def _named_values(record: Any, prefix: str) -> Iterator[tuple[str, Parameter[object]]]:
    for field in fields(record):
        value, name = getattr(record, field.name), prefix + field.name.replace("_", " ")
        if isinstance(value, Parameter):
            yield name, value
        elif is_dataclass(value):
            yield from _named_values(value, f"{name} ")
        elif field.name == "axes":
            axes: tuple[JointAxis, ...] = value
            for axis in axes:
                yield from _named_values(axis, f"{prefix}{axis.name} ")


def is_same(pair: Difference) -> bool:
    if pair.old is None or pair.new is None:
        return False
    if pair.old.value == pair.new.value:
        return True
    old, new = _numbers(pair.old.value), _numbers(pair.new.value)
    if old is None or new is None or len(old) != len(new):
        return False
    if _are_close(old, new, pair.old.unit):
        return True
    # A quaternion and its negative are the same rotation.
    return pair.key.quantity.endswith("orientation") and _are_close(old, [-number for number in new], "")


def _numbers(value: object) -> list[float] | None:
    parts = value if isinstance(value, tuple) else (value,)
    return [float(part) for part in parts] if all(type(part) in (int, float) for part in parts) else None


def _are_close(old: list[float], new: list[float], unit: str) -> bool:
    """Judge each number against the largest, so that the rounding noise in a vector's zeros does not count."""
    largest = max((abs(number) for number in old + new if math.isfinite(number)), default=0.0)
    allowed = max(_TOLERANCE * largest, _NEARLY_ZERO.get(unit, 0.0))
    return all(
        a == b or abs(a - b) <= allowed or (math.isnan(a) and math.isnan(b)) for a, b in zip(old, new, strict=True)
    )
