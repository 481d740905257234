"""Values computed from a scene or from one prim, cached, and computed again when an edit touches what they read.

Their functions read prims as rules do. Their results must compare with `==`, so hold no numpy arrays: after an edit,
only the rules that read a changed result run again.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from newton_lsp.stage.tracking import Memo
from newton_lsp.stage.types import Prim, Scene

P = ParamSpec("P")
T = TypeVar("T")


class Derived(Generic[T]):
    """Decorates a function of the scene. Whoever calls it depends on all of its result."""

    def __init__(self, compute: Callable[[Scene], T]) -> None:
        self.compute: Callable[[Any], Any] = compute

    def __call__(self, scene: Scene) -> T:
        memo = scene.tracker.memo(self, scene)
        if scene.tracker.reading_for:
            memo.readers.add(scene.tracker.reading_for)
        return cast(T, memo.value)

    def affected(self, old: Memo, new: Memo) -> set[str]:
        """Return the paths of the prims to check again, now that the result has gone from `old` to `new`."""
        return old.readers if old.readers and _ordered(old.value) != _ordered(new.value) else set()


class Table(Derived[Mapping[Prim, T]]):
    """Decorates a function that gives a value for some prims. Whoever uses `at` depends on that one row."""

    def at(self, prim: Prim) -> T | None:
        memo = prim.scene.tracker.memo(self, prim.scene)
        prim.note_seen()
        return cast("T | None", memo.value.get(prim))

    def affected(self, old: Memo, new: Memo) -> set[str]:
        if rows := _changed_rows(old.value, new.value):
            return old.readers.union(*(prim.dependents() for prim in rows))
        return super().affected(old, new)


def per_prim(compute: Callable[Concatenate[Prim, P], T]) -> Callable[Concatenate[Prim, P], T]:
    """Decorate a function of a prim and of hashable positional arguments, which is computed on first use.

    It suits work that is too slow to do for the whole scene after an edit, such as the dynamics of each robot of a
    fleet. An edit reaches only the results that read the edited prim, and stops at one that comes out the same.
    """

    @functools.wraps(compute)
    def cached(prim: Prim, /, *arguments: Any) -> Any:
        return prim.scene.results.get((compute, prim, arguments))

    return cast("Callable[Concatenate[Prim, P], T]", cached)


def _ordered(value: Any) -> Any:
    return list(value.items()) if isinstance(value, dict) else value


def _changed_rows(old: Mapping[Prim, Any], new: Mapping[Prim, Any]) -> list[Prim]:
    changed = list(old.keys() ^ new.keys())
    # Many rows may share one large value, such as the mechanism of each link.
    verdicts: dict[tuple[int, int], bool] = {}
    for prim in old.keys() & new.keys():
        pair = id(old[prim]), id(new[prim])
        if pair not in verdicts:
            verdicts[pair] = old[prim] != new[prim]
        if verdicts[pair]:
            changed.append(prim)
    return changed
