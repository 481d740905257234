"""Values computed from a scene or from one prim, cached, and computed again when an edit touches what they read.

Their functions read prims as rules do. Their results must compare with `==`, so hold no numpy arrays: after an edit,
only the rules that read a changed result run again.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from newton_lsp.stage.tracking import KeptRow, Memo, ValueChange
from newton_lsp.stage.types import Prim, Scene

Key = TypeVar("Key")
P = ParamSpec("P")
T = TypeVar("T")

_NO_ROW = object()


class Derived(Generic[T]):
    """Decorates a function of the scene. Whoever calls it depends on all of its result."""

    reuses_rows = False

    def __init__(self, compute: Callable[[Scene], T]) -> None:
        self.compute: Callable[[Any], Any] = compute

    def __call__(self, scene: Scene) -> T:
        memo = scene.tracker.memo(self, scene)
        if scene.tracker.reading_for:
            memo.readers.add(scene.tracker.reading_for)
        return cast(T, memo.value)

    def difference(self, old: Memo, new: Memo) -> ValueChange | None:
        """Return what has changed, now that the result has gone from `old` to `new`. Return None if it is the same."""
        return ValueChange(old.readers, []) if _ordered(old.value) != _ordered(new.value) else None


class Table(Derived[Mapping[Prim, T]]):
    """Decorates a function that gives a value for some prims. Whoever uses `at` depends on that one row."""

    def at(self, prim: Prim) -> T | None:
        memo = prim.scene.tracker.memo(self, prim.scene)
        prim.note_seen()
        row: T | None = memo.value.get(prim)
        return row

    def difference(self, old: Memo, new: Memo) -> ValueChange | None:
        if rows := self._changed_rows(old, new):
            return ValueChange(old.readers.union(*(prim.dependents() for prim in rows)), rows)
        return ValueChange(old.readers, []) if list(old.value) != list(new.value) else None

    def _changed_rows(self, old: Memo, new: Memo) -> list[Prim]:
        return changed_rows(old.value, new.value)


class RowTable(Table[T]):
    """A table with a row for each live prim of a schema. An edit computes again only the rows that read its prims.

    The function of a row may read prims, and other tables with `at`, but no other derived value or `per_prim` result.
    """

    reuses_rows = True

    def __init__(self, schema: str, row_of: Callable[[Prim], T]) -> None:
        super().__init__(self._rows)
        self._schema = schema
        self._row_of = row_of

    def _rows(self, scene: Scene) -> dict[Prim, T]:
        rows = kept_rows(scene, scene.prims(self._schema), self._row_of)
        return {prim: row.value for prim, row in rows.items()}


def kept_rows(scene: Scene, keys: Iterable[Key], compute: Callable[[Key], object]) -> dict[Key, KeptRow]:
    """Return a row for each key of the table that is being computed. Only those that an edit reached are new."""
    memo = scene.tracker.computing
    assert memo

    def new_row(key: Key) -> KeptRow:
        memo.seen, memo.looks_around = set(), False
        value = compute(key)
        assert not memo.results and all(isinstance(each, Table) or each.reuses_rows for each in memo.sources)
        return KeptRow(value, tuple(memo.seen), memo.looks_around)

    memo.rows = {key: memo.rows.get(key) or new_row(key) for key in keys}
    memo.seen, memo.looks_around = None, True
    return memo.rows


def per_prim(compute: Callable[Concatenate[Prim, P], T]) -> Callable[Concatenate[Prim, P], T]:
    """Decorate a function of a prim and of hashable positional arguments, which is computed on first use.

    It suits work that is too slow to do for the whole scene after an edit, such as the dynamics of each robot of a
    fleet. An edit reaches only the results that read the edited prim, and stops at one that comes out the same.
    """

    @functools.wraps(compute)
    def cached(prim: Prim, /, *arguments: Any) -> Any:
        return prim.scene.results.get((compute, prim, *arguments))

    return cast("Callable[Concatenate[Prim, P], T]", cached)


def _ordered(value: Any) -> Any:
    return list(value.items()) if isinstance(value, dict) else value


def changed_rows(old: Mapping[Prim, Any], new: Mapping[Prim, Any]) -> list[Prim]:
    """List the prims whose rows came, went or differ."""
    changed = list(itertools.filterfalse(new.__contains__, old))
    # Many rows may share one large value, such as the mechanism of each link.
    verdicts: dict[tuple[int, int], bool] = {}
    for prim in [prim for prim, row in new.items() if old.get(prim, _NO_ROW) is not row]:
        before, after = old.get(prim, _NO_ROW), new[prim]
        pair = id(before), id(after)
        if pair not in verdicts:
            verdicts[pair] = before != after
        if verdicts[pair]:
            changed.append(prim)
    return changed
