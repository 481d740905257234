"""Wording and fixes that the rules on the arrays of deformables share."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Fix, Site
from newton_lsp.physics.space.arrays import non_finite_points, stray_indices
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.reporting import error, show
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change

_MOST_REWRITTEN = 50_000
"""A fix travels with its finding after every edit, so it must not carry a larger array."""


def first(mask: Array) -> int:
    return int(np.argmax(mask))


def and_more(mask: Array, plural: str) -> str:
    """Return " (3 such points in all)", to follow the description of the first, or nothing if there is just one."""
    total = np.count_nonzero(mask)
    return f" ({total} {plural} in all)" if total > 1 else ""


def describe_stray(name: str, indices: Array, size: int, plural: str) -> str | None:
    """Describe the first index that names none of `size` elements, if there is one."""
    if not len(strays := indices[stray_indices(indices, size)]):
        return None
    return f"{name} holds {strays[0]}, but the {plural} are numbered 0 to {size - 1}; it must name one"


def describe_non_finite(points: Array) -> str | None:
    """Describe the first point that is not finite, if there is one."""
    if not (bad := non_finite_points(points)).any():
        return None
    return f"point {first(bad)} is {show(tuple(points[first(bad)].tolist()))}{and_more(bad, 'such points')}"


def missing_array(prim: Prim, name: str, noun: str, *fixes: Fix | None) -> Iterator[Finding]:
    """Report an array that Newton needs and that has no default value."""
    opinion, site = prim.opinion(name), prim.name_site(name)
    if opinion and opinion.value is None and any(opinion.values()):
        yield error(site, f"{name} has only time samples, so Newton skips this {noun}; give it a default value too")
    else:
        state = "empty" if opinion else "missing"
        yield error(site, f"{name} is {state}, so Newton cannot simulate this {noun}; give it a value", *fixes)


def rewrite(edit: Edit, name: str, array: Array) -> Change | None:
    if len(array) > _MOST_REWRITTEN:
        return None
    # Converting through text lets single-precision numbers keep the digits that their author wrote.
    values = (array.astype(str).astype(float) if array.dtype.kind == "f" else array).tolist()
    return edit.set(name, values if array.ndim == 1 else list(map(tuple, values)))


def remove_properties(prim: Prim, site: Site, *names: str, safe: bool = False) -> Fix | None:
    """Return a fix that removes the properties, or None if a weaker opinion would take the place of one."""
    written = [name for name in names if name in prim.opinions]
    if any(len(prim.opinions[name]) > 1 for name in written):
        return None
    return fix(f"Remove {' and '.join(written)}", *map(Edit(prim, site).remove, written), safe=safe)
