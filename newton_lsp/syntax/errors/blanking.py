"""Makes the text that OpenUSD gets, in which spaces replace the broken statements."""

from collections.abc import Iterable, Iterator

from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.errors.collect import nodes_with_errors
from newton_lsp.syntax.nodes import Clash
from newton_lsp.syntax.parser.recovery import blanked, spare_line_breaks
from newton_lsp.syntax.parser.tokens import SEMICOLON, end_of
from newton_lsp.syntax.text import STRAY_BYTE, Text, apply_edits
from newton_lsp.syntax.tree import Cursor, NodeKind


def source_for_usd(text: Text, top: Cursor, also_blank: Iterable[Cursor] = ()) -> str:
    """Return the text of the node `top`, with its broken statements and `also_blank` turned into spaces."""
    source, base = text.slice(*top.span), top.start
    lost = list(also_blank)
    edits: list[TextEdit] = []
    unclosed = 0
    for cursor, errors in nodes_with_errors(top, into_broken=False):
        if errors.broken:
            lost.append(cursor)
            continue
        start = cursor.start - base
        lost += (cursor.child(later) for _, later, clash in errors.conflicts if clash is Clash.REDECLARES)
        edits += (TextEdit(start + a, start + b, new) for a, b, new in errors.mends)
        if errors.unclosed and not any(around in lost for around in cursor.chain):
            unclosed += 1
    for cursor in lost:
        start, end = cursor.start - base, cursor.end - base
        # After a body, a semicolon is an error with a mend of its own.
        end = end if cursor.part(NodeKind.BODY) else end_of(SEMICOLON, source, end)
        edits.append(TextEdit(start, end, blanked(source[start:end])))
    return _readable(_mended(source, edits)) + "\n}\n" * unclosed


def _mended(source: str, edits: list[TextEdit]) -> str:
    """Apply the edits that are not inside another."""
    pieces: list[str] = []
    added_lines: list[int] = []
    done = shift = 0
    for start, end, new in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end)):
        if start >= done:
            pieces += [source[done:start], new]
            done, shift = end, shift + len(new) - (end - start)
            if new.count("\n") > source.count("\n", start, end):
                added_lines.append(end + shift)
    mended = "".join([*pieces, source[done:]])
    return apply_edits(mended, _line_joins(mended, added_lines)) if added_lines else mended


def _line_joins(source: str, added_lines: list[int]) -> Iterator[TextEdit]:
    """Make up for each added line at the next chance, so that OpenUSD's line numbers stay those of the file."""
    spares = spare_line_breaks(source, added_lines[0])
    for added in added_lines:
        if (spare := next((offset for offset in spares if offset >= added), None)) is not None:
            yield TextEdit(spare, spare + 1, " ")


def _readable(source: str) -> str:
    source = source.replace("\0", " ")
    return source if source.isascii() else STRAY_BYTE.sub("_", source)
