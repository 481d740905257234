"""Rules on attachments of a deformable to a rigid body or the world."""

import math
from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.physics.deformable.attachments import (
    ATTACHMENT,
    COORDS,
    INDICES,
    STIFFNESS,
    TYPES,
    Source,
    anchored_family,
    finite_stiffness,
    is_enabled,
    site_type,
    sources,
)
from newton_lsp.physics.deformable.families import BODY, CABLE, FAMILIES, Family
from newton_lsp.physics.deformable.shapes import element_counts
from newton_lsp.physics.mechanisms.mechanism import body_of, is_fully_composed
from newton_lsp.physics.space.arrays import integers, numbers
from newton_lsp.rules.deformable.arrays import describe_stray, remove_properties
from newton_lsp.rules.deformable.sources import dangling_source, is_unset, retarget_to_geometry, unset_source
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import of_applied, rule
from newton_lsp.rules.reporting import error, join, show
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

_SKIPPED = "or Newton skips this attachment"


@rule("DEFORM.ATT.001", "attachment-sources", on=ATTACHMENT)
def attachment_sources(prim: Prim) -> Iterator[Finding]:
    """An attachment names prims that Newton cannot join.

    `physics:src0` is the simulation geometry of a deformable, and not its body. `physics:src1` depends on it:

    | `physics:src0` | `physics:src1` |
    |---|---|
    | Cable | A rigid body, any other prim as a fixed frame, no target for the world, or another cable to weld to |
    | Cloth or soft body | A rigid body or a prim below one. To pin it in space, use a kinematic body |

    Bad:

    ```usda
    def Xform "hose" (prepend apiSchemas = ["PhysicsDeformableBodyAPI"])
    {
        def BasisCurves "line" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
        {
            uniform token type = "linear"
            int[] curveVertexCounts = [3]
            point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        }
    }

    def PhysicsAttachment "tap"
    {
        rel physics:src0 = </hose>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "xform"
        int[] physics:indices0 = [0]
    }
    ```

    Good:

    ```usda
    def Xform "hose" (prepend apiSchemas = ["PhysicsDeformableBodyAPI"])
    {
        def BasisCurves "line" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
        {
            uniform token type = "linear"
            int[] curveVertexCounts = [3]
            point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        }
    }

    def PhysicsAttachment "tap"
    {
        rel physics:src0 = </hose/line>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "xform"
        int[] physics:indices0 = [0]
    }
    ```
    """
    if not is_enabled(prim):
        return
    held, holder = sources(prim)
    yield from unset_source(held, "attachment", "the simulation geometry of a deformable")
    yield from dangling_source(held, "attachment")
    yield from dangling_source(holder, "attachment")
    if held.prim and held.is_no_deformable:
        way_out = "name its simulation geometry" if held.prim.has(BODY) else "it must be a cable, cloth or soft body"
        if holder.family and not held.prim.has(BODY):
            way_out = "swap the two sides, since the deformable goes first"
        reason = f"{held.name} names {held.path}, which is not simulation geometry"
        retarget = retarget_to_geometry(held, *FAMILIES)
        yield error(held.site, f"{reason}, so Newton skips this attachment; {way_out}", retarget)
    elif held.family is CABLE and _names_cable_body(holder):
        message = f"{holder.name} names the body {holder.path}; it must name the cable in it, {_SKIPPED}"
        yield error(holder.site, message, retarget_to_geometry(holder, CABLE))
    elif held.family and held.family is not CABLE and _is_not_rigid(holder):
        reason = f"names {holder.path}, which is not rigid" if holder.path else "has no target"
        yield error(
            holder.site,
            f"{holder.name} {reason}, and Newton attaches a {held.family.noun} only to a rigid body; "
            "to pin it in space, use a kinematic one",
        )


def _names_cable_body(holder: Source) -> bool:
    """Return whether the source is meant as the second cable of a weld, but names that cable's body."""
    is_weld_side = holder.owner.token(TYPES[1]) == "point"
    return is_weld_side and holder.is_no_deformable and bool(retarget_to_geometry(holder, CABLE))


def _is_not_rigid(holder: Source) -> bool:
    if holder.prim:
        return is_fully_composed(holder.prim) and body_of(holder.prim) is None
    return is_unset(holder)


