"""The meshes that Newton can make cloth of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.deformable.families import CLOTH, simulated
from newton_lsp.rules.deformable.arrays import (
    POINTS,
    and_more,
    first,
    has_volume,
    integers,
    lacking,
    lengths,
    non_finite,
    numbered,
    numbers,
    placed,
    stray_index,
)
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, show
from newton_lsp.stage.numerics import Array, np

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

COUNTS, INDICES = "faceVertexCounts", "faceVertexIndices"
_SMALLEST_AREA = 1e-12


@dataclass(frozen=True, eq=False)
class Cloth:
    """A mesh. One whose faces are well formed is split into triangles as Newton does it: in fans."""

    prim: Prim
    points: Array
    counts: Array
    indices: Array

    @cached_property
    def face_of_triangle(self) -> Array:
        return np.repeat(np.arange(len(self.counts)), self.counts - 2)

    @cached_property
    def triangles(self) -> Array:
        if len(self.indices) == 3 * len(self.counts):
            return self.indices.reshape(-1, 3)
        faces = self.face_of_triangle
        hubs = (np.cumsum(self.counts) - self.counts)[faces]
        # Each earlier face has two more corners than triangles.
        rims = np.arange(len(faces)) + 2 * faces + 1
        return np.asarray(self.indices[np.stack((hubs, rims, rims + 1), axis=1)])

    @cached_property
    def hinges(self) -> Array:
        """For each edge between two triangles, the corner that faces it in each, as an index of the flat triangles."""
        starts, ends = np.roll(self.triangles, -1, axis=1).ravel(), np.roll(self.triangles, -2, axis=1).ravel()
        edges = np.minimum(starts, ends) * len(self.points) + np.maximum(starts, ends)
        order = np.argsort(edges)
        shared = np.flatnonzero(np.diff(edges[order]) == 0)
        return np.stack((order[shared], order[shared + 1]), axis=1)


def read_cloth(prim: Prim) -> Cloth | None:
    cloth = read_mesh(prim) if simulated(prim) is CLOTH else None
    return cloth if cloth and empty_array(cloth) is None and topology_fault(cloth) is None else None


def read_mesh(prim: Prim) -> Cloth | None:
    """The arrays of any mesh, unchecked."""
    points, counts, indices = numbers(prim, POINTS, 3), integers(prim, COUNTS), integers(prim, INDICES)
    return None if points is None or counts is None or indices is None else Cloth(prim, points, counts, indices)


def area_normals(points: Array, triangles: Array) -> Array:
    """The normal of each triangle, twice as long as its area."""
    hubs = points.take(triangles[:, 0], axis=0)
    return np.cross(points.take(triangles[:, 1], axis=0) - hubs, points.take(triangles[:, 2], axis=0) - hubs)


def without_area(points: Array, triangles: Array) -> Array:
    areas = lengths(area_normals(points, triangles)) / 2
    return np.asarray(~np.isfinite(areas) | (areas <= _SMALLEST_AREA))


def edge_ends(triangles: Array, corners: Array) -> tuple[Array, Array]:
    """The two points of the edge that each corner faces."""
    return triangles[corners // 3, (corners + 1) % 3], triangles[corners // 3, (corners + 2) % 3]


@rule("DEFORM.CLOTH.001", "cloth-topology", on=CLOTH.api)
def topology(prim: Prim) -> Iterator[Finding]:
    """A cloth's faces are malformed.

    `points`, `faceVertexCounts` and `faceVertexIndices` need default values. Each face has at least three corners, the
    counts add up to the number of indices, and each index names a point. Otherwise Newton skips the cloth.

    Bad:

    ```usda
    def Mesh "flag" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [1, 2, 3, 4]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```

    Good:

    ```usda
    def Mesh "flag" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [0, 1, 2, 3]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```
    """
    if simulated(prim) is not CLOTH or (cloth := read_mesh(prim)) is None:
        return
    if empty := empty_array(cloth):
        yield from lacking(prim, empty, CLOTH.noun)
    elif fault := topology_fault(cloth):
        name, text = fault
        yield error(prim.value_site(name), f"{text}, or Newton skips this cloth")


def empty_array(cloth: Cloth) -> str | None:
    arrays = {POINTS: cloth.points, COUNTS: cloth.counts, INDICES: cloth.indices}
    return next((name for name, array in arrays.items() if not len(array)), None)


def topology_fault(cloth: Cloth) -> tuple[str, str] | None:
    """The array at fault, and what is wrong with it."""
    if cloth.counts.min() < 3:
        short = cloth.counts < 3
        corners = count(cloth.counts[first(short)], "corner")
        return COUNTS, f"face {first(short)} has {corners}{and_more(short, 'such faces')}; it needs at least 3"
    if (total := cloth.counts.sum()) != len(cloth.indices):
        return COUNTS, f"{COUNTS} adds up to {total}, but {INDICES} has {len(cloth.indices)}; they must agree"
    if (stray := stray_index(cloth.indices, len(cloth.points))) is not None:
        return INDICES, f"{INDICES} holds {stray}, but {numbered(len(cloth.points), 'points')}; it must name one"
    return None


@rule("DEFORM.CLOTH.002", "cloth-degenerate-face", on=CLOTH.api)
def degenerate_face(prim: Prim) -> Iterator[Finding]:
    """A cloth has a triangle with no area, or a point that is not finite.

    One is enough for Newton to skip the whole cloth. It splits a polygon into a fan of triangles from its first
    corner, so a face with area can fail too, if that corner lies on a line with two neighbouring ones.

    Bad:

    ```usda
    def Mesh "flag" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (1, 1, 0)]
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [0, 1, 2, 3]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```

    Good:

    ```usda
    def Mesh "flag" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (1, 1, 0)]
        int[] faceVertexCounts = [3, 3]
        int[] faceVertexIndices = [0, 1, 3, 1, 2, 3]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```
    """
    if (cloth := read_cloth(prim)) is None:
        return
    if fault := non_finite(cloth.points):
        yield error(prim.value_site(POINTS), f"{fault}; it must be finite, or Newton skips this cloth")
    elif (flat := without_area(placed(prim, cloth.points), cloth.triangles)).any():
        corners = tuple(cloth.triangles[first(flat)].tolist())
        blamed, other = (INDICES, POINTS) if len(set(corners)) < 3 else (POINTS, INDICES)
        way_out = "move a corner or remove the face" if has_volume(prim) else "its transform flattens it"
        yield error(
            prim.value_site(blamed),
            f"the triangle {show(corners)} of face {cloth.face_of_triangle[first(flat)]} has no area"
            f"{and_more(flat, 'such triangles')}, so Newton skips the whole cloth; {way_out}",
            related=[Related(prim.name_site(other), f"{other} is set here")],
        )
