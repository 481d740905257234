"""What the stage asks for, gathered in one walk, to hold against what Newton builds."""

from dataclasses import dataclass, field
from typing import Any

from pxr import Usd, UsdGeom, UsdPhysics

_SIM_APIS = (
    ("curve", UsdGeom.BasisCurves, "PhysicsCurvesDeformableSimAPI"),
    ("surface", UsdGeom.Mesh, "PhysicsSurfaceDeformableSimAPI"),
    ("volume", UsdGeom.TetMesh, "PhysicsVolumeDeformableSimAPI"),
)


@dataclass(slots=True)
class Authored:
    """Prims by path, in the order of the stage. Disabled ones are included."""

    bodies: dict[str, Any] = field(default_factory=dict)
    joints: dict[str, Any] = field(default_factory=dict)
    colliders: dict[str, Any] = field(default_factory=dict)
    sites: dict[str, Any] = field(default_factory=dict)
    roots: dict[str, Any] = field(default_factory=dict)
    deformables: dict[str, str] = field(default_factory=dict)
    """The family of each simulation geometry."""
    order: dict[str, int] = field(default_factory=dict)
    """The position of every prim on the stage."""
    physx: bool = False
    """Whether there is PhysX tuning for Newton to fall back on."""
    mujoco: bool = False


def survey(stage: Any) -> Authored:
    found = Authored()
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        path = str(prim.GetPath())
        found.order[path] = len(found.order)
        apis, type_name = applied_apis(prim), prim.GetTypeName()
        if not apis and not type_name.startswith(("Physics", "Mjc", "Material")):
            continue
        _classify(found, prim, path, apis)
        names = [type_name, *apis, *prim.GetAuthoredPropertyNames()]
        found.physx = found.physx or any(name.startswith(("physx", "omniphysics:", "state:")) for name in names)
        found.mujoco = found.mujoco or any(name.startswith(("Mjc", "mjc:")) for name in names)
    return found


def _classify(found: Authored, prim: Any, path: str, apis: list[str]) -> None:
    for members, belongs in (
        (found.bodies, prim.HasAPI(UsdPhysics.RigidBodyAPI)),
        (found.joints, prim.IsA(UsdPhysics.Joint)),
        (found.colliders, prim.HasAPI(UsdPhysics.CollisionAPI)),
        (found.roots, prim.HasAPI(UsdPhysics.ArticulationRootAPI)),
        (found.sites, "NewtonSiteAPI" in apis or "MjcSiteAPI" in apis),
    ):
        if belongs:
            members[path] = prim
    for family, schema, api in _SIM_APIS:
        if api in apis and prim.IsA(schema):
            found.deformables[path] = family


def applied_apis(prim: Any) -> list[str]:
    """Unlike GetAppliedSchemas, this keeps the names that no plugin declares."""
    return list(prim.GetPrimTypeInfo().GetAppliedAPISchemas())


def value_of(prim: Any, name: str) -> Any:
    attribute = prim.GetAttribute(name)
    return attribute.Get() if attribute else None


def is_off(prim: Any, switch: str) -> bool:
    return value_of(prim, switch) is False


def lineage(prim: Any) -> list[Any]:
    """The prim, then its ancestors, nearest first."""
    prims = []
    while prim and not prim.IsPseudoRoot():
        prims.append(prim)
        prim = prim.GetParent()
    return prims


def jointed_body(joint: Any, relationship: str) -> str | None:
    """The path of the enabled rigid body that one end of a joint holds, or None for the world."""
    targets = joint.GetRelationship(relationship).GetTargets()
    for prim in lineage(joint.GetStage().GetPrimAtPath(targets[0].GetPrimPath())) if targets else ():
        if not prim.IsActive():
            break
        if prim.HasAPI(UsdPhysics.RigidBodyAPI) and not is_off(prim, "physics:rigidBodyEnabled"):
            return str(prim.GetPath())
    return None


def has_lost_child(joint: Any) -> bool:
    """Whether a joint leads from a body to a target that is none. Newton then makes that body the world's child."""
    child = joint.GetRelationship("physics:body1")
    named = bool(child and child.GetTargets() and joint.GetRelationship("physics:body0"))
    return named and jointed_body(joint, "physics:body0") is not None and jointed_body(joint, "physics:body1") is None
