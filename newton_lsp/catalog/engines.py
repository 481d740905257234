"""The engines, each read from its table in `schemas/engines/`. `schemas/README.md` explains every key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from newton_lsp.base.data import ENGINE_NAMES, read_data

Behaviour = Literal[
    "converts attribute types",
    "couples only articulation joints",
    "drops drives without a limit",
    "ignores colliders on groups",
    "imports disabled articulations",
    "keeps invalid joint tuning",
    "keeps only the first parallel joint",
    "lets the user choose a solver",
    "needs the binding API on each collider",
    "overrides newton joint tuning",
    "puts every joint in the tree",
    "reads omniphysics materials",
    "refuses a joint without a child",
    "refuses a pinned link",
    "refuses joints that a root misses",
    "refuses nested roots",
    "replaces dynamic meshes with hulls",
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


@dataclass(frozen=True, slots=True)
class EngineTable:
    label: str
    precedence: Mapping[str, Sequence[PrecedenceRow]]
    plugins: Sequence[str] = ()
    namespaces: Sequence[str] = ()
    schema_files: Sequence[str] = ()
    schemaless_file: str = ""
    behaviours: Sequence[Behaviour] = ()
    reads: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ignores: Mapping[str, Sequence[str]] = field(default_factory=dict)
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
        return EngineTable(precedence={name: [PrecedenceRow(**row) for row in rows[name]] for name in rows}, **keys)

    @property
    def label(self) -> str:
        return self.table.label

    def does(self, behaviour: Behaviour) -> bool:
        return behaviour in self.table.behaviours

    def owns(self, attribute: str) -> bool:
        """Whether the attribute is in one of the engine's own namespaces."""
        return attribute.startswith(tuple(self.table.namespaces))

    def has_dropped(self, api: str, version: str) -> bool:
        return api in self.table.dropped_apis.get(version, ())
