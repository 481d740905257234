"""Walks the errors in a tree, to collect the findings to show and the specs that lost a statement."""

from collections.abc import Iterable, Iterator

from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import Blanked, TextEdit
from newton_lsp.syntax.edit.layout import removal
from newton_lsp.syntax.errors.duplicates import declaration
from newton_lsp.syntax.errors.findings import (
    ENCODING,
    SYNTAX,
    WARNINGS,
    WRITTEN_TWICE,
    TextFinding,
    TextFix,
    error,
    excerpt,
)
from newton_lsp.syntax.errors.missing_brace import body_lacking_brace, missing_brace
from newton_lsp.syntax.errors.unexpected import MERGE_CONFLICT
from newton_lsp.syntax.nodes import Clash, NodeErrors
from newton_lsp.syntax.signatures import HEAD_SIZE, Signature, signature_of
from newton_lsp.syntax.text import Text
from newton_lsp.syntax.tree import CONTAINERS, PROPERTIES, Cursor, NodeKind


def nodes_with_errors(top: Cursor, *, into_broken: bool = True) -> Iterator[tuple[Cursor, NodeErrors]]:
    pending = [top]
    while pending:
        cursor = pending.pop()
        if errors := cursor.node.errors:
            yield cursor, errors
            if into_broken or not errors.broken:
                pending += map(cursor.child, reversed(errors.inside))


def collect_findings(root: Cursor, text: Text) -> list[TextFinding]:
    findings: list[TextFinding] = []
    unclosed, failed = None, False
    for cursor, errors in nodes_with_errors(root):
        if not (failed and _follows_from_earlier_error(cursor, errors)):
            findings += (finding.shifted(cursor.start) for finding in errors.findings)
        failed = failed or any(finding.code == SYNTAX and not _has_safe_fix(finding) for finding in errors.findings)
        findings += (_conflict(text, cursor.child(a), cursor.child(b), clash) for a, b, clash in errors.conflicts)
        unclosed = cursor if errors.unclosed else unclosed
    if unclosed and not _hides_closing_brace(unclosed):
        findings.append(missing_brace(text, body_lacking_brace(text, unclosed)))
    findings.sort(key=lambda finding: finding.span)
    if markers := [finding for finding in findings if finding.message == MERGE_CONFLICT]:
        # With both sides in the text, any other finding may be an effect of the conflict.
        return _merge_conflicts(text) or markers[:1]
    return _with_stray_bytes(findings, text) if root.node.children else findings


def collect_blanked(root: Cursor, also: Iterable[Cursor]) -> Blanked:
    lost = list(also)
    for cursor, errors in nodes_with_errors(root):
        if errors.unclosed or errors.broken or any(finding.code not in WARNINGS for finding in errors.findings):
            lost.append(cursor)
    headers = {path for cursor in lost for path in _affected_headers(cursor)}
    properties = {cursor.path for cursor in lost if cursor.spec.kind in PROPERTIES and cursor.spec.name}
    return Blanked(frozenset(headers), frozenset(properties))


def _affected_headers(cursor: Cursor) -> list[str]:
    """Return the prims that may have lost a type, an API or a child with this statement."""
    spec = cursor.spec
    if spec.kind in PROPERTIES:
        return []
    if cursor.kind is NodeKind.BODY:
        # A missing brace that cannot be placed moves every later prim to another path.
        return ["/" if cursor.node.unclosed else spec.path]
    if cursor is spec and cursor.broken and spec.parent:
        return [spec.path, spec.parent.path] if spec.name else [spec.parent.path]
    in_header = cursor is spec or cursor.enclosing({NodeKind.METADATA}) is not None
    return [spec.path] if in_header else []


def _follows_from_earlier_error(statement: Cursor, errors: NodeErrors) -> bool:
    """Return whether a statement is probably out of place only because of an error before it."""
    body = statement.parent
    if not (body and errors.broken) or any(p.code != SYNTAX or _has_safe_fix(p) for p in errors.findings):
        return False
    if body.kind is NodeKind.BODY and body.spec.kind is NodeKind.LAYER:
        return statement.kind is not NodeKind.PRIM
    return statement.kind is NodeKind.ERROR and statement.index > 0 and body.node.children[statement.index - 1].broken


