"""The parser's state: a position in the text, and the nodes and findings that no parent has taken yet."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn

from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.errors import unexpected
from newton_lsp.syntax.errors.duplicates import find_conflicts
from newton_lsp.syntax.errors.findings import LIMIT, SYNTAX, WARNINGS, TextFinding, error, rewrite
from newton_lsp.syntax.literals import unquote
from newton_lsp.syntax.nodes import Node, NodeErrors, NodeKind, combine_errors
from newton_lsp.syntax.parser.recovery import CLOSERS, VALUE_STOP, lookahead_end, skip_statement
from newton_lsp.syntax.parser.tokens import INLINE, LOOKAHEAD, PADDING, REST_OF_LINE, TERMINATOR, end_of

MAX_NESTING = 200
"""Prims, variant sets and variants may nest this deep."""
MAX_BRACKETS = 32
"""The brackets of one value may nest this deep."""

_KEYED = frozenset({NodeKind.BODY, NodeKind.METADATA, NodeKind.DICTIONARY, NodeKind.MAP})
_EQUALS = re.compile(rf"{INLINE.pattern}={INLINE.pattern}")


class ParseError(Exception):
    """This ends the statement that is being read."""

    def __init__(self, finding: TextFinding) -> None:
        self.finding = finding


class Scanner:
    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.old_prim_at: Callable[[int], Node | None] | None = None
        """After an edit, this returns a prim that starts at a position and need not be read again."""
        self.pos = 0
        self.depth = depth
        """This many bodies are open around the position."""
        self.brackets = 0
        self.open: list[int] = []
        """These are the offsets of the brackets that the current statement has yet to close."""
        self.looked_to = 0
        """The parser has looked this far ahead on behalf of the current statement."""
        self.parts: list[Node] = []
        self.starts: list[int] = []
        self.findings: list[TextFinding] = []
        self.has_errors = False
        """True once any node has errors."""
        self.known: dict[object, Node] = {}
        """This maps text to its error-free node. Assets repeat most lines, which are then read and stored once."""
        self._last_line = range(0), 0

    def peek(self) -> str:
        return self.text[self.pos : self.pos + 1]

    def after(self, pattern: re.Pattern[str]) -> int:
        match = pattern.match(self.text, self.pos)
        return match.end() if match else self.pos

    def recovery_end(self, position: int) -> int:
        """Return how far recovery may read from `position`: over the rest of its line, and the start of the next."""
        # Remembered, or a long line of broken statements would be searched once for each.
        if position not in self._last_line[0]:
            line_end = end_of(REST_OF_LINE, self.text, position)
            self._last_line = range(position, line_end + 1), lookahead_end(self.text, line_end)
        return max(self._last_line[1], lookahead_end(self.text, position))

    def add(self, node: Node, start: int) -> None:
        self.parts.append(node)
        self.starts.append(start)
        self.pos = start + node.length

    def leaf(self, kind: NodeKind, start: int, end: int, name: str) -> str:
        key = kind, end - start, name
        node = self.known.get(key)
        if node is None:
            node = self.known[key] = Node(kind, end - start, name)
        self.parts.append(node)
        self.starts.append(start)
        self.pos = end
        return node.name

    def token(self, kind: NodeKind, pattern: re.Pattern[str], expected: str, *, quoted: bool = False) -> str:
        """Read one token, and return its contents."""
        match = pattern.match(self.text, self.pos)
        if not match:
            self.unexpected(expected)
        return self.leaf(kind, self.pos, match.end(), unquote(match[0]) if quoted else match[0])

    def fold(self, kind: NodeKind, start: int, mark: int, name: str = "", own: NodeErrors | None = None) -> Node:
        """Make one node, from `start` to the position, of the parts from index `mark` on."""
        children = tuple(self.parts[mark:])
        starts = tuple([offset - start for offset in self.starts[mark:]])
        del self.parts[mark:], self.starts[mark:]
        conflicts = find_conflicts(children) if len(children) > 1 and kind in _KEYED else ()
        errors = None
        if self.has_errors or own or conflicts:
            self.has_errors, errors = True, combine_errors(own, children, conflicts)
        node = Node(kind, self.pos - start, name, children, starts, errors)
        self.parts.append(node)
        self.starts.append(start)
        return node

    def take_errors(self, start: int, first: int, *mends: TextEdit, lost: bool = False) -> NodeErrors | None:
        """Move the findings from index `first` on to the node at `start`. It is blanked unless it gets `mends`."""
        if len(self.findings) == first:
            return None
        findings = tuple(finding.shifted(-start) for finding in self.findings[first:])
        del self.findings[first:]
        if all(finding.code in WARNINGS for finding in findings):
            return NodeErrors(findings)
        moved = () if lost else tuple(TextEdit(a - start, b - start, new) for a, b, new in mends)
        return NodeErrors(findings, not moved, moved, max(self.looked_to, self.recovery_end(self.pos)) - start)

    def report(self, finding: TextFinding) -> None:
        self.findings.append(finding)

    def diagnose(self, expected: str, at: int) -> TextFinding:
        finding, end = unexpected.diagnose(self.text, at, expected)
        self.looked_to = max(self.looked_to, self.recovery_end(end))
        return finding

    def unexpected(self, expected: str) -> NoReturn:
        """Fail on the next token of the line."""
        raise ParseError(self.diagnose(expected, self.after(INLINE)))

    def expect(self, punctuation: str) -> None:
        """Read punctuation and the spacing around it."""
        at = self.after(INLINE)
        if not self.text.startswith(punctuation, at):
            self.unexpected(f"`{punctuation}`")
        self.pos = end_of(INLINE, self.text, at + 1)

    def assigns(self) -> bool:
        """Read an equals sign if one follows."""
        start, self.pos = self.pos, self.after(_EQUALS)
        return self.pos > start

    def enter(self) -> None:
        """Read an opening bracket."""
        if self.brackets >= MAX_BRACKETS:
            message = f"brackets nest more than {MAX_BRACKETS} deep here, so this value is not checked"
            raise ParseError(error(self.pos, self.pos + 1, message, code=LIMIT))
        self.open.append(self.pos)
        self.brackets += 1
        self.pos += 1

    def leave(self, closer: int) -> None:
        self.open.pop()
        self.brackets -= 1
        self.pos = closer + 1

    def unclosed(self, *, fixable: bool = True) -> TextFinding:
        """Return the finding for the innermost open bracket, whose contents end at the position without a closer."""
        opener = self.text[self.open[-1]]
        closer = CLOSERS[opener]
        fixes = [rewrite(self.pos, self.pos, closer, f"Add the closing `{closer}`", safe=False)] if fixable else []
        return error(self.open[-1], self.open[-1] + 1, f"missing closing `{closer}` for this `{opener}`", *fixes)

    def next_item(self, *, first: bool) -> bool:
        """Move to the next item of a comma-separated list, or past its closing bracket and return False."""
        text = self.text
        closer = CLOSERS[text[self.open[-1]]]
        comma = self.after(INLINE)
        separated = not first and text.startswith(",", comma)
        if separated:
            self.pos = comma + 1
        at = self.after(PADDING)
        if text.startswith(closer, at):
            self.leave(at)
            return False
        if at == len(text) or text[at] in ")]}" or self._starts_statement(at):
            raise ParseError(unexpected.wrong_closer(text, self.pos, at, closer) or self.unclosed())
        if not (first or separated):
            raise ParseError(unexpected.missing_comma(text, self.pos, at) or self.diagnose(f"`,` or `{closer}`", at))
        self.pos = at
        return True

    def listing(self, kind: NodeKind, read_item: Callable[[], object]) -> Node:
        """Read a comma-separated list in the brackets that open at the position."""
        start, mark = self.pos, len(self.parts)
        self.enter()
        try:
            first = True
            while self.next_item(first=first):
                first = False
                read_item()
        finally:
            node = self.fold(kind, start, mark)
        return node

    def statement(self, kind: NodeKind, read: Callable[[], object], closer: str, *, body_follows: bool = False) -> Node:
        """Read one statement in brackets that end with `closer`, or as much of it as makes sense."""
        start, mark, first = self.pos, len(self.parts), len(self.findings)
        outer = self.open, self.brackets, self.looked_to
        self.open, self.looked_to = [], 0
        try:
            read()
            if not TERMINATOR.match(self.text, self.pos):
                self._end_without_terminator(kind, closer + "{" if body_follows else closer)
        except ParseError as failure:
            self._report_once_per_line(failure.finding, first)
            self.skip_rest(start, closer, in_metadata=kind in (NodeKind.FIELD, NodeKind.ENTRY))
        name = next((part.name for part in self.parts[mark:] if part.kind is NodeKind.NAME), None)
        if name is None:
            name = "comment" if kind is NodeKind.FIELD and len(self.findings) == first else ""
        node = self.fold(
            kind if len(self.parts) > mark else NodeKind.ERROR, start, mark, name, self.take_errors(start, first)
        )
        self.open, self.brackets, self.looked_to = outer
        return node

    def skip_rest(self, start: int, closer: str, *, in_metadata: bool = False) -> None:
        """Move to the end of the broken statement that began at `start`."""
        opened = [self.text[offset] for offset in self.open]
        end, searched = skip_statement(self.text, self.pos, opened, closer, in_metadata=in_metadata)
        self.looked_to = max(self.looked_to, self.recovery_end(self.pos), searched)
        self.pos = max(end, start + 1)

    def _starts_statement(self, at: int) -> bool:
        return bool(VALUE_STOP.match(self.text, at, at + LOOKAHEAD)) and self.after_line_break(at)

    def after_line_break(self, at: int) -> bool:
        return self.text.find("\n", self.pos, at) >= 0

    def _end_without_terminator(self, kind: NodeKind, closers: str) -> None:
        at = self.after(INLINE)
        if at == len(self.text) or (self.text[at] in closers and kind in (NodeKind.FIELD, NodeKind.ENTRY)):
            return
        if self.text[at] in closers:
            fix = rewrite(self.pos, self.pos, ";", "Add a semicolon")
            raise ParseError(error(at, at + 1, "a statement needs a line break or `;` before the closing `}`", fix))
        last = self.starts[-1] if self.parts[-1].kind is NodeKind.NUMBER else self.pos
        raise ParseError(
            unexpected.trailing(self.text, last, self.pos, at) or self.diagnose("the end of the statement", at)
        )

    def _report_once_per_line(self, finding: TextFinding, first: int) -> None:
        """Report an error, unless the statement has one on this line. That one then loses its doubtful fix."""
        earlier = self.findings[-1] if len(self.findings) > first else None
        if earlier and earlier.code == SYNTAX and self.text.find("\n", earlier.span.end, self.pos) < 0:
            self.findings[-1] = replace(earlier, fixes=())
        else:
            self.report(finding)
