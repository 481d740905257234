"""Rules on the shape that cloth and soft bodies spring back to: rest points, and the angles between faces."""

import math
from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.physics.deformable.families import CLOTH, VOLUME
from newton_lsp.physics.deformable.rest_shapes import (
    REST_POINTS,
    REST_TETS,
    REST_TRIANGLES,
    SLIGHTEST_FOLD,
    RestShape,
    read_rest_shape,
    sharpest_fold,
    skipped_rest_angles,
)
from newton_lsp.physics.deformable.shapes import (
    Cloth,
    edge_ends,
    elements,
    read_cloth,
    read_soft_body,
    signed_volumes,
    without_area,
)
from newton_lsp.physics.space.arrays import integers, lengths, numbers
from newton_lsp.rules.deformable.arrays import (
    and_more,
    describe_non_finite,
    describe_stray,
    first,
    remove_properties,
    rewrite,
)
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, tidy, warning
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

_PAIRS, _ANGLES, _DEFAULT = "physics:restAdjTriPairs", "physics:restBendAngles", "physics:restBendAnglesDefault"


def _describe_mismatch(rest: RestShape) -> tuple[str, str] | None:
    """Return the attribute that keeps Newton from matching the rest shape to the posed one, with the reason."""
    name, points, indices = rest.indices_name, rest.points, rest.indices
    if not len(points):
        return name, f"{name} differs from the mesh's own indices; it needs {REST_POINTS} to index"
    if reason := describe_non_finite(points):
        return REST_POINTS, f"rest {reason}; it must be finite"
    if not len(indices) and len(points) != len(rest.posed.points):
        sizes = f"{count(len(points), 'position')} for {len(rest.posed.points)} points"
        return REST_POINTS, f"{REST_POINTS} has {sizes}; without {name} it needs one each"
    if len(rest.elements) != len(elements(rest.posed)):
        noun = ("triangle", None) if isinstance(rest.posed, Cloth) else ("tetrahedron", "tetrahedra")
        sizes = f"{count(len(indices), 'entry', 'entries')} for {count(len(elements(rest.posed)), *noun)}"
        return name, f"{name} has {sizes}; it needs one each"
    stray = describe_stray(name, indices, len(points), "rest points")
    return (name, stray) if stray else None


def _ignored(rest: RestShape, name: str, reason: str) -> Finding:
    prim, family = rest.posed.prim, CLOTH if isinstance(rest.posed, Cloth) else VOLUME
    site = prim.value_site(name)
    message = f"{reason}, or Newton lets the {family.noun} rest as it is posed"
    return warning(site, message, remove_properties(prim, site, REST_POINTS, rest.indices_name))


@rule("DEFORM.CLOTH.003", "cloth-rest-shape", on=CLOTH.api)
def cloth_rest_shape(prim: Prim) -> Iterator[Finding]:
    """A cloth's rest shape cannot be used.

    `physics:restShapePoints` has a finite position for each point, or else `physics:restTriVertexIndices` names three
    of them for each triangle. Every triangle has an area at rest. Otherwise Newton ignores the rest shape, and the
    cloth rests as it is posed. Separate panels must also agree on the length of each seam.

    Bad:

    ```usda
    def Mesh "patch" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
        int[] faceVertexCounts = [3]
        int[] faceVertexIndices = [0, 1, 2]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
        point3f[] physics:restShapePoints = [(0, 0, 0), (0.9, 0, 0)]
    }
    ```

    Good:

    ```usda
    def Mesh "patch" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
        int[] faceVertexCounts = [3]
        int[] faceVertexIndices = [0, 1, 2]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
        point3f[] physics:restShapePoints = [(0, 0, 0), (0.9, 0, 0), (0, 0.9, 0)]
    }
    ```
    """
    if not (prim.authored(REST_POINTS) or prim.authored(REST_TRIANGLES)) or (cloth := read_cloth(prim)) is None:
        return
    if (rest := read_rest_shape(cloth, REST_TRIANGLES)) is None:
        return
    if mismatch := _describe_mismatch(rest):
        yield _ignored(rest, *mismatch)
    elif (flat := without_area(rest.world_points, rest.elements)).any():
        if not without_area(cloth.world_points, cloth.triangles).any():
            reason = f"triangle {first(flat)} has no area at rest{and_more(flat, 'such triangles')}; it needs some"
            yield _ignored(rest, REST_POINTS, reason)
    elif len(rest.indices):
        yield from _uneven_seams(cloth, rest)


