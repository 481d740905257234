"""Which APIs a prim could take, and how likely each is to be wanted."""

from collections.abc import Collection, Iterator
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from newton_lsp.catalog import entries
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Engine, Schema
from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.prims import target_engines
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.physics.mechanism import BODY, COLLIDER, ROOT

_NOT_APPLIED = frozenset({"APISchemaBase", "ClipsAPI", "ConnectableAPI", "ModelAPI", "PrimvarsAPI", "XformCommonAPI"})
"""Interfaces of USD's C++ that are no entries of `apiSchemas`."""

_DEFORMABLES = tuple(f"Physics{each}DeformableSimAPI" for each in ("Curves", "Surface", "Volume"))
_BASES = {
    "PhysicsMassAPI": (BODY, COLLIDER),
    "PhysicsDeformableBodyAPI": _DEFORMABLES,
    "PhysxArticulationAPI": (ROOT,),
    "PhysxContactReportAPI": (BODY, COLLIDER, ROOT),
    "PhysxPhysicsDistanceJointAPI": ("PhysicsDistanceJoint",),
    "PhysxRigidBodyAPI": (BODY,),
}
"""APIs that add to another schema without including it. PhysX's collision APIs are known by their names."""
_RIVALS = [
    {"NewtonMeshCollisionAPI", "NewtonSDFCollisionAPI"},
    {"NewtonActuatorControlBaseAPI"},
]
"""A prim may have only one API that is, or includes, a member of such a group."""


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
    """What changes the candidates apart from the prim's own kind."""

    engines: tuple[Engine, ...]
    is_chosen: bool
    """Whether the settings or the physics scene name the engines, so that another's attributes would be reported."""
    physx_version: str
    in_body: bool
    in_articulation: bool

    @staticmethod
    def of(context: Context) -> "Setting":
        snapshot, owner = context.snapshot, context.owner
        facts = owner.facts if owner else None
        # Whoever types an engine's namespace wants it, perhaps to port the asset.
        asked_for = context.typed.lower().startswith(tuple(Engine))
        return Setting(
            tuple(target_engines(snapshot)),
            not asked_for and (snapshot.settings.options.target != "auto" or _scene_names_engine(snapshot)),
            snapshot.settings.options.physx_version,
            bool(facts and facts.body),
            bool(facts and facts.articulation),
        )

    def reads(self, readers: Collection[Engine]) -> bool:
        """False only if that choice rules out all of them."""
        return not self.is_chosen or not readers or any(engine in self.engines for engine in readers)


class Suited(NamedTuple):
    entry: str
    """With its instance name, unless that is the user's to choose."""
    schema: Schema
    fit: Fit


@lru_cache(maxsize=64)
def suited_apis(catalog: Catalog, kind: entries.Kind, setting: Setting) -> list[Suited]:
    """The APIs that such a prim could still take, the likeliest first. Any suits a prim whose type is not known."""
    typed = catalog.schemas.get(kind.type)
    lineage = (typed.name, *typed.bases) if typed else ()
    ranked = []
    for schema in catalog.schemas.values():
        if not schema.is_api or not is_current(schema, setting):
            continue
        demands = _demands(catalog, schema)
        if typed and any(kind.schemas.isdisjoint(types) for types in demands):
            continue
        fit = _fit(schema, kind, setting, {name for types in demands for name in types if not typed or name in lineage})
        distance = min((lineage.index(name) for types in demands for name in types if name in lineage), default=0)
        order = fit, schema.engine is not None, distance
        ranked += [(order, Suited(entry, schema, fit)) for entry in _entries(catalog, schema, kind)]
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0]) if each.entry not in kind.applied]


def is_current(schema: Schema, setting: Setting) -> bool:
    dropped = schema.name == "PhysxJointAPI" and setting.physx_version != "0.6"
    return not (schema.deprecation or dropped or schema.name in _NOT_APPLIED)


def _scene_names_engine(snapshot: Snapshot) -> bool:
    schemas = snapshot.catalog.schemas
    apis = (api for prim in snapshot.composition.prims.values() if prim.type == "PhysicsScene" for api in prim.apis)
    return any(api in schemas and schemas[api].engine for api in apis)


def _fit(schema: Schema, kind: entries.Kind, setting: Setting, meant_for: set[str]) -> Fit:
    if not schema.physics:
        return Fit.NOT_PHYSICS
    family = {schema.name, *schema.includes}
    tunes_collider = schema.name.startswith("Physx") and schema.name.endswith("CollisionAPI")
    bases = (COLLIDER,) if tunes_collider else _BASES.get(schema.name, ())
    extends = not kind.schemas.isdisjoint((*bases, *schema.includes))
    if _clashes(family, kind, setting):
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


def _clashes(family: set[str], kind: entries.Kind, setting: Setting) -> bool:
    """Whether the APIs would give the prim a role that it cannot have, or that something else has."""
    added = family - kind.schemas
    part_of_body = setting.in_body and BODY not in kind.schemas
    return (
        any(group & family and group & kind.schemas for group in _RIVALS)
        or (ROOT in added and setting.in_articulation)
        or (COLLIDER in added and kind.type in ("Xform", "Scope"))
        or (setting.in_body and not added.isdisjoint(_DEFORMABLES))
        or (part_of_body and "Gprim" in kind.schemas and not added.isdisjoint({BODY, "PhysxContactReportAPI"}))
    )


def _demands(catalog: Catalog, schema: Schema) -> list[tuple[str, ...]]:
    """For the API and each that it includes, the types of which the prim must be one."""
    family = [schema, *(catalog.schemas[api.partition(":")[0]] for api in schema.includes)]
    # USD lets a material API go on any prim, but engines look for it on a Material.
    usual = ("Material",) if schema.physics and schema.name.endswith("MaterialAPI") else ()
    return [types for types in (usual, *(each.applies_to for each in family)) if types]


def _entries(catalog: Catalog, schema: Schema, kind: entries.Kind) -> Iterator[str]:
    if schema.multiple and schema.instances:
        yield from (f"{schema.name}:{instance}" for instance in catalog.instances_for(schema.name, kind))
    else:
        yield schema.name
