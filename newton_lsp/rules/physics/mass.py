"""Mass properties that are impossible, missing or never read."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related, Tag
from newton_lsp.physics.attributes.declarations import misfits
from newton_lsp.physics.bodies.fit import inertia_matters
from newton_lsp.physics.bodies.inertia import DEFAULT_DENSITY
from newton_lsp.physics.bodies.mass import (
    DENSITY,
    DIAGONAL_INERTIA,
    MASS,
    MASS_API,
    NEWTON_INERTIA,
    authored_amount,
    breaks_inertia_triangle,
    has_inertia,
    has_own_density,
    is_deformable,
    newton_tensor,
    parts_of,
    principal_moments,
    why_impossible,
)
from newton_lsp.physics.bodies.scenery import collider_left_behind, is_in_robot_without_collider
from newton_lsp.physics.mechanisms.loose_links import loose_frames
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, body_of, is_dynamic, is_welded
from newton_lsp.physics.target.mujoco import is_refused_as_massless
from newton_lsp.rules.fixes import Edit, fix, move
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import hint, info, join, show, tidy, warning
from newton_lsp.stage.types import Prim, Scene


@rule("PHYSICS.MAS.002", "impossible-inertia", on=MASS_API, partial=True)
def impossible_inertia(prim: Prim) -> Iterator[Finding]:
    """No real body has this inertia.

    No principal moment is negative, and none exceeds the sum of the other two. The usual cause is a slipped exponent,
    or in `newton:inertia` URDF's order (Ixx, Ixy, Ixz, Iyy, Iyz, Izz). Newton ignores a tensor with a negative moment,
    and otherwise raises all three until they fit, so (1, 0.1, 0.1) is simulated as (1.8, 0.9, 0.9). PhysX keeps them.
    An excess below 1% counts as rounding. On a fixed base or a dummy link it is only an info.

    Bad:

    ```usda
    def Xform "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 1
        float3 physics:diagonalInertia = (0.02, 0.002, 0.001)
    }
    ```

    Good:

    ```usda
    def Xform "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 1
        float3 physics:diagonalInertia = (0.002, 0.002, 0.001)
    }
    ```
    """
    moments = principal_moments(prim)
    if moments and breaks_inertia_triangle(moments):
        tensor = newton_tensor(prim) if NEWTON_INERTIA in prim.kind.properties else None
        if tensor is not None and why_impossible(tensor):
            return  # Converters write one inertia in both forms, and the one that Newton reads is reported.
        small, middle, large = sorted(moments)
        site = prim.value_site(DIAGONAL_INERTIA)
        lowered = tuple(tidy(min(moment, small + middle)) for moment in moments)
        yield (warning if inertia_matters(prim) else info)(
            site,
            f"{DIAGONAL_INERTIA} has a moment of {show(large)}, above the sum of the other two "
            f"({show(small + middle)}); no real body does, and Newton raises all three until they fit, so "
            "check the numbers",
            fix(f"Lower it to the sum: {show(lowered)}", Edit(prim, site).set(DIAGONAL_INERTIA, lowered))
            if middle
            else None,
            fix(f"Remove {DIAGONAL_INERTIA} to have it computed", Edit(prim, site).remove(DIAGONAL_INERTIA)),
        )


@rule("PHYSICS.MAS.003", "missing-inertia", on=BODY)
def missing_inertia(prim: Prim) -> Iterator[Finding]:
    """A moving body has no inertia, and no collider to compute one from.

    With a mass, the engine gives it the inertia of a small sphere, whatever its size. Without one, Newton leaves it
    massless, and solvers hold it still or reject it, while PhysX gives it a mass of 1. A frame that a fixed joint welds
    to something, or that weighs 1 g or less, needs no inertia; `PHYSX.RB.102` covers its mass. Where `SolverMuJoCo`
    refuses a massless body, `MUJOCO.104` reports it instead.

    Bad:

    ```usda
    def Xform "flange" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 0.2
    }
    ```

    Good:

    ```usda
    def Xform "flange" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 0.2
        float3 physics:diagonalInertia = (0.0001, 0.0001, 0.0001)
    }
    ```
    """
    if has_inertia(prim) or any(part.has(COLLIDER) or not _is_known(part) for part in parts_of(prim)):
        return
    if misfits(prim.scene.catalog, prim.kind) or not is_dynamic(prim) or is_welded(prim) or is_deformable(prim):
        return
    if (not prim.has(MASS_API) and prim.authored(MASS)) or not inertia_matters(prim) or loose_frames.at(prim):
        return
    if collider_left_behind(prim) or is_in_robot_without_collider(prim):
        return
    site, mass = prim.site(BODY), prim.number(MASS)
    if mass and 0 < mass < math.inf:
        moment = float(f"{_ball_moment(mass, prim.scene):.3g}")
        yield warning(
            site,
            f"{prim.name} has a mass of {show(mass)} but no inertia and no collider to compute one from, so it turns "
            f"like a small sphere; set {DIAGONAL_INERTIA} or add a collider",
            fix(
                "Write the inertia of a solid ball of that mass", Edit(prim, site).set(DIAGONAL_INERTIA, (moment,) * 3)
            ),
        )
    elif (mass == 0 or not prim.authored(MASS)) and not is_refused_as_massless(prim):
        yield warning(
            site,
            f"{prim.name} has no mass, no inertia and no collider to compute them from, so Newton leaves it massless "
            f"and PhysX gives it a mass of 1; add a collider, or set {MASS} and {DIAGONAL_INERTIA}",
        )


@rule("PHYSICS.MAS.004", "density-beside-mass", on=MASS_API)
def density_beside_mass(prim: Prim) -> Iterator[Finding]:
    """A prim has both a mass and a density, and the mass wins.

    Editing the density then changes nothing. It is only a hint where the inertia is written too, as exporters do, and
    nothing is said where a stronger layer sets a mass over an asset's density.

    Bad:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 1.2
        float physics:density = 300
    }
    ```

    Good:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 1.2
    }
    ```
    """
    if DENSITY not in prim.opinions or not (authored_amount(prim, DENSITY) and authored_amount(prim, MASS)):
        return
    density, mass = prim.opinion(DENSITY), prim.opinion(MASS)
    if not density or not mass or prim.specs.index(mass.owner) < prim.specs.index(density.owner):
        return
    complete = has_inertia(prim)
    colliders = [part for part in parts_of(prim) if part.has(COLLIDER)]
    # Beside colliders with densities of their own, the body's density still decides how its mass is spread.
    if not complete and len(colliders) > 1 and any(has_own_density(part) for part in colliders if part is not prim):
        return
    site = prim.name_site(DENSITY)
    edit = Edit(prim, site)
    yield (hint if complete else warning)(
        site,
        f"{DENSITY} ({show(density.value)}) is ignored, because {MASS} is {show(mass.value)}; keep one of the two",
        fix(f"Remove {DENSITY}", edit.remove(DENSITY)),
        fix(f"Remove {MASS} to use the density", edit.remove(MASS)),
        related=[Related(mass.site(), "the mass that wins")],
        tag=Tag.UNNECESSARY,
    )


@rule("PHYSICS.MAS.005", "mass-not-read", on=MASS_API)
def mass_not_read(prim: Prim) -> Iterator[Finding]:
    """A mass or density is on a part of a body that is not a collider.

    Engines read mass properties from the body and from its colliders, and not from a group or a visual shape.

    Bad:

    ```usda
    def Xform "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
    {
        def Xform "parts" (prepend apiSchemas = ["PhysicsMassAPI"])
        {
            float physics:mass = 2
            def Cube "box" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
        }
    }
    ```

    Good:

    ```usda
    def Xform "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 2
        def Xform "parts"
        {
            def Cube "box" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
        }
    }
    ```
    """
    if prim.has(BODY, COLLIDER) or not prim.has("Xformable") or is_deformable(prim):
        return
    names = [name for name in (MASS, DENSITY) if authored_amount(prim, name)]
    body = body_of(prim) if names else None
    # Converters keep each shape's share on the visuals, next to the body's total.
    if body and not authored_amount(body, MASS):
        site = prim.name_site(names[0])
        yield warning(
            site,
            f"{names[0]} is ignored on {prim.name}, which is neither a rigid body nor a collider; move it to the body "
            f"{body.name} or to one of its colliders, or remove it",
            move(prim, site, names, body) if _is_only_share(prim, body) else None,
            fix(f"Remove {join(names, 'and')}", *map(Edit(prim, site).remove, names)),
            related=[Related(body.site(), "the body")],
        )


def _is_only_share(part: Prim, body: Prim) -> bool:
    """Return whether no other part of the body has a mass or a density, so that this one's can stand for the whole."""
    others = (each for each in parts_of(body) if each is not part)
    return not any(authored_amount(each, name) for each in others for name in (MASS, DENSITY))


def _is_known(part: Prim) -> bool:
    return part.complete and part.has_known_type


def _ball_moment(mass: float, scene: Scene) -> float:
    """Return the moment of inertia of a ball that has this mass and the density of water, in the stage's units."""
    radius = math.cbrt(3 * mass * scene.kilograms_per_unit / (4 * math.pi * DEFAULT_DENSITY))
    return 0.4 * mass * (radius / scene.meters_per_unit) ** 2
