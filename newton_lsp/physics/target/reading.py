"""Says what an engine does with an authored attribute, by following the rows of its tables.

It reads plain values, so that the rules in the stage worker and the editor's features get the same answer.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Kind
from newton_lsp.catalog.imports import IgnoredRow, ImportRow
from newton_lsp.catalog.solvers import Resolver, Solver
from newton_lsp.physics.target.data import Target

_AXES = ("angular", "linear", "transX", "transY", "transZ", "rotX", "rotY", "rotZ")


class Authored(NamedTuple):
    """What one prim says."""

    kind: Kind
    value: Callable[[str], object]
    """It returns an attribute's authored value, or None."""
    in_articulation: bool = True

    def is_set(self, name: str) -> bool:
        """Whether the attribute has a value. An offset of -inf asks for the engine's default, and so is none."""
        return self.value(name) not in (None, -math.inf)


class Blame(Enum):
    """What a value is lost to."""

    ENGINE = auto()
    PRIM_TYPE = auto()
    RESOLVER = auto()
    SOLVER = auto()


class Ignored(NamedTuple):
    blame: Blame
    row: ImportRow | IgnoredRow


def why_ignored(engine: Engine, target: Target, prim: Authored, name: str) -> Ignored | None:
    """Return why the attribute has no effect on this prim, if a row says so. Being overridden does not count."""
    for ignored in _ignored_rows(engine).get(name, ()):
        if _holds(ignored, prim):
            return Ignored(Blame.ENGINE, ignored)
    row = import_row(engine, name)
    if row is None:
        return None
    row = row.in_version(target.newton_version)
    if not prim.kind.is_one_of(row.on):
        is_other_joint = "PhysicsJoint" in prim.kind.schemas and row.on[0].endswith("Joint")
        return Ignored(Blame.PRIM_TYPE, row) if is_other_joint else None
    if lacks_resolver(engine, target, name):
        return Ignored(Blame.RESOLVER, row)
    return Ignored(Blame.SOLVER, row) if row.is_ignored_by(target.solver.name, prim.kind.type) else None


def solver_ignores(solver: Solver, quantity: str, prim_type: str = "") -> bool:
    """Whether one of Newton's solvers ignores a quantity of the importer's table, such as "armature"."""
    return Engine.NEWTON.imports[quantity].is_ignored_by(solver.name, prim_type)


def lacks_resolver(engine: Engine, target: Target, name: str) -> bool:
    """Return whether the engine reads an attribute through a resolver that the target leaves out."""
    row = import_row(engine, name)
    resolver = row.resolver_for(name) if row else None
    return resolver is not None and resolver.name not in target.resolvers


def import_row(engine: Engine, name: str) -> ImportRow | None:
    return _import_rows(engine).get(name)


@cache
def listed_names(engine: Engine) -> frozenset[str]:
    """Return the attributes that the engine's rows speak of, on every axis."""
    return frozenset({*_import_rows(engine), *_ignored_rows(engine)})


def rivals(engine: Engine, resolvers: Sequence[str], prim: Authored, name: str) -> list[str]:
    """Return the authored attributes that the importer finds for the same quantity as `name`, strongest first."""
    row = import_row(engine, name)
    if row is None:
        return []
    axes = [axis for axis in _AXES if axis in name.split(":")] or _AXES
    return [
        each
        for each in _on_axes(row.in_order(resolvers), axes)
        if prim.is_set(each) and not any(_holds(ignored, prim) for ignored in _ignored_rows(engine).get(each, ()))
    ]


def _holds(row: IgnoredRow, prim: Authored) -> bool:
    if row.on and not prim.kind.is_one_of(row.on):
        return False
    if row.only_in_articulation and not prim.in_articulation:
        return False
    return not (row.unless_set and prim.is_set(row.unless_set))


def _on_axes(templates: Iterable[str], axes: Sequence[str] = _AXES) -> list[str]:
    return list(dict.fromkeys(template.replace("*", axis) for template in templates for axis in axes))


@cache
def _import_rows(engine: Engine) -> Mapping[str, ImportRow]:
    return {name: row for row in engine.imports.values() for name in _on_axes(row.attributes)}


@cache
def _ignored_rows(engine: Engine) -> Mapping[str, Sequence[IgnoredRow]]:
    rows: dict[str, list[IgnoredRow]] = {}
    for row in engine.table.ignored:
        for name in _on_axes(row.attributes):
            rows.setdefault(name, []).append(row)
    return rows


def assumed_resolver(target: Target, name: str) -> Resolver | None:
    """Return the resolver that an attribute needs, if `add_usd` omits it and nothing says that it is passed."""
    row = import_row(Engine.NEWTON, name) if "newton-resolvers" in target.assumed else None
    resolver = row.resolver_for(name) if row else None
    return resolver if resolver and not resolver.is_default else None