def _has_safe_fix(finding: TextFinding) -> bool:
    return any(fix.safe for fix in finding.fixes)


def _conflict(text: Text, earlier: Cursor, later: Cursor, clash: Clash) -> TextFinding:
    here, there = _label(later), _label(earlier)
    name = f"the time {excerpt(text.slice(*here))}" if later.kind is NodeKind.PAIR else excerpt(later.name)
    line = text.position(there.start)[0] + 1
    code, fixes = SYNTAX if clash is Clash.REDECLARES else WRITTEN_TWICE, []
    if later.kind in CONTAINERS:
        what = later.kind.name.lower().replace("_", " ")
        message = f'there is already a {what} "{name}" here, on line {line}; merge the two or rename one'
    elif later.kind in PROPERTIES and declaration(earlier.node) != declaration(later.node):
        message = f"{name} is `{declaration(later.node)}` here, but `{declaration(earlier.node)}` on line {line}"
        fixes = [TextFix("Remove this statement", (removal(text, later),), safe=False)]
    else:
        if later.kind is NodeKind.PAIR and later.child(0).kind is not NodeKind.NUMBER:
            name = excerpt(text.slice(*here))
        message = f"{name} is written twice; this one replaces the one on line {line}"
        # Which of two values to keep is the author's choice.
        is_repeat = text.slice(*earlier.span).split() == text.slice(*later.span).split()
        edit = removal(text, earlier, "," if later.kind is NodeKind.PAIR else ";")
        fixes = [TextFix("Remove the earlier one", (edit,), safe=is_repeat)]
    return TextFinding(code, here, message, tuple(fixes), there)


def _label(statement: Cursor) -> Span:
    return (statement.part(NodeKind.NAME) or statement.child(0)).span


def _hides_closing_brace(body: Cursor) -> bool:
    """Return whether the closing brace is merely inside a comment that was left open, or past a limit."""
    last = body.child(-1) if body.node.children else None
    return bool(last and last.node.broken and last.end == body.end and last.node.reach() > last.node.length)


def _merge_conflicts(text: Text) -> list[TextFinding]:
    def lines(marker: str) -> list[int]:
        return [text.position(offset + 1)[0] for offset in text.find_all("\n" + marker * 7)]

    def without(*ranges: tuple[int, int]) -> tuple[TextEdit, ...]:
        return tuple(TextEdit(text.line_span(a).start, text.line_span(b + 1).start, "") for a, b in ranges)

    findings, bases = [], lines("|")
    openings = [0, *lines("<")] if text.slice(0, 7) == "<" * 7 else lines("<")
    for first, middle, last in zip(openings, lines("="), lines(">"), strict=False):
        if first < middle < last:
            ours_end = next((line for line in bases if first < line < middle), middle)
            ours = TextFix("Keep the first side", without((first, first), (ours_end, last)), safe=False)
            theirs = TextFix("Keep the second side", without((first, middle), (last, last)), safe=False)
            findings.append(error(*text.line_span(first), MERGE_CONFLICT, ours, theirs, code=ENCODING))
    return findings


def not_utf8_finding(text: Text) -> TextFinding | None:
    """Return one finding for all the bytes that are not UTF-8, placed on the first of them."""
    # OpenUSD skips the rest of the header's line without decoding it.
    has_header = signature_of(text.slice(0, HEAD_SIZE)) is Signature.USDA
    first = next((at for at in text.stray_bytes() if not has_header or text.position(at)[0] > 0), None)
    if first is None:
        return None
    message = f"line {text.position(first)[0] + 1} is not valid UTF-8, which OpenUSD requires; save the file as UTF-8"
    return error(first, first + 1, message, code=ENCODING)


def _with_stray_bytes(findings: list[TextFinding], text: Text) -> list[TextFinding]:
    """Put the finding for bytes that are not UTF-8 in place of the syntax errors on their lines."""
    not_utf8 = not_utf8_finding(text)
    if not_utf8 is None:
        return findings
    lines = {text.position(at)[0] for at in text.stray_bytes()}
    others = [each for each in findings if each.code != SYNTAX or text.position(each.span.start)[0] not in lines]
    return sorted([not_utf8, *others], key=lambda each: each.span)
