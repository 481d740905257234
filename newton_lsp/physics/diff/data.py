"""What a diff compares and what it finds. It pickles, and can be read without OpenUSD or numpy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import Parameter
from newton_lsp.physics.robot.compare import Key
from newton_lsp.physics.space.geometry import Vector
from newton_lsp.physics.space.poses import Pose

Values: TypeAlias = dict[Key, Parameter[object]]

UNKNOWN = "unknown"
"""This stands for a value that depends on something that cannot be read."""
MASS_PROPERTIES = ("mass", "centre of mass", "inertia")


class ScaledPose(NamedTuple):
    """Where a prim is in the world."""

    pose: Pose
    scale: Vector


class Parent(NamedTuple):
    """The joint that holds a body, and the body at its other end, which is None for the world."""

    joint: str
    body: str | None


class Repeat(NamedTuple):
    """A prim that is composed from the same specs as an earlier one. What is below it is not read."""

    original: str
    placement: ScaledPose


class Variant(NamedTuple):
    prim: str
    selections: str
    """The variant with those that it lies in, as a layer spells them."""


@dataclass(frozen=True)
class Version:
    """One version of an asset. With the defaults, it is a file that does not exist."""

    values: Mapping[Engine, Values] = field(default_factory=dict)
    """What each engine reads. A quantity is an attribute's name, or starts with a role, as "body mass" does."""
    derived: Mapping[Engine, Values] = field(default_factory=dict)
    """What follows from those values."""
    targets: frozenset[Engine] = frozenset()
    placements: Mapping[str, ScaledPose] = field(default_factory=dict)
    """The placements of the prims that have physics, and of their ancestors."""
    parents: Mapping[str, Parent] = field(default_factory=dict)
    actuated: Mapping[str, list[str]] = field(default_factory=dict)
    """The joints that each actuator moves."""
    unresolved: frozenset[str] = frozenset()
    """The topmost prims with an arc that cannot be followed. For a sublayer, that is "/"."""
    repeats: Mapping[str, Repeat] = field(default_factory=dict)
    variants: Mapping[Variant, "Version"] = field(default_factory=dict)
    """For each unselected variant, the part of the asset that it bears on."""
    variants_left_out: int = 0
    """The number of variants past the limit on how many are composed."""

    def with_variant(self, variant: Variant) -> "Version":
        """Return this version as it is with a variant selected, apart from the values that are derived."""
        part = self.variants.get(variant, Version())
        values = {
            engine: {key: value for key, value in own.items() if key.prim not in part.roles}
            | part.values.get(engine, {})
            for engine, own in self.values.items()
        }
        placements, parents = {**self.placements, **part.placements}, {**self.parents, **part.parents}
        return Version(values, {}, self.targets, placements, parents, unresolved=self.unresolved | part.unresolved)

    @cached_property
    def loaded_joints(self) -> set[str]:
        """The joints whose load is known."""
        return {prim for values in self.derived.values() for prim, quantity in values if quantity.endswith("inertia")}

    @cached_property
    def roles(self) -> dict[str, set[str]]:
        """What each prim is, such as "body" and "collider"."""
        roles: dict[str, set[str]] = {}
        for prim, quantity in next(iter(self.values.values()), {}):
            role, space, _ = quantity.partition(" ")
            if space and prim != "/":
                roles.setdefault(prim, set()).add(role)
        return roles

    def parameter(self, prim: str, quantity: str) -> Parameter[object] | None:
        """Return a parameter on which the engines agree, or None if there is none."""
        return next(iter(self.values.values()), {}).get(Key(prim, quantity))

    def value(self, prim: str, quantity: str) -> object:
        parameter = self.parameter(prim, quantity)
        return parameter.value if parameter else None


class Change(NamedTuple):
    prim: str
    role: str
    """What the prim is here, such as "body", "joint" or "transform". It is empty for an attribute."""
    quantity: str
    old: Parameter[object] | None
    """None, as for `new`, where that version has no such value."""
    new: Parameter[object] | None
    engine: Engine | None = None
    """The engine for which alone it holds."""
    is_whole: bool = False
    """Whether the quantity is a whole thing that was added or removed, such as a body. Its value describes it."""

    @property
    def unit(self) -> str:
        return next((side.unit for side in (self.new, self.old) if side and side.unit), "")


class Section(NamedTuple):
    """The changes to one prim, and what follows from them."""

    prim: str | None
    """None for the last section, which has the effects that no single prim accounts for."""
    causes: list[Change]
    effects: list[Change]
    variant: str = ""
    """The selections with which alone these changes show, if they lie in an unselected variant."""


def lineage(path: str) -> list[str]:
    """List a path and then its ancestors, up to and including "/"."""
    paths = [path]
    while paths[-1] != "/":
        paths.append(paths[-1].rpartition("/")[0] or "/")
    return paths
