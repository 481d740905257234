"""Reading attributes, relationships and reorder statements."""

import re
from functools import partial

from newton_lsp.syntax.errors.findings import error, excerpt, rewrite
from newton_lsp.syntax.errors.unexpected import nearest
from newton_lsp.syntax.nodes import Node, NodeKind
from newton_lsp.syntax.parser import values
from newton_lsp.syntax.parser.arrays import plain_tuple
from newton_lsp.syntax.parser.metadata import read_metadata, read_names, read_targets
from newton_lsp.syntax.parser.scanner import ParseError, Scanner
from newton_lsp.syntax.parser.splines import read_spline
from newton_lsp.syntax.parser.tokens import (
    INLINE,
    KEYWORDS,
    LIST_OPERATIONS,
    LOOKAHEAD,
    NAME,
    PATH,
    SPACING,
    WORD,
    end_of,
    is_identifier,
)
from newton_lsp.syntax.value_types import ATTRIBUTE_FIELDS, PRIM_FIELDS, RELATIONSHIP_FIELDS, VALUE_TYPES

_QUALIFIER = r"(?:add|append|delete|prepend|reorder|custom|uniform|config|varying)(?![\w:])"
_QUALIFIERS = re.compile(_QUALIFIER)
_RELATIONSHIP = re.compile(rf"(?:{_QUALIFIER}{SPACING})*+rel(?![\w:])")
_REORDER = re.compile(rf"reorder{SPACING}(?<!reorder)(nameChildren|properties|rootPrims)(?![\w:])")
_TARGET = re.compile(rf"{SPACING}\[{SPACING}{PATH.pattern}{SPACING}\]")
_VALUE_START = re.compile(r"""[-0-9"'@<\[]|(?:true|false)\b|\([-0-9]""")
_PLAIN = re.compile(
    r"(?:(?P<qualifier>custom|uniform(?! rel)) )?(?P<type>\w++) (?P<name>[A-Za-z_]\w*+(?::[A-Za-z_]\w*+)*+) = "
    r"(?:(?P<path><(?:/[A-Za-z_]\w*+)++>)|(?P<number>-?[0-9]{1,20}+(?:\.[0-9]++)?+)|(?P<tuple>\(.*\)))",
    re.ASCII,
)
_PLAIN_VALUES = {"path": NodeKind.PATH, "number": NodeKind.NUMBER, "tuple": NodeKind.TUPLE}
_ANOTHER_NAME = re.compile(r"(?:\[\])?[ \t]++\w")
_ORDER = {"custom": 1, "uniform": 2, "config": 2, "varying": 2}


def read_plain_property(s: Scanner, line: str) -> Node | None:
    """Read the rest of the line in one step, if it is one of the commonest statements and plainly right."""
    match = _PLAIN.fullmatch(line) if len(line) < LOOKAHEAD else None
    if not match:
        return None
    type_name, form = match["type"], match.lastgroup or ""
    kind, written = _PLAIN_VALUES[form], match[form]
    if not _fits(type_name, kind, written):
        return None
    start, mark = s.pos, len(s.parts)
    if match["qualifier"]:
        s.leaf(NodeKind.KEYWORD, start, start + match.end("qualifier"), match["qualifier"])
    s.leaf(NodeKind.TYPE, start + match.start("type"), start + match.end("type"), type_name)
    name = s.leaf(NodeKind.NAME, start + match.start("name"), start + match.end("name"), match["name"])
    s.leaf(kind, start + match.start(form), start + len(line), written[1:-1] if kind is NodeKind.PATH else written)
    return s.fold(NodeKind.RELATIONSHIP if kind is NodeKind.PATH else NodeKind.ATTRIBUTE, start, mark, name)


def _fits(type_name: str, kind: NodeKind, written: str) -> bool:
    if kind is NodeKind.PATH:
        return type_name == "rel"
    if kind is NodeKind.NUMBER:
        return type_name in ("float", "double")
    value_type = VALUE_TYPES.get(type_name)
    return bool(value_type and value_type.shape and plain_tuple(*value_type[1:]).fullmatch(written))


