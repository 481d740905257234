"""Guesses which attribute an unknown name was meant to be."""

import re
from fnmatch import fnmatchcase
from functools import cache, lru_cache

from newton_lsp.base.data import read_data
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Kind
from newton_lsp.catalog.spelling import Guess, closest, looks_like_ours, near_miss

# Shorter names are too easily one letter from another word.
_SHORTEST_GUESSED = 6
_OPEN_IN_USD = ("xformOp:", "primvars:", "inputs:", "outputs:")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


@lru_cache(maxsize=4096)
def names_meant(catalog: Catalog, kind: Kind, name: str, known_attributes: tuple[str, ...]) -> frozenset[str]:
    """Return the attributes that a name is reported as a near miss of. A name may be as near to several."""
    guess, is_near = guess_attribute(catalog, kind, name) or (None, False)
    if not guess or not is_near or is_custom_name(name, known_attributes):
        return frozenset()
    slips = next(count for count in range(3) if near_miss(name, [guess.name], count))
    return frozenset([guess.name, *(each for each in kind.properties if near_miss(name, [each], slips))])


def is_custom_name(name: str, known_attributes: tuple[str, ...]) -> bool:
    """Return whether a common tool writes the name, or the `known-attributes` setting has it."""
    return any(fnmatchcase(name, pattern) for pattern in (*_written_by_tools(), *known_attributes))


@cache
def _written_by_tools() -> tuple[str, ...]:
    return tuple(pattern for tool in read_data("tool-attributes").values() for pattern in tool["attributes"])


@lru_cache(maxsize=16384)
def guess_attribute(catalog: Catalog, kind: Kind, name: str) -> tuple[Guess | None, bool] | None:
    """Return None for a name to leave alone, else the name that was probably meant and whether it is a near miss."""
    namespace = name.partition(":")[0]
    if name.startswith(_OPEN_IN_USD) or (":" in name and catalog.declarations(name)) or catalog.is_open_name(name):
        return None
    own = [each for each in kind.properties if ":" not in each or catalog.declarations(each)]
    ours = ":" in name and (looks_like_ours(name) or namespace in _namespaces(catalog))
    known = [*own, *(each for each in catalog.physics_names() if ":" in each)] if ":" in name else own
    if ours:
        max_edits = 2
    elif len(_last_word(name)) >= _SHORTEST_GUESSED:
        max_edits = 1
    else:
        max_edits = 0
    guess = near_miss(name, own, max_edits) or near_miss(name, known, max_edits)
    if namespace == "newton" and catalog.is_open(kind):
        return (guess, True) if guess and guess.evident else None
    if guess and (guess.evident or not _is_numbered_sibling(name, guess.name)):
        return guess, True
    if not looks_like_ours(name) or namespace not in _namespaces(catalog):
        return None
    similar = _same_words(name, own) or closest(name, _in_namespace(own, namespace), 0.6, _last_word)
    fitting = [each for each in _in_namespace(known, namespace) if _could_be_on(catalog, kind, each)]
    similar = similar or closest(name, fitting, 0.8, _last_word)
    return (Guess(similar, False) if similar else None), False


def _could_be_on(catalog: Catalog, kind: Kind, name: str) -> bool:
    return any(catalog.fits(prop.schema, kind) for prop in catalog.declarations(name))


@lru_cache(maxsize=1)
def _namespaces(catalog: Catalog) -> frozenset[str]:
    return frozenset(name.partition(":")[0] for name in catalog.physics_names() if ":" in name)


def _in_namespace(names: list[str], namespace: str) -> list[str]:
    return [name for name in names if name.startswith(namespace + ":")]


def _last_word(name: str) -> str:
    return name.rpartition(":")[2]


def _same_words(name: str, own: list[str]) -> str | None:
    """Return the longest of the prim's own names whose words all occur in `name`, namespaces aside."""

    def words(text: str) -> set[str]:
        return {word.lower() for word in _WORD.findall(_last_word(text))}

    fewer = [each for each in own if ":" in each and words(each) <= words(name)]
    return max(fewer, key=lambda each: len(words(each)), default=None)


def _is_numbered_sibling(name: str, known: str) -> bool:
    """Whether `name` is a known name with a number or plural added, like `points2`, and so the author's own data."""
    return not looks_like_ours(name) and name.rstrip("0123456789_s") == known.rstrip("s")
