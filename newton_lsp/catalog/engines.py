"""The engines, each read from its table in `schemas/engines/`. `schemas/README.md` explains every key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from newton_lsp.base.data import ENGINE_NAMES, read_data
from newton_lsp.catalog.imports import IgnoredRow, ImportRow

Behaviour = Literal[
    "converts attribute types",
    "couples only articulation joints",
    "drops drives without a limit",
    "drops the inertia of a massless body",
    "ignores colliders on groups",
    "ignores stage units",
    "imports disabled articulations",
    "keeps invalid joint tuning",
    "keeps only one parallel joint",
    "lets the user choose a solver",
    "loses gravity to MuJoCo's scene API",
    "loses gravity to Newton's scene API",
    "needs the binding API on each collider",
    "overrides newton joint tuning",
    "puts every joint in the tree",
    "reads omniphysics materials",
    "refuses a joint without a child",
    "refuses a pinned link",
    "refuses joints that a root misses",
    "refuses nested roots",
    "replaces dynamic meshes with hulls",
    "reports all contacts for empty pairs",
    "scales the contact threshold",
    "simulates bare tet meshes",
    "tunes only articulation joints",
]


class PrecedenceRow(NamedTuple):
    """One attribute that an engine takes a joint quantity from. In a name, `*` stands for the axis."""

    attribute: str
    api: str = ""
    unset_at: float | None = None
    unset_unless: str = ""
    unset_only_with: str = ""
    overridden_only_by: Sequence[str] | None = None
    switched_off_by: str = ""
    negative_as: float | None = None
    at_most: str = ""
    drops: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class EngineTable:
    label: str
    precedence: Mapping[str, Sequence[PrecedenceRow]]
    plugins: Sequence[str] = ()
    namespaces: Sequence[str] = ()
    schema_files: Sequence[str] = ()
    schemaless_file: str = ""
    behaviours: Sequence[Behaviour] = ()
    version_behaviours: Mapping[str, Sequence[Behaviour]] = field(default_factory=dict)
    reads: Mapping[str, Sequence[str]] = field(default_factory=dict)
    imports_file: str = ""
    ignored: Sequence[IgnoredRow] = ()
    counts_at_default: Sequence[str] = ()
    ignored_colliders: Sequence[str] = ()
    ignored_instances: Sequence[str] = ()
    dropped_apis: Mapping[str, Sequence[str]] = field(default_factory=dict)
    tuned_axes: Mapping[str, Sequence[str]] = field(default_factory=dict)


class Engine(StrEnum):
    """There is one member for each table. The type checker is told of those that have rules of their own."""

    if TYPE_CHECKING:
        NEWTON = "newton"
        PHYSX = "physx"
    else:
        vars().update({name.upper(): name for name in ENGINE_NAMES})

    @cached_property
    def table(self) -> EngineTable:
        keys = read_data(f"engines/{self}")
        rows = keys.pop("precedence", {})
        precedence = {quantity: [PrecedenceRow(**row) for row in rows[quantity]] for quantity in rows}
        ignored = [IgnoredRow(**row) for row in keys.pop("ignored", ())]
        return EngineTable(precedence=precedence, ignored=ignored, **keys)

    @cached_property
    def imports(self) -> Mapping[str, ImportRow]:
        """The rows of its importer by quantity, if it has a choice of resolvers and solvers."""
        rows = read_data(f"engines/{self.table.imports_file}") if self.table.imports_file else {}
        return {quantity: ImportRow(quantity, **keys) for quantity, keys in rows.items()}

    @cached_property
    def imported_names(self) -> frozenset[str]:
        return frozenset(name for row in self.imports.values() for name in row.attributes)

    @cached_property
    def ignored_names(self) -> frozenset[str]:
        """The attributes that it reads nowhere."""
        return frozenset(name for row in self.table.ignored if row.is_unconditional for name in row.attributes)

    @cached_property
    def precedence(self) -> Mapping[str, Sequence[PrecedenceRow]]:
        """The attributes that it takes each quantity from, whether its own table or its importer's lists them."""
        imported = {quantity: list(map(PrecedenceRow, row.attributes)) for quantity, row in self.imports.items()}
        return {**imported, **self.table.precedence}

    @property
    def label(self) -> str:
        return self.table.label

    def does(self, behaviour: Behaviour, version: str = "") -> bool:
        return behaviour in self.table.behaviours or behaviour in self.table.version_behaviours.get(version, ())

    def owns(self, attribute: str) -> bool:
        """Whether the attribute is in one of the engine's own namespaces."""
        return attribute.startswith(tuple(self.table.namespaces))

    def has_dropped(self, api: str, version: str) -> bool:
        return api in self.table.dropped_apis.get(version, ())
