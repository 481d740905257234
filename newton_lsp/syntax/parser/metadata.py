"""Reading metadata in parentheses, dictionaries, and the lists of paths and references."""

import re
from collections.abc import Callable, Mapping
from functools import partial

from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.errors.findings import SYNTAX, WRITTEN_TWICE, TextFinding, error, excerpt, rewrite
from newton_lsp.syntax.errors.unexpected import nearest, odd_spaces
from newton_lsp.syntax.literals import unquote
from newton_lsp.syntax.nodes import Node, NodeKind
from newton_lsp.syntax.parser import values
from newton_lsp.syntax.parser.recovery import DICTIONARY_STOP, PRIM_METADATA_STOP, PROPERTY_METADATA_STOP
from newton_lsp.syntax.parser.scalars import check_asset
from newton_lsp.syntax.parser.scanner import ParseError, Scanner
from newton_lsp.syntax.parser.tokens import (
    ASSET,
    INLINE,
    KEYWORDS,
    LIST_OPERATIONS,
    LOOKAHEAD,
    ODD_SPACES,
    PADDING,
    PATH,
    SEMICOLON,
    STRING,
    WORD,
    end_of,
    is_identifier,
)
from newton_lsp.syntax.paths import is_path
from newton_lsp.syntax.value_types import LAYER_FIELDS, PRIM_FIELDS, VALUE_TYPES

_LAYER_OFFSET = {"offset": "double", "scale": "double"}
_REFERENCE_FIELDS = {**_LAYER_OFFSET, "customData": "dictionary"}
_LISTS = frozenset({"token list", "int64 list", "names", "references", "payloads", "paths"})
_FLAT_BLOCK = re.compile(r"\([^()]{0,500}+\)")
_PERMISSION = re.compile(r"(?:public|private)\b")
_UNIT = re.compile(r"(?:[mcdk]?m|in|ft|yd|mi|degrees|radians)\b")
_ODD_INDENT = re.compile(f"[{ODD_SPACES}][{ODD_SPACES} \t]*+")
_VARIANT_NAME = re.compile(r"\.?[^\x00-,./:-@\[-^`{}~\x7f]*+")


def is_variant_name(name: str) -> bool:
    return _VARIANT_NAME.fullmatch(name) is not None


def read_metadata(s: Scanner, fields: Mapping[str, str]) -> None:
    """Read the parentheses at the position. Those of a prim or the layer survive being left open."""
    start, mark = s.pos, len(s.parts)
    flat = _FLAT_BLOCK.match(s.text, start)
    key = id(fields), flat and flat[0]
    if known := s.known.get(key):
        s.add(known, start)
        return
    is_header = fields is PRIM_FIELDS or fields is LAYER_FIELDS
    stop = PRIM_METADATA_STOP if is_header else PROPERTY_METADATA_STOP
    s.enter()
    left_open = _read_statements(s, NodeKind.FIELD, partial(_read_field, s, fields), ")", stop)
    own = None
    if left_open is not None and is_header:
        # Not before a comment or on a broken line, where the parenthesis would be lost.
        mend = TextEdit(left_open - (s.text[left_open - 1] in " \t" and left_open > s.pos + 1), left_open, ")")
        s.report(s.unclosed(fixable=len(s.parts) <= mark or not s.parts[-1].broken))
        s.leave(s.pos - 1)
        s.looked_to = max(s.looked_to, s.recovery_end(left_open))
        own = s.take_errors(start, len(s.findings) - 1, mend if left_open < len(s.text) else mend._replace(text="\n)"))
    node = s.fold(NodeKind.METADATA, start, mark, own=own)
    if left_open is not None and not is_header:
        raise ParseError(s.unclosed())
    if flat and s.pos == flat.end() and not node.errors and "<." not in flat[0]:
        s.known[key] = node


def read_dictionary(s: Scanner, *, selections: bool = False) -> None:
    start, mark = s.pos, len(s.parts)
    if s.peek() != "{":
        s.unexpected("a dictionary in braces")
    s.enter()
    left_open = _read_statements(s, NodeKind.ENTRY, partial(_read_entry, s, selections), "}", DICTIONARY_STOP)
    s.fold(NodeKind.DICTIONARY, start, mark)
    if left_open is not None:
        raise ParseError(s.unclosed())


