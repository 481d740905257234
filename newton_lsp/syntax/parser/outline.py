"""The outline of a layer: prims, variants and their bodies. Parsing never fails."""

import re
from collections.abc import Callable
from functools import partial

from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.errors.findings import LIMIT, error, rewrite
from newton_lsp.syntax.nodes import Node, NodeErrors, NodeKind
from newton_lsp.syntax.parser.headings import container_at, read_heading
from newton_lsp.syntax.parser.metadata import read_metadata, read_odd_indent
from newton_lsp.syntax.parser.preamble import not_usda_finding, read_first_line
from newton_lsp.syntax.parser.properties import read_plain_property, read_property
from newton_lsp.syntax.parser.recovery import PROPERTY_METADATA_STOP, blanked, skip_block
from newton_lsp.syntax.parser.scanner import MAX_NESTING, Scanner
from newton_lsp.syntax.parser.tokens import INLINE, LOOKAHEAD, PADDING, SEMICOLON
from newton_lsp.syntax.signatures import HEADER
from newton_lsp.syntax.value_types import LAYER_FIELDS, PRIM_FIELDS

_NEXT_LINE = re.compile(rf"{PADDING.pattern}([^\r\n]{{0,{LOOKAHEAD}}}+)")
_LINE_END = re.compile(rf"{INLINE.pattern}(?:[\r\n#]|//|\Z)")
_BEFORE_BRACE = re.compile(r"(?:[^(){}]*+\)[\s)]*+|[^\w{}\"/#]++)(?=\{)")
_INDENT = re.compile(r"\n[ \t]*+\Z")
_MISSING_BRACE = "missing `{`: a body in braces must follow"
_UNCLOSED = NodeErrors(unclosed=True)


def parse_layer(text: str) -> Node:
    if finding := not_usda_finding(text):
        mend = TextEdit(0, len(text), HEADER + "\n")
        return Node(NodeKind.LAYER, len(text), errors=NodeErrors((finding,), mends=(mend,), reach=len(text) + 1))
    s = Scanner(text)
    own = read_first_line(s)
    if text.startswith("(", at := s.after(PADDING)):
        s.pos = at
        read_metadata(s, LAYER_FIELDS)
    start, mark = s.pos, len(s.parts)
    read_statements(s, NodeKind.LAYER)
    s.fold(NodeKind.BODY, start, mark)
    return s.fold(NodeKind.LAYER, 0, 0, own=own)


def read_statements(s: Scanner, owner: NodeKind, is_known: Callable[[int], bool] | None = None) -> bool:
    """Read a body's statements, up to its closing brace, the end of the text, or an offset that `is_known`.

    Returns whether it was the last of these. What follows a statement's start alone decides how it is read.
    """
    text, known, next_line = s.text, s.known, _NEXT_LINE.match
    closer = "" if owner is NodeKind.LAYER else "}"
    takes_properties = owner is NodeKind.PRIM or owner is NodeKind.VARIANT
    while match := next_line(text, s.pos):
        line = match[1]
        s.pos = start = match.start(1)
        if not line or line[0] == closer:
            break
        if is_known and is_known(start):
            return True
        if takes_properties and (node := known.get(line)):
            s.add(node, start)
            continue
        if takes_properties and (node := read_plain_property(s, line)):
            known[line] = node
            continue
        if kind := container_at(s, in_variant_set=owner is NodeKind.VARIANT_SET):
            if s.old_prim_at and kind is NodeKind.PRIM and (node := s.old_prim_at(start)):
                s.add(node, start)
            else:
                node = _read_container(s, kind, owner)
        elif read_odd_indent(s):
            node = s.parts[-1]
        elif owner is NodeKind.VARIANT_SET:
            node = s.statement(NodeKind.ERROR, partial(s.unexpected, "a quoted variant name"), closer)
        else:
            node = read_property(s, closer)
            if takes_properties and node.length == len(line) < LOOKAHEAD and not node.errors and "<." not in line:
                known[line] = node
        read_separator(s, node, owner)
    return False


def read_separator(s: Scanner, previous: Node, owner: NodeKind) -> None:
    """Read what must or may follow a statement on its line."""
    if not (previous.children and previous.children[-1].kind is NodeKind.BODY):
        s.pos = s.after(SEMICOLON)
    elif previous.kind is not NodeKind.VARIANT and not _LINE_END.match(s.text, s.pos):
        _read_after_brace(s, "" if owner is NodeKind.LAYER else "}")


def read_header(s: Scanner, kind: NodeKind, owner: NodeKind) -> tuple[str, NodeErrors | None, bool]:
    """Read up to the brace of a body. Return the name, the errors, and whether the position is at that brace."""
    start, first, s.looked_to = s.pos, len(s.findings), 0
    name, mend = read_heading(s, kind)
    mends = [mend] if mend else []
    at = s.after(PADDING)
    if kind is not NodeKind.VARIANT_SET and s.text.startswith("(", at):
        s.pos, far = at, s.looked_to
        read_metadata(s, PRIM_FIELDS)
        at, s.looked_to = s.after(PADDING), far
    has_body = s.text.startswith("{", at)
    if not has_body:
        has_body, at = _find_brace(s, at, mends, quiet=len(s.findings) > first or _last_is_mended(s, start))
    misplaced = kind is NodeKind.VARIANT_SET and owner is NodeKind.LAYER
    if misplaced:
        s.report(error(start, start + len("variantSet"), "a variant set belongs between the braces of a prim"))
    if has_body:
        s.pos = at
    lost = name is None or misplaced or not has_body
    errors = s.take_errors(start, first, *mends, lost=lost)
    if lost and not errors:
        errors = NodeErrors(broken=True, reach=max(s.looked_to, s.recovery_end(s.pos)) - start)
    return name or "", errors, has_body


