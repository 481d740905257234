"""Reading values: numbers, strings, tuples, arrays, array edits and time samples."""

import re

from newton_lsp.syntax.errors.findings import (
    UNKNOWN_TYPE,
    VALUE_CHANGED,
    WARNINGS,
    TextFinding,
    TextFix,
    error,
    excerpt,
    rewrite,
)
from newton_lsp.syntax.errors.unexpected import nearest
from newton_lsp.syntax.literals import unquote
from newton_lsp.syntax.nodes import Node, NodeKind
from newton_lsp.syntax.parser import arrays
from newton_lsp.syntax.parser.scalars import check_scalar, describe
from newton_lsp.syntax.parser.scanner import ParseError, Scanner
from newton_lsp.syntax.parser.tokens import (
    ASSET,
    INLINE,
    NUMBER,
    PADDING,
    PATH,
    SPACING,
    STRING,
    TERMINATOR,
    WORD,
    end_of,
)
from newton_lsp.syntax.value_types import NUMERIC, TYPE_NAMES, VALUE_TYPES, ValueType

ARRAY_SUFFIX = re.compile(rf"{SPACING}\[{SPACING}\]")

_ATOMS = ((NodeKind.NUMBER, NUMBER), (NodeKind.STRING, STRING), (NodeKind.ASSET, ASSET), (NodeKind.WORD, WORD))
_NONE = re.compile(r"None(?!\w)")
_ANIMATION_BLOCK = re.compile(r"AnimationBlock(?!\w)")
_NUMBERS_AHEAD = re.compile(r"\[[\s(]*+-?\.?[0-9]")
_EDIT = re.compile(rf"edit{PADDING.pattern}(?=\[)")
_EDIT_OPERATION = re.compile(r"(?:append|prepend|write|insert|erase|minsize|maxsize|resize)\b")
_EDIT_INDEX = re.compile(rf"\[{SPACING}-?[0-9]++{SPACING}\]")
_EDIT_WORD = re.compile(r"(?:to|at|fill)\b")
_OTHER_LANGUAGES = {"boolean": "bool", "integer": "int", "str": "string", "float32": "float", "float64": "double"}


def check_type(s: Scanner, name: str, start: int, code: str = UNKNOWN_TYPE) -> None:
    """Report the type `name`, written at `start`, unless it exists."""
    base = name.removesuffix("[]")
    if base in VALUE_TYPES:
        return
    meant = _OTHER_LANGUAGES.get(base.lower()) or nearest(base, (*TYPE_NAMES, "rel"))
    message = f"`{excerpt(base)}` is not a value type" + (f"; did you mean `{meant}`?" if meant else "")
    evident = meant is not None and sorted(meant.lower()) == sorted(base.lower())
    fixes = [rewrite(start, start + len(base), meant, safe=evident)] if meant else []
    s.report(error(start, start + len(base), message, *fixes, code=code))


def read_none(s: Scanner) -> bool:
    if not _NONE.match(s.text, s.pos):
        return False
    s.token(NodeKind.WORD, _NONE, "")
    return True


def read_default(s: Scanner, type_name: str) -> None:
    if _ANIMATION_BLOCK.match(s.text, s.pos):
        s.token(NodeKind.WORD, _ANIMATION_BLOCK, "")
    elif not read_none(s):
        read_value(s, type_name)


def read_value(s: Scanner, type_name: str) -> None:
    """Read a value and check it against `type_name`, if that is a value type."""
    base = type_name.removesuffix("[]")
    value_type, is_array, start = VALUE_TYPES.get(base), base != type_name, s.pos
    first = s.peek()
    if first == "<":
        s.token(NodeKind.PATH, PATH, "a value", quoted=True)
        if value_type:
            message = f"a path is not a {type_name} value, and cannot be read back; only a `rel` takes paths"
            s.report(error(start, s.pos, message, code=VALUE_CHANGED))
    elif first == "e" and _EDIT.match(s.text, start):
        _read_array_edit(s, value_type)
    elif value_type is None or is_array == (first == "["):
        read_list(s, value_type) if first == "[" else _read_element(s, value_type)
    elif is_array:
        _read_element(s, None, "a list in square brackets")
        message = f"the type {type_name} takes a list in square brackets"
        s.report(error(start, s.pos, message, *_bracket_fix(s, start, value_type)))
    else:
        read_list(s, None)
        s.report(error(start, start + 1, _not_a_list(value_type), *_bracket_fix(s, start, value_type)))


