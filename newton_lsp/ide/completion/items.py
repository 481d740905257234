"""Matches candidates against the typed text, and turns those that match into completion items."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache

from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.completion.templates import Template, as_plain_text, as_snippet
from newton_lsp.ide.reference import Topic
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import ApplyApi, TextEdit
from newton_lsp.syntax.edit.layout import indent_at
from newton_lsp.syntax.edit.text_edits import edits_for

MOST_ITEMS = 80
_WORD_START = re.compile(r"(?<![A-Za-z0-9])[^\W_]|(?<=[a-z0-9])[A-Z]|[A-Z](?=[a-z])|^.")


class Category(Enum):
    ATTRIBUTE = auto()
    RELATIONSHIP = auto()
    API = auto()
    TYPE = auto()
    FIELD = auto()
    VALUE = auto()
    PRIM = auto()
    FILE = auto()
    FOLDER = auto()
    KEYWORD = auto()
    SNIPPET = auto()


@dataclass(frozen=True, slots=True)
class Candidate:
    label: str
    category: Category
    template: Template
    detail: str = ""
    rank: int = 0
    """Lower ones come first."""
    note: str = ""
    """The editor shows these few words beside the label."""
    topic: Topic | None = None
    apis: tuple[str, ...] = ()
    """Accepting the candidate also applies these APIs to the prim."""
    elsewhere: ApplyApi | None = None
    """Accepting the candidate also applies this API to another prim."""
    edits: tuple[TextEdit, ...] = ()
    """Accepting the candidate also makes these edits."""
    leads_on: bool = False
    """True if it leaves the caret where the next thing is to be chosen from a list."""


@dataclass(frozen=True, slots=True)
class Offer:
    """An offer lists what could stand at the caret."""

    candidates: Iterable[Candidate]
    start: int | None = None
    """The text to replace starts here, if that is before the token at the caret."""
    typed: str | None = None
    """The labels must match this. None stands for all that was typed of the token."""
    matched: bool = False
    """True if the candidates are already filtered and in order."""
    partial: bool = False
    """True if typing on may bring up other candidates."""


@dataclass(frozen=True, slots=True)
class Item:
    label: str
    category: Category
    text: str
    filter_text: str
    sort_text: str
    detail: str
    note: str
    topic: Topic | None
    other_edits: tuple[TextEdit, ...]
    leads_on: bool = False


@dataclass(frozen=True, slots=True)
class Completions:
    span: Span
    """Each item's text replaces this span, which lies on the caret's line."""
    items: Sequence[Item] = ()
    incomplete: bool = False


def completions_from(context: Context, offer: Offer, snippets: bool) -> Completions:
    text = context.snapshot.document.text
    span = Span(context.span.start if offer.start is None else offer.start, context.span.end)
    typed = context.typed if offer.typed is None else offer.typed
    written, indent = text.slice(span.start, context.offset), indent_at(text, span.start)
    candidates = list(offer.candidates)
    matches = [(each, _rest(each, typed)) for each in candidates] if offer.matched else _matching(candidates, typed)

    @cache
    def applying(apis: tuple[str, ...]) -> tuple[TextEdit, ...]:
        if not apis or not context.owner:
            return ()
        return tuple(edits_for(context.probe, [ApplyApi(context.owner.key.path, api) for api in apis]) or ())

    def other_edits(candidate: Candidate) -> tuple[TextEdit, ...]:
        if candidate.elsewhere:
            edits = edits_for(context.probe, [candidate.elsewhere]) or []
            # The probe has the real text's offsets only up to the caret.
            return tuple(edits) if all(edit.end < span.start for edit in edits) else ()
        return candidate.edits or applying(candidate.apis)

    if _is_finished([each for each, _ in matches], written):
        # An open list would take the Tab that is meant to go on to a snippet's next slot.
        return Completions(span, incomplete=True)
    items = [
        Item(
            each.label,
            each.category,
            as_snippet(each.template) if snippets else as_plain_text(each.template, indent, text.newline),
            # Editors match this against all that the item replaces, Neovim by prefix. It also gives every item the
            # same score in VS Code, which then keeps our order.
            written + rest,
            f"{index:03}",
            each.detail,
            each.note,
            each.topic,
            other_edits(each),
            each.leads_on,
        )
        for index, (each, rest) in enumerate(matches[:MOST_ITEMS])
    ]
    return Completions(span, items, offer.partial or bool(typed) or len(matches) > MOST_ITEMS)


def _is_finished(matches: Sequence[Candidate], written: str) -> bool:
    """Return whether a value, or the only path that matches, is typed in full, so that accepting it adds nothing."""
    possible = {Category.VALUE, Category.PRIM} if len(matches) == 1 else {Category.VALUE}
    return any(each.category in possible and as_plain_text(each.template, "", "") == written for each in matches)


def _matching(candidates: Sequence[Candidate], typed: str) -> list[tuple[Candidate, str]]:
    """Return the matching candidates in order, each with the part of its label that is still to type."""
    word = typed.lower()
    found = [(each, at) for each in candidates if (at := _word_match(each.label, word)) is not None]
    if not found:
        loose = [each for each in candidates if _is_subsequence(word, each.label.lower())]
        return [(each, "") for each in sorted(loose, key=lambda each: each.rank)]
    found.sort(key=lambda pair: (pair[0].rank, *_closeness(pair[0].label, pair[1], len(word))))
    return [(each, each.label[at + len(word) :]) for each, at in found]


def _closeness(label: str, at: int, length: int) -> tuple[bool, bool]:
    """Return a sort key that prefers a match at the start of a namespace part, and then one that ends the label."""
    return at > 0 and label[at - 1] != ":", at + length < len(label)


def _rest(candidate: Candidate, typed: str) -> str:
    return candidate.label[max(candidate.label.lower().find(typed.lower()), 0) + len(typed) :]


def _word_match(label: str, word: str) -> int | None:
    """Return where `word` begins one of the label's words, as `max` does in `newton:sdfMaxResolution`."""
    folded = label.lower()
    if word not in folded:
        return None
    return next((at for at in _word_starts(label) if folded.startswith(word, at)), None) if word else 0


@lru_cache(maxsize=4096)
def _word_starts(label: str) -> tuple[int, ...]:
    return tuple(match.start() for match in _WORD_START.finditer(label))


def _is_subsequence(word: str, label: str) -> bool:
    letters = iter(label)
    return all(letter in letters for letter in word)
