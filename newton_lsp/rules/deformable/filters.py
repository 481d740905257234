"""Rules on the filters that switch off collisions between groups of elements."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.deformable.attachments import Source, sources
from newton_lsp.physics.deformable.families import BODY, CABLE
from newton_lsp.physics.deformable.shapes import sound_cable
from newton_lsp.physics.mechanisms.mechanism import BODY as RIGID_BODY
from newton_lsp.physics.space.arrays import integers
from newton_lsp.rules.deformable.arrays import describe_stray, remove_properties
from newton_lsp.rules.deformable.sources import dangling_source, retarget_to_geometry, unset_source
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, warning
from newton_lsp.stage.numerics import Array
from newton_lsp.stage.types import Prim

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
    if not _is_enabled(prim):
        return
    for source in sources(prim):
        yield from unset_source(source, "filter", _WANTED)
        yield from dangling_source(source, "filter")
        if (family := source.family) and family is not CABLE:
            yield error(source.site, f"{source.name} names a {family.noun}; it must be {_WANTED}, {_SKIPPED}")
        elif source.prim and source.is_no_deformable and not source.prim.has(RIGID_BODY, "Gprim"):
            target = "a deformable's body" if source.prim.has(BODY) else source.prim.described
            message = f"{source.name} names {target}; it must be {_WANTED}, {_SKIPPED}"
            yield error(source.site, message, retarget_to_geometry(source, CABLE))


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
    if not _is_enabled(prim):
        return
    groups = []
    for side, source in enumerate(sources(prim)):
        counts, indices = integers(prim, _COUNTS[side]), integers(prim, _INDICES[side])
        if counts is not None and indices is not None:
            findings = list(_malformed(source, side, counts, indices))
            yield from findings
            groups.append(0 if findings else len(counts))
    if len(groups) == 2 and all(groups) and groups[0] != groups[1]:
        yield error(
            prim.value_site(_COUNTS[1]),
            f"{_COUNTS[1]} makes {count(groups[1], 'group')}, but {_COUNTS[0]} makes {groups[0]}; "
            f"they must pair up, {_SKIPPED}",
            related=[Related(prim.value_site(_COUNTS[0]), "the other side's groups")],
        )


def _malformed(source: Source, side: int, counts: Array, indices: Array) -> Iterator[Finding]:
    prim, name, indices_name = source.owner, _COUNTS[side], _INDICES[side]
    site = prim.value_site(name) if len(counts) else prim.name_site(indices_name)
    one_group = fix("Make one group of all the indices", Edit(prim, site).set(name, [len(indices)]))
    if not len(counts):
        if len(indices):
            message = f"without {name}, Newton ignores {indices_name} and filters all elements; write the counts"
            yield warning(site, message, one_group, remove_properties(prim, site, indices_name))
    elif counts.min() < 0:
        yield error(site, f"{name} holds {counts.min()}; no count may be negative, {_SKIPPED}")
    elif counts.sum() != len(indices):
        message = (
            f"{name} adds up to {counts.sum()}, but {indices_name} has {len(indices)}; they must agree, {_SKIPPED}"
        )
        yield error(site, message, one_group if len(counts) == 1 and len(indices) else None)
    elif source.prim and (cable := sound_cable(source.prim)):
        stray = describe_stray(indices_name, indices, len(cable.segments), f"segments of {cable.prim.name}")
        if stray:
            yield warning(prim.value_site(indices_name), f"{stray}, or Newton skips that index")
