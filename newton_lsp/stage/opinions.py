"""What one layer says about one property, in plain Python values."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from pxr import Sdf, Vt

from newton_lsp.base.findings import Site
from newton_lsp.stage.numerics import np
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.sites import listed
from newton_lsp.syntax.address import Address, Part

_SCALARS = frozenset({bool, int, float, str, type(None)})
_UNREAD = object()
_SIMPLE_TYPE = re.compile(r"(bool|u?int|half|float|double|point|vector|normal|color|quat)\d*[hfd]?|string|token(\[\])?")
_ANIMATION = frozenset({"timeSamples", "spline"})
_VALUE_FIELDS = frozenset({"default", "targetPaths", *_ANIMATION})


def plain(value: Any) -> Any:
    """Convert a USD value to a scalar, tuple (quaternions real part first), numpy array or list; a block to None."""
    kind = type(value)
    if kind in _SCALARS:
        return value
    name = kind.__name__
    if name.startswith("Vec") and not name.endswith("Array"):
        return tuple(memoryview(value).tolist()) if not name.endswith("h") else tuple(value)
    if name.startswith("Quat") and not name.endswith("Array"):
        return (value.real, *plain(value.imaginary))
    if kind in (Vt.TokenArray, Vt.StringArray, Sdf.AssetPathArray, Sdf.TimeCodeArray) or name.startswith("Quat"):
        return [plain(value[index]) for index in range(len(value))]  # Iterating ends in a slow C++ exception.
    if name.endswith("Array") or name.startswith("Matrix"):
        return np.asarray(value)
    if kind is Sdf.AssetPath:
        return value.path
    return value.GetValue() if kind is Sdf.TimeCode else None


@cache
def _shared(fields: tuple[str, ...]) -> tuple[str, ...]:
    """Return one tuple for all specs that have the same fields, which saves memory."""
    return fields


@cache
def _is_simple(type_name: str, fields: tuple[str, ...]) -> bool:
    if type_name == "rel":
        return True
    return bool(_SIMPLE_TYPE.fullmatch(type_name)) and "default" in fields and _ANIMATION.isdisjoint(fields)


class Opinion:
    """One property spec: what a single layer authors for a property."""

    __slots__ = ("_spec", "_value", "fields", "is_relationship", "is_simple", "name", "owner", "type")

    def __init__(self, name: str, owner: SpecKey, spec: Any) -> None:
        self.name = name
        self.owner = owner
        self._spec = spec
        self._value: Any = _UNREAD
        self.is_relationship = type(spec) is Sdf.RelationshipSpec
        self.type = "rel" if self.is_relationship else sys.intern(str(spec.typeName))
        """The value type name, or "rel". Empty if Sdf does not know the type."""
        self.fields: tuple[str, ...] = _shared(tuple(spec.ListInfoKeys()))
        """The names of the fields that the spec has, such as "default"."""
        self.is_simple = _is_simple(self.type, self.fields)
        """Whether `value` is small, compares with `==`, and is all that the spec gives to the composed value."""

    @property
    def path(self) -> str:
        return f"{self.owner.path}.{self.name}"

    @property
    def uniform(self) -> bool:
        return bool(self._spec.variability == Sdf.VariabilityUniform)

    @property
    def custom(self) -> bool:
        return bool(self._spec.custom)

    @property
    def value(self) -> Any:
        """The default value, as `plain` gives it. None if there is none."""
        if self._value is not _UNREAD:
            return self._value
        value = None if self.is_relationship else plain(self._spec.default)
        if self.is_simple:  # To keep every array would hold each mesh of a binary layer in memory.
            self._value = value
        return value

    @property
    def has_value(self) -> bool:
        """Whether it gives a value, a block, time samples or targets, and does not merely declare the property."""
        return not _VALUE_FIELDS.isdisjoint(self.fields)

    @property
    def is_only_animated(self) -> bool:
        """Whether it has time samples or a spline, and no default value."""
        return "default" not in self.fields and not _ANIMATION.isdisjoint(self.fields)

    @property
    def targets(self) -> list[str]:
        """The paths that it adds to a relationship, in its own layer's namespace."""
        return [str(path) for path in listed(self._spec, "targetPaths")] if self.is_relationship else []

    @property
    def custom_data(self) -> dict[str, Any]:
        return dict(self._spec.customData)

    def site(self, part: Part = Part.VALUE, entry: str | None = None) -> Site:
        return Site(self.owner.layer, Address(self.path, part, None, entry))

    def values(self) -> Iterator[tuple[Part, float | None, Any]]:
        """The default and each time sample, as the part, the time and the value. Blocks are left out."""
        if self.value is not None:
            yield Part.VALUE, None, self.value
        if "timeSamples" in self.fields:
            for time, sample in self._spec.GetInfo("timeSamples").items():
                if (value := plain(sample)) is not None:
                    yield Part.SAMPLE, time, value
