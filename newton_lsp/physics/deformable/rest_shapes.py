"""The shape that a deformable springs back to: its rest points, the twist of a cable and the folds of a cloth."""

import math
from dataclasses import dataclass
from functools import cached_property

from newton_lsp.physics.deformable.shapes import SHORTEST, Cable, Cloth, SoftBody, area_normals, edge_ends, elements
from newton_lsp.physics.space.arrays import integers, lengths, numbers, stray_indices, turned
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

REST_POINTS = "physics:restShapePoints"
REST_TRIANGLES, REST_TETS = "physics:restTriVertexIndices", "physics:restTetVertexIndices"
NORMALS, PRIMVAR_NORMALS, REST_NORMALS = "normals", "primvars:normals", "physics:restNormals"
SLIGHTEST_FOLD = math.radians(0.1)
"""Newton warns from a millionth of a radian, which rounding alone gives to a flat sheet that is tilted."""


@dataclass(frozen=True, eq=False)
class RestShape:
    """The rest shape of a cloth or a soft body, unchecked. Without indices of its own, it uses the posed ones."""

    posed: Cloth | SoftBody
    points: Array
    indices: Array
    indices_name: str

    @property
    def elements(self) -> Array:
        return self.indices if len(self.indices) else elements(self.posed)

    @cached_property
    def world_points(self) -> Array:
        return turned(self.posed.prim, self.points)


def read_rest_shape(posed: Cloth | SoftBody, indices_name: str) -> RestShape | None:
    """Return the authored rest shape, or None if it cannot be read or says nothing that the pose does not."""
    prim, posed_elements = posed.prim, elements(posed)
    points, indices = numbers(prim, REST_POINTS, 3), integers(prim, indices_name, posed_elements.shape[1])
    if points is None or indices is None:
        return None
    rest = RestShape(posed, points, indices, indices_name)
    if not len(points) and np.array_equal(rest.elements, posed_elements):
        return None
    return rest


def posed_normals(prim: Prim, name: str) -> Array | None:
    """Return the normals of the pose, with a primvar's indices applied."""
    values, indices = numbers(prim, name, 3), integers(prim, f"{name}:indices")
    if values is None or indices is None or name != PRIMVAR_NORMALS or not len(indices):
        return values
    return None if stray_indices(indices, len(values)).any() else values[indices]


def sets_no_twist(cable: Cable, normals: Array, spans: Array) -> Array:
    """Return a mask of the segments whose normal is zero, not finite, or along the segment."""
    across = lengths(np.cross(turned(cable.prim, normals[cable.segments[:, 0]]), spans)) / lengths(spans)
    return np.asarray(~np.isfinite(across) | (across <= SHORTEST))


def skipped_rest_angles(cloth: Cloth, pairs: Array, angles: Array) -> tuple[Array, Array, Array]:
    """Return masks of the entries whose faces share no edge, whose angle is not finite, and that come again later."""
    faces = len(cloth.counts)
    neighbours = np.sort(cloth.face_of_triangle[cloth.hinges // 3], axis=1) @ (faces, 1)
    codes = np.sort(pairs, axis=1) @ (faces, 1)
    exists = (pairs >= 0).all(axis=1) & (pairs < faces).all(axis=1) & (pairs[:, 0] != pairs[:, 1])
    apart = ~(exists & np.isin(codes, neighbours))
    infinite = ~apart & ~np.isfinite(angles)
    usable = np.flatnonzero(~apart & ~infinite)[::-1]
    repeated = ~apart & ~infinite
    repeated[usable[np.unique(codes[usable], return_index=True)[1]]] = False
    return apart, infinite, repeated


def sharpest_fold(cloth: Cloth) -> float:
    """Return the largest angle between neighbouring triangles in radians, or 0 if a triangle has no normal."""
    points = turned(cloth.prim, cloth.points)
    normals = area_normals(points, cloth.triangles)
    normals /= lengths(normals)[:, None]
    # Most cloth is one flat sheet, which shows without finding the neighbours of every triangle.
    if not np.isfinite(normals).all() or (normals @ normals[0]).min() > math.cos(SLIGHTEST_FOLD / 2):
        return 0.0
    starts, _ = edge_ends(cloth.triangles, cloth.hinges)
    # Two triangles that are wound alike run along their common edge in opposite directions.
    signs = np.where(starts[:, 0] == starts[:, 1], -1, 1)
    cosines = signs * np.einsum("ij,ij->i", *(normals.take(side // 3, axis=0) for side in cloth.hinges.T))
    return math.acos(max(-1.0, cosines.min(initial=1.0)))
