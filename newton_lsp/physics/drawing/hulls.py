"""Wraps points in a convex hull with a limited number of corners, as engines do, or in a box."""

import itertools

from newton_lsp.stage.numerics import Array, np

_FLAT = 1e-6
"""A height below this share of the points' extent counts as none."""
_BOX_QUADS = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))


def bounding_box(points: Array) -> tuple[Array, Array]:
    """Return the corners and the triangles of the box round the points, along their own axes."""
    corners = np.array(list(itertools.product(*zip(points.min(axis=0), points.max(axis=0), strict=True))))
    return corners, np.array([triangle for a, b, c, d in _BOX_QUADS for triangle in ((a, b, c), (a, c, d))])


def convex_hull(points: Array, most_corners: int) -> tuple[Array, Array] | None:
    """Return the corners and the outward triangles of the hull, or None if the points lie in a plane.

    This is Quickhull. It adds the farthest point first, so a hull that stops at the limit lacks only the finest detail.
    """
    points = points.astype(float)
    tolerance = _FLAT * float(np.ptp(points, axis=0).max())
    faces = _first_tetrahedron(points, tolerance)
    if faces is None:
        return None
    normals, levels = _planes(points, faces)
    candidates = np.arange(len(points))
    heights, nearest = _highest(points, normals, levels)
    for _ in range(most_corners - 4):
        is_outside = heights > tolerance
        candidates, heights, nearest = candidates[is_outside], heights[is_outside], nearest[is_outside]
        if not len(candidates):
            break
        apex = candidates[heights.argmax()]
        is_covered = normals @ points[apex] - levels > tolerance
        edges = {edge for a, b, c in faces[is_covered].tolist() for edge in ((a, b), (b, c), (c, a))}
        cone = [(start, end, apex) for start, end in sorted(edges) if (end, start) not in edges]
        faces = np.concatenate((faces[~is_covered], cone))
        normals, levels = _planes(points, faces)
        # Only the points above a face that is gone need to be measured again.
        lost_face = is_covered[nearest]
        nearest = (np.cumsum(~is_covered) - 1)[nearest]
        heights[lost_face], nearest[lost_face] = _highest(points[candidates[lost_face]], normals, levels)
    corners, triangles = np.unique(faces, return_inverse=True)
    return points[corners], triangles.reshape(-1, 3)


def _first_tetrahedron(points: Array, tolerance: float) -> Array | None:
    """Return the outward faces between four points that are far apart."""
    corners = [int(points[:, np.ptp(points, axis=0).argmax()].argmin())]
    offsets = points - points[corners[0]]
    for _ in range(3):
        distances = np.linalg.norm(offsets, axis=1)
        corners.append(int(distances.argmax()))
        if not distances.max() > tolerance:
            return None
        direction = offsets[corners[-1]] / distances.max()
        offsets = offsets - np.outer(offsets @ direction, direction)
    a, b, c, d = corners
    if np.linalg.det(points[[b, c, d]] - points[a]) > 0:
        b, c = c, b
    return np.array([(a, b, c), (a, d, b), (b, d, c), (c, d, a)])


def _planes(points: Array, faces: Array) -> tuple[Array, Array]:
    """Return each face's unit normal, and its distance from the origin along it."""
    first, second, third = (points[faces[:, corner]] for corner in range(3))
    normals = np.cross(second - first, third - first)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), np.finfo(float).tiny)
    return normals, np.einsum("ij,ij->i", normals, first)


def _highest(points: Array, normals: Array, levels: Array) -> tuple[Array, Array]:
    """Return each point's greatest height above any of the planes, and that plane's index."""
    heights = points @ normals.T - levels
    return heights.max(axis=1), heights.argmax(axis=1)