def read_odd_indent(s: Scanner) -> bool:
    """Read non-breaking spaces between statements as an error of their own, which spares the statement."""
    start, end = s.pos, s.after(_ODD_INDENT)
    if end == start:
        return False
    s.pos, s.looked_to = end, 0
    s.report(odd_spaces(s.text, start, end))
    s.fold(NodeKind.ERROR, start, len(s.parts), own=s.take_errors(start, len(s.findings) - 1))
    return True


def read_targets(s: Scanner, operation: str, *, prims_only: bool = False) -> None:
    """Read None, a path or a list of paths."""
    _read_list_operand(s, operation, partial(_read_path, s, prims_only=prims_only))


def read_string(s: Scanner) -> str:
    return s.token(NodeKind.STRING, STRING, "a quoted string", quoted=True)


def read_names(s: Scanner, read_name: Callable[[Scanner], object] = read_string) -> Node:
    start = s.pos
    if s.peek() != "[":
        read_name(s)
    elif not s.listing(NodeKind.LIST, partial(read_name, s)).children:
        s.report(error(start, s.pos, "this list needs at least one name"))
    return s.parts[-1]


def _read_statements(
    s: Scanner, kind: NodeKind, read: Callable[[], None], closer: str, stop: re.Pattern[str]
) -> int | None:
    """Read statements and the closing bracket. If that is missing, returns the offset of what comes instead."""
    text = s.text
    while not text.startswith(closer, at := s.after(PADDING)):
        if at == len(text) or stop.match(text, at, at + LOOKAHEAD):
            return at
        s.pos, far = at, s.looked_to
        if not read_odd_indent(s):
            s.statement(kind, read, closer, body_follows=stop is PRIM_METADATA_STOP)
        s.pos, s.looked_to = s.after(SEMICOLON), far
    s.leave(at)
    return None


def _read_field(s: Scanner, fields: Mapping[str, str]) -> None:
    closed_set = fields is _LAYER_OFFSET or fields is _REFERENCE_FIELDS
    if s.peek() in "\"'" and not closed_set:
        read_string(s)
        return
    start, operation = s.pos, ""
    if (word := WORD.match(s.text, start)) and word[0] in LIST_OPERATIONS:
        operation = s.leaf(NodeKind.KEYWORD, start, word.end(), word[0])
        s.pos = s.after(INLINE)
    name_start = s.pos
    key = s.token(NodeKind.NAME, WORD, "a metadata name")
    name_end = s.pos
    if not s.assigns():
        _fail_without_equals(s, key, name_start)
    form = fields.get(key, "")
    if not form and (closed_set or key in KEYWORDS or not is_identifier(key.replace("::", "_"))):
        raise ParseError(error(name_start, name_end, _misplaced(key, fields)))
    if operation and form and form not in _LISTS:
        fix = rewrite(start, name_start, "", f"Remove `{operation}`", safe=operation != "delete")
        s.report(error(start, start + len(operation), f"`{operation}` edits lists, and {key} is not one", fix))
    _read_field_value(s, form, operation if form in _LISTS or not form else "")


def _misplaced(key: str, fields: Mapping[str, str]) -> str:
    if fields is _LAYER_OFFSET or fields is _REFERENCE_FIELDS:
        return f"expected {' or '.join(fields)}, found `{excerpt(key)}`"
    if key in LAYER_FIELDS:
        return f"{key} belongs in the layer's metadata, at the top of the file"
    return f"{key} belongs in a prim's metadata" if key in PRIM_FIELDS else f"`{excerpt(key)}` is not a metadata name"


def _fail_without_equals(s: Scanner, key: str, start: int) -> None:
    if WORD.match(s.text, s.after(INLINE)) or values.ARRAY_SUFFIX.match(s.text, s.pos):
        if key in VALUE_TYPES or key in ("uniform", "custom", "rel"):
            raise ParseError(error(start, s.pos, "a property belongs between the prim's braces, not in parentheses"))
        if meant := nearest(key, tuple(sorted(LIST_OPERATIONS))):
            message = f"`{excerpt(key)}` is not a list operation; did you mean `{meant}`?"
            raise ParseError(error(start, s.pos, message, rewrite(start, s.pos, meant)))
    s.unexpected("`=`")


