"""Finds the ranges that an editor can fold, and those that a selection grows through."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from newton_lsp.ide.navigation.mentions import mention_at, name_span
from newton_lsp.ide.navigation.symbols import MAX_DEPTH, breadth_first
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.text import offsets_of
from newton_lsp.syntax.tree import CONTAINERS, PROPERTIES, Cursor, NodeKind

MAX_FOLDS = 5000
_FOLDED = frozenset(
    {
        NodeKind.METADATA,
        NodeKind.LIST,
        NodeKind.ARRAY,
        NodeKind.DICTIONARY,
        NodeKind.MAP,
        NodeKind.SPLINE,
        NodeKind.ARRAY_EDIT,
        NodeKind.STRING,
    }
)
_NODES_PER_FOLD = 4
"""This bounds the search in a huge text with little to fold."""


class Fold(NamedTuple):
    first: int
    """This line stays in view."""
    last: int
    is_comment: bool = False


def folds(document: Document, limit: int = MAX_FOLDS) -> list[Fold]:
    """Return the folds in order, at most one for each first line. Over the limit, the outermost prims are kept."""
    found: dict[int, Fold] = {}
    blocks = islice(chain(breadth_first(document.root, CONTAINERS), _values(document)), limit * _NODES_PER_FOLD)
    for fold in chain((_fold(document, block) for block in blocks), _comment_runs(document, limit)):
        if len(found) >= limit:
            break
        if fold.last > fold.first:
            found.setdefault(fold.first, fold)
    return sorted(found.values())


def selections(document: Document, offset: int) -> list[Span]:
    """Return the spans around `offset`, from the innermost to the outermost."""
    cursor = document.root.at(offset)
    spans = [document.comment_at(offset)]
    if mention := mention_at(document, offset):
        spans.append(mention.span)
    if cursor.kind in (NodeKind.NAME, NodeKind.STRING):
        spans.append(name_span(document, cursor))
    elif cursor.kind in (NodeKind.PATH, NodeKind.ASSET):
        spans.append(Span(cursor.start + 1, cursor.end - 1))
    spans += [each.span for each in reversed(cursor.chain)]
    nested = [Span(offset, offset)]
    for span in spans:
        if span and span != nested[-1] and span.start <= nested[-1].start and nested[-1].end <= span.end:
            nested.append(span)
    del nested[MAX_DEPTH:-1]
    return nested[1:] or nested


def _values(document: Document) -> Iterator[Cursor]:
    for spec in chain([document.root], breadth_first(document.root, CONTAINERS | PROPERTIES)):
        for index, node in enumerate(spec.node.children):
            if node.kind in _FOLDED:
                yield from spec.child(index).walk(_FOLDED)


def _fold(document: Document, block: Cursor) -> Fold:
    """Return a block's fold. The closing bracket stays in view if it starts its line or is followed by more text."""
    text = document.text
    last, column = text.position(block.end - 1)
    body = block.node.part(NodeKind.BODY)
    if body and body.unclosed:
        return Fold(text.position(block.start)[0], last)
    line = text.line_span(last)
    starts_line = not text.slice(max(line.start, block.end - 80), line.start + column).strip()
    ends_line = not text.slice(block.end, min(line.end, block.end + 80)).strip(" \t,")
    return Fold(text.position(block.start)[0], last - (starts_line or not ends_line))


def _comment_runs(document: Document, limit: int) -> Iterator[Fold]:
    text, source = document.text, str(document.text)
    run, done = Fold(-2, -2, True), 0
    for offset in islice(offsets_of(source, "#"), limit):
        line, column = text.position(offset)
        if line and offset >= done and not source[offset - column : offset].strip():
            if document.root.at(offset).kind is NodeKind.STRING:
                continue
            done = text.line_span(line).end
            if line > run.last + 1:
                yield run
                run = Fold(line, line, True)
            run = run._replace(last=line)
    yield run
