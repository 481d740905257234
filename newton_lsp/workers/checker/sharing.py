"""Gives a copy the findings and facts of its originals, until an edit may have set it apart."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import is_dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from newton_lsp.base.findings import Finding
from newton_lsp.rules.registry import Trigger
from newton_lsp.stage.cache import Outdated
from newton_lsp.stage.copies import Copy
from newton_lsp.stage.types import Prim
from newton_lsp.workers.answers import PrimFacts

T = TypeVar("T")


class Original(NamedTuple):
    """The prim of an original that corresponds to a prim of a copy."""

    path: str
    top: str


class Template(NamedTuple):
    """What a prim of a copy takes from its originals. Each function gets the path of the copy's top prim."""

    findings: dict[Trigger, Callable[[str], list[Finding]]]
    facts: Callable[[str], PrimFacts | None]
    differing: list[Trigger]
    """These say different things of the originals, so they must run on each copy."""


class Sharing:
    """A rule that is not run reads nothing, so the cache cannot tell which edits reach it. This class does."""

    def __init__(self, copies: Sequence[Copy]) -> None:
        self._copy_of = {prim: copy for copy in copies for prim in copy.prims}
        by_original: defaultdict[Prim, list[Copy]] = defaultdict(list)
        for copy in copies:
            for prims in copy.originals:
                by_original[prims[0]].append(copy)
        self._copies_of = {prim: same for top, same in by_original.items() for prim in top.subtree()}

    def originals_of(self, prim: Prim) -> tuple[str, tuple[Original, ...]] | None:
        """Return the top of the copy that a prim is below, and the prim's originals."""
        copy = self._copy_of.get(prim)
        if copy is None or copy.prims[0] is prim:
            return None
        top = copy.prims[0].path
        rest = prim.path.removeprefix(top)
        return top, tuple(Original(each[0].path + rest, each[0].path) for each in copy.originals)

    def set_apart(self, outdated: Outdated) -> Iterator[Prim]:
        """Yield the prims of each copy that was edited, or whose originals read something that has changed."""
        reached = (*outdated.prims, *(prim for assembly in outdated.assemblies for prim in assembly.prims))
        copies = [self._copy_of[prim] for prim in reached if prim in self._copy_of]
        copies += (copy for prim in outdated.readers for copy in self._copies_of.pop(prim, ()))
        for copy in copies:
            if copy.prims[0] in self._copy_of:
                for prim in copy.prims:
                    del self._copy_of[prim]
                    yield prim


def mover(data: T, old: str) -> Callable[[str], T]:
    """Return a function that gives plain data with each path at or below the prim `old` put under another prim.

    The data is searched once, however many copies there are. A part without such a path stays the same object.
    """
    return _mover(data, old) or (lambda _: data)


def _mover(value: Any, old: str) -> Callable[[str], Any] | None:
    """Return None for a value that holds no such path."""
    kind = type(value)
    if kind is str:
        rest = value.removeprefix(old)
        is_inside = value.startswith(old) and rest[:1] in ("", "/", ".", "{")
        return (lambda new: _joined(new, rest)) if is_inside else None
    if not (isinstance(value, tuple | list) or is_dataclass(value)):
        return None
    parts = list(value if isinstance(value, tuple | list) else vars(value).values())
    movers = [(index, move) for index, part in enumerate(parts) if (move := _mover(part, old))]

    def moved(new: str) -> Any:
        after = parts.copy()
        for index, move in movers:
            after[index] = move(new)
        return kind(after) if kind is tuple or kind is list else kind(*after)

    return moved if movers else None


@lru_cache(1024)
def _joined(top: str, rest: str) -> str:
    """Return one string for all mentions of a path in a copy, which saves memory."""
    return top + rest