def _read_field_value(s: Scanner, form: str, operation: str) -> None:
    match form:
        case "dictionary" | "selections":
            read_dictionary(s, selections=form == "selections")
        case "references" | "payloads":
            fields = _REFERENCE_FIELDS if form == "references" else _LAYER_OFFSET
            _read_list_operand(s, operation, partial(_read_reference, s, fields))
        case "sublayers":
            _read_bracketed(s, "[", partial(_read_reference, s, _LAYER_OFFSET, sublayer=True))
        case "paths":
            read_targets(s, operation, prims_only=True)
        case "names":
            start = s.pos
            _report_repeats(s, read_names(s, _read_variant_set_name), start, SYNTAX)
        case "relocates":
            _read_bracketed(s, "{", partial(_read_pair, s, partial(_read_path, prims_only=True, may_be_empty=True)))
        case "substitutions":
            _read_bracketed(s, "{", partial(_read_pair, s, read_string))
        case "permission":
            s.token(NodeKind.WORD, _PERMISSION, "`public` or `private`")
        case "unit":
            s.token(NodeKind.WORD, _UNIT, "a unit such as `m`, `cm` or `degrees`")
        case "function":
            if WORD.match(s.text, s.pos):
                s.token(NodeKind.WORD, WORD, "")
        case _ if form in _LISTS or operation:
            _read_generic_list(s, form.removesuffix(" list"), operation)
        case "" if s.peek() == "{":
            read_dictionary(s)
        case _:
            values.read_value(s, form)


def _read_generic_list(s: Scanner, scalar: str, operation: str) -> None:
    start = s.pos
    if values.read_none(s):
        return
    if not scalar and s.peek() != "[":
        s.unexpected("a list in square brackets")
    values.read_value(s, f"{scalar}[]")
    node = s.parts[-1]
    if operation and node.kind in (NodeKind.LIST, NodeKind.ARRAY) and not (node.children or node.count):
        s.report(_empty_operand(operation, start, s.pos))
    if scalar:
        _report_repeats(s, node, start, WRITTEN_TWICE)


def _empty_operand(operation: str, start: int, end: int) -> TextFinding:
    return error(start, end, f"`{operation}` needs at least one item")


def _read_list_operand(s: Scanner, operation: str, read_item: Callable[[], object]) -> None:
    start = s.pos
    if s.peek() == "[":
        empty = not s.listing(NodeKind.LIST, read_item).children
        _report_repeats(s, s.parts[-1], start, SYNTAX)
    elif not (empty := values.read_none(s)):
        read_item()
    if empty and operation:
        s.report(_empty_operand(operation, start, s.pos))


def _report_repeats(s: Scanner, node: Node, start: int, code: str) -> None:
    if node.kind is not NodeKind.LIST:
        return
    seen: set[str] = set()
    for index, item in enumerate(node.children):
        item_start = start + node.starts[index]
        end = item_start + item.length
        written = s.text[item_start:end]
        if written in seen:
            outcome = "refuses the file" if code == SYNTAX else "drops the whole list"
            previous_end = start + node.starts[index - 1] + node.children[index - 1].length
            fix = rewrite(previous_end, end, "", "Remove the repeat")
            message = f"{excerpt(written)} is listed twice, so OpenUSD {outcome}"
            s.report(error(item_start, end, message, fix, code=code))
        seen.add(written)


def _read_bracketed(s: Scanner, opener: str, read_item: Callable[[], None]) -> None:
    if s.peek() != opener:
        s.unexpected("a list in square brackets" if opener == "[" else "pairs in braces")
    s.listing(NodeKind.LIST if opener == "[" else NodeKind.MAP, read_item)


def _read_pair(s: Scanner, read_side: Callable[[Scanner], object]) -> None:
    start, mark = s.pos, len(s.parts)
    read_side(s)
    s.expect(":")
    read_side(s)
    s.fold(NodeKind.PAIR, start, mark, s.parts[mark].name)


