"""Comments that silence findings: `# newton-lsp: ignore[CODE]` and `# newton-lsp: ignore-file[CODE]`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from newton_lsp.rules.registry import codes_for
from newton_lsp.rules.tool import UNUSED_SUPPRESSION
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit.layout import indent_at, starts_line
from newton_lsp.syntax.errors.findings import TextFinding, TextFix, excerpt
from newton_lsp.syntax.parser.tokens import SUPPRESSION_MARK
from newton_lsp.syntax.text import Text
from newton_lsp.syntax.tree import NodeKind
from newton_lsp.workspace.configuration import suggest_rule

_DIRECTIVE = re.compile(r"(?:#|//)[ \t]{0,8}newton-lsp:[ \t]*ignore(-file)?(?![\w-])(?:[ \t]*\[([^\]\r\n]*)\])?")
_LONG_LINE = 160
_codes_for = lru_cache(maxsize=256)(codes_for)


@dataclass(frozen=True, slots=True)
class _Directive:
    span: Span
    line: int | None
    """The line that it silences. None for the whole file."""
    selectors: dict[str, frozenset[str]]
    listing: Span | None


class Suppressions:
    """The directives of one document. A directive alone on its line silences the next line that is not one."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._directives = list(_directives(document))
        self.is_empty = not self._directives
        self._by_line: dict[int | None, list[_Directive]] = {}
        for directive in self._directives:
            self._by_line.setdefault(directive.line, []).append(directive)
        self._selectors = {
            line: {selector: codes for each in directives for selector, codes in each.selectors.items() if codes}
            for line, directives in self._by_line.items()
        }
        self._used: set[tuple[int | None, str]] = set()

    def silences(self, code: str, span: Span) -> bool:
        if self.is_empty:
            return False
        lines = self._document.text.position(span.start)[0], None
        matching = {
            (line, selector)
            for line in lines
            for selector, codes in self._selectors.get(line, {}).items()
            if code in codes
        }
        self._used |= matching
        return bool(matching)

    def unused(self, was_checked: Callable[[str], bool], spare_arcs: bool) -> Iterator[TextFinding]:
        """Yield the directives that silenced nothing, once every finding has been put to `silences`.

        `spare_arcs` passes over those that may be meant for the findings of an included layer.
        """
        for directive in self._directives:
            if not directive.selectors:
                message = "this comment silences nothing; name the rules, as in `ignore[NEWTON.DJ.002]`"
                yield TextFinding(UNUSED_SUPPRESSION, directive.span, message, (self._without(directive, [], False),))
            spared = spare_arcs and self._covers_an_arc(directive)
            idle = [
                selector
                for selector, codes in directive.selectors.items()
                if (directive.line, selector) not in self._used
                and UNUSED_SUPPRESSION not in codes
                and not (spared and codes)
                and all(map(was_checked, codes))
            ]
            if idle:
                unknown = next((selector for selector in idle if not directive.selectors[selector]), None)
                where = "on this line" if directive.line is not None else "in this file"
                message = f"there is no {excerpt(', '.join(idle))} finding to silence {where}"
                if unknown:
                    message = f"`{excerpt(unknown)}` is no rule, so it silences nothing{suggest_rule(unknown)}"
                fix = self._without(directive, idle, safe=unknown is None)
                yield TextFinding(UNUSED_SUPPRESSION, directive.span, message, (fix,))

    def adding(self, code: str, span: Span) -> Iterator[TextFix]:
        """Yield the edits that would silence a finding: on its line where a comment can go, and in the whole file."""
        text = self._document.text
        line = text.position(span.start)[0]
        if line and (edit := self._extension(line, code) or self._line_comment(line, code)):
            yield TextFix(f"Suppress {code} on this line", (edit,), safe=False)
        header = text.line_span(0).end
        comment = TextEdit(header, header, f"{text.newline}# {SUPPRESSION_MARK} ignore-file[{code}]")
        yield TextFix(f"Suppress {code} in this file", (self._extension(None, code) or comment,), safe=False)

    def _covers_an_arc(self, directive: _Directive) -> bool:
        text = self._document.text
        return directive.line is None or "@" in text.slice(*text.line_span(directive.line))

    def _extension(self, line: int | None, code: str) -> TextEdit | None:
        listing = next((each.listing for each in self._by_line.get(line, ()) if each.selectors), None)
        return TextEdit(listing.end, listing.end, f", {code}") if listing else None

    def _line_comment(self, line: int, code: str) -> TextEdit | None:
        text = self._document.text
        start, end = text.line_span(line)
        comment = f"# {SUPPRESSION_MARK} ignore[{code}]"
        if end - start <= _LONG_LINE and not self._inside_token(end):
            return TextEdit(end, end, f"  {comment}")
        if not self._inside_token(start):
            return TextEdit(start, start, f"{indent_at(text, end)}{comment}{text.newline}")
        return None

    def _inside_token(self, offset: int) -> bool:
        cursor = self._document.root.at(offset)
        comment = self._document.comment_at(offset)
        in_string = cursor.kind in (NodeKind.STRING, NodeKind.ASSET) and cursor.start < offset < cursor.end
        return in_string or bool(comment and comment.start < offset and self._document.text.slice(*comment)[:2] == "/*")

    def _without(self, directive: _Directive, idle: list[str], safe: bool) -> TextFix:
        kept = [selector for selector in directive.selectors if selector not in idle]
        if kept and directive.listing:
            return TextFix(f"Remove {excerpt(', '.join(idle))}", (TextEdit(*directive.listing, ", ".join(kept)),), safe)
        return TextFix("Remove the suppression", (_erasure(self._document.text, directive.span),), safe)


def _directives(document: Document) -> Iterator[_Directive]:
    text = document.text
    next_lines: dict[int, int] = {}
    for comment in reversed(list(document.comments(SUPPRESSION_MARK))):
        for match in _DIRECTIVE.finditer(text.slice(*comment)):
            span = Span(comment.start + match.start(), comment.start + match.end())
            line = text.position(span.start)[0]
            if starts_line(text, comment.start):
                next_lines[line] = next_lines.get(line + 1, line + 1)
            names = [name.strip() for name in (match[2] or "").split(",") if name.strip()]
            listing = Span(comment.start + match.start(2), comment.start + match.end(2)) if names else None
            target = None if match[1] else next_lines.get(line, line)
            yield _Directive(span, target, {name: _codes_for(name) for name in names}, listing)


def _erasure(text: Text, span: Span) -> TextEdit:
    line = text.position(span.start)[0]
    start, end = text.line_span(line)
    if text.slice(span.end, end).strip():  # A reason follows, which stays a comment.
        return TextEdit(span.start, span.end, "#")
    if starts_line(text, span.start):
        return TextEdit(start, text.offset(line + 1, 0), "")
    before = text.slice(max(start, span.start - _LONG_LINE), span.start)
    return TextEdit(span.start - (len(before) - len(before.rstrip())), end, "")