def _uneven_seams(cloth: Cloth, rest: RestShape) -> Iterator[Finding]:
    starts, ends = edge_ends(rest.elements, cloth.hinges)
    sizes = lengths(rest.world_points[ends] - rest.world_points[starts])
    rounding = 4 * np.finfo(np.float32).eps * np.abs(rest.world_points).max()
    if (uneven := ~np.isclose(sizes[:, 0], sizes[:, 1], rtol=1e-5, atol=rounding)).any():
        start, end = sorted(map(int, edge_ends(cloth.triangles, cloth.hinges[first(uneven), 0])))
        short, long = (show(tidy(size)) for size in sorted(sizes[first(uneven)]))
        yield warning(
            cloth.prim.value_site(REST_POINTS),
            f"at rest, the edge from point {start} to {end} is {short} long in one triangle and {long} in the other"
            f"{and_more(uneven, 'such edges')}; Newton bends it with just one of them, so make them equal",
        )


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
    else:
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
    if (fold := sharpest_fold(cloth)) > SLIGHTEST_FOLD:
        site = prim.site(CLOTH.api)
        edit = Edit(prim, site)
        yield warning(
            site,
            f"this cloth is folded by up to {math.degrees(fold):.3g}°, but Newton makes every edge rest flat; "
            f'set {_DEFAULT} to "restShape" to keep the folds, or to "flat"',
            fix("Keep the folds at rest", edit.set(_DEFAULT, "restShape")),
            fix("Say that it rests flat", edit.set(_DEFAULT, "flat")),
        )


@rule("DEFORM.VOL.003", "soft-body-rest-shape", on=VOLUME.api)
def volume_rest_shape(prim: Prim) -> Iterator[Finding]:
    """A soft body's rest shape cannot be used.

    `physics:restShapePoints` has a finite position for each point, or else `physics:restTetVertexIndices` names four of
    them for each tetrahedron. No tetrahedron is flat or inside out at rest. Otherwise Newton ignores the rest shape,
    and the soft body rests as it is posed.

    Bad:

    ```usda
    def TetMesh "sponge" (prepend apiSchemas = ["PhysicsVolumeDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int4[] tetVertexIndices = [(0, 1, 2, 3)]
        point3f[] physics:restShapePoints = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, -2)]
    }
    ```

    Good:

    ```usda
    def TetMesh "sponge" (prepend apiSchemas = ["PhysicsVolumeDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int4[] tetVertexIndices = [(0, 1, 2, 3)]
        point3f[] physics:restShapePoints = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 2)]
    }
    ```
    """
    if not (prim.authored(REST_POINTS) or prim.authored(REST_TETS)) or (body := read_soft_body(prim)) is None:
        return
    if (rest := read_rest_shape(body, REST_TETS)) is None:
        return
    if mismatch := _describe_mismatch(rest):
        yield _ignored(rest, *mismatch)
        return
    # A tetrahedron that is wrong in the pose too has been reported there.
    is_sound_in_pose = signed_volumes(prim, body.world_points, body.tets) > 0
    if (bad := is_sound_in_pose & ~(signed_volumes(prim, rest.world_points, rest.elements) > 0)).any():
        reason = f"tetrahedron {first(bad)} is flat or inside out at rest{and_more(bad, 'such tetrahedra')}"
        yield _ignored(rest, REST_POINTS, f"{reason}; it needs a positive volume")
