"""Attachments that weld the points of two cables into one."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Fix, Related, Site
from newton_lsp.physics.misspellings import is_misspelt
from newton_lsp.rules.deformable.arrays import (
    and_more,
    first,
    integers,
    lengths,
    numbered,
    rewrite,
    stray_index,
)
from newton_lsp.rules.deformable.attachments import (
    ATTACHMENT,
    INDICES,
    STIFFNESS,
    TYPES,
    finite_stiffness,
    is_enabled,
    is_weld,
    site_type,
)
from newton_lsp.rules.deformable.cables import Cable, sound_cable
from newton_lsp.rules.deformable.elements import point_radii
from newton_lsp.rules.deformable.sources import sources
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.numerics import Array, np

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

LEFT_APART = "or Newton leaves the cables apart"
_MOST_SEARCHED = 16


@dataclass(frozen=True, eq=False)
class Weld:
    """An enabled attachment between cables whose curves Newton imports."""

    prim: Prim
    cables: tuple[Cable, Cable]
    indices: tuple[Array, Array]

    @property
    def holds(self) -> bool:
        """Whether Newton welds it, unless it closes a loop."""
        prim = self.prim
        damping = prim.number("physics:damping")
        return (
            all(prim.token(name) == "point" for name in TYPES)
            and prim.number(STIFFNESS) == math.inf
            and (damping is not None and 0 <= damping < math.inf)
            and all(map(len, self.indices))
            and not any(_faults(self))
        )


def read_weld(prim: Prim) -> Weld | None:
    if not is_enabled(prim) or not is_weld(prim):
        return None
    one, other = (source.prim and sound_cable(source.prim) for source in sources(prim))
    ours, theirs = (integers(prim, name) for name in INDICES)
    return (
        Weld(prim, (one, other), (ours, theirs)) if one and other and ours is not None and theirs is not None else None
    )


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
    if weld := read_weld(prim):
        yield from _faults(weld)


def _faults(weld: Weld) -> Iterator[Finding]:
    if unfit := next(_unfit_cables(weld), None):
        yield unfit
        return
    prim = weld.prim
    if (stiffness := finite_stiffness(prim)) is not None:
        site = prim.value_site(STIFFNESS)
        harden = fix("Make the weld hard", Edit(prim, site).set(STIFFNESS, math.inf))
        yield warning(site, f"{STIFFNESS} is {show(stiffness)}; a weld must be hard, with inf, {LEFT_APART}", harden)
    kinds = {name: site_type(prim, name) for name in TYPES}
    for name, kind in kinds.items():
        if kind not in (None, "point"):
            site = prim.value_site(name)
            message = f'{name} is {show(kind) if kind else "not set"}; a weld needs "point" on both sides, {LEFT_APART}'
            yield warning(site, message, fix(f'Set {name} to "point"', Edit(prim, site).set(name, "point")))
    if set(kinds.values()) == {"point"} and not any(is_misspelt(prim, name) for name in INDICES):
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
            fault = f"{cable.prim.name} has {len(cable.counts)} curves"
            yield warning(source.site, f"{fault}; give the one to be welded a prim of its own, {LEFT_APART}")


def _bad_indices(weld: Weld) -> Iterator[Finding]:
    prim = weld.prim
    for name, indices, cable in zip(INDICES, weld.indices, weld.cables, strict=True):
        if not len(indices):
            yield warning(prim.name_site(name), f"{name} must name a point of {cable.prim.name}, {LEFT_APART}")
            return
        if (stray := stray_index(indices, len(cable.points))) is not None:
            known = numbered(len(cable.points), f"points of {cable.prim.name}")
            yield warning(prim.value_site(name), f"{name} holds {stray}, but {known}; it must name one, {LEFT_APART}")
    ours, theirs = map(len, weld.indices)
    if ours != theirs:
        fault = f"{INDICES[1]} names {count(theirs, 'point')} and {INDICES[0]} {ours}"
        yield warning(prim.value_site(INDICES[1]), f"{fault}; they must pair up, {LEFT_APART}")


def _gaps(weld: Weld) -> Iterator[Finding]:
    (one, other), (ours, theirs) = weld.cables, weld.indices
    our_radii, their_radii = map(point_radii, weld.cables)
    if our_radii is None or their_radii is None:
        return
    gaps = lengths(one.world_points[ours] - other.world_points[theirs])
    allowed = 0.1 * np.minimum(our_radii[ours], their_radii[theirs])
    if (apart := gaps > allowed).any():
        pair, site = first(apart), weld.prim.site()
        yield warning(
            site,
            f"point {ours[pair]} of {one.prim.name} is {gaps[pair]:.3g} from point {theirs[pair]} of {other.prim.name}"
            f"{and_more(apart, 'such pairs')}; they must be within {allowed[pair]:.3g}, {LEFT_APART}",
            _reindex(weld, site, 1, (our_radii, their_radii)),
            _reindex(weld, site, 0, (our_radii, their_radii)),
            related=[Related(cable.prim.site(), f"{cable.prim.name} is here") for cable in weld.cables],
        )


def _reindex(weld: Weld, site: Site, side: int, radii: tuple[Array, Array]) -> Fix | None:
    """Name the points of one cable that do lie at the other's sites."""
    fixed = weld.indices[1 - side]
    if len(fixed) > _MOST_SEARCHED:
        return None
    distances = lengths(weld.cables[1 - side].world_points[fixed, None] - weld.cables[side].world_points)
    nearest = distances.argmin(axis=1)
    if (distances.min(axis=1) > 0.1 * np.minimum(radii[1 - side][fixed], radii[side][nearest])).any():
        return None
    return fix(f"Change {INDICES[side]} to {show(nearest)}", rewrite(Edit(weld.prim, site), INDICES[side], nearest))
