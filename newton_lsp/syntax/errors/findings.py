"""A TextFinding says what is wrong with a span of text, and a TextFix says how to put it right."""

from dataclasses import dataclass

from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import TextEdit

SYNTAX = "USDA.001"
UNKNOWN_TYPE = "USDA.002"
VALUE_CHANGED = "USDA.003"
WRITTEN_TWICE = "USDA.004"
ENCODING = "USDA.005"
LIMIT = "USDA.006"

WARNINGS = frozenset({VALUE_CHANGED, WRITTEN_TWICE})
"""A statement that has only these findings still reaches OpenUSD."""


@dataclass(frozen=True, slots=True)
class TextFix:
    title: str
    edits: tuple[TextEdit, ...]
    safe: bool


@dataclass(frozen=True, slots=True)
class TextFinding:
    code: str
    span: Span
    message: str
    fixes: tuple[TextFix, ...] = ()
    related: Span | None = None

    def shifted(self, by: int) -> "TextFinding":
        fixes = tuple(
            TextFix(fix.title, tuple(TextEdit(a + by, b + by, new) for a, b, new in fix.edits), fix.safe)
            for fix in self.fixes
        )
        related = self.related and Span(self.related.start + by, self.related.end + by)
        return TextFinding(self.code, Span(self.span.start + by, self.span.end + by), self.message, fixes, related)


def rewrite(start: int, end: int, new: str, title: str = "", *, safe: bool = True) -> TextFix:
    """Return a fix that replaces one span with `new`."""
    return TextFix(title or f"Write {excerpt(new)}", (TextEdit(start, end, new),), safe)


def error(start: int, end: int, message: str, *fixes: TextFix, code: str = SYNTAX) -> TextFinding:
    return TextFinding(code, Span(start, end), message, fixes)


def excerpt(source: str) -> str:
    """Make a piece of the user's text short and printable enough for a message."""
    shown = "".join(character if character.isprintable() else ascii(character)[1:-1] for character in source[:60])
    return shown + "…" if len(source) > 60 else shown