def _read_variant_set_name(s: Scanner) -> None:
    start = s.pos
    if not is_variant_name(name := read_string(s)):
        s.report(error(start, s.pos, f'"{excerpt(name)}" is not a valid name for a variant set'))


def _fail_if_quoted(s: Scanner, what: str, opener: str, closer: str) -> None:
    if quoted := STRING.match(s.text, s.pos):
        start, end, contents = s.pos, quoted.end(), unquote(quoted[0])
        usable = contents and (is_path(contents) if opener == "<" else "@" not in contents and contents.isprintable())
        fixes = [rewrite(start, end, opener + contents + closer)] if usable else []
        s.leaf(NodeKind.STRING, start, end, contents)
        raise ParseError(error(start, end, f"{what} goes between {opener} and {closer}, not in quotes", *fixes))


def _read_path(s: Scanner, *, prims_only: bool, may_be_empty: bool = False, rooted: bool = False) -> None:
    start = s.pos
    _fail_if_quoted(s, "a path", "<", ">")
    path = s.token(NodeKind.PATH, PATH, "a path in angle brackets", quoted=True)
    if not is_path(path):
        reason = "is not a valid path: each name takes letters, digits and _, and cannot start with a digit"
    elif "{" in path and "[" not in path:
        reason = "holds a variant selection, which is not allowed here"
    elif path == "/" or not (path or may_be_empty):
        reason = "names no prim"
    elif prims_only and "." in path.replace("..", "") and path != ".":
        reason = "names a property, where a prim is needed"
    elif path.count("..") + path.endswith("..") > s.depth + prims_only:
        reason = "climbs above the outermost prim"
    elif rooted and path[:1] not in ("", "/"):
        reason = "must start with /"
    else:
        return
    s.report(error(start, s.pos, f"<{excerpt(path)}> {reason}"))


def _read_reference(s: Scanner, fields: Mapping[str, str], *, sublayer: bool = False) -> None:
    start, mark = s.pos, len(s.parts)
    _fail_if_quoted(s, "an asset path", "@", "@")
    try:
        if sublayer or s.peek() != "<":
            path = s.token(NodeKind.ASSET, ASSET, "an asset path between @ signs", quoted=True)
            if finding := check_asset(path, start, s.pos):
                s.report(finding)
            elif not (path or sublayer):
                s.report(error(start, s.pos, "an empty asset path; for a prim in this file, write only its <path>"))
        if not sublayer and s.text.startswith("<", at := s.after(INLINE)):
            s.pos = at
            _read_path(s, prims_only=True, may_be_empty=True, rooted=True)
        if s.text.startswith("(", at := s.after(INLINE)):
            s.pos = at
            read_metadata(s, fields)
    finally:
        if len(s.parts) > mark:
            s.fold(NodeKind.REFERENCE, start, mark, s.parts[mark].name)


def _read_entry(s: Scanner, selections: bool) -> None:
    start = s.pos
    word = WORD.match(s.text, start)
    if not word:
        s.unexpected('a type, as in `string name = "value"`')
    end = end_of(values.ARRAY_SUFFIX, s.text, word.end())
    type_name = s.leaf(NodeKind.TYPE, start, end, f"{word[0]}[]" if end > word.end() else word[0])
    s.pos = s.after(INLINE)
    if s.peek() == "=":
        raise ParseError(error(start, end, f"a dictionary entry needs a type, as in `string {excerpt(type_name)} = …`"))
    if s.pos == end and s.peek().strip():
        s.unexpected("a space after the type")
    quoted = s.peek() in ("'", '"')
    s.token(NodeKind.NAME, STRING if quoted else WORD, "a key", quoted=quoted)
    s.expect("=")
    value_start = s.pos
    if selections and type_name != "string":
        s.report(error(start, end, "a variant selection has the type string", rewrite(start, end, "string")))
    elif type_name != "dictionary":
        values.check_type(s, type_name, start, SYNTAX)
    read_dictionary(s) if type_name == "dictionary" else values.read_value(s, type_name)
    value = s.parts[-1]
    if selections and value.kind is NodeKind.STRING and not (is_variant_name(value.name) or value.name.startswith("`")):
        s.report(error(value_start, s.pos, f'"{excerpt(value.name)}" is not a valid variant name'))
