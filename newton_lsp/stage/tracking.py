"""Records what each rule and each derived value reads, so that an edit runs only those that it reaches."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(slots=True)
class Memo:
    """The result of a derived function, with what it read and who read it."""

    value: Any = None
    names: set[str] = field(default_factory=set)
    """The properties that it read, on whichever prims."""
    prims: set[str] = field(default_factory=set)
    """The prims of which it read everything."""
    readers: set[str] = field(default_factory=set)
    results: dict[Any, Any] = field(default_factory=dict)
    """What the `per_prim` functions that it called have returned to it."""
    failure: Exception | None = None
    """What it raised, which is kept so that it is not run again for every prim."""


class Computation(Protocol):
    """A cached function of the scene. `stage.derived` has the two kinds."""

    compute: Callable[[Any], Any]

    def affected(self, old: Memo, new: Memo) -> set[str]: ...


class Tracker:
    """Records who reads what. A reader is the path of the prim whose rules are running."""

    def __init__(self) -> None:
        self.reading_for: str | None = None
        self.computing: Memo | None = None
        self.read_blanked = False
        """Whether the running rule has asked for a property whose statement is broken."""
        self.structure_readers: set[str] = set()
        self._memos: dict[Computation, Memo] = {}

    def memo(self, derived: Computation, scene: object) -> Memo:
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

    def refresh(self, scene: object, names: set[str], prims: set[str], structural: bool) -> set[str]:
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
            dirty |= derived.affected(old, new)
        return dirty

    def _compute(self, derived: Computation, scene: object) -> Memo:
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
