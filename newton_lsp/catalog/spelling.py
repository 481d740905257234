"""Guesses which known name a misspelt one was meant to be."""

import difflib
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Kind

_OURS = re.compile(r"(?i)physics|physx|newton|mjc")


class Guess(NamedTuple):
    name: str
    evident: bool
    """Whether it differs in nothing but letter case."""


def looks_like_ours(name: str) -> bool:
    return bool(_OURS.match(name))


def near_miss(word: str, known: Iterable[str], slips: int) -> Guess | None:
    """Return the known name that at most `slips` wrong, missing, extra or swapped letters turn `word` into."""
    candidates = [name for name in known if abs(len(name) - len(word)) <= slips]
    if not candidates:
        return None
    from rapidfuzz.distance import OSA  # Most checks meet no unknown name, and need not pay for the import.

    distance, name = min((OSA.distance(word.lower(), name.lower()), name) for name in candidates)
    return Guess(name, distance == 0) if distance <= slips else None


def closest(word: str, candidates: Iterable[str], cutoff: float = 0.8, key: Callable[[str], str] = str) -> str | None:
    """Return the candidate that is most similar to `word`, ignoring letter case, if any is similar enough."""
    folded = {key(candidate).lower(): candidate for candidate in sorted(candidates, reverse=True)}
    matches = difflib.get_close_matches(key(word).lower(), folded, 1, cutoff)
    return folded[matches[0]] if matches else None


_SHORTEST_GUESSED = 5
_LONG_NAME = 14


@lru_cache(maxsize=4096)
def guess_schema(catalog: Catalog, name: str, is_api: bool) -> Guess | None:
    known = [each for each in catalog.schemas if each.endswith("API") == is_api]
    slips = 2 if looks_like_ours(name) or len(name) >= _LONG_NAME else 1
    guess = near_miss(name, known, slips if len(name) >= _SHORTEST_GUESSED else 0)
    # The names of the C++ and Python classes, and names without their suffix or prefix, are slips too.
    for alias in (name + "API", "Physics" + name, name.removeprefix("Usd"), name.removeprefix("UsdGeom")):
        if not guess and alias != name and (found := near_miss(alias, known, 0)):
            guess = Guess(found.name, evident=False)
    if not guess and looks_like_ours(name) and (similar := closest(name, known, 0.9)):
        guess = Guess(similar, evident=False)
    return guess


@lru_cache(maxsize=4096)
def misspelt_schemas(catalog: Catalog, kind: Kind) -> frozenset[str]:
    """Return the types and APIs that a kind of prim lacks only because a name is misspelt."""

    def respelt(entry: str, is_api: bool) -> str:
        name, colon, instance = entry.partition(":")
        guess = guess_schema(catalog, name, is_api) if name and name not in catalog.schemas else None
        return guess.name + colon + instance if guess else entry

    meant = catalog.kind(respelt(kind.type, False), tuple(respelt(entry, True) for entry in kind.applied))
    return meant.schemas - kind.schemas