def read_list(s: Scanner, value_type: ValueType | None) -> Node:
    start, reported = s.pos, len(s.findings)
    numeric = value_type.scalar in NUMERIC if value_type else _NUMBERS_AHEAD.match(s.text, start, start + 80)
    node = _read_array(s, value_type) if numeric else s.listing(NodeKind.LIST, lambda: _read_item(s, value_type))
    if value_type and len({len(row.children) for row in node.children}) > 1 and len(s.findings) == reported:
        s.report(_uneven(start))
    if not (node.children or node.count) and end_of(INLINE, s.text, start + 1) != s.pos - 1:
        fixes = [] if s.text[start + 1 : s.pos - 1].strip() else [rewrite(start, s.pos, "[]")]
        s.report(error(start, start + 1, "an empty array must be written on one line, as []", *fixes))
    return node


def read_samples(s: Scanner, type_name: str) -> None:
    def read_sample() -> None:
        start, mark, time = s.pos, len(s.parts), ""
        try:
            time = repr(float(s.token(NodeKind.NUMBER, NUMBER, "a time")) + 0.0)
            s.expect(":")
            if not read_none(s):
                read_value(s, type_name)
        finally:
            s.fold(NodeKind.PAIR, start, mark, time)

    if s.peek() != "{":
        s.unexpected("time samples in braces, as in { 0: value }")
    s.listing(NodeKind.MAP, read_sample)


def _uneven(start: int) -> TextFinding:
    return error(start, start + 1, "the lists inside this list differ in length")


def _not_a_list(value_type: ValueType) -> str:
    wanted = "a tuple in parentheses" if value_type.shape else "a single value"
    return f"the type {value_type.name} takes {wanted}, not a list; a list needs the type {value_type.name}[]"


def _bracket_fix(s: Scanner, start: int, value_type: ValueType) -> list[TextFix]:
    """Return a fix that puts the same value in other brackets, if that makes it right."""
    if s.pos - start > arrays.EXACT_LENGTH:
        return []
    written = s.text[start : s.pos]
    inner = written[1:-1].strip()
    is_list = written.startswith("[")
    for candidate in (f"({inner})", inner) if is_list else (f"[{written}]", f"[{inner}]"):
        trial = Scanner(candidate)
        try:
            read_list(trial, value_type) if not is_list else _read_element(trial, value_type)
        except ParseError:
            continue
        if trial.pos == len(candidate) and not trial.findings:
            return [rewrite(start, s.pos, candidate)]
    return []


def _read_item(s: Scanner, value_type: ValueType | None) -> None:
    if s.peek() != "[":
        _read_element(s, value_type)
        return
    start, row = s.pos, read_list(s, value_type)
    if not (row.children or row.count):
        s.report(error(start, s.pos, "a list cannot hold an empty list"))


def _read_array(s: Scanner, value_type: ValueType | None) -> Node:
    """Read a list of numbers as one node, reporting only its first error."""
    start, mark, count, reported = s.pos, len(s.parts), 0, len(s.findings)
    limit, rows = start + arrays.EXACT_LENGTH, set()
    s.enter()
    try:
        while s.next_item(first=not count):
            _read_item(s, value_type)
            rows.add(s.parts[-1].count)
            del s.parts[mark:], s.starts[mark:], s.findings[reported + 1 :]
            if len(s.findings) > reported:
                value_type = None
            s.pos, passed = arrays.skip_elements(s.text, s.pos, max(limit, s.pos), value_type)
            count += 1 + passed
            if s.pos + arrays.EXACT_LENGTH // 8 > limit:
                count += _skip_long_array(s, value_type)
                limit = len(s.text) + arrays.EXACT_LENGTH
    finally:
        del s.parts[mark:], s.starts[mark:]
        node = Node(NodeKind.ARRAY, s.pos - start, count=count)
        s.add(node, start)
    if len(rows) > 1 and value_type and all(finding.code in WARNINGS for finding in s.findings[reported:]):
        s.report(_uneven(start))
    return node


def _skip_long_array(s: Scanner, value_type: ValueType | None) -> int:
    end = s.text.find("]", s.pos)
    s.looked_to = max(s.looked_to, end + 1 if end >= 0 else len(s.text) + 1)
    count = arrays.count_by_punctuation(s.text, s.pos, end, value_type) if end >= 0 else None
    if count is None:
        return 0
    s.pos = end
    return count


