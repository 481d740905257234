"""The angles at which the faces of a cloth rest against each other."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.physics.deformable.families import CLOTH
from newton_lsp.physics.misspellings import is_misspelt
from newton_lsp.rules.deformable.arrays import (
    REST_POINTS,
    and_more,
    first,
    integers,
    lengths,
    numbers,
    rewrite,
    turned,
)
from newton_lsp.rules.deformable.cloth import Cloth, area_normals, edge_ends, read_cloth
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.numerics import Array, np

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

_PAIRS, _ANGLES, _DEFAULT = "physics:restAdjTriPairs", "physics:restBendAngles", "physics:restBendAnglesDefault"
_SLIGHTEST_FOLD = math.radians(0.1)
"""Newton warns from a millionth of a radian, which rounding alone gives to a flat sheet that is tilted."""


@rule("DEFORM.CLOTH.004", "cloth-rest-angles", on=CLOTH.api)
def rest_angles(prim: Prim) -> Iterator[Finding]:
    """An entry of a cloth's rest angles cannot be used.

    `physics:restAdjTriPairs` lists pairs of faces that share an edge, each pair once, and `physics:restBendAngles` has
    a finite angle for each. Newton skips a bad entry, and all of them if the two arrays differ in length.

    Bad:

    ```usda
    def Mesh "card" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
        int[] faceVertexCounts = [3, 3]
        int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
        int2[] physics:restAdjTriPairs = [(0, 2)]
        float[] physics:restBendAngles = [90]
    }
    ```

    Good:

    ```usda
    def Mesh "card" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
        int[] faceVertexCounts = [3, 3]
        int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
        int2[] physics:restAdjTriPairs = [(0, 1)]
        float[] physics:restBendAngles = [90]
    }
    ```
    """
    pairs, angles = integers(prim, _PAIRS, 2), numbers(prim, _ANGLES)
    if pairs is None or angles is None or not (len(pairs) or len(angles)) or (cloth := read_cloth(prim)) is None:
        return
    if len(pairs) == len(angles):
        yield from _skipped_entries(cloth, pairs, angles)
    elif not is_misspelt(prim, _PAIRS) and not is_misspelt(prim, _ANGLES):
        yield warning(
            prim.value_site(_ANGLES if len(angles) else _PAIRS),
            f"{_ANGLES} has {count(len(angles), 'angle')} for {count(len(pairs), 'pair')} in {_PAIRS}; "
            "it needs one each, or Newton ignores them all",
        )


def _skipped_entries(cloth: Cloth, pairs: Array, angles: Array) -> Iterator[Finding]:
    faces = len(cloth.counts)
    neighbours = np.sort(cloth.face_of_triangle[cloth.hinges // 3], axis=1) @ (faces, 1)
    codes = np.sort(pairs, axis=1) @ (faces, 1)
    exists = (pairs >= 0).all(axis=1) & (pairs < faces).all(axis=1) & (pairs[:, 0] != pairs[:, 1])
    apart = ~(exists & np.isin(codes, neighbours))
    infinite = ~apart & ~np.isfinite(angles)
    usable = np.flatnonzero(~apart & ~infinite)[::-1]
    kept = np.sort(usable[np.unique(codes[usable], return_index=True)[1]])
    repeated = ~apart & ~infinite
    repeated[kept] = False
    for name, bad, fault in (
        (_PAIRS, apart, "are not two faces that share an edge"),
        (_ANGLES, infinite, "have an angle that is not finite"),
        (_PAIRS, repeated, "are listed again later"),
    ):
        if bad.any():
            site = cloth.prim.value_site(name)
            edit = Edit(cloth.prim, site)
            changes = rewrite(edit, _PAIRS, pairs[kept]), rewrite(edit, _ANGLES, angles[kept])
            yield warning(
                site,
                f"the faces {show(tuple(pairs[first(bad)].tolist()))} of entry {first(bad)} {fault}"
                f"{and_more(bad, 'such entries')}, so Newton skips the entry; mend or remove it",
                fix("Remove the entries that Newton skips", *changes),
            )


@rule("DEFORM.CLOTH.005", "cloth-rests-flat", on=CLOTH.api)
def rests_flat(prim: Prim) -> Iterator[Finding]:
    """A cloth is modelled with folds, but will try to flatten itself.

    Every edge rests flat unless `physics:restBendAnglesDefault` is `restShape`. That suits a draped sheet, and not a
    hat or a bag. Writing either value says which is meant.

    Bad:

    ```usda
    def Mesh "tent" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 1), (1, 0, 0), (1, 1, 1), (0, 1, 0)]
        int[] faceVertexCounts = [3, 3]
        int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```

    Good:

    ```usda
    def Mesh "tent" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 1), (1, 0, 0), (1, 1, 1), (0, 1, 0)]
        int[] faceVertexCounts = [3, 3]
        int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
        uniform token physics:restBendAnglesDefault = "restShape"
    }
    ```
    """
    if any(map(prim.authored, (_DEFAULT, REST_POINTS, _PAIRS, _ANGLES))) or (cloth := read_cloth(prim)) is None:
        return
    if (fold := _sharpest_fold(cloth)) > _SLIGHTEST_FOLD and not is_misspelt(prim, _DEFAULT):
        site = prim.site(CLOTH.api)
        edit = Edit(prim, site)
        yield warning(
            site,
            f"this cloth is folded by up to {math.degrees(fold):.3g}°, but Newton makes every edge rest flat; "
            f'set {_DEFAULT} to "restShape" to keep the folds, or to "flat"',
            fix("Keep the folds at rest", edit.set(_DEFAULT, "restShape")),
            fix("Say that it rests flat", edit.set(_DEFAULT, "flat")),
        )


def _sharpest_fold(cloth: Cloth) -> float:
    """In radians. 0 if a triangle has no normal."""
    points = turned(cloth.prim, cloth.points)
    normals = area_normals(points, cloth.triangles)
    normals /= lengths(normals)[:, None]
    # Most cloth is one flat sheet, which shows without finding the neighbours of every triangle.
    if not np.isfinite(normals).all() or (normals @ normals[0]).min() > math.cos(_SLIGHTEST_FOLD / 2):
        return 0.0
    starts, _ = edge_ends(cloth.triangles, cloth.hinges)
    # Two triangles that are wound alike run along their common edge in opposite directions.
    signs = np.where(starts[:, 0] == starts[:, 1], -1, 1)
    cosines = signs * np.einsum("ij,ij->i", *(normals.take(side // 3, axis=0) for side in cloth.hinges.T))
    return math.acos(max(-1.0, cosines.min(initial=1.0)))
