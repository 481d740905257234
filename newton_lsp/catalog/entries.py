"""The catalog's entries. Plain data: they pickle, and reading them needs no pxr."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from newton_lsp.catalog.engines import Engine
from newton_lsp.syntax.changes import Value

INSTANCE = "__INSTANCE_NAME__"


@dataclass(frozen=True, slots=True)
class Range:
    """The valid values of a number, or of each component of a vector or array. NaN is never valid."""

    low: float = -math.inf
    high: float = math.inf
    low_open: bool = True
    high_open: bool = True
    multiple_of: int | None = None

    def holds(self, number: float) -> bool:
        above = number > self.low if self.low_open else number >= self.low
        below = number < self.high if self.high_open else number <= self.high
        return above and below and (self.multiple_of is None or number % self.multiple_of == 0)


@dataclass(frozen=True, slots=True)
class Sentinel:
    """A value with a special meaning. One that is not `writable` is a fallback that must not be authored."""

    value: float
    meaning: str
    writable: bool = True


@dataclass(frozen=True, slots=True)
class Unit:
    """The exponents of the stage's units. If `linear` is set, it is the unit on a sliding axis."""

    mass: int = 0
    length: int = 0
    time: int = 0
    degrees: int = 0
    radians: int = 0
    linear: Unit | None = None


@dataclass(frozen=True, slots=True)
class Deprecation:
    replacement: str | None
    engine_warns: bool
    on_material: bool = False
    """Whether the replacement belongs on the bound physics material."""
    since: str = ""
    """The first version of the engine that knows the replacement, if some version that is in use does not."""


@dataclass(frozen=True, slots=True)
class Property:
    name: str
    schema: str
    """The type or API that declares it, with the instance if there is one. Empty for a name that no schema has."""
    type: str
    """An Sdf value type name, or "rel"."""
    uniform: bool = False
    default: Value | None = None
    tokens: tuple[str, ...] = ()
    doc: str = ""
    range: Range | None = None
    sentinels: tuple[Sentinel, ...] = ()
    placeholder: Value | None = None
    """A valid value to write where the default is missing or would itself be flagged."""
    readers: frozenset[Engine] = frozenset()
    bare: bool = False
    """Whether its engine reads it although its API is not applied."""
    deprecation: Deprecation | None = None
    consequence: str = ""
    """What the engine does with an invalid value, to follow "or": "Newton falls back to 64"."""
    other_consequences: tuple[tuple[str, str], ...] = ()
    """Each holds in its place while this other attribute is authored, or for "no API", while the prim lacks that."""
    unit: Unit | None = None
    """The unit is None for a plain number, and where it is not known."""
    applies_to: tuple[str, ...] = ()
    """For a name that no schema has, the prim types it is read on. If there are none, it is read on any."""

    def sentinel(self, number: float) -> Sentinel | None:
        return next((sentinel for sentinel in self.sentinels if sentinel.value == number), None)

    def accepts(self, number: float) -> bool:
        """Whether the number may be authored: a writable sentinel, or in range."""
        if sentinel := self.sentinel(number):
            return sentinel.writable
        return self.range is None or self.range.holds(number)

    @property
    def initial(self) -> Value | None:
        """The value that completion inserts. None where only the user can know one, as for targets and arrays."""
        return self.default if self.placeholder is None else self.placeholder


@dataclass(frozen=True, slots=True)
class Schema:
    name: str
    is_api: bool
    properties: Mapping[str, Property]
    """The properties that it declares or inherits, without those of `includes`. A name may contain `INSTANCE`."""
    doc: str = ""
    concrete: bool = False
    multiple: bool = False
    bases: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    """The APIs that are applied along with it."""
    applies_to: tuple[str, ...] = ()
    """The prim types an API fits, with their subtypes. If there are none, it fits any."""
    instances: tuple[str, ...] = ()
    """The instance names of a multiple-apply API. If there are none, any name is allowed."""
    physics: bool = False
    engine: Engine | None = None
    """The engine whose own schema this is."""
    deprecation: Deprecation | None = None
    joint_instances: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For an API applied per joint axis, the instances that are read on each joint type."""
    open: bool = False
    """Whether its engine reads more attributes on such a prim than are listed here."""


@dataclass(frozen=True, slots=True)
class MetadataField:
    name: str
    """The name as it is spelled in USDA text: `doc`, `variants`, `inherits`."""
    type: str
    """An Sdf value type name, "dictionary", or "path", "reference" or "relocates". Of a list, the type ends in []."""
    doc: str
    applies_to: frozenset[str]
    """Some of "layer", "prim", "attribute" and "relationship"."""
    tokens: tuple[str, ...] = ()
    """The usual values. `kind` may take others."""
    list_op: bool = False
    """Whether it takes `prepend`, `append` and `delete`."""
    default: Value | None = None
    """The value that holds when it is not authored, where there is one."""


@dataclass(frozen=True, slots=True, eq=False)
class Kind:
    """What a prim of one type with one list of applied APIs is. Shared by all such prims."""

    type: str
    applied: tuple[str, ...]
    """The API entries as authored, unknown ones too."""
    schemas: frozenset[str]
    """The type and its bases, and every API applied or included, both with and without its instance name."""
    properties: Mapping[str, Property]

    def is_one_of(self, schemas: Iterable[str]) -> bool:
        """Whether it has one of these APIs or exactly one of these types: a hinge is not a generic `PhysicsJoint`."""
        return any(name in self.schemas if name.endswith("API") else name == self.type for name in schemas)

    def instances(self, api: str) -> list[str]:
        prefix = api + ":"
        return sorted(name.removeprefix(prefix) for name in self.schemas if name.startswith(prefix))
