"""Rules on welds, the attachments that merge the points of two cables."""

import math
from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Fix, Related, Site
from newton_lsp.physics.deformable.attachments import (
    ATTACHMENT,
    INDICES,
    STIFFNESS,
    TYPES,
    finite_stiffness,
    site_type,
    sources,
)
from newton_lsp.physics.deformable.families import CABLE, COLLISION_ENABLED, collides
from newton_lsp.physics.deformable.materials import PHYSICS_BINDING, cable_response, has_known_material
from newton_lsp.physics.deformable.welds import Weld, WeldGraph, read_weld, weld_graphs
from newton_lsp.physics.mechanisms.mechanism import COLLIDER
from newton_lsp.physics.space.arrays import lengths
from newton_lsp.rules.deformable.arrays import and_more, describe_stray, first, rewrite
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.types import Prim

_LEFT_APART = "or Newton leaves the cables apart"
_SELF_COLLISION = "newton:selfCollisionEnabled"
_MOST_SEARCHED = 16


@rule("DEFORM.ATT.004", "cables-not-welded", on=ATTACHMENT)
def not_welded(prim: Prim) -> Iterator[Finding]:
    """An attachment between cables will not weld them.

    Newton has no constraint between two cables. It can only merge their points, and does so when:

    - the sources are two prims with one curve each;
    - both types are `point`, and the indices name points in pairs;
    - the stiffness is `inf`, the default;
    - the points of each pair are no further apart than a tenth of the thinner cable's radius.

    Bad:

    ```usda
    def BasisCurves "trunk" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }

    def BasisCurves "branch" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(1, 0, 0), (1, 1, 0), (1, 2, 0)]
    }

    def PhysicsAttachment "splice"
    {
        rel physics:src0 = </branch>
        rel physics:src1 = </trunk>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "point"
        int[] physics:indices0 = [0]
        int[] physics:indices1 = [2]
    }
    ```

    Good:

    ```usda
    def BasisCurves "trunk" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }

    def BasisCurves "branch" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(1, 0, 0), (1, 1, 0), (1, 2, 0)]
    }

    def PhysicsAttachment "splice"
    {
        rel physics:src0 = </branch>
        rel physics:src1 = </trunk>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "point"
        int[] physics:indices0 = [0]
        int[] physics:indices1 = [1]
    }
    ```
    """
    if (weld := read_weld(prim)) is None:
        return
    if unfit := next(_unfit_cables(weld), None):
        yield unfit
        return
    if (stiffness := finite_stiffness(prim)) is not None:
        site = prim.value_site(STIFFNESS)
        harden = fix("Make the weld hard", Edit(prim, site).set(STIFFNESS, math.inf))
        yield warning(site, f"{STIFFNESS} is {show(stiffness)}; a weld must be hard, with inf, {_LEFT_APART}", harden)
    kinds = {name: site_type(prim, name) for name in TYPES}
    for name, kind in kinds.items():
        if kind not in (None, "point"):
            site = prim.value_site(name)
            message = (
                f'{name} is {show(kind) if kind else "not set"}; a weld needs "point" on both sides, {_LEFT_APART}'
            )
            yield warning(site, message, fix(f'Set {name} to "point"', Edit(prim, site).set(name, "point")))
    if set(kinds.values()) == {"point"}:
        yield from list(_bad_indices(weld)) or _gaps(weld)


def _unfit_cables(weld: Weld) -> Iterator[Finding]:
    ends = sources(weld.prim)
    if weld.cables[0].prim is weld.cables[1].prim:
        yield warning(
            ends[1].site,
            f"both sources are {ends[1].path}, and Newton does not weld a cable to itself; "
            'for a ring, set its wrap to "periodic"',
        )
    for source, cable in zip(ends, weld.cables, strict=True):
        if len(cable.counts) > 1:
            reason = f"{cable.prim.name} has {len(cable.counts)} curves"
            yield warning(source.site, f"{reason}; give the one to be welded a prim of its own, {_LEFT_APART}")


def _bad_indices(weld: Weld) -> Iterator[Finding]:
    prim = weld.prim
    for name, indices, cable in zip(INDICES, weld.indices, weld.cables, strict=True):
        if not len(indices):
            yield warning(prim.name_site(name), f"{name} must name a point of {cable.prim.name}, {_LEFT_APART}")
            return
        if stray := describe_stray(name, indices, len(cable.points), f"points of {cable.prim.name}"):
            yield warning(prim.value_site(name), f"{stray}, {_LEFT_APART}")
    ours, theirs = map(len, weld.indices)
    if ours != theirs:
        reason = f"{INDICES[1]} names {count(theirs, 'point')}, but {INDICES[0]} names {ours}"
        yield warning(prim.value_site(INDICES[1]), f"{reason}; they must pair up, {_LEFT_APART}")


def _gaps(weld: Weld) -> Iterator[Finding]:
    (one, other), (ours, theirs) = weld.cables, weld.indices
    gaps, allowed = weld.gaps(ours, theirs), weld.allowed_gaps(ours, theirs)
    if (apart := gaps > allowed).any():
        pair, site = first(apart), weld.prim.site()
        yield warning(
            site,
            f"point {ours[pair]} of {one.prim.name} is {gaps[pair]:.3g} from point {theirs[pair]} of {other.prim.name}"
            f"{and_more(apart, 'such pairs')}; they must be within {allowed[pair]:.3g}, {_LEFT_APART}",
            _reindex(weld, site, 1),
            _reindex(weld, site, 0),
            related=[Related(cable.prim.site(), f"{cable.prim.name} is here") for cable in weld.cables],
        )


