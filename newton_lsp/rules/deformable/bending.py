"""Rules on the angles at which the faces of a cloth rest against each other."""

import math
from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.physics.arrays import integers, numbers
from newton_lsp.physics.deformable.families import CLOTH
from newton_lsp.physics.deformable.rest_shapes import REST_POINTS, SLIGHTEST_FOLD, sharpest_fold, skipped_rest_angles
from newton_lsp.physics.deformable.shapes import Cloth, read_cloth
from newton_lsp.physics.misspellings import is_misspelt
from newton_lsp.rules.deformable.arrays import and_more, first, rewrite
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.numerics import Array
from newton_lsp.stage.types import Prim

_PAIRS, _ANGLES, _DEFAULT = "physics:restAdjTriPairs", "physics:restBendAngles", "physics:restBendAnglesDefault"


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
    apart, infinite, repeated = skipped_rest_angles(cloth, pairs, angles)
    kept = ~(apart | infinite | repeated)
    for name, bad, reason in (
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
                f"the faces {show(tuple(pairs[first(bad)].tolist()))} of entry {first(bad)} {reason}"
                f"{and_more(bad, 'such entries')}, so Newton skips the entry; correct or remove it",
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
    if (fold := sharpest_fold(cloth)) > SLIGHTEST_FOLD and not is_misspelt(prim, _DEFAULT):
        site = prim.site(CLOTH.api)
        edit = Edit(prim, site)
        yield warning(
            site,
            f"this cloth is folded by up to {math.degrees(fold):.3g}°, but Newton makes every edge rest flat; "
            f'set {_DEFAULT} to "restShape" to keep the folds, or to "flat"',
            fix("Keep the folds at rest", edit.set(_DEFAULT, "restShape")),
            fix("Say that it rests flat", edit.set(_DEFAULT, "flat")),
        )
