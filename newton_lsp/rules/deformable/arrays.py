"""Reading the arrays of deformables. Readers give an empty array where there is no value, and None for a wrong type."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from newton_lsp.base.findings import Finding, Fix, Site
from newton_lsp.physics.misspellings import is_misspelt
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.reporting import error, show
from newton_lsp.stage.numerics import Array, np
from newton_lsp.syntax.changes import Change

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim


POINTS = "points"
REST_POINTS = "physics:restShapePoints"
_MOST_REWRITTEN = 50_000
"""A fix travels with its finding after every edit, so it must not carry a larger array."""


def numbers(prim: Prim, name: str, width: int | None = None) -> Array | None:
    if prim.get(name) is None:
        return np.empty((0, width) if width else 0)
    return prim.array(name, width)


def integers(prim: Prim, name: str, width: int | None = None) -> Array | None:
    array = numbers(prim, name, width)
    return array.astype(np.int64) if array is not None and (array.dtype.kind in "iu" or not len(array)) else None


def placed(prim: Prim, points: Array) -> Array:
    """Points in world space, rounded to single precision as Newton stores them."""
    world = np.array(prim.world)
    return np.asarray(points @ world[:3, :3] + world[3, :3], np.float32).astype(np.float64)


def turned(prim: Prim, vectors: Array) -> Array:
    """Directions or rest points in world space: without the translation."""
    return np.asarray(vectors @ np.array(prim.world)[:3, :3])


def has_volume(prim: Prim) -> bool:
    """Whether its transform is finite and flattens nothing."""
    world = np.array(prim.world)
    return bool(np.isfinite(world).all() and np.linalg.det(world[:3, :3]))


def lengths(vectors: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))


def first(mask: Array) -> int:
    return int(np.argmax(mask))


def and_more(mask: Array, plural: str) -> str:
    """To follow the description of the first offender."""
    others = int(np.count_nonzero(mask)) - 1
    return f" ({others + 1} {plural} in all)" if others else ""


def stray_index(indices: Array, size: int) -> int | None:
    """The first index that is not among `size` elements."""
    if not indices.size or (indices.min() >= 0 and indices.max() < size):
        return None
    flat = indices.ravel()
    return int(flat[first((flat < 0) | (flat >= size))])


def numbered(size: int, plural: str) -> str:
    return f"the {plural} are numbered 0 to {size - 1}"


def non_finite(points: Array) -> str | None:
    """A description of the first point that is not finite."""
    if np.isfinite(points).all():
        return None
    bad = np.asarray(~np.isfinite(points).all(axis=1))
    return f"point {first(bad)} is {show(tuple(points[first(bad)].tolist()))}{and_more(bad, 'such points')}"


def lacking(prim: Prim, name: str, noun: str, *fixes: Fix | None) -> Iterator[Finding]:
    """The error for an array that Newton cannot do without."""
    if is_misspelt(prim, name):
        return
    opinion, site = prim.opinion(name), prim.name_site(name)
    if opinion and opinion.value is None and any(opinion.values()):
        yield error(site, f"{name} has only time samples, so Newton skips this {noun}; give it a default value too")
    else:
        state = "empty" if opinion else "missing"
        yield error(site, f"{name} is {state}, so Newton cannot simulate this {noun}; give it a value", *fixes)


def rewrite(edit: Edit, name: str, array: Array) -> Change | None:
    if len(array) > _MOST_REWRITTEN:
        return None
    # By way of text, so that single-precision numbers keep the digits that their author wrote.
    values = (array.astype(str).astype(float) if array.dtype.kind == "f" else array).tolist()
    return edit.set(name, values if array.ndim == 1 else list(map(tuple, values)))


def removal(prim: Prim, site: Site, *names: str, safe: bool = False) -> Fix | None:
    """Remove those of the properties that are written. None if a weaker opinion would take the place of one."""
    written = [name for name in names if name in prim.opinions]
    if any(len(prim.opinions[name]) > 1 for name in written):
        return None
    return fix(f"Remove {' and '.join(written)}", *map(Edit(prim, site).remove, written), safe=safe)
