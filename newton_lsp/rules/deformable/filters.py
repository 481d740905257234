"""Filters that switch off collisions between groups of elements."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.deformable.families import BODY, CABLE
from newton_lsp.physics.mechanism import BODY as RIGID_BODY
from newton_lsp.physics.misspellings import is_misspelt
from newton_lsp.rules.deformable.arrays import integers, numbered, removal, stray_index
from newton_lsp.rules.deformable.cables import sound_cable
from newton_lsp.rules.deformable.sources import Source, dangling, sources, unset
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, warning
from newton_lsp.stage.numerics import Array

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

FILTER = "PhysicsElementCollisionFilter"
_COUNTS = ("physics:groupElemCounts0", "physics:groupElemCounts1")
_INDICES = ("physics:groupElemIndices0", "physics:groupElemIndices1")
_WANTED = "a cable, a rigid body or a collider"
_SKIPPED = "or Newton skips this filter"


def _is_enabled(prim: Prim) -> bool:
    return prim.flag("physics:filterEnabled") is not False


@rule("DEFORM.FILTER.001", "element-filter-sources", on=FILTER)
def filter_sources(prim: Prim) -> Iterator[Finding]:
    """An element collision filter names a prim that Newton cannot filter.

    Each source is the simulation geometry of a cable, a rigid body or a collider. Newton has no filters for cloth and
    soft bodies. It skips the filter, and the two go on colliding.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }

    def PhysicsElementCollisionFilter "no_self_contact"
    {
        rel physics:src0 = </hose>
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }

    def PhysicsElementCollisionFilter "no_self_contact"
    {
        rel physics:src0 = </hose>
        rel physics:src1 = </hose>
    }
    ```
    """
    for source in sources(prim) if _is_enabled(prim) else ():
        yield from unset(source, "filter", _WANTED)
        yield from dangling(source, "filter")
        if (family := source.family) and family is not CABLE:
            yield error(source.site, f"{source.name} names a {family.noun}; it must be {_WANTED}, {_SKIPPED}")
        elif source.prim and source.is_no_deformable and not source.prim.has(RIGID_BODY, "Gprim"):
            target = "a deformable's body" if source.prim.has(BODY) else source.prim.described
            message = f"{source.name} names {target}; it must be {_WANTED}, {_SKIPPED}"
            yield error(source.site, message, source.to_geometry(CABLE))


@rule("DEFORM.FILTER.002", "element-filter-groups", on=FILTER)
def filter_groups(prim: Prim) -> Iterator[Finding]:
    """An element collision filter's groups are malformed.

    On each side, the counts cut the indices into groups, so they add up to the number of indices. A count of 0 stands
    for all elements. The groups of the two sides pair up one to one, unless one side has no counts: then all of its
    elements meet every group of the other, whatever its indices say. The elements of a cable are its segments.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [4]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0)]
    }

    def PhysicsElementCollisionFilter "loose_end"
    {
        rel physics:src0 = </hose>
        rel physics:src1 = </hose>
        int[] physics:groupElemIndices0 = [2]
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [4]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0)]
    }

    def PhysicsElementCollisionFilter "loose_end"
    {
        rel physics:src0 = </hose>
        rel physics:src1 = </hose>
        int[] physics:groupElemCounts0 = [1]
        int[] physics:groupElemIndices0 = [2]
    }
    ```
    """
    if not _is_enabled(prim) or any(is_misspelt(prim, name) for name in (*_COUNTS, *_INDICES)):
        return
    groups = []
    for side, source in enumerate(sources(prim)):
        counts, indices = integers(prim, _COUNTS[side]), integers(prim, _INDICES[side])
        if counts is not None and indices is not None:
            faults = list(_malformed(source, side, counts, indices))
            yield from faults
            groups.append(0 if faults else len(counts))
    if len(groups) == 2 and all(groups) and groups[0] != groups[1]:
        yield error(
            prim.value_site(_COUNTS[1]),
            f"{_COUNTS[1]} makes {count(groups[1], 'group')} and {_COUNTS[0]} {groups[0]}; they must pair up, "
            f"{_SKIPPED}",
            related=[Related(prim.value_site(_COUNTS[0]), "the other side's groups")],
        )


def _malformed(source: Source, side: int, counts: Array, indices: Array) -> Iterator[Finding]:
    prim, name, indices_name = source.owner, _COUNTS[side], _INDICES[side]
    site = prim.value_site(name) if len(counts) else prim.name_site(indices_name)
    one_group = fix("Make one group of all the indices", Edit(prim, site).set(name, [len(indices)]))
    if not len(counts):
        if len(indices):
            message = f"without {name}, Newton ignores {indices_name} and filters all elements; write the counts"
            yield warning(site, message, one_group, removal(prim, site, indices_name))
    elif counts.min() < 0:
        yield error(site, f"{name} holds {counts.min()}; no count may be negative, {_SKIPPED}")
    elif counts.sum() != len(indices):
        message = (
            f"{name} adds up to {counts.sum()}, but {indices_name} has {len(indices)}; they must agree, {_SKIPPED}"
        )
        yield error(site, message, one_group if len(counts) == 1 and len(indices) else None)
    else:
        yield from _unknown_segment(source, indices_name, indices)


def _unknown_segment(source: Source, name: str, indices: Array) -> Iterator[Finding]:
    cable = sound_cable(source.prim) if source.prim else None
    if cable and (stray := stray_index(indices, len(cable.segments))) is not None:
        known = numbered(len(cable.segments), f"segments of {cable.prim.name}")
        message = f"{name} holds {stray}, but {known}; it must name one, or Newton skips that index"
        yield warning(source.owner.value_site(name), message)