def _reindex(weld: Weld, site: Site, side: int) -> Fix | None:
    """Return a fix that names those points of one cable which lie at the other cable's sites."""
    fixed = weld.indices[1 - side]
    if len(fixed) > _MOST_SEARCHED:
        return None
    distances = lengths(weld.cables[1 - side].world_points[fixed, None] - weld.cables[side].world_points)
    nearest = distances.argmin(axis=1)
    pairs = (fixed, nearest) if side else (nearest, fixed)
    if (weld.gaps(*pairs) > weld.allowed_gaps(*pairs)).any():
        return None
    return fix(f"Change {INDICES[side]} to {show(nearest)}", rewrite(Edit(weld.prim, site), INDICES[side], nearest))


@rule("DEFORM.ATT.005", "welded-cables-loop", on=ATTACHMENT)
def welded_loop(prim: Prim) -> Iterator[Finding]:
    """Welded cables form a loop.

    Newton builds welded cables as a tree. Given a loop, or a periodic curve among them, it drops every weld of the
    graph and imports the cables unconnected.

    Bad:

    ```usda
    def BasisCurves "upper" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 1, 0), (2, 0, 0)]
    }

    def BasisCurves "lower" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, -1, 0), (2, 0, 0)]
    }

    def PhysicsAttachment "ends"
    {
        rel physics:src0 = </upper>
        rel physics:src1 = </lower>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "point"
        int[] physics:indices0 = [0, 2]
        int[] physics:indices1 = [0, 2]
    }
    ```

    Good:

    ```usda
    def BasisCurves "ring" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        uniform token wrap = "periodic"
        int[] curveVertexCounts = [4]
        point3f[] points = [(0, 0, 0), (1, 1, 0), (2, 0, 0), (1, -1, 0)]
    }
    ```
    """
    if graph := weld_graphs.at(prim):
        site = prim.site()
        yield warning(
            site,
            f"this weld {graph.loops[prim]}; welded cables must form a tree, "
            f"or Newton drops every weld between these {len(graph.cables)} cables",
            fix("Switch this weld off", Edit(prim, site).set("physics:attachmentEnabled", False)),
        )


@rule("DEFORM.ATT.006", "welded-cables-differ", on=CABLE.api)
def welded_differences(prim: Prim) -> Iterator[Finding]:
    """Welded cables differ in something that Newton sets once for all of them.

    - Stiffness, damping and friction come from the material of the cable whose path sorts first.
    - If one cable collides, all do.
    - If one cable switches self-collision off, it is off for all.

    Each cable keeps its own thickness and density.

    Bad:

    ```usda
    def BasisCurves "trunk" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }

    def BasisCurves "branch" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(1, 0, 0), (1, 1, 0), (1, 2, 0)]
    }

    def PhysicsAttachment "splice"
    {
        rel physics:src0 = </branch>
        rel physics:src1 = </trunk>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "point"
        int[] physics:indices0 = [0]
        int[] physics:indices1 = [1]
    }
    ```

    Good:

    ```usda
    def BasisCurves "trunk" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }

    def BasisCurves "branch" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(1, 0, 0), (1, 1, 0), (1, 2, 0)]
    }

    def PhysicsAttachment "splice"
    {
        rel physics:src0 = </branch>
        rel physics:src1 = </trunk>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "point"
        int[] physics:indices0 = [0]
        int[] physics:indices1 = [1]
    }
    ```
    """
    graph = weld_graphs.at(prim)
    if graph and not graph.loops:
        yield from _other_material(prim, graph.cables[0])
        yield from _forced_collision(prim, graph)
        yield from _overridden_self_collision(prim, graph)


def _other_material(cable: Prim, first_cable: Prim) -> Iterator[Finding]:
    ours, theirs = cable.material, first_cable.material
    if ours is theirs or not all(map(has_known_material, (cable, first_cable))):
        return
    if cable_response(ours) == cable_response(theirs):
        return
    yield warning(
        cable.value_site(PHYSICS_BINDING),
        f"this cable is welded to {first_cable.name}, so Newton gives it the stiffness, damping and friction of "
        f"{theirs.name if theirs else 'its default material'}{f' and not of {ours.name}' if ours else ''}; "
        "bind one material to both",
        related=[Related(first_cable.value_site(PHYSICS_BINDING), "this cable's material is used for all")],
    )


def _forced_collision(cable: Prim, graph: WeldGraph) -> Iterator[Finding]:
    if collides(cable) is False and (other := next(filter(collides, graph.cables), None)):
        site = cable.value_site(COLLISION_ENABLED) if cable.has(COLLIDER) else cable.api_site(CABLE.api)
        edit = Edit(cable, site)
        yield warning(
            site,
            f"this cable has no enabled collider, but it is welded to {other.name}, which has one, so Newton collides "
            "both; make them agree",
            fix("Make it collide", edit.set(COLLISION_ENABLED, True) if cable.has(COLLIDER) else edit.apply(COLLIDER)),
            related=[Related(other.site(), "this cable collides")],
        )


def _overridden_self_collision(cable: Prim, graph: WeldGraph) -> Iterator[Finding]:
    if not cable.authored(_SELF_COLLISION) or not cable.flag(_SELF_COLLISION):
        return
    if other := next((each for each in graph.cables if each.flag(_SELF_COLLISION) is False), None):
        site = cable.value_site(_SELF_COLLISION)
        yield warning(
            site,
            f"{_SELF_COLLISION} is true here and false on {other.name}, which is welded to this cable, "
            "so Newton switches it off for both; make them agree",
            fix("Change to false", Edit(cable, site).set(_SELF_COLLISION, False)),
            related=[Related(other.value_site(_SELF_COLLISION), "it is false here")],
        )
