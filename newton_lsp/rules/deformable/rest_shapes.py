"""The rest shapes of cloth and soft bodies, which may have points and indices of their own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.physics.deformable.families import CLOTH, VOLUME
from newton_lsp.physics.misspellings import is_misspelt
from newton_lsp.rules.deformable.arrays import (
    REST_POINTS,
    and_more,
    first,
    integers,
    lengths,
    non_finite,
    numbered,
    numbers,
    placed,
    removal,
    stray_index,
    turned,
)
from newton_lsp.rules.deformable.cloth import Cloth, edge_ends, read_cloth, without_area
from newton_lsp.rules.deformable.volumes import REST_INDICES as REST_TETS
from newton_lsp.rules.deformable.volumes import read_volume, signed_volumes
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, tidy, warning
from newton_lsp.stage.numerics import Array, np

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

_REST_TRIANGLES = "physics:restTriVertexIndices"


class _Rest(NamedTuple):
    points: Array
    """In world space."""
    elements: Array


class _Fault(NamedTuple):
    name: str
    text: str


def _read_rest(prim: Prim, name: str, elements: Array, point_count: int) -> _Rest | _Fault | None:
    """The rest shape whose indices are in `name`, or why Newton cannot match it to the elements. None without one."""
    points, indices = numbers(prim, REST_POINTS, 3), integers(prim, name, elements.shape[1])
    if points is None or indices is None:
        return None
    if not len(points):
        if not len(indices) or np.array_equal(indices, elements) or is_misspelt(prim, REST_POINTS):
            return None
        return _Fault(name, f"{name} differs from the mesh's own indices; it needs {REST_POINTS} to index")
    if fault := non_finite(points):
        return _Fault(REST_POINTS, f"rest {fault}; it must be finite")
    if not len(indices) and len(points) != point_count:
        sizes = f"{count(len(points), 'position')} for {point_count} points"
        return _Fault(REST_POINTS, f"{REST_POINTS} has {sizes}; without {name} it needs one each")
    if len(indices) and len(indices) != len(elements):
        noun = ("triangle", None) if elements.shape[1] == 3 else ("tetrahedron", "tetrahedra")
        sizes = f"{count(len(indices), 'entry', 'entries')} for {count(len(elements), *noun)}"
        return _Fault(name, f"{name} has {sizes}; it needs one each")
    if (stray := stray_index(indices, len(points))) is not None:
        return _Fault(name, f"{name} holds {stray}, but {numbered(len(points), 'rest points')}; it must name one")
    return _Rest(turned(prim, points), indices if len(indices) else elements)


def _ignored(prim: Prim, fault: _Fault, indices_name: str, noun: str) -> Finding:
    site = prim.value_site(fault.name)
    message = f"{fault.text}, or Newton lets the {noun} rest as it is posed"
    return warning(site, message, removal(prim, site, REST_POINTS, indices_name))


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
    if not (prim.authored(REST_POINTS) or prim.authored(_REST_TRIANGLES)) or (cloth := read_cloth(prim)) is None:
        return
    rest = _read_rest(prim, _REST_TRIANGLES, cloth.triangles, len(cloth.points))
    if isinstance(rest, _Fault):
        yield _ignored(prim, rest, _REST_TRIANGLES, CLOTH.noun)
    elif rest and (flat := without_area(*rest)).any():
        if not without_area(placed(prim, cloth.points), cloth.triangles).any():
            text = f"triangle {first(flat)} has no area at rest{and_more(flat, 'such triangles')}; it needs some"
            yield _ignored(prim, _Fault(REST_POINTS, text), _REST_TRIANGLES, CLOTH.noun)
    elif rest and rest.elements is not cloth.triangles:
        yield from _uneven_seams(cloth, rest)


def _uneven_seams(cloth: Cloth, rest: _Rest) -> Iterator[Finding]:
    starts, ends = edge_ends(rest.elements, cloth.hinges)
    sizes = lengths(rest.points[ends] - rest.points[starts])
    rounding = 4 * np.finfo(np.float32).eps * np.abs(rest.points).max()
    if (uneven := ~np.isclose(sizes[:, 0], sizes[:, 1], rtol=1e-5, atol=rounding)).any():
        start, end = sorted(map(int, edge_ends(cloth.triangles, cloth.hinges[first(uneven), 0])))
        short, long = (show(tidy(size)) for size in sorted(sizes[first(uneven)]))
        yield warning(
            cloth.prim.value_site(REST_POINTS),
            f"at rest, the edge from point {start} to {end} is {short} long in one triangle and {long} in the other"
            f"{and_more(uneven, 'such edges')}; Newton bends it with just one of them, so make them equal",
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
    if not (prim.authored(REST_POINTS) or prim.authored(REST_TETS)) or (volume := read_volume(prim)) is None:
        return
    rest = _read_rest(prim, REST_TETS, volume.tets, len(volume.points))
    if isinstance(rest, _Fault):
        yield _ignored(prim, rest, REST_TETS, VOLUME.noun)
    elif rest and (bad := ~(signed_volumes(prim, *rest) > 0)).any():
        # A tetrahedron that is wrong in the pose too has been reported there.
        bad &= signed_volumes(prim, placed(prim, volume.points), volume.tets) > 0
        if bad.any():
            text = f"tetrahedron {first(bad)} is flat or inside out at rest{and_more(bad, 'such tetrahedra')}"
            yield _ignored(prim, _Fault(REST_POINTS, f"{text}; it needs a positive volume"), REST_TETS, VOLUME.noun)
