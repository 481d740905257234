"""Values computed from a whole scene, cached, and computed again when an edit touches what they read.

Their functions read prims as rules do. Their results must compare with `==`, so hold no numpy arrays: after an edit,
only the rules that read a changed result run again.
"""

from __future__ import annotations

import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim
    from newton_lsp.stage.scene import Scene

T = TypeVar("T")


class Derived(Generic[T]):
    """Decorates a function of the scene. Whoever calls it depends on all of its result."""

    def __init__(self, compute: Callable[[Scene], T]) -> None:
        self.compute = compute

    def __call__(self, scene: Scene) -> T:
        memo = scene.tracker.memo(self, scene)
        if scene.tracker.reading_for:
            memo.readers.add(scene.tracker.reading_for)
        return cast(T, memo.value)


class Table(Derived[Mapping["Prim", T]]):
    """Decorates a function that gives a value for some prims. Whoever uses `at` depends on that one row."""

    def at(self, prim: Prim) -> T | None:
        memo = prim.scene.tracker.memo(self, prim.scene)
        prim.note_seen()
        return cast("T | None", memo.value.get(prim))


@dataclass(slots=True)
class Memo:
    value: Any = None
    names: set[str] = field(default_factory=set)
    """The properties that it read, on whichever prims."""
    prims: set[str] = field(default_factory=set)
    """The prims of which it read everything."""
    readers: set[str] = field(default_factory=set)
    failure: Exception | None = None
    """Kept, so that a function that raises is not run again for every prim."""


class Tracker:
    """Records who reads what. A reader is the path of the prim whose rules are running."""

    def __init__(self) -> None:
        self.reading_for: str | None = None
        self.computing: Memo | None = None
        self.read_damage = False
        """Whether the running rule has asked for a property whose statement is broken."""
        self.structure_readers: set[str] = set()
        self._memos: dict[Derived[Any], Memo] = {}

    def memo(self, derived: Derived[Any], scene: Scene) -> Memo:
        memo = self._memos.get(derived) or self._compute(derived, scene)
        if memo.failure:
            raise memo.failure.with_traceback(None)
        if self.computing:
            self.computing.names |= memo.names
            self.computing.prims |= memo.prims
        return memo

    @property
    def has_failed(self) -> bool:
        """Whether a derived function raised. What depends on it is then not known."""
        return any(memo.failure for memo in self._memos.values())

    def note_structure(self) -> None:
        if self.reading_for:
            self.structure_readers.add(self.reading_for)

    def refresh(self, scene: Scene, names: set[str], prims: set[str], structural: bool) -> set[str]:
        """Bring the derived values up to date after an edit, and return the readers of what came out differently."""
        stale = {
            derived: memo
            for derived, memo in self._memos.items()
            if structural or not (memo.names.isdisjoint(names) and memo.prims.isdisjoint(prims))
        }
        for derived in stale:
            del self._memos[derived]
        dirty = set(self.structure_readers) if structural else set()
        for derived, old in stale.items():
            new = self.memo(derived, scene)
            new.readers = old.readers
            rows = _changed_rows(old.value, new.value) if isinstance(derived, Table) else None
            if rows or (old.readers and _ordered(old.value) != _ordered(new.value)):
                dirty |= old.readers
            for prim in rows or ():
                dirty |= prim.dependents()
        return dirty

    def _compute(self, derived: Derived[Any], scene: Scene) -> Memo:
        outer = self.reading_for, self.computing
        memo = self.computing = Memo()
        self.reading_for = None
        try:
            memo.value = derived.compute(scene)
        except Exception as error:
            traceback.print_exc()
            memo.failure = error
        self.reading_for, self.computing = outer
        self._memos[derived] = memo
        return memo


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
