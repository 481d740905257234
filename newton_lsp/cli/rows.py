"""A diagnostic as the command line prints it, with lines and columns in place of the file's text."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from newton_lsp.base.files import location_of, real_path, stamp_of
from newton_lsp.base.findings import Fix, Severity
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit.text_edits import edits_for
from newton_lsp.workspace.baseline import Identity
from newton_lsp.workspace.buffers import saved_document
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


class RowFix(NamedTuple):
    title: str
    safe: bool
    edits: tuple[tuple[SourceRange, str], ...]
    """Each range with the text that replaces it. A rename may reach other layers."""


class ReportRow(NamedTuple):
    place: SourceRange
    code: str
    severity: Severity
    message: str
    prim: str | None
    fixes: tuple[RowFix, ...]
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
        tuple(_fixes_of(name, document, diagnostic)),
        tuple(
            (source_range(shown_name(note.path), note.document, note.span), note.message) for note in diagnostic.notes
        ),
        diagnostic.identities,
        diagnostic.is_unchecked,
        diagnostic.is_known,
    )


def _fixes_of(name: str, document: Document | None, diagnostic: Diagnostic) -> Iterator[RowFix]:
    for fix in diagnostic.fixes:
        for own in replace(diagnostic, fixes=(fix,)).text_fixes(document):
            edits = [_placed(name, document, edit) for edit in own.edits]
            elsewhere = fix.elsewhere if isinstance(fix, Fix) else ()
            for layer in dict(elsewhere):
                other = saved_document(layer, stamp_of(layer))
                found = edits_for(other, [change for each, change in elsewhere if each == layer]) if other else None
                edits += [_placed(shown_name(layer), other, edit) for edit in found or ()]
            yield RowFix(own.title, own.safe, tuple(edits))


def _placed(name: str, document: Document | None, edit: TextEdit) -> tuple[SourceRange, str]:
    return source_range(name, document, Span(edit.start, edit.end))._replace(excerpt=None), edit.text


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
