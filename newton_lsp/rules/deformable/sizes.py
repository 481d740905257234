"""Lengths of a deformable that do not fit its size: the gap at an attachment, and the thickness."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.deformable.attachments import (
    ATTACHMENT,
    COORDS,
    INDICES,
    TYPES,
    anchored_family,
    site_type,
    sources,
)
from newton_lsp.physics.deformable.families import CABLE, CLOTH
from newton_lsp.physics.deformable.materials import THICKNESS_TYPE, THICKNESSES
from newton_lsp.physics.deformable.shapes import Cable, SimulationGeometry, element_counts, read_deformable
from newton_lsp.physics.dynamics.figures import length
from newton_lsp.physics.mechanisms.mechanism import is_fully_composed
from newton_lsp.physics.space.arrays import integers, lengths, numbers, stray_indices, to_world
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.numerics import np
from newton_lsp.stage.types import Prim

_FAR_SHARE = 0.25
"""A pin may be meant to stretch a sheet a little, so only a gap of this share of its size is reported."""


@rule("DEFORM.ATT.007", "attachment-ends-apart", on=ATTACHMENT)
def ends_apart(prim: Prim) -> Iterator[Finding]:
    """An attachment holds a point far from where that point starts, so the point jumps there in the first step.

    `physics:coords1` is in the space of `physics:src1`, or of the world without one. So a deformable that is moved
    leaves such a pin behind. A gap is reported from a quarter of the deformable's size.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 2), (1, 0, 2), (2, 0, 2)]
    }

    def PhysicsAttachment "tap"
    {
        rel physics:src0 = </hose>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "xform"
        int[] physics:indices0 = [0]
        vector3f[] physics:coords1 = [(0, 0, 0)]
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 2), (1, 0, 2), (2, 0, 2)]
    }

    def PhysicsAttachment "tap"
    {
        rel physics:src0 = </hose>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "xform"
        int[] physics:indices0 = [0]
        vector3f[] physics:coords1 = [(0, 0, 2)]
    }
    ```
    """
    held, holder = sources(prim)
    if not (anchored_family(prim) and held.prim and [site_type(prim, name) for name in TYPES] == ["point", "xform"]):
        return
    if holder.path and not (holder.prim and is_fully_composed(holder.prim) and holder.is_no_deformable):
        return
    geometry, indices, coords = read_deformable(held.prim), integers(prim, INDICES[0]), numbers(prim, COORDS[1], 3)
    if geometry is None or indices is None or coords is None or not 0 < len(indices) == len(coords):
        return
    if stray_indices(indices, len(geometry.points)).any() or not (holder.prim or isinstance(geometry, Cable)):
        return
    pins = to_world(holder.prim, coords) if holder.prim else coords
    gap = float(lengths(pins - geometry.world_points[indices]).max())
    if _FAR_SHARE * _size_of(geometry) < gap < math.inf:
        yield warning(
            prim.value_site(COORDS[1]),
            f"{prim.name} holds {held.prim.name} {length(gap * prim.scene.meters_per_unit)} from where it starts, so "
            f"it jumps there in the first step; correct {COORDS[1]}, or name a physics:src1 that moves with it",
            related=[Related(held.prim.site(), "what it holds")],
        )


@rule("DEFORM.BODY.011", "thicker-than-long", on=(CABLE.api, CLOTH.api))
def thicker_than_long(prim: Prim) -> Iterator[Finding]:
    """A cable or a cloth is at least half as thick as it is long, which is most often a number in millimetres.

    Its mass, its stiffness and its distance from what it touches all grow with the thickness.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        float[] physics:thicknesses = [10]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        float[] physics:thicknesses = [0.01]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```
    """
    values = numbers(prim, THICKNESSES)
    geometry = read_deformable(prim) if values is not None and len(values) else None
    kind = prim.token(THICKNESS_TYPE) or ""
    # Newton ignores an array that does not fit its element type.
    if values is None or geometry is None or (element_counts(prim) or {}).get(kind) != len(values):
        return
    thickest, size = float(values.max()), _size_of(geometry)
    if 0 < size / 2 <= thickest < math.inf:
        yield warning(
            prim.value_site(THICKNESSES),
            f"{prim.name} is {show(thickest)} thick, but only {size:.3g} across; if that is in millimetres, write it "
            "in the stage's unit",
        )


def _size_of(geometry: SimulationGeometry) -> float:
    """Return the diagonal of the box around the points, in the stage's units."""
    return float(np.linalg.norm(np.ptp(geometry.world_points, axis=0)))
