"""Colliders whose shape in the engine is not the one on the screen."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Fix, Related, Site, Tag
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.solvers import SOLVERS
from newton_lsp.physics.attributes.declarations import misfits
from newton_lsp.physics.mechanisms.joint_tree import Branch, branches_above
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, body_of
from newton_lsp.physics.space.geometry import Vector, scale_of
from newton_lsp.physics.target.mujoco import is_refused_as_massless, is_weld
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix, removal
from newton_lsp.rules.mirroring import unmirrored
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, hint, info, show, tidy, warning
from newton_lsp.stage.types import Prim

SCALE = "xformOp:scale"
_ROUND_SHAPES = ("Sphere", "Capsule", "Capsule_1", "Cylinder", "Cylinder_1", "Cone")
_CROSS_SECTIONS = {"X": (1, 2), "Y": (0, 2), "Z": (0, 1)}
_UNEVEN, _FAR_TOO_UNEVEN = 1.01, 1.1
_MERGING, _MERGED = "PhysxMeshMergeCollisionAPI", "collisionmeshes"
_APIS_READ_ON_GROUPS = ("PhysxTriggerAPI", "NewtonSDFCollisionAPI")


@rule("PHYSICS.COL.002", "uneven-scale-on-round-shape", on=_ROUND_SHAPES)
def uneven_scale(prim: Prim) -> Iterator[Finding]:
    """A round collider is scaled unevenly.

    Engines have no ellipsoids or oval cylinders in UsdPhysics. They scale the radius by the largest factor, so the
    collider is fatter than it is drawn. Stretching a cylinder, cone or capsule along its axis is fine. For an oval
    shape, use a mesh with a convex hull. A difference from 1% is an info, and from 10% a warning.

    Bad:

    ```usda
    def Sphere "foot" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
        float3 xformOp:scale = (0.1, 0.05, 0.02)
        uniform token[] xformOpOrder = ["xformOp:scale"]
    }
    ```

    Good:

    ```usda
    def Sphere "foot" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
        float3 xformOp:scale = (0.05, 0.05, 0.05)
        uniform token[] xformOpOrder = ["xformOp:scale"]
    }
    ```
    """
    if not prim.has(COLLIDER):
        return
    axes = (0, 1, 2) if prim.has("Sphere") else _CROSS_SECTIONS.get(prim.token("axis") or "")
    scale = scale_of(prim.world)
    if not axes or not _is_uneven(scale, axes) or _is_switched_off(prim):
        return
    chain = [prim, *prim.ancestors()]
    if any(each.doubt for each in chain):
        return
    source = next((each for each in chain if _is_uneven(each.vector(SCALE) or (1, 1, 1), (0, 1, 2))), None)
    site = source.value_site(SCALE) if source else prim.site()
    yield (warning if _is_uneven(scale, axes, _FAR_TOO_UNEVEN) else info)(
        site,
        f"the {prim.type} collider {prim.name} is scaled by {show(tuple(map(tidy, scale)))}, but engines keep it round "
        f"and scale its radius by {show(tidy(max(scale[axis] for axis in axes)))}; scale it evenly, or use a mesh",
        _even_scale(prim, site, scale, axes) if source is prim else None,
        related=[Related(prim.site(), "the collider")] if source and source is not prim else (),
    )


@rule("PHYSICS.COL.004", "collider-without-shape", on=COLLIDER)
def collider_without_shape(prim: Prim) -> Iterator[Finding]:
    """`PhysicsCollisionAPI` is on a group, and not on the shapes in it.

    Newton reads the API only on a shape, so nothing in the group collides. In ovphysx it reaches the group's direct
    children if the program loads the stage with `PopulationDomain.ALL`, and no shape with `PHYSICS`. Isaac Sim passes
    it down to the shapes, and many assets made there rely on that: this is a warning when Newton is a target, and
    otherwise only worth knowing. It is an error where it leaves a moving body without mass in `SolverMuJoCo`. A
    group with `PhysxTriggerAPI` is left alone, and so is one with `PhysxMeshMergeCollisionAPI` unless Newton is a
    target. The fix also moves a mesh's mirroring into its points, as `SolverMuJoCo` needs.

    Bad:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["NewtonSceneAPI"]) {}
    def Xform "table" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
        def Cube "top" {}
    }
    ```

    Good:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["NewtonSceneAPI"]) {}
    def Xform "table"
    {
        def Cube "top" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    }
    ```
    """
    if prim.type not in ("", "Xform", "Scope") or prim.has(*_APIS_READ_ON_GROUPS):
        return
    if prim.has(_MERGING) and Engine.NEWTON not in target_of(prim.scene).engines:
        return
    catalog, below = prim.scene.catalog, list(_contents(prim))
    if misfits(catalog, prim.kind) or not all(each.complete and each.has_known_type for each in below):
        return
    if _is_switched_off(prim):
        return
    site, shapes = prim.api_site(COLLIDER), [each for each in below if each.has("Gprim")]
    if shapes and all(map(_is_switched_off, shapes)):
        return
    shapes = [shape for shape in shapes if not _is_switched_off(shape)]
    apis = [api for api in prim.kind.applied if api.endswith("CollisionAPI")]
    engine = target_of(prim.scene).label_of_engine_that("ignores colliders on groups")
    bare = [shape for shape in shapes if not shape.has(COLLIDER)]
    if shapes and not bare:
        message = f"{COLLIDER} is not needed on {prim.described}, whose shapes have their own; remove it"
        yield hint(site, message, removal(prim, site, apis), tag=Tag.UNNECESSARY)
    elif len(bare) < len(shapes):
        message = f"{COLLIDER} is on {prim.described}, so {bare[0].name} collides in Isaac Sim, but not in {engine}"
        yield info(site, f"{message}; apply it only to the shapes that should", removal(prim, site, apis))
    elif shapes:
        body, moved = body_of(prim), _move_down(prim, site, shapes, apis)
        is_refused = not moved and any(map(_would_be_refused, shapes))
        first = ", once its mirroring is in the points, as SolverMuJoCo needs" if is_refused else ""
        report = warning if target_of(prim.scene).engine_that("ignores colliders on groups") else info
        effect = "and in ovphysx at most its direct children, so"
        if massless := _left_without_mass(body):
            report, effect = error, f"so {massless.name} has no mass and SolverMuJoCo refuses the model;"
        finding = report(
            site,
            f"{COLLIDER} is on {prim.described}; Isaac Sim passes it down, but in {engine} nothing here collides, "
            f"{effect} apply it to the "
            f"{count(len(shapes), 'shape') if len(shapes) > 1 else 'shape'} below{first}",
            moved,
            related=[Related(body.site(), "the body that lacks the collider")] if body and body is not prim else (),
        )
        yield replace(finding, cause=f"{COLLIDER} {bool(moved)}{first}", is_said_once=True)
    else:
        message = f"{COLLIDER} is on {prim.described} with no shape in it, so nothing collides; apply it to a shape"
        yield warning(site, message, removal(prim, site, apis))


def _left_without_mass(body: Prim | None) -> Prim | None:
    """Return the moving body that the solver refuses, since this one gets no mass from the colliders on its groups."""
    moving = next((each.body for each in branches_above(body) if not _is_welded(each)), None) if body else None
    return moving if moving and is_refused_as_massless(moving, groups_collide=False) else None


def _is_welded(branch: Branch) -> bool:
    return bool(branch.joints) and is_weld(branch.joints[0].prim)


def _is_switched_off(prim: Prim) -> bool:
    return prim.flag("physics:collisionEnabled") is False


def _is_uneven(scale: Vector, axes: tuple[int, ...], ratio: float = _UNEVEN) -> bool:
    factors = [abs(scale[axis]) for axis in axes]
    return min(factors) * ratio < max(factors) < math.inf


def _even_scale(prim: Prim, site: Site, world: Vector, axes: tuple[int, ...]) -> Fix | None:
    local, largest = prim.vector(SCALE), max(world[axis] for axis in axes)
    if not local or not all(world):
        return None
    even = tuple(tidy(size * largest / world[axis] if axis in axes else size) for axis, size in enumerate(local))
    return fix(f"Draw it as it collides: {show(even)}", Edit(prim, site).set(SCALE, even))


def _contents(group: Prim) -> Iterator[Prim]:
    for child in group.children:
        if not child.has(BODY):
            yield child
            yield from _contents(child)


def _would_be_refused(shape: Prim) -> bool:
    """Return whether a shape is a mirrored mesh, and the asset may run in a solver that refuses those."""
    target = target_of(shape.scene)
    may_run_in_mujoco = Engine.NEWTON in target.allowed_engines and target.solver is SOLVERS["mujoco"]
    return may_run_in_mujoco and shape.type == "Mesh" and shape.is_mirrored


def _move_down(group: Prim, site: Site, shapes: list[Prim], apis: list[str]) -> Fix | None:
    """Move the APIs and their composed values to the shapes. Those that were merged then each collide alone."""
    taken, title = removal(group, site, apis), "Move it to the shapes"
    if group.has(_MERGING):
        apis, title = [api for api in apis if api != _MERGING], f"{title}, unmerged"
        if group.targets(f"collection:{_MERGED}:includes"):
            is_merged = group.collection(_MERGED)
            shapes = [shape for shape in shapes if is_merged(shape.path)]
    declared = group.scene.catalog.kind("", tuple(apis)).properties
    values = {name: group.get(name) for name in group.opinions if name in declared}
    if not taken or not shapes or not all(isinstance(value, bool | int | float | str) for value in values.values()):
        return None
    changes = []
    for shape in shapes:
        edit = Edit(shape, site, below=group)
        changes += [edit.apply(api) for api in apis if not shape.has(api)]
        changes += [edit.set(name, tidy(value) if type(value) is float else value) for name, value in values.items()]
        changes += unmirrored(shape, site, group) if _would_be_refused(shape) else []
    return fix(title, *changes, *taken.changes)
