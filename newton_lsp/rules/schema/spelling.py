"""Names that are a slip away from a known one."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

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
