"""Makes one change of a thing that was added or removed, in place of one for each of its values."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from newton_lsp.base.counting import count
from newton_lsp.physics.attributes.parameters import Parameter
from newton_lsp.physics.diff.data import UNKNOWN, Change, Version, lineage
from newton_lsp.physics.diff.wording import counted_roles, spelt

_JOINT_PART = re.compile(r"((?:\w+ )?drive|mimic|(?:rot|trans)[XYZ]) (.+)")


class _Whole(NamedTuple):
    prim: str
    role: str
    version: Version
    """The only version that has it."""


class Wholes:
    """The bodies, joints and other things that only one of two versions has."""

    def __init__(self, old: Version, new: Version) -> None:
        self.old, self.new = old, new
        self._wholes = [
            _Whole(prim, role, version)
            for version in (old, new)
            for prim, roles in version.roles.items()
            for role in sorted(roles - self._other(version).roles.get(prim, set()))
        ]
        self._keys = {(whole.prim, whole.role) for whole in self._wholes}
        self._has_bodies = any(whole.role == "body" for whole in self._wholes)

    def covers(self, change: Change) -> bool:
        """Return whether the change goes without saying, since the thing that it belongs to was added or removed."""
        if change.role == "stage":
            return not (self.old.values and self.new.values)
        if (change.role, change.quantity) == ("articulation", "bodies") and self._has_bodies:
            return True
        if change.role:
            return (change.prim, change.role) in self._keys
        return (change.prim in self.old.roles) != (change.prim in self.new.roles)

    def gap_over(self, path: str, version: Version) -> str | None:
        """Return the prim at or above the path at which this version alone has an arc that cannot be followed."""
        gaps = (each for each in lineage(path) if each in version.unresolved)
        return next((gap for gap in gaps if gap not in self._other(version).unresolved), None)

    def hides_bodies(self, version: Version) -> bool:
        """Return whether a body of the other version may be in a layer that this one cannot read."""
        absent = (whole for whole in self._wholes if whole.role == "body" and whole.version is not version)
        return any(self.gap_over(whole.prim, version) for whole in absent)

    def changes(self) -> Iterator[Change]:
        """Yield a change for each thing. A body's colliders go with it, and all that one gap may hide go together."""
        hidden: dict[tuple[str, bool], list[str]] = {}
        colliders = Counter(self._body_that_takes(whole) for whole in self._wholes)
        for whole in self._wholes:
            is_new = whole.version is self.new
            if gap := self.gap_over(whole.prim, self._other(whole.version)):
                hidden.setdefault((gap, is_new), []).append(whole.role)
            elif not self._body_that_takes(whole):
                noun, description = _described(whole, colliders[whole.prim])
                yield _whole_change(whole.prim, whole.role, noun, description, is_new)
        for (gap, is_new), roles in hidden.items():
            known, unknown = Parameter(counted_roles(roles)), Parameter(UNKNOWN)
            yield Change(gap, "gap", "contents", *((unknown, known) if is_new else (known, unknown)))

    def _body_that_takes(self, whole: _Whole) -> object:
        """Return the path of the body that a collider was added or removed with, or None."""
        body = whole.version.value(whole.prim, "collider body") if whole.role == "collider" else None
        return body if (body, "body") in self._keys else None

    def _other(self, version: Version) -> Version:
        return self.new if version is self.old else self.old


def with_parts_folded(changes: list[Change]) -> Iterator[Change]:
    """Make one change of a joint's added or removed drive, mimic or axis. A new type accounts for its own axes."""
    retyped = {change.prim for change in changes if (change.role, change.quantity) == ("joint", "type")}
    parts: dict[tuple[str, str, bool], dict[str, Parameter[object]]] = {}
    for change in changes:
        only = change.old or change.new
        if change.role != "joint" or only is None or (change.old and change.new):
            yield change
        elif match := _JOINT_PART.fullmatch(change.quantity):
            parts.setdefault((change.prim, match[1], change.old is None), {})[match[2]] = only
        elif change.prim not in retyped:
            yield change
    for (prim, part, is_new), values in parts.items():
        yield _whole_change(prim, "joint", part, _listed(values), is_new)


def _whole_change(prim: str, role: str, noun: str, description: str, is_new: bool) -> Change:
    old, new = (None, Parameter(description)) if is_new else (Parameter(description), None)
    return Change(prim, role, noun, old, new, is_whole=True)


def _described(whole: _Whole, colliders: int) -> tuple[str, str]:
    """Return what to call a thing, and a few words about it."""

    def value(quantity: str) -> object:
        return whole.version.value(whole.prim, f"{whole.role} {quantity}")

    def parameters(*quantities: str) -> dict[str, Parameter[object]]:
        found = {name: whole.version.parameter(whole.prim, f"{whole.role} {name}") for name in quantities}
        return {name: parameter for name, parameter in found.items() if parameter}

    match whole.role:
        case "body":
            mass = _listed(parameters("mass"))
            return "body", ", ".join(filter(None, (mass, count(colliders, "collider") if colliders else "")))
        case "joint":
            ends = (str(value(end) or "the world").rpartition("/")[2] for end in ("body0", "body1"))
            return "joint", f"{value('type')} from {' to '.join(ends)}"
        case "collider":
            sizes = _listed(parameters("size", "radius", "height")) or value("mesh")
            return "collider", f"{value('shape')}, {sizes}" if sizes else str(value("shape"))
        case "site":
            return "site", str(value("type"))
        case "material":
            return "material", _listed(parameters("static friction", "dynamic friction", "restitution"))
        case "deformable":
            return "deformable", f"{value('family')}, {value('mesh')}"
        case "articulation":
            return "articulation", count(int(str(value("bodies"))), "body", "bodies")
    return "prim", str(value("type"))


def _listed(parameters: dict[str, Parameter[object]]) -> str:
    """List the values by name, but for those that are 0 or unlimited."""
    telling = {name: each for name, each in parameters.items() if each.value not in (0, math.inf, -math.inf)}
    return ", ".join(f"{name} {spelt(name, parameter)}" for name, parameter in telling.items())
