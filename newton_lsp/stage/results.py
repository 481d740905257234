"""Keeps the results of `per_prim` functions, and computes one again only when an edit reaches what it read.

Each result is a reader of its own, like the rules of a prim, so the scene tells which ones an edit reaches.
"""

import heapq
import itertools
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeAlias

from newton_lsp.stage.tracking import Input, Reach, Reader, Readers, Tracker, with_reader

_Call: TypeAlias = tuple[Any, ...]
"""A function, its prim and its other arguments."""

_OUTDATED = object()
_NEW_RESULTS_PER_TRIM = 1500


class _Result:
    __slots__ = ("call", "depth", "is_in_use", "read_blanked", "readers", "value")

    def __init__(self, call: _Call) -> None:
        self.call = call
        self.value: Any = _OUTDATED
        """It is the exception if the function raised one."""
        self.read_blanked = False
        self.is_in_use = True
        """Whether it was asked for since the last `trim`."""
        self.depth = 0
        """It is greater than the depth of every result that this one has read."""
        self.readers: Readers = ()

    @property
    def is_retired(self) -> bool:
        return len(self.call) == 1


@cache
def _function_alone(compute: Callable[..., Any]) -> _Call:
    return (compute,)


class PrimResults:
    """The results of the `per_prim` functions on one scene."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._by_call: dict[_Call, _Result] = {}
        self._left_by_trim = 0

    def get(self, call: _Call) -> Any:
        tracker = self._tracker
        if tracker.computing:  # A `Derived` function records its own reads, so it must see each of them happen.
            if call not in tracker.computing.results:
                tracker.computing.results[call] = call[0](*call[1:])
            return tracker.computing.results[call]
        result = self._by_call.get(call)
        if result is None:
            result = self._by_call[call] = _Result(call)
        if result.value is _OUTDATED:
            self._compute(result)
        if reader := tracker.reading_for:
            tracker.inputs.add(call[0])
            if reader not in result.readers:
                result.readers = with_reader(result.readers, reader)
            if isinstance(reader, _Result) and reader.depth <= result.depth:
                reader.depth = result.depth + 1
        result.is_in_use = True
        if isinstance(result.value, Exception):
            raise result.value
        if result.read_blanked:
            tracker.read_blanked = True
        return result.value

    def refresh(self, reach: Reach, exists: Callable[[Any], bool]) -> Reach:
        """Bring the results that an edit has reached up to date, and return the prims that it reaches through all."""
        beyond = Reach()
        queue: list[tuple[int, int, _Result]] = []
        queued: set[_Result] = set()
        turns = itertools.count()

        def enqueue(result: _Result) -> None:
            if result not in queued:
                queued.add(result)
                heapq.heappush(queue, (result.depth, next(turns), result))

        def tell(readers: Iterable[Reader], changed: Input) -> None:
            for reader in readers:
                if not isinstance(reader, _Result):
                    beyond.partly[changed].add(reader)
                elif changed in self._tracker.inputs_of[reader.call[0]]:
                    enqueue(reader)

        for reader in reach.wholly:
            if isinstance(reader, _Result):
                enqueue(reader)
            else:
                beyond.wholly.add(reader)
        for changed, readers in reach.partly.items():
            tell(readers, changed)
        while queue:
            _, _, result = heapq.heappop(queue)
            queued.remove(result)
            # Readers that will run again in any case ask for it themselves, if they still need it.
            is_needed = not queued.issuperset(result.readers)
            if result.is_retired or self._renew(result, is_needed, exists(result.call[1])):
                told, result.readers = result.readers, ()
                tell(told, result.call[0])
        return beyond

    def _renew(self, result: _Result, is_needed: bool, prim_exists: bool) -> bool:
        """Compute a result again if it is needed, and else forget its value. Return whether it may differ."""
        old = result.value, result.read_blanked
        if prim_exists and is_needed:
            self._compute(result)
            return old != (result.value, result.read_blanked)
        result.value = _OUTDATED
        if not prim_exists:
            self._retire(result)
        return True

    def trim(self) -> None:
        """From time to time, give up the results that were not asked for lately. No function may be running."""
        if len(self._by_call) < self._left_by_trim + _NEW_RESULTS_PER_TRIM:
            return
        for result in list(self._by_call.values()):
            if not result.is_in_use:
                self._retire(result)
            result.is_in_use = False
        self._left_by_trim = len(self._by_call)

    def _retire(self, result: _Result) -> None:
        """Keep of a result only what passes an edit on to its readers, since the prims that it read still name it."""
        del self._by_call[result.call]
        result.call, result.value = _function_alone(result.call[0]), _OUTDATED
        result.readers = tuple(result.readers)

    def _compute(self, result: _Result) -> None:
        tracker = self._tracker
        compute, prim, *arguments = result.call
        outer = tracker.reading_for, tracker.read_blanked, tracker.inputs
        tracker.reading_for, tracker.read_blanked, tracker.inputs = result, False, tracker.inputs_of[compute]
        try:
            result.value = compute(prim, *arguments)
        except Exception as error:
            result.value = error
        prim.note_seen()
        result.read_blanked = tracker.read_blanked
        tracker.reading_for, tracker.read_blanked, tracker.inputs = outer
