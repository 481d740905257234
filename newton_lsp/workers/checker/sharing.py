"""Gives a copy the findings and facts of its originals, until an edit may have set it apart."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass
from operator import is_
from typing import Any, NamedTuple, TypeVar

from newton_lsp.stage.cache import Outdated
from newton_lsp.stage.copies import Copy
from newton_lsp.stage.types import Prim

T = TypeVar("T")


class Original(NamedTuple):
    """The prim of an original that corresponds to a prim of a copy."""

    path: str
    top: str


class Sharing:
    """A rule that is not run reads nothing, so the cache cannot tell which edits reach it. This class does."""

    def __init__(self, copies: Sequence[Copy]) -> None:
        self._copy_of = {prim: copy for copy in copies for prim in copy.prims}
        by_original: defaultdict[Prim, list[Copy]] = defaultdict(list)
        for copy in copies:
            for prims in copy.originals:
                by_original[prims[0]].append(copy)
        self._copies_of = {prim: same for top, same in by_original.items() for prim in top.subtree()}

    def originals_of(self, prim: Prim) -> tuple[str, list[Original]] | None:
        """Return the top of the copy that a prim is below, and the prim's originals."""
        copy = self._copy_of.get(prim)
        if copy is None or copy.prims[0] is prim:
            return None
        top = copy.prims[0].path
        return top, [Original(each[0].path + prim.path.removeprefix(top), each[0].path) for each in copy.originals]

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


def moved(data: T, old: str, new: str) -> T:
    """Return plain data with each path at or below the prim `old` put at the same place under `new`.

    A part without such a path stays the same object, which saves memory.
    """
    prefixes = f"{old}/", f"{old}.", f"{old}{{"

    def move(value: Any) -> Any:
        kind = type(value)
        if kind is str:
            return new + value[len(old) :] if value == old or value.startswith(prefixes) else value
        if kind is float or not value or not (isinstance(value, tuple | list) or is_dataclass(value)):
            return value
        before = value if isinstance(value, tuple | list) else vars(value).values()
        after = list(map(move, before))
        if all(map(is_, before, after)):
            return value
        return kind(after) if kind is tuple or kind is list else kind(*after)

    result: T = move(data)
    return result
