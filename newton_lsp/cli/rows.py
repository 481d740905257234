"""A diagnostic as the command line prints it, with lines and columns in place of the file's text."""

import os
from pathlib import Path
from typing import NamedTuple

from newton_lsp.base.files import location_of, real_path
from newton_lsp.base.findings import Severity
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.document import Document
from newton_lsp.workspace.baseline import Identity
from newton_lsp.workspace.diagnostics import Diagnostic

_EXCERPT = 120


class SourceRange(NamedTuple):
    """Lines and columns count from 1, columns in characters. In a binary layer they are all 1, with no excerpt."""

    path: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1
    excerpt: tuple[str, str, str] | None = None
    """The first line: before, inside and after the range."""


class ReportRow(NamedTuple):
    place: SourceRange
    code: str
    severity: Severity
    message: str
    prim: str | None
    fixes: tuple[tuple[str, bool], ...]
    """The title of each, and whether it is safe."""
    notes: tuple[tuple[SourceRange, str], ...]
    identities: tuple[Identity, ...] = ()
    is_unchecked: bool = False
    is_known: bool = False
    """Whether the baseline has it."""


def row_of(name: str, document: Document | None, diagnostic: Diagnostic) -> ReportRow:
    return ReportRow(
        source_range(name, document, diagnostic.span),
        diagnostic.code,
        diagnostic.severity,
        diagnostic.message,
        diagnostic.prim,
        tuple((fix.title, fix.safe) for fix in diagnostic.text_fixes(document)),
        tuple(
            (source_range(shown_name(note.path), note.document, note.span), note.message) for note in diagnostic.notes
        ),
        diagnostic.identities,
        diagnostic.is_unchecked,
        diagnostic.is_known,
    )


def shown_name(path: str) -> str:
    here = os.path.join(real_path(os.curdir), "")
    return path.removeprefix(here)


def repository_name(name: str) -> str:
    """Return a file's path from the top of the repository, where GitHub looks for it wherever the step ran."""
    path, here = Path(location_of(name)), Path(real_path(os.curdir))
    checkout = os.environ.get("GITHUB_WORKSPACE")
    tops = [Path(real_path(checkout))] if checkout else []
    tops += [folder for folder in (here, *here.parents) if (folder / ".git").exists()]
    top = next((top for top in tops if path.is_relative_to(top)), None)
    return (path.relative_to(top) if top else Path(name)).as_posix()


def message_with_prim(row: ReportRow) -> str:
    """Return the message, which in a binary layer must also say where the finding is."""
    return f"<{row.prim}>: {row.message}" if row.prim and not row.place.excerpt else row.message


def source_range(name: str, document: Document | None, span: Span) -> SourceRange:
    if document is None:
        return SourceRange(name)
    text = document.text
    (line, column), (end_line, end_column) = text.position(span.start), text.position(span.end)
    start, end = text.line_span(line)
    stop = min(end, span.end, span.start + _EXCERPT)
    first, last = max(start, span.start - _EXCERPT), min(end, max(stop, span.start + _EXCERPT))
    excerpt = (
        ("…" if first > start else "") + text.slice(first, span.start),
        text.slice(span.start, max(span.start, stop)),
        text.slice(min(stop, last), last) + ("…" if last < end else ""),
    )
    return SourceRange(name, line + 1, column + 1, end_line + 1, end_column + 1, excerpt)