def read_property(s: Scanner, closer: str) -> Node:
    """Read a statement that opens no body. `closer` is empty at the top of the file."""
    if reorder := _REORDER.match(s.text, s.pos):
        return s.statement(NodeKind.REORDER, partial(_read_reorder, s, reorder, closer), closer)
    kind = NodeKind.RELATIONSHIP if _RELATIONSHIP.match(s.text, s.pos) else NodeKind.ATTRIBUTE
    return s.statement(kind, partial(_read_property if closer else _read_outside_prim, s), closer)


def _read_reorder(s: Scanner, reorder: re.Match[str], closer: str) -> None:
    s.leaf(NodeKind.KEYWORD, s.pos, s.pos + len("reorder"), "reorder")
    name = s.leaf(NodeKind.NAME, *reorder.span(1), reorder[1])
    if (name == "rootPrims") == bool(closer):
        s.report(error(*reorder.span(1), f"`reorder {name}` belongs {'outside' if closer else 'inside'} a prim"))
    s.expect("=")
    read_names(s)


def _read_outside_prim(s: Scanner) -> None:
    start, word = s.pos, WORD.match(s.text, s.pos)
    if s.peek() == "}":
        s.pos += 1
        raise ParseError(
            error(start, s.pos, "this `}` closes nothing", rewrite(start, s.pos, "", "Remove it", safe=False))
        )
    if s.peek() == "(":
        raise ParseError(error(start, start + 1, "the layer's metadata must come once, right after the first line"))
    if word and (word[0] in VALUE_TYPES or word[0] in ("custom", "uniform", "rel")):
        raise ParseError(error(start, word.end(), "a property belongs between the braces of a prim"))
    s.unexpected("`def`, `over` or `class`")


def _read_property(s: Scanner) -> None:
    start = s.pos
    qualifiers = []
    while match := _QUALIFIERS.match(s.text, s.pos):
        qualifiers.append(s.leaf(NodeKind.KEYWORD, s.pos, match.end(), match[0]))
        qualifiers_end, s.pos = s.pos, s.after(INLINE)
    type_start = s.pos
    type_name = _read_declaration(s)
    operation = qualifiers[0] if qualifiers and qualifiers[0] not in _ORDER else ""
    if qualifiers:
        _check_qualifiers(s, qualifiers, type_name, start, qualifiers_end)
    suffix = _read_suffix(s, type_name)
    if operation and type_name != "rel" and suffix != "connect":
        end = end_of(INLINE, s.text, start + len(operation))
        fix = rewrite(start, end, "", f"Remove `{operation}`", safe=operation != "delete")
        message = f"`{operation}` edits relationships and connections, not attribute values"
        s.report(error(start, start + len(operation), message, fix))
    if suffix:
        s.expect("=")
    elif type_name == "rel" and _TARGET.match(s.text, s.pos):
        s.pos = s.after(_TARGET)
        return
    assigned = bool(suffix) or s.assigns()
    if not assigned and _VALUE_START.match(s.text, at := s.after(INLINE)) and at > s.pos:
        raise ParseError(error(at, at + 1, "missing `=` before the value", rewrite(at, at, "= ", "Add `=`")))
    if type_name != "rel":
        values.check_type(s, type_name, type_start)
    if assigned:
        _read_assigned(s, type_name, suffix, operation)
    if not (suffix or operation) and s.text.startswith("(", at := s.after(INLINE)):
        s.pos = at
        read_metadata(s, RELATIONSHIP_FIELDS if type_name == "rel" else ATTRIBUTE_FIELDS)


