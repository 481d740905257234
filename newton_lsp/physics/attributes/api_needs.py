"""What an API needs of a prim in order to have an effect there. These facts depend only on types and APIs."""

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Kind, Schema
from newton_lsp.physics.deformable.families import SIM_APIS
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, EQUALITIES, ROOT

_BASES = {
    "MjcCollisionAPI": (COLLIDER,),
    "MjcEqualityAPI": EQUALITIES,
    "MjcEqualityConnectAPI": ("PhysicsSphericalJoint",),
    "MjcEqualityJointAPI": ("NewtonMimicAPI",),
    "MjcEqualityWeldAPI": ("PhysicsFixedJoint",),
    "MjcMeshCollisionAPI": ("PhysicsMeshCollisionAPI",),
    "PhysicsMassAPI": (BODY, COLLIDER),
    "PhysicsDeformableBodyAPI": SIM_APIS,
    "PhysxArticulationAPI": (ROOT,),
    "PhysxContactReportAPI": (BODY, COLLIDER, ROOT),
    "PhysxPhysicsDistanceJointAPI": ("PhysicsDistanceJoint",),
    "PhysxRigidBodyAPI": (BODY,),
}
_EXCLUSIVE = [{"NewtonMeshCollisionAPI", "NewtonSDFCollisionAPI"}, {"NewtonActuatorControlBaseAPI"}]
"""A prim may have only one API that is, or includes, a member of such a group."""


def bases_of(api: Schema) -> tuple[str, ...]:
    """Return the schemas that the API adds to without including them. The prim needs one of them."""
    tunes_collider = api.name.startswith("Physx") and api.name.endswith("CollisionAPI")
    return (COLLIDER,) if tunes_collider else _BASES.get(api.name, ())


def required_types(catalog: Catalog, api: Schema) -> list[tuple[str, ...]]:
    """Return groups of types, for the API and for each API that it includes. The prim must be one of each group."""
    family = [api, *(catalog.schemas[included.partition(":")[0]] for included in api.includes)]
    # USD lets a material API go on any prim, but engines look for it on a Material.
    usual = ("Material",) if api.physics and api.name.endswith("MaterialAPI") else ()
    return [types for types in (usual, *(each.applies_to for each in family)) if types]


def would_clash(api: Schema, kind: Kind, in_body: bool, in_articulation: bool) -> bool:
    """Return whether the API would give the prim a role that it cannot have, or that another prim has."""
    family = {api.name, *api.includes}
    added = family - kind.schemas
    part_of_body = in_body and BODY not in kind.schemas
    return (
        any(group & family and group & kind.schemas for group in _EXCLUSIVE)
        or (ROOT in added and in_articulation)
        or (COLLIDER in added and kind.type in ("Xform", "Scope"))
        or (in_body and not added.isdisjoint(SIM_APIS))
        or (part_of_body and "Gprim" in kind.schemas and not added.isdisjoint({BODY, "PhysxContactReportAPI"}))
    )