@rule("DEFORM.ATT.002", "attachment-sites", on=ATTACHMENT)
def attachment_sites(prim: Prim) -> Iterator[Finding]:
    """An attachment's sites are malformed, or of a type that Newton does not import.

    - `physics:type0` is `point`, or `segment` on a cable. `physics:indices0` names at least one such element.
    - A segment needs an entry of `physics:coords0` to say where on it the site lies.
    - `physics:type1` is `xform`, with no `physics:indices1`. Only a weld between cables differs.
    - `physics:coords1` has a finite position for each site, or is left out to put them all at the origin.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }

    def PhysicsAttachment "tap"
    {
        rel physics:src0 = </hose>
        uniform token physics:type0 = "point"
        int[] physics:indices0 = [0]
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }

    def PhysicsAttachment "tap"
    {
        rel physics:src0 = </hose>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "xform"
        int[] physics:indices0 = [0]
    }
    ```
    """
    if (family := anchored_family(prim)) is None:
        return
    held, holder = sources(prim)
    supported = ["point", "segment"] if family is CABLE else ["point"]
    yield from _wrong_type(prim, TYPES[0], supported, f" on a {family.noun}")
    if _is_valid_holder(holder, family):
        yield from _wrong_type(prim, TYPES[1], ["xform"], " unless both sides are cables")
    if site_type(prim, TYPES[1]) == "xform" and (extra := integers(prim, INDICES[1])) is not None and len(extra):
        site = prim.name_site(INDICES[1])
        message = f"an xform has no elements to index; remove {INDICES[1]}, {_SKIPPED}"
        yield error(site, message, remove_properties(prim, site, INDICES[1]))
    indices, kind = integers(prim, INDICES[0]), site_type(prim, TYPES[0])
    if indices is None or held.prim is None or kind not in supported:
        return
    if not len(indices):
        yield error(prim.name_site(INDICES[0]), f"{INDICES[0]} must name at least one {kind}, {_SKIPPED}")
        return
    counts = element_counts(held.prim)
    if counts and (stray := describe_stray(INDICES[0], indices, counts[kind], f"{kind}s of {held.prim.name}")):
        skipped = "that site" if family is CABLE else "this attachment"
        yield error(prim.value_site(INDICES[0]), f"{stray}, or Newton skips {skipped}")
    if kind == "segment":
        yield from _bad_coords(prim, COORDS[0], indices, required=True)
    if site_type(prim, TYPES[1]) == "xform":
        yield from _bad_coords(prim, COORDS[1], indices, required=False)


def _is_valid_holder(holder: Source, family: Family) -> bool:
    """Return whether the source can hold the deformable, so that any type but "xform" is what is wrong."""
    if family is not CABLE:
        return holder.prim is not None and body_of(holder.prim) is not None
    return not holder.path or holder.family is not None or (holder.is_no_deformable and not _names_cable_body(holder))


def _wrong_type(prim: Prim, name: str, supported: list[str], where: str) -> Iterator[Finding]:
    kind = site_type(prim, name)
    if kind is not None and kind not in supported:
        site = prim.value_site(name)
        yield error(
            site,
            f"{name} is {show(kind) if kind else 'not set'}; it must be {join(list(map(show, supported)))}{where}, "
            f"{_SKIPPED}",
            *(fix(f"Set {name} to {show(each)}", Edit(prim, site).set(name, each)) for each in supported),
        )


def _bad_coords(prim: Prim, name: str, indices: Array, required: bool) -> Iterator[Finding]:
    coords = numbers(prim, name, 3)
    if coords is None or (not len(coords) and (not required)):
        return
    site = prim.value_site(name)
    if len(coords) != len(indices):
        middles = [(0.5, 0.0, 0.0)] * len(indices)
        centre = fix("Attach the middle of each segment", Edit(prim, site).set(name, list(middles)))
        yield error(
            site,
            f"{name} has {count(len(coords), 'position')} for {count(len(indices), 'site')}; "
            f"it needs one each, {_SKIPPED}",
            centre if not len(coords) else None,
        )
    elif not np.isfinite(coords).all():
        number = coords[~np.isfinite(coords)][0].item()
        yield error(site, f"{name} holds {show(number)}; each number must be finite, or Newton cannot place the site")


@rule("DEFORM.ATT.003", "attachment-stiffness", on=ATTACHMENT, claims=of_applied(ATTACHMENT))
def attachment_stiffness(prim: Prim) -> Iterator[Finding]:
    """An attachment has a stiffness or damping that Newton cannot use.

    Neither may be negative, and the damping is finite. A cable can only be held hard, with the default stiffness of
    `inf`. Given any other, Newton leaves it loose.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }

    def PhysicsAttachment "tap"
    {
        rel physics:src0 = </hose>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "xform"
        int[] physics:indices0 = [0]
        float physics:stiffness = 1e6
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }

    def PhysicsAttachment "tap"
    {
        rel physics:src0 = </hose>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "xform"
        int[] physics:indices0 = [0]
    }
    ```
    """
    if (stiffness := finite_stiffness(prim)) is not None and anchored_family(prim) is CABLE:
        site = prim.value_site(STIFFNESS)
        yield error(
            site,
            f"{STIFFNESS} is {show(stiffness)}; on a cable it must be inf, a hard attachment, {_SKIPPED}",
            fix("Make the attachment hard", Edit(prim, site).set(STIFFNESS, math.inf)),
        )
