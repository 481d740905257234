"""The text that OpenUSD gets: everything but the broken statements."""

import re
from collections.abc import Iterable

from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.damage import troubled_nodes
from newton_lsp.syntax.nodes import Clash
from newton_lsp.syntax.recovery import blanked
from newton_lsp.syntax.text import Text
from newton_lsp.syntax.tokens import SEMICOLON, end_of
from newton_lsp.syntax.tree import Cursor, Kind

_SURROGATE = re.compile("[\ud800-\udfff]")


def sound_source(text: Text, top: Cursor, also_blank: Iterable[Cursor] = ()) -> str:
    """The text of the node `top`, with its broken statements and `also_blank` turned into spaces."""
    source, base = text.slice(*top.span), top.start
    lost = list(also_blank)
    edits: list[TextEdit] = []
    for cursor, trouble in troubled_nodes(top, into_broken=False):
        if trouble.broken:
            lost.append(cursor)
            continue
        start = cursor.start - base
        lost += (cursor.child(later) for _, later, clash in trouble.conflicts if clash is Clash.REDECLARES)
        edits += (TextEdit(start + a, start + b, new) for a, b, new in trouble.mends)
        if trouble.unclosed and not any(around in lost for around in cursor.chain):
            edits.append(TextEdit(len(source), len(source), "\n}\n"))
    for cursor in lost:
        start, end = cursor.start - base, cursor.end - base
        # After a body, a semicolon is a mistake with a mend of its own.
        end = end if cursor.part(Kind.BODY) else end_of(SEMICOLON, source, end)
        edits.append(TextEdit(start, end, blanked(source[start:end])))
    return _readable(_apply_outermost(source, edits) if edits else source)


def _apply_outermost(source: str, edits: list[TextEdit]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end)):
        if start >= done:
            pieces += [source[done:start], new]
            done = end
    return "".join([*pieces, source[done:]])


def _readable(source: str) -> str:
    source = source.replace("\0", " ")
    return source if source.isascii() else _SURROGATE.sub("_", source)
