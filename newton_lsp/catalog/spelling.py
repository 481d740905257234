"""Names that are a slip away from a known one."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from newton_lsp.catalog.catalog import Catalog

if TYPE_CHECKING:
    pass

_OURS = re.compile(r"(?i)physics|physx|newton")


class Guess(NamedTuple):
    name: str
    evident: bool
    """Whether it differs in nothing but letter case."""


def looks_like_ours(name: str) -> bool:
    return bool(_OURS.match(name))


def near_miss(word: str, known: Iterable[str], slips: int) -> Guess | None:
    """The known name that at most `slips` wrong, missing, extra or swapped letters turn `word` into."""
    folded = word.lower()
    scored = ((_distance(folded, name.lower(), slips), name) for name in known if abs(len(name) - len(word)) <= slips)
    distance, name = min(scored, default=(slips + 1, ""))
    return Guess(name, distance == 0) if distance <= slips else None


def _distance(first: str, second: str, limit: int) -> int:
    """The number of slips between two words, or `limit + 1` if there are more."""
    shared = next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), None)
    if shared is None:
        return min(abs(len(first) - len(second)), limit + 1)
    if limit == 0:
        return 1
    first, second = first[shared:], second[shared:]
    rests = [(first[1:], second[1:]), (first[1:], second), (first, second[1:])]
    if first[:2] == second[1::-1]:
        rests.append((first[2:], second[2:]))
    return 1 + min(_distance(a, b, limit - 1) for a, b in rests)


def closest(word: str, candidates: Iterable[str], cutoff: float = 0.8, key: Callable[[str], str] = str) -> str | None:
    """The candidate that `word` is most likely a slip for, whatever the letter case."""
    folded = {key(candidate).lower(): candidate for candidate in sorted(candidates, reverse=True)}
    matches = difflib.get_close_matches(key(word).lower(), folded, 1, cutoff)
    return folded[matches[0]] if matches else None


_SHORTEST_GUESSED = 5
_LONG_NAME = 14


@lru_cache(maxsize=4096)
def guess_schema(catalog: Catalog, name: str, is_api: bool) -> Guess | None:
    known = [each for each in catalog.schemas if each.endswith("API") == is_api]
    slips = 0 if len(name) < _SHORTEST_GUESSED else 2 if looks_like_ours(name) or len(name) >= _LONG_NAME else 1
    guess = near_miss(name, known, slips)
    # The names of the C++ and Python classes, and names without their suffix or prefix, are slips too.
    for alias in (name + "API", "Physics" + name, name.removeprefix("Usd"), name.removeprefix("UsdGeom")):
        if not guess and alias != name and (found := near_miss(alias, known, 0)):
            guess = Guess(found.name, evident=False)
    if not guess and looks_like_ours(name) and (similar := closest(name, known, 0.9)):
        guess = Guess(similar, evident=False)
    return guess
