"""Keeps the results of `per_prim` functions, and computes one again only when an edit reaches a prim that it read.

Each result is a reader of its own, like the rules of a prim, so the scene tells which ones an edit reaches.
"""

import heapq
import itertools
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from newton_lsp.stage.tracking import Readers, Tracker, with_reader

_Call: TypeAlias = tuple[Callable[..., Any], Any, tuple[Hashable, ...]]
"""A function, its prim and its other arguments."""


class _Answer(NamedTuple):
    value: Any = None
    read_blanked: bool = False
    failure: Exception | None = None


@dataclass(slots=True)
class _Result:
    call: _Call
    name: str
    """It stands for this result wherever a reader is recorded. Unlike a prim's path, it starts with no slash."""
    answer: _Answer = field(default_factory=_Answer)
    depth: int = 0
    """It is greater than the depth of every result that this one has read."""
    readers: Readers = ()


class PrimResults:
    """The results of the `per_prim` functions on one scene."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._by_call: dict[_Call, _Result] = {}
        self._by_name: dict[str, _Result] = {}
        self._names = map(str, itertools.count())

    def get(self, call: _Call) -> Any:
        tracker = self._tracker
        if tracker.computing:  # A `Derived` function records its own reads, so it must see each of them happen.
            if call not in tracker.computing.results:
                tracker.computing.results[call] = call[0](call[1], *call[2])
            return tracker.computing.results[call]
        result = self._by_call.get(call)
        if result is None:
            result = self._by_call[call] = _Result(call, next(self._names))
            self._by_name[result.name] = result
            self._compute(result)
        if reader := tracker.reading_for:
            if reader not in result.readers:
                result.readers = with_reader(result.readers, reader)
            if (outer := self._by_name.get(reader)) and outer.depth <= result.depth:
                outer.depth = result.depth + 1
        value, read_blanked, failure = result.answer
        if failure:
            raise failure
        if read_blanked:
            tracker.read_blanked = True
        return value

    def refresh(self, dirty: set[str], exists: Callable[[Any], bool]) -> set[str]:
        """Bring the results among the dirty readers up to date, and return the paths of the prims to check again."""
        paths: set[str] = set()
        queue: list[tuple[int, str]] = []
        queued: set[str] = set()

        def enqueue(readers: Readers) -> None:
            paths.update(reader for reader in readers if reader.startswith("/"))
            for name in (self._by_name.keys() & readers) - queued:
                queued.add(name)
                heapq.heappush(queue, (self._by_name[name].depth, name))

        enqueue(dirty)
        while queue:
            result = self._by_name[heapq.heappop(queue)[1]]
            queued.remove(result.name)
            if result.readers and exists(result.call[1]):
                old = result.answer
                self._compute(result)
                if result.answer == old:
                    continue
            else:
                del self._by_call[result.call], self._by_name[result.name]
            readers, result.readers = result.readers, ()
            enqueue(readers)
        return paths

    def _compute(self, result: _Result) -> None:
        tracker = self._tracker
        compute, prim, arguments = result.call
        outer = tracker.reading_for, tracker.read_blanked
        tracker.reading_for, tracker.read_blanked = result.name, False
        prim.note_seen()
        try:
            result.answer = _Answer(compute(prim, *arguments), tracker.read_blanked)
        except Exception as error:
            result.answer = _Answer(failure=error)
        tracker.reading_for, tracker.read_blanked = outer
