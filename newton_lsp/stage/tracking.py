"""Records what each rule and each derived value reads, so that an edit runs only those that it reaches.

Two things are kept apart, because their product would outweigh the scene. Each prim knows its readers, and each
function knows its inputs on whichever prims. A function runs again for a reader if an edit reaches both.
"""

import traceback
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol, TypeAlias

Reader: TypeAlias = Hashable
"""The path of a prim, which stands for its rules, or a result of a `per_prim` function."""
Readers: TypeAlias = tuple[Reader, ...] | set[Reader]
Input: TypeAlias = object
"""The name of a property, a derived value, a `per_prim` function or a member of `TreeInput`."""
_FEW_READERS = 16


class TreeInput(Enum):
    CHILDREN = auto()
    """The children of a prim."""
    STRUCTURE = auto()
    """Anything else about the prim tree, such as that no prim is at a path."""


def with_reader(readers: Readers, reader: Reader) -> Readers:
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
    keeps_outlines: bool = False
    """Whether each property that it changed was there before, and has the same type and fields."""
    names: set[str] = field(default_factory=set)
    prims: set[Any] = field(default_factory=set)
    """The prims that it changed, removed, or gave other children."""
    lists: set[tuple[str, ...]] = field(default_factory=set)
    """The arguments for which `Scene.prims` now lists other prims."""


@dataclass(slots=True)
class Reach:
    """The readers that edits have reached."""

    wholly: set[Reader] = field(default_factory=set)
    """All functions of these must run again."""
    partly: defaultdict[Input, set[Reader]] = field(default_factory=lambda: defaultdict(set))
    """Of the readers under an input, only the functions that have that input must."""

    def add(self, other: "Reach") -> None:
        self.wholly |= other.wholly
        for changed, readers in other.partly.items():
            self.partly[changed] |= readers

    def inputs_changed_for(self, reader: Reader) -> frozenset[Input]:
        return frozenset([changed for changed, readers in self.partly.items() if reader in readers])


class KeptRow(NamedTuple):
    """What a table computed for one prim or group of prims, with the prims that were read for it."""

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
    before: "Memo | None" = None
    """While it is computed after an edit, this is the result that it replaces."""
    touched: set[Any] = field(default_factory=set)
    """These are then the prims that the edit changed, and those whose rows changed in its sources."""
    readers: set[Reader] = field(default_factory=set)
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

    def rows_spared(self, touched: set[Any], structural: bool) -> dict[Any, KeptRow]:
        return {
            key: row
            for key, row in self.rows.items()
            if touched.isdisjoint(row.seen) and not (structural and row.looks_around)
        }


class ValueChange(NamedTuple):
    """How an edit changed a derived value."""

    readers: set[Reader]
    rows: list[Any]
    """The prims whose rows differ, if it is a table."""


class Computation(Protocol):
    """A cached function of the scene. `stage.derived` has the kinds."""

    compute: Callable[[Any], Any]
    reuses_rows: bool

    def difference(self, old: Memo, new: Memo) -> ValueChange | None: ...


class Tracker:
    """Records who reads what."""

    def __init__(self) -> None:
        self.reading_for: Reader | None = None
        self.computing: Memo | None = None
        self.read_blanked = False
        """Whether the running rule has asked for a property whose statement is broken."""
        self.structure_readers: set[Reader] = set()
        self.inputs_of: defaultdict[Hashable, set[Input]] = defaultdict(set)
        """All that each rule's function and each `per_prim` function has read in this scene."""
        self.inputs: set[Input] = set()
        """Those of the running function."""
        self._memos: dict[Computation, Memo] = {}
        # The rest is in use only during a `refresh`.
        self._edit = SceneEdit(structural=False)
        self._doubted: dict[Computation, Memo] = {}
        self._changed: dict[Computation, ValueChange] = {}

    def memo(self, derived: Computation, scene: object) -> Memo:
        memo = self._memos.get(derived) or self._supply(derived, scene)
        if memo.failure:
            raise memo.failure.with_traceback(None)
        if self.computing:
            self.computing.sources[derived] = None
        self.inputs.add(derived)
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
            self.inputs.add(TreeInput.STRUCTURE)

    def note_list(self, schemas: tuple[str, ...]) -> None:
        if self.computing:
            self.computing.lists.add(schemas)
        else:
            self.note_structure()

    def refresh(self, scene: object, edit: SceneEdit) -> Reach:
        """Bring the derived values up to date after an edit, and return the readers of what came out differently."""
        reach = Reach()
        if edit.structural:
            reach.partly[TreeInput.STRUCTURE] |= self.structure_readers
        if any(memo.is_reached_by(edit) for memo in self._memos.values()):
            self._edit, self._doubted, self._memos, self._changed = edit, self._memos, {}, {}
            self.inputs = set()
            for derived in list(self._doubted):
                self.memo(derived, scene)
            for derived, difference in self._changed.items():
                reach.partly[derived] |= difference.readers
        return reach

    def _supply(self, derived: Computation, scene: object) -> Memo:
        """Compute a value, unless the one from before the edit still holds."""
        old = self._doubted.pop(derived, None)
        if old is None:
            memo = self._compute(derived, scene, Memo())
        elif old.is_reached_by(self._edit) or any(self._difference(source, scene) for source in old.sources):
            memo = self._successor(old, scene) if derived.reuses_rows else Memo(readers=old.readers)
            self._compute(derived, scene, memo)
            if difference := ValueChange(set(), []) if memo.failure else derived.difference(old, memo):
                self._changed[derived] = difference
        else:
            memo = old
        self._memos[derived] = memo
        return memo

    def _successor(self, old: Memo, scene: object) -> Memo:
        """Return a memo that has all of the old one that the edit spared. Rows that are kept read nothing again."""
        differences = filter(None, [self._difference(source, scene) for source in old.sources])
        touched = self._edit.prims.union(*(difference.rows for difference in differences))
        rows = old.rows_spared(touched, self._edit.structural)
        return Memo(
            names=old.names,
            prims=old.prims,
            sources=old.sources,
            rows=rows,
            before=old,
            touched=touched,
            readers=old.readers,
        )

    def _difference(self, source: Computation, scene: object) -> ValueChange | None:
        if source not in self._memos:
            self._supply(source, scene)
        return self._changed.get(source)

    def _compute(self, derived: Computation, scene: object, memo: Memo) -> Memo:
        outer = self.reading_for, self.computing, self.inputs
        self.reading_for, self.computing, self.inputs = None, memo, set()
        try:
            memo.value = derived.compute(scene)
        except Exception as error:
            traceback.print_exc()
            memo.failure = error
        memo.before, memo.touched = None, set()
        self.reading_for, self.computing, self.inputs = outer
        return memo