def _read_element(s: Scanner, value_type: ValueType | None, expected: str = "a value") -> None:
    """Read a scalar or a tuple."""
    start = s.pos
    if value_type and value_type.shape:
        _read_tuple(s, value_type)
    elif s.peek() == "(":
        if not s.listing(NodeKind.TUPLE, lambda: _read_element(s, None)).children:
            s.report(error(start, s.pos, "a tuple cannot be empty"))
        elif value_type:
            s.report(error(start, s.pos, f"expected {describe(value_type.scalar)}, found a tuple"))
    else:
        _read_atom(s, value_type and value_type.scalar, expected)


def _read_atom(s: Scanner, scalar: str | None, expected: str) -> None:
    start = s.pos
    for kind, pattern in _ATOMS:
        if match := pattern.match(s.text, start):
            written = match[0]
            contents = unquote(written) if kind is NodeKind.STRING or kind is NodeKind.ASSET else written
            s.leaf(kind, start, match.end(), contents)
            if scalar and (finding := check_scalar(scalar, kind, contents, start, written)):
                # Words that run on, as in `asset a = textures/wood.png`, are one error.
                if kind is NodeKind.WORD and not _ends_item(s):
                    raise ParseError(error(*finding.span, finding.message))
                s.report(finding)
            return
    s.unexpected(describe(scalar) if scalar else expected)


def _ends_item(s: Scanner) -> bool:
    return bool(TERMINATOR.match(s.text, s.pos)) or s.text.startswith((",", "(", ")", "]", "}"), s.after(INLINE))


def _read_tuple(s: Scanner, value_type: ValueType) -> None:
    start, (size, *rest) = s.pos, value_type.shape
    if plain := arrays.plain_tuple(value_type.scalar, value_type.shape).match(s.text, start):
        s.leaf(NodeKind.TUPLE, start, plain.end(), plain[0])
        return
    wanted = f"{size} {'rows' if rest else 'numbers'}"
    if s.peek() != "(":
        s.unexpected(f"{wanted} in parentheses")
    inner, reported = value_type._replace(shape=tuple(rest)), len(s.findings)
    found = len(s.listing(NodeKind.TUPLE, lambda: _read_element(s, inner)).children)
    if found != size:
        del s.findings[reported:]
        subject = value_type.name if value_type == VALUE_TYPES[value_type.name] else f"a row of {value_type.name}"
        s.report(error(start, s.pos, f"{subject} takes {wanted}, but this has {found}"))


def _read_array_edit(s: Scanner, value_type: ValueType | None) -> None:
    start, mark = s.pos, len(s.parts)
    s.pos = s.after(_EDIT)
    s.enter()
    try:
        while not s.text.startswith("]", at := s.after(PADDING)):
            if not _EDIT_OPERATION.match(s.text, at) and (at == len(s.text) or s.after_line_break(at)):
                raise ParseError(s.unclosed())
            s.pos = at
            _read_edit_operation(s, value_type)
        s.leave(at)
    finally:
        s.fold(NodeKind.ARRAY_EDIT, start, mark)


def _read_edit_operation(s: Scanner, value_type: ValueType | None) -> None:
    operation = s.token(NodeKind.KEYWORD, _EDIT_OPERATION, "an array edit such as `append`, `write` or `erase`")
    s.pos = s.after(INLINE)
    if operation.endswith("size"):
        s.token(NodeKind.NUMBER, NUMBER, "a size")
    elif operation == "erase" or s.peek() == "[":
        s.token(NodeKind.LIST, _EDIT_INDEX, "an index in square brackets")
    else:
        _read_element(s, value_type)
    if operation in ("write", "insert") or _EDIT_WORD.match(s.text, s.after(INLINE)):
        s.pos = s.after(INLINE)
        word = s.token(NodeKind.KEYWORD, _EDIT_WORD, "`to`" if operation == "write" else "`at`")
        s.pos = s.after(INLINE)
        _read_element(s, value_type) if word == "fill" else s.token(NodeKind.LIST, _EDIT_INDEX, "an index in brackets")
    at = s.after(INLINE)
    if s.text.startswith(";", at):
        s.pos = at + 1
    elif not (TERMINATOR.match(s.text, at) or s.text.startswith("]", at)):
        s.unexpected("`;` or a line break between array edits")