def _read_declaration(s: Scanner) -> str:
    """Read a type and a name, and return the type."""
    text, start = s.text, s.pos
    word = NAME.match(text, start)
    if not word or word[0][0] in ":0123456789":
        if s.peek() == "(":
            raise ParseError(error(start, start + 1, "metadata must open on the same line as its property"))
        s.unexpected("a property or a prim")
    type_end = end_of(values.ARRAY_SUFFIX, text, word.end())
    name_start = end_of(INLINE, text, type_end)
    name = NAME.match(text, name_start)
    if not name and word[0] not in VALUE_TYPES and word[0] != "rel" and type_end == word.end():
        s.leaf(NodeKind.NAME, start, word.end(), word[0])
        shown = excerpt(word[0])
        if word[0] in PRIM_FIELDS and text.startswith("=", name_start):
            raise ParseError(
                error(start, s.pos, f"{shown} is metadata, and belongs in parentheses after the prim's name")
            )
        example = f"float {shown}name" if shown.endswith(":") else f"float {shown}"
        raise ParseError(error(start, s.pos, f"`{shown}` needs a type and a name, as in `{example}`"))
    type_name = s.leaf(NodeKind.TYPE, start, type_end, f"{word[0]}[]" if type_end > word.end() else word[0])
    if not name:
        s.unexpected("a property name")
    s.leaf(NodeKind.NAME, name_start, name.end(), name[0])
    names_a_type = name[0] in VALUE_TYPES or name[0] == "rel"
    if names_a_type and word[0] not in VALUE_TYPES and word[0] != "rel" and _ANOTHER_NAME.match(text, s.pos):
        meant = nearest(word[0], ("custom", "uniform", *sorted(LIST_OPERATIONS)))
        fixes = [rewrite(start, word.end(), meant)] if meant else []
        raise ParseError(error(start, word.end(), f"`{excerpt(word[0])}` cannot come before a type", *fixes))
    if type_name != "rel" and (word[0] in KEYWORDS or not is_identifier(word[0].replace("::", "_"))):
        raise ParseError(error(start, type_end, f"expected a value type, found `{excerpt(type_name)}`"))
    if name_start == type_end:
        fix = rewrite(type_end, type_end, " ", "Add a space")
        s.report(error(start, type_end, "missing space between the type and the name", fix))
    if not all(map(is_identifier, name[0].split(":"))):
        message = f"`{excerpt(name[0])}` is not a valid property name: each part must start with a letter or _"
        raise ParseError(error(name_start, name.end(), message))
    return type_name


def _check_qualifiers(s: Scanner, qualifiers: list[str], type_name: str, start: int, end: int) -> None:
    foreign = ("uniform", "config") if type_name == "rel" else ("varying",)
    by_rank = {_ORDER.get(word, 0): word for word in qualifiers if word not in foreign}
    right = [by_rank[rank] for rank in sorted(by_rank)]
    if right != qualifiers:
        declaration = " ".join([*right, type_name])
        message = (
            f"`{excerpt(' '.join([*qualifiers, type_name]))}` is not a declaration: write `{excerpt(declaration)}`"
        )
        end = end if right else end_of(INLINE, s.text, end)
        s.report(error(start, end, message, rewrite(start, end, " ".join(right), f"Write {excerpt(declaration)}")))


def _read_suffix(s: Scanner, type_name: str) -> str:
    if not s.text.startswith(".", s.after(INLINE)):
        return ""
    s.expect(".")
    start, allowed = s.pos, ("default",) if type_name == "rel" else ("timeSamples", "connect", "spline")
    expected = " or ".join(f"`{word}`" for word in allowed) + " after the dot"
    suffix = s.token(NodeKind.SUFFIX, WORD, expected)
    if suffix not in allowed:
        fixes = [rewrite(start, s.pos, meant)] if (meant := nearest(suffix, allowed)) else []
        raise ParseError(error(start, s.pos, f"expected {expected}, found `{excerpt(suffix)}`", *fixes))
    return suffix


def _read_assigned(s: Scanner, type_name: str, suffix: str, operation: str) -> None:
    if suffix == "default":
        s.token(NodeKind.PATH, PATH, "a path in angle brackets", quoted=True)
    elif type_name == "rel" or suffix == "connect":
        read_targets(s, operation)
    elif suffix == "timeSamples":
        values.read_samples(s, type_name)
    elif suffix == "spline":
        read_spline(s)
    else:
        values.read_default(s, type_name)
