"""Checks the topology of a polygon mesh, be it a collider, a cloth or a visual, and splits it into triangles."""

from dataclasses import dataclass
from functools import cached_property

from newton_lsp.physics.space.arrays import POINTS, integers, non_finite_points, numbers, stray_indices
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

COUNTS, INDICES = "faceVertexCounts", "faceVertexIndices"


@dataclass(frozen=True, eq=False)
class PolygonMesh:
    """The three arrays of a mesh, unchecked. Only a mesh whose faces fit its points can be split into triangles."""

    points: Array
    counts: Array
    indices: Array

    @property
    def empty_arrays(self) -> list[str]:
        arrays = {POINTS: self.points, COUNTS: self.counts, INDICES: self.indices}
        return [name for name, array in arrays.items() if not len(array)]

    @cached_property
    def corner_count(self) -> int:
        """The number of indices that the counts call for."""
        return int(self.counts.sum(dtype=np.int64))

    @cached_property
    def stray_indices(self) -> Array:
        """A mask of the indices that name no point."""
        return stray_indices(self.indices, len(self.points))

    def short_faces(self, fewest_corners: int) -> Array:
        """Return a mask of the faces with too few corners. A cloth needs 3, and a collider just no negative count."""
        return np.asarray(self.counts < fewest_corners)

    def faces_fit(self, fewest_corners: int = 0) -> bool:
        """Return whether no array is empty, the counts fit the indices, and the indices fit the points."""
        if self.empty_arrays or self.short_faces(fewest_corners).any():
            return False
        return self.corner_count == len(self.indices) and not self.stray_indices.any()

    @property
    def is_sound(self) -> bool:
        return self.faces_fit() and not non_finite_points(self.points).any()

    @cached_property
    def face_of_triangle(self) -> Array:
        return np.repeat(np.arange(len(self.counts)), np.maximum(self.counts - 2, 0))

    @cached_property
    def triangles(self) -> Array:
        """The three points of each triangle. Newton splits a face into a fan from its first corner."""
        if (self.counts == 3).all():
            return self.indices.reshape(-1, 3)
        faces = self.face_of_triangle
        first_corners = (np.cumsum(self.counts) - self.counts)[faces]
        place_in_face = np.arange(len(faces)) - np.searchsorted(faces, faces)
        second_corners = first_corners + place_in_face + 1
        return np.asarray(self.indices[np.stack((first_corners, second_corners, second_corners + 1), axis=1)])

    @cached_property
    def hinges(self) -> Array:
        """For each edge between two triangles, the two corners that face it, as indices into `triangles.ravel()`."""
        starts, ends = np.roll(self.triangles, -1, axis=1).ravel(), np.roll(self.triangles, -2, axis=1).ravel()
        edges = np.minimum(starts, ends) * len(self.points) + np.maximum(starts, ends)
        order = np.argsort(edges)
        shared = np.flatnonzero(np.diff(edges[order]) == 0)
        return np.stack((order[shared], order[shared + 1]), axis=1)


def read_mesh(prim: Prim) -> PolygonMesh | None:
    """Return the prim's mesh in its own space, or None if one of the arrays has the wrong type."""
    points, counts, indices = numbers(prim, POINTS, 3), integers(prim, COUNTS), integers(prim, INDICES)
    return None if points is None or counts is None or indices is None else PolygonMesh(points, counts, indices)
