"""Records what each rule and each derived value reads, so that an edit runs only those that it reaches."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

Readers: TypeAlias = tuple[str, ...] | set[str]
_FEW_READERS = 16


def with_reader(readers: Readers, reader: str) -> Readers:
    """Add a reader. A few are kept in a tuple, since a set for each prim and result would be a quarter of a scene."""
    if isinstance(readers, set):
        readers.add(reader)
        return readers
    return (*readers, reader) if len(readers) < _FEW_READERS else {*readers, reader}


@dataclass(slots=True)
class SceneEdit:
    """What an edit did to a scene."""

    structural: bool
    """Whether it went beyond properties."""
    names: set[str] = field(default_factory=set)
    prims: set[Any] = field(default_factory=set)
    """The prims that it changed, removed, or gave other children."""
    lists: set[tuple[str, ...]] = field(default_factory=set)
    """The arguments for which `Scene.prims` now lists other prims."""


class KeptRow(NamedTuple):
    """One row of a `RowTable`, with the prims that were read for it."""

    value: Any
    seen: tuple[Any, ...]
    looks_around: bool


@dataclass(slots=True)
class Memo:
    """The result of a derived function, with what it read and who read it."""

    value: Any = None
    names: set[str] = field(default_factory=set)
    """The properties that it read, on whichever prims."""
    prims: set[Any] = field(default_factory=set)
    """The prims of which it read everything."""
    lists: set[tuple[str, ...]] = field(default_factory=set)
    """The arguments with which it called `Scene.prims`."""
    sources: dict["Computation", None] = field(default_factory=dict)
    """The derived functions that it called, in that order."""
    looks_around: bool = False
    """Whether it found prims in some other way, so that any change of the prim tree may reach it."""
    seen: set[Any] | None = None
    """While a row is computed, this collects the prims that are read for it."""
    rows: dict[Any, KeptRow] = field(default_factory=dict)
    readers: set[str] = field(default_factory=set)
    results: dict[Any, Any] = field(default_factory=dict)
    """What the `per_prim` functions that it called have returned to it."""
    failure: Exception | None = None
    """What it raised, which is kept so that it is not run again for every prim."""

    def is_reached_by(self, edit: SceneEdit) -> bool:
        """Whether the edit touches what it read itself, as opposed to through its sources."""
        if not (self.names.isdisjoint(edit.names) and self.prims.isdisjoint(edit.prims)):
            return True
        if not edit.structural:
            return False
        read_the_layers = not self.lists and not self.sources
        return self.looks_around or read_the_layers or not self.lists.isdisjoint(edit.lists)

    def rows_spared_by(self, edit: SceneEdit) -> dict[Any, KeptRow]:
        return {
            prim: row
            for prim, row in self.rows.items()
            if edit.prims.isdisjoint(row.seen) and not (edit.structural and row.looks_around)
        }


class Computation(Protocol):
    """A cached function of the scene. `stage.derived` has the kinds."""

    compute: Callable[[Any], Any]

    def affected(self, old: Memo, new: Memo) -> set[str] | None: ...


class Tracker:
    """Records who reads what. A reader is the path of the prim whose rules are running."""

    def __init__(self) -> None:
        self.reading_for: str | None = None
        self.computing: Memo | None = None
        self.read_blanked = False
        """Whether the running rule has asked for a property whose statement is broken."""
        self.structure_readers: set[str] = set()
        self._memos: dict[Computation, Memo] = {}
        # The rest is in use only during a `refresh`.
        self._edit = SceneEdit(structural=False)
        self._doubted: dict[Computation, Memo] = {}
        self._changed: dict[Computation, set[str]] = {}

    def memo(self, derived: Computation, scene: object) -> Memo:
        memo = self._memos.get(derived) or self._supply(derived, scene)
        if memo.failure:
            raise memo.failure.with_traceback(None)
        if self.computing:
            self.computing.sources[derived] = None
        return memo

    @property
    def has_failed(self) -> bool:
        """Whether a derived function raised. What depends on it is then not known."""
        return any(memo.failure for memo in self._memos.values())

    def note_structure(self) -> None:
        if self.computing:
            self.computing.looks_around = True
        elif self.reading_for:
            self.structure_readers.add(self.reading_for)

    def note_list(self, schemas: tuple[str, ...]) -> None:
        if self.computing:
            self.computing.lists.add(schemas)
        else:
            self.note_structure()

    def refresh(self, scene: object, edit: SceneEdit) -> set[str]:
        """Bring the derived values up to date after an edit, and return the readers of what came out differently."""
        dirty = set(self.structure_readers) if edit.structural else set()
        if any(memo.is_reached_by(edit) for memo in self._memos.values()):
            self._edit, self._doubted, self._memos, self._changed = edit, self._memos, {}, {}
            for derived in list(self._doubted):
                self.memo(derived, scene)
            dirty.update(*self._changed.values())
        return dirty

    def _supply(self, derived: Computation, scene: object) -> Memo:
        """Compute a value, unless the one from before the edit still holds."""
        old = self._doubted.pop(derived, None)
        if old is None:
            memo = self._compute(derived, scene, Memo())
        elif old.is_reached_by(self._edit) or any(self._has_changed(source, scene) for source in old.sources):
            memo = Memo(readers=old.readers, rows=old.rows_spared_by(self._edit))
            if memo.rows:
                memo.names, memo.prims = old.names, old.prims
            self._compute(derived, scene, memo)
            affected = set() if memo.failure else derived.affected(old, memo)
            if affected is not None:
                self._changed[derived] = affected
        else:
            memo = old
        self._memos[derived] = memo
        return memo

    def _has_changed(self, source: Computation, scene: object) -> bool:
        if source not in self._memos:
            self._supply(source, scene)
        return source in self._changed

    def _compute(self, derived: Computation, scene: object, memo: Memo) -> Memo:
        outer = self.reading_for, self.computing
        self.reading_for, self.computing = None, memo
        try:
            memo.value = derived.compute(scene)
        except Exception as error:
            traceback.print_exc()
            memo.failure = error
        self.reading_for, self.computing = outer
        return memo
