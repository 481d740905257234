"""Tables that are kept for groups of prims, so that an edit costs one group and not the whole scene."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from newton_lsp.base.groups import Groups
from newton_lsp.stage.derived import Derived, Table, changed_rows, kept_rows
from newton_lsp.stage.tracking import Memo
from newton_lsp.stage.types import Prim, Scene

T = TypeVar("T")


@dataclass(frozen=True, eq=False, slots=True)
class PrimGroup:
    """Prims that are linked, in traversal order. An edit that changes which they are replaces the group."""

    prims: tuple[Prim, ...]

    def having(self, *schemas: str) -> list[Prim]:
        return [prim for prim in self.prims if prim.has(*schemas)]


class Partition(NamedTuple):
    groups: list[PrimGroup]
    """They are in the order of their first prims."""
    group_of: dict[Prim, PrimGroup]


class Grouping(Derived[Partition]):
    """Puts each live prim of some schemas in a group. After an edit, only the groups that it touched are formed anew.

    `linked` gives the prims of those schemas that a prim is linked to. It may read only that prim's rows in tables.
    """

    reuses_rows = True

    def __init__(self, schemas: tuple[str, ...], linked: Callable[[Prim], Iterable[Prim]]) -> None:
        super().__init__(self._partition)
        self._schemas = schemas
        self._linked = linked

    def _partition(self, scene: Scene) -> Partition:
        memo = scene.tracker.computing
        assert memo
        every = scene.prims(*self._schemas)
        group_of: dict[Prim, PrimGroup] = {}
        dissolved: dict[tuple[Prim, ...], PrimGroup] = {}
        if memo.before:
            group_of = dict(memo.before.value.group_of)
            for prim in (*memo.touched, *itertools.filterfalse(group_of.__contains__, every)):
                for group in filter(None, map(group_of.get, (prim, *self._linked(prim)))):
                    dissolved[group.prims] = group
                    for member in group.prims:
                        del group_of[member]
        for prims in self._groups_among(list(itertools.filterfalse(group_of.__contains__, every))):
            group_of.update(dict.fromkeys(prims, dissolved.get(prims) or PrimGroup(prims)))
        memo.looks_around = True
        return Partition(list(dict.fromkeys(map(group_of.__getitem__, every))), group_of)

    def _groups_among(self, prims: list[Prim]) -> list[tuple[Prim, ...]]:
        connected: Groups[Prim] = Groups()
        for prim in prims:
            for other in self._linked(prim):
                connected.join(other, prim)
        return [tuple(each) for each in connected.split(prims)]

    def table(self, rows_of: Callable[[PrimGroup], Mapping[Prim, T]]) -> "GroupTable[T]":
        """Decorate a function that gives a value for some prims of one group. It may read what that of a row may."""
        return GroupTable(self, rows_of)


class GroupTable(Table[T]):
    """A table whose rows are computed group by group."""

    reuses_rows = True

    def __init__(self, grouping: Grouping, rows_of: Callable[[PrimGroup], Mapping[Prim, T]]) -> None:
        super().__init__(self._rows)
        self._grouping = grouping
        self._rows_of = rows_of

    def _rows(self, scene: Scene) -> dict[Prim, T]:
        rows = kept_rows(scene, self._grouping(scene).groups, self._rows_of)
        return _joined(row.value for row in rows.values())

    def _changed_rows(self, old: Memo, new: Memo) -> list[Prim]:
        gone = _joined(row.value for group, row in old.rows.items() if new.rows.get(group) is not row)
        come = _joined(row.value for group, row in new.rows.items() if old.rows.get(group) is not row)
        return changed_rows(gone, come)


def _joined(tables: Iterable[Mapping[Prim, T]]) -> dict[Prim, T]:
    joined: dict[Prim, T] = {}
    for table in tables:
        joined.update(table)
    return joined
