"""The rows that say what an engine does with a value. `schemas/README.md` explains every key."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from newton_lsp.catalog.solvers import RESOLVERS, Resolver
from newton_lsp.catalog.versions import OLDEST, is_before


@dataclass(frozen=True, slots=True, eq=False)
class ImportRow:
    """A quantity that the importer reads into the model, and the solvers that then ignore it."""

    quantity: str
    into: str
    on: Sequence[str]
    attributes: Sequence[str]
    without: str = ""
    advice: str = ""
    ignored_by: Sequence[str] = ()
    ignored_on: Mapping[str, Sequence[str]] = field(default_factory=dict)
    refused_by: Sequence[str] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    needs_resolver: bool = True
    keeps_order: bool = False
    harmless_from: float = math.inf
    stand_in: str = ""
    is_minor: bool = False
    since: str = OLDEST
    before: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    keeps_degrees: bool = False

    def in_version(self, version: str) -> "ImportRow":
        """Return the row as it holds in one version of Newton."""
        return _in_version(self, version) if self.before else self

    def is_ignored_by(self, solver: str, prim_type: str) -> bool:
        return solver in self.ignored_by or solver in self.ignored_on.get(prim_type, ())

    def resolver_for(self, name: str) -> Resolver | None:
        """Return the resolver that the attribute is read through, or None if it is read without one."""
        return _owner(name) if self.needs_resolver else None

    def in_order(self, resolvers: Sequence[str]) -> list[str]:
        """Return the attributes that compete through these resolvers, strongest first."""
        owners = {name: self.resolver_for(name) for name in self.attributes}
        ranks = {name: resolvers.index(each.name) for name, each in owners.items() if each and each.name in resolvers}
        return list(ranks) if self.keeps_order else sorted(ranks, key=ranks.__getitem__)


@dataclass(frozen=True, slots=True, eq=False)
class IgnoredRow:
    """Attributes that the engine does not read, whichever solver it runs."""

    attributes: Sequence[str]
    consequence: str
    on: Sequence[str] = ()
    only_in_articulation: bool = False
    unless_set: str = ""
    matters_with: Sequence[str] = ()
    harmless_from: float = math.inf
    is_minor: bool = False
    instead: str = ""
    advice: str = ""

    @property
    def is_unconditional(self) -> bool:
        return not (self.on or self.only_in_articulation or self.unless_set)


@cache
def _owner(name: str) -> Resolver | None:
    return next((resolver for resolver in RESOLVERS.values() if resolver.owns(name)), None)


@cache
def _in_version(row: ImportRow, version: str) -> ImportRow:
    earlier = (keys for first, keys in row.before.items() if is_before(version, first))
    return replace(row, before={}, **{key: value for keys in earlier for key, value in keys.items()})