def _last_is_mended(s: Scanner, start: int) -> bool:
    last = s.parts[-1] if s.parts and s.starts[-1] >= start else None
    return bool(last and last.errors and last.errors.mends)


def _find_brace(s: Scanner, at: int, mends: list[TextEdit], *, quiet: bool) -> tuple[bool, int]:
    """Look for the body's brace past some stray text at `at`."""
    s.looked_to = max(s.looked_to, s.recovery_end(at), at + 2 * LOOKAHEAD + 1)
    stray = _BEFORE_BRACE.match(s.text, at, at + 2 * LOOKAHEAD)
    if stray:
        mends.append(TextEdit(at, stray.end(), blanked(stray[0])))
        s.report(s.diagnose("`{`" if stray[0][0] == ")" or ")" not in stray[0] else "`(` before the metadata", at))
        return True, stray.end()
    if not quiet:
        end = s.starts[-1] + s.parts[-1].length
        s.report(error(end - 1, end, _MISSING_BRACE))
    return False, at


def _read_container(s: Scanner, kind: NodeKind, owner: NodeKind) -> Node:
    start, mark = s.pos, len(s.parts)
    name, own, has_body = read_header(s, kind, owner)
    lacks_only_brace = own is not None and [finding.message for finding in own.findings] == [_MISSING_BRACE]
    if own and lacks_only_brace and kind is NodeKind.PRIM and name and (at := _body_by_indentation(s, start)):
        _read_body(s, kind, at - 1)
        # The body has no brace that would show where to begin again, so any edit in it reads the whole prim.
        reach = max(own.reach, s.recovery_end(s.pos) - start)
        own = NodeErrors(own.findings, mends=(TextEdit(at - start, at - start, "{"),), reach=reach)
        s.has_errors = True
    elif has_body and s.depth >= MAX_NESTING:
        message = f"prims nest more than {MAX_NESTING} deep here, so nothing inside is checked"
        finding = error(0, s.pos - start, message, code=LIMIT)
        s.pos = skip_block(s.text, s.pos)
        own = NodeErrors((finding,), broken=True, reach=len(s.text) + 1 - start)
    elif has_body:
        body_start = s.pos
        body = _read_body(s, kind, body_start)
        if kind is NodeKind.VARIANT_SET:
            own = _without_variants(body, body_start - start, own)
    return s.fold(kind, start, mark, name, own)


def _read_body(s: Scanner, kind: NodeKind, brace: int) -> Node:
    mark, s.pos = len(s.parts), brace + 1
    s.depth += 1
    read_statements(s, kind)
    s.depth -= 1
    closed = s.pos < len(s.text)
    s.pos += closed
    return s.fold(NodeKind.BODY, brace, mark, own=None if closed else _UNCLOSED)


def _body_by_indentation(s: Scanner, header: int) -> int | None:
    """Return where the body starts after a header without a brace, if the indentation shows that one follows."""
    at = s.after(PADDING)
    own, following = (_INDENT.search(s.text, max(start - LOOKAHEAD, 0), start) for start in (header, at))
    if not own or not following or at == len(s.text) or s.depth >= MAX_NESTING:
        return None
    if s.depth and own[0] == "\n":  # This text does not indent its prims.
        return None
    deeper = len(following[0]) - len(own[0])
    return at if (deeper == 0 if s.text[at] == "}" else deeper > 0) else None


def _without_variants(body: Node, start: int, own: NodeErrors | None) -> NodeErrors | None:
    """OpenUSD refuses a variant set that has nothing but spaces in its braces."""
    if any(not child.broken for child in body.children) or (body.length == len("{}") and not body.unclosed):
        return own
    if own:
        return NodeErrors(own.findings, broken=True, reach=own.reach)
    empty = error(start, start + 1, "a variant set needs at least one variant")
    return NodeErrors(() if body.children or body.unclosed else (empty,), broken=True)


def _read_after_brace(s: Scanner, closer: str) -> None:
    """Report what shares the line of a closing brace."""
    text, start, at = s.text, s.pos, s.after(INLINE)
    s.looked_to = s.recovery_end(at)
    if text[at] == closer or (text[at] != "}" and PROPERTY_METADATA_STOP.match(text, at, at + LOOKAHEAD)):
        s.pos = at
        s.report(
            error(at, at + 1, "a line break must follow the closing `}`", rewrite(start, at, "\n", "Break the line"))
        )
    elif text[at] in ";,":
        s.pos = at + 1
        s.report(error(at, s.pos, f"no `{text[at]}` may follow the closing `}}`", rewrite(at, s.pos, "", "Remove it")))
    else:
        s.report(s.diagnose("a line break after the closing `}`", at))
        s.skip_rest(at, closer)
    s.pos = s.after(SEMICOLON)
    written = blanked(text[start : s.pos])
    mend = TextEdit(start, s.pos, "\n" + written.removeprefix(" "))
    s.fold(NodeKind.ERROR, start, len(s.parts), own=s.take_errors(start, len(s.findings) - 1, mend))
