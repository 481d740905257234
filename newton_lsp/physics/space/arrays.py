"""Reads arrays of points and indices, checks them, and moves them into world space."""

from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

POINTS = "points"


def numbers(prim: Prim, name: str, width: int | None = None) -> Array | None:
    """Return the attribute's array, an empty one if it has no value, or None if it has the wrong type."""
    if prim.get(name) is None:
        return np.empty((0, width) if width else 0)
    return prim.array(name, width)


def integers(prim: Prim, name: str, width: int | None = None) -> Array | None:
    array = numbers(prim, name, width)
    return array.astype(np.int64) if array is not None and (array.dtype.kind in "iu" or not len(array)) else None


def stray_indices(indices: Array, size: int) -> Array:
    """Return a mask of the indices that name none of `size` elements."""
    return np.asarray((indices < 0) | (indices >= size))


def non_finite_points(points: Array) -> Array:
    """Return a mask of the points that hold NaN or infinity."""
    finite = np.isfinite(points)
    # Reducing row by row is many times slower, and nearly every mesh is finite.
    return np.zeros(len(points), bool) if finite.all() else np.asarray(~finite.all(axis=1))


def to_world(prim: Prim, points: Array) -> Array:
    """Return the points in world space, rounded to single precision as Newton stores them."""
    return np.asarray(turned(prim, points) + prim.world[3][:3], np.float32).astype(np.float64)


def to_local(prim: Prim, points: Array) -> Array:
    """Return points of world space in the space of a prim, whose transform must not be flat."""
    world = np.array(prim.world)
    return np.asarray(np.linalg.solve(world[:3, :3].T, (points - world[3, :3]).T).T)


def turned(prim: Prim, vectors: Array) -> Array:
    """Return directions or rest points in world space, which leaves out the translation."""
    return np.asarray(vectors @ np.array(prim.world)[:3, :3])


def is_flattened(prim: Prim) -> bool:
    """Return whether the prim's transform has a scale of 0 or is not finite."""
    world = np.array(prim.world)
    return not (np.isfinite(world).all() and np.linalg.det(world[:3, :3]))


def lengths(vectors: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))
