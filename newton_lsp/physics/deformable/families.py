"""The kinds of deformable, and which prims Newton takes for their bodies and simulation geometry."""

from collections.abc import Iterator
from dataclasses import dataclass

from newton_lsp.physics.mechanisms.mechanism import BODY as RIGID_BODY
from newton_lsp.physics.mechanisms.mechanism import ROOT, is_fully_composed, may_collide
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.types import Prim


@dataclass(frozen=True, slots=True)
class Family:
    noun: str
    type: str
    api: str
    material_api: str


CABLE = Family("cable", "BasisCurves", "PhysicsCurvesDeformableSimAPI", "PhysicsCurvesDeformableMaterialAPI")
CLOTH = Family("cloth", "Mesh", "PhysicsSurfaceDeformableSimAPI", "PhysicsSurfaceDeformableMaterialAPI")
VOLUME = Family("soft body", "TetMesh", "PhysicsVolumeDeformableSimAPI", "PhysicsVolumeDeformableMaterialAPI")
FAMILIES = (CABLE, CLOTH, VOLUME)
SIM_APIS = tuple(family.api for family in FAMILIES)
MATERIAL_APIS = tuple(family.material_api for family in FAMILIES)

BODY = "PhysicsDeformableBodyAPI"
PARTICLES = "NewtonPointsDeformableSimAPI"
ENABLED, KINEMATIC, COLLISION_ENABLED = "physics:bodyEnabled", "physics:kinematicEnabled", "physics:collisionEnabled"


def family_of(prim: Prim) -> Family | None:
    """Return the family whose prim type and simulation API the prim has."""
    return next((family for family in FAMILIES if prim.has(family.api) and prim.has(family.type)), None)


def governing_body(prim: Prim) -> Prim | None:
    """Return the body whose settings reach a simulation geometry: the prim itself or its parent."""
    return next((each for each in (prim, prim.parent) if each and each.has(BODY)), None)


def enclosing_body(prim: Prim) -> Prim | None:
    """Return the deformable body at or above the prim, unless something rigid comes first."""
    nearest = prim.nearest(BODY, RIGID_BODY, ROOT)
    return nearest if nearest and nearest.has(BODY) else None


def geometries(body: Prim) -> list[Prim]:
    """Return the simulation geometry that a body governs. Newton takes the first."""
    return [prim for prim in (body, *body.children) if prim.live and family_of(prim) and governing_body(prim) is body]


def members(body: Prim) -> Iterator[Prim]:
    """Yield the body and the prims below it, without nested bodies of either kind."""
    pending = [body]
    while pending:
        prim = pending.pop()
        yield prim
        pending.extend(child for child in prim.children[::-1] if not child.has(BODY, RIGID_BODY, ROOT))


def simulated(prim: Prim) -> Family | None:
    """Return the prim's family, if Newton goes on to read its geometry."""
    family = family_of(prim)
    if family is None or not is_fully_composed(prim):
        return None
    body = governing_body(prim)
    if body and (body.has(RIGID_BODY) or geometries(body)[0] is not prim):
        return None
    return family if is_switched_on(body or prim) else None


def is_switched_on(body: Prim) -> bool:
    return body.flag(ENABLED) is not False and not body.flag(KINEMATIC)


def is_bare_volume(prim: Prim) -> bool:
    """Return whether the prim is a TetMesh that Newton takes for a soft body although no API says so."""
    return (
        prim.has(VOLUME.type)
        and not prim.has(*SIM_APIS)
        and target_of(prim.scene).engine_that("simulates bare tet meshes") is not None
        and is_fully_composed(prim)
        and enclosing_body(prim) is None
        and not any(map(is_physx_deformable, (prim, *prim.ancestors())))
    )


def is_soft_body(prim: Prim) -> bool:
    return simulated(prim) is VOLUME or (is_bare_volume(prim) and is_switched_on(prim))


def is_physx_deformable(prim: Prim) -> bool:
    return any(api.startswith(("OmniPhysics", "Physx")) and "Deformable" in api for api in prim.kind.applied)


def collides(geometry: Prim) -> bool | None:
    """Return whether a collider is authored anywhere in the geometry's body, or None if part of it is unknown."""
    if may_collide(geometry):
        return True
    body = governing_body(geometry)
    others = [prim for prim in members(body) if prim.live] if body else []
    if any(prim.has("PointBased") and may_collide(prim) for prim in others):
        return True
    return False if all(prim.complete for prim in others) else None


def followed_geometry(prim: Prim) -> Prim | None:
    """Return the simulation geometry of the body in which `prim` is a visual or a collider."""
    if not prim.has("PointBased") or (body := enclosing_body(prim)) is None:
        return None
    if prim.has(*SIM_APIS, PARTICLES) or is_physx_deformable(prim):
        return None
    return next((geometry for geometry in geometries(body)[:1] if simulated(geometry)), None)


def has_own_switches(prim: Prim) -> bool:
    """Return whether Newton reads `physics:bodyEnabled` and `physics:kinematicEnabled` on this prim."""
    if prim.has(BODY):
        return not prim.has(RIGID_BODY) and bool(geometries(prim))
    return is_bare_volume(prim) or (
        family_of(prim) is not None and is_fully_composed(prim) and governing_body(prim) is None
    )
