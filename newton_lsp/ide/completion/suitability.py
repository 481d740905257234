"""Ranks the APIs that a prim could take by how likely the author is to want them."""

from collections.abc import Collection, Iterator
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from newton_lsp.catalog import entries
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Schema
from newton_lsp.catalog.versions import NEW_IN
from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.prims import target_engines
from newton_lsp.physics.attributes.api_needs import bases_of, required_types, would_clash
from newton_lsp.physics.target.data import Target
from newton_lsp.physics.target.reading import Authored, Blame, why_ignored

_NOT_APPLIED = frozenset({"APISchemaBase", "ClipsAPI", "ConnectableAPI", "ModelAPI", "PrimvarsAPI", "XformCommonAPI"})
"""These are interfaces of USD's C++ library, and are never listed in `apiSchemas`."""


class Fit(IntEnum):
    EXTENDS = auto()
    """It adds to an API that the prim has."""
    MEANT = auto()
    """It is meant for prims of this type."""
    OTHER_ENGINE = auto()
    POSSIBLE = auto()
    """It names no type that it is for."""
    NOT_PHYSICS = auto()
    IDLE = auto()
    """USD allows it, but on the prim as it stands it would do nothing, or clash."""


class Setting(NamedTuple):
    """The candidates depend on these facts, besides the prim's own type and APIs."""

    engines: tuple[Engine, ...]
    is_chosen: bool
    """True if the settings or the scene name the engines. Another engine's attributes would then be reported."""
    target: Target
    in_body: bool
    in_articulation: bool

    @staticmethod
    def of(context: Context) -> "Setting":
        snapshot, owner = context.snapshot, context.owner
        facts = owner.facts if owner else None
        # Whoever types an engine's namespace wants it, perhaps to port the asset.
        asked_for = any(engine.owns(context.typed.lower()) for engine in Engine)
        return Setting(
            tuple(target_engines(snapshot)),
            not asked_for and snapshot.target.is_named,
            snapshot.target,
            bool(facts and facts.body),
            bool(facts and facts.articulation),
        )

    def reads(self, readers: Collection[Engine]) -> bool:
        """Return False if the engines are chosen and none of them is among `readers`."""
        return not self.is_chosen or not readers or any(engine in self.engines for engine in readers)

    def deprecates(self, deprecation: entries.Deprecation | None) -> bool:
        """Return whether a name is deprecated in the target. It is not while Newton lacks its replacement."""
        return deprecation is not None and not self.target.lacks(deprecation.replacement or "")

    def needed_version(self, *names: str) -> str:
        """Return a note such as "needs Newton 1.9" if the target's Newton lacks one of the names, and else ""."""
        lacked = [name for name in names if Engine.NEWTON in self.engines and self.target.lacks(name)]
        return f"needs Newton {NEW_IN[lacked[0]]}" if lacked else ""

    def ignorer(self, kind: entries.Kind, name: str) -> str | None:
        """Return the engine or solver that would ignore the attribute on such a prim, unless some target acts on it."""
        # An attribute that needs another beside it is not lost yet, so every other counts as set.
        prim = Authored(kind, lambda _: True, self.in_articulation)
        found = [why_ignored(engine, self.target, prim, name) for engine in self.engines]
        if not found[0] or not all(found):
            return None
        return self.target.solver.class_name if found[0].blame is Blame.SOLVER else self.engines[0].label


class Suited(NamedTuple):
    entry: str
    """This is the text for `apiSchemas`. It includes the instance name, unless the user has to choose that."""
    schema: Schema
    fit: Fit


@lru_cache(maxsize=64)
def suited_apis(catalog: Catalog, kind: entries.Kind, setting: Setting) -> list[Suited]:
    """Return the APIs that such a prim could still take, the likeliest first. All suit a prim of unknown type."""
    typed = catalog.schemas.get(kind.type)
    lineage = (typed.name, *typed.bases) if typed else ()
    ranked = []
    for schema in catalog.schemas.values():
        if not schema.is_api or not is_current(schema, setting):
            continue
        required = required_types(catalog, schema)
        if typed and any(kind.schemas.isdisjoint(types) for types in required):
            continue
        fit = _fit(
            schema, kind, setting, {name for types in required for name in types if not typed or name in lineage}
        )
        distance = min((lineage.index(name) for types in required for name in types if name in lineage), default=0)
        # Newton's own schemas have the newer names for much of what MuJoCo's declare.
        order = fit, schema.engine is not None, distance, schema.name.startswith("Mjc")
        ranked += [(order, Suited(entry, schema, fit)) for entry in _entries(catalog, schema, kind)]
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0]) if each.entry not in kind.applied]


def is_current(schema: Schema, setting: Setting) -> bool:
    dropped = schema.engine and schema.engine.has_dropped(schema.name, setting.target.physx_version)
    return not (setting.deprecates(schema.deprecation) or dropped or schema.name in _NOT_APPLIED)


def _fit(schema: Schema, kind: entries.Kind, setting: Setting, meant_for: set[str]) -> Fit:
    if not schema.physics:
        return Fit.NOT_PHYSICS
    bases = bases_of(schema)
    extends = not kind.schemas.isdisjoint((*bases, *schema.includes))
    if would_clash(schema, kind, setting.in_body, setting.in_articulation) or setting.needed_version(schema.name):
        return Fit.IDLE
    if kind.type and not extends:
        # Joints, materials and the like take only the APIs that name them.
        in_space = not kind.schemas.isdisjoint({"Xformable", "Scope"})
        if (bases and schema.engine) or not (in_space or meant_for - {"Imageable"}):
            return Fit.IDLE
    if not meant_for and not extends:
        return Fit.POSSIBLE
    if schema.engine and schema.engine not in setting.engines:
        return Fit.OTHER_ENGINE
    return Fit.EXTENDS if extends else Fit.MEANT


def _entries(catalog: Catalog, schema: Schema, kind: entries.Kind) -> Iterator[str]:
    if schema.multiple and schema.instances:
        yield from (f"{schema.name}:{instance}" for instance in catalog.instances_for(schema.name, kind))
    else:
        yield schema.name
