"""Reading what comes before the metadata of a prim, variant set or variant, and guessing what a broken one meant."""

import re
from dataclasses import replace
from typing import NamedTuple

from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.errors.findings import TextFinding, error, excerpt, rewrite
from newton_lsp.syntax.errors.unexpected import nearest
from newton_lsp.syntax.literals import quote, unquote
from newton_lsp.syntax.nodes import NodeKind
from newton_lsp.syntax.parser.metadata import is_variant_name
from newton_lsp.syntax.parser.scanner import Scanner
from newton_lsp.syntax.parser.tokens import (
    CURLY_QUOTES,
    INLINE,
    KEYWORDS,
    LOOKAHEAD,
    ODD_SPACES,
    PADDING,
    SPACING,
    SPECIFIERS,
    STRING,
    WORD,
    end_of,
    is_identifier,
)
from newton_lsp.syntax.value_types import VALUE_TYPES

_QUOTES = f"\"'{CURLY_QUOTES}"
_PLAIN_PRIM = re.compile(r'(def|over|class) (?:([A-Z][A-Za-z0-9_]{4,}+) )?"([A-Za-z_][A-Za-z0-9_]*+)"(?=[ \r\n]*+[({])')
_KEYWORD = re.compile(r"(def|over|class|variantSet)(?![\w:])")
_MISSPELT_PRIM = re.compile(r'(?:(\w++)[ \t]++(?:\w++[ \t]++)?)?"\w++"[ \t]*+(?:[({\r\n#/]|\Z)|\{')
_VARIANT = re.compile(rf"[{_QUOTES}{{]|[-\w]++[{_QUOTES}]?[ \t]*+[({{]")
_TYPE = re.compile(rf"{WORD.pattern}(?:{SPACING}\.{SPACING}{WORD.pattern})*+")
_UNOPENED_NAME = re.compile(r'\w++"[^\w"]')
_LOOSE_NAME = re.compile(rf"[{_QUOTES}]?+([-\w.|]++)[{_QUOTES}]?+")
_LOOSE_SPACE = re.compile(rf"(?:{SPACING}[{ODD_SPACES}])*+{SPACING}")
_STRAY_TEXT = re.compile(r"(?:[ \t]*+[^ \t\r\n(){}#/;]++)*+")


class Heading(NamedTuple):
    name: str | None
    """It is None if the name cannot be guessed. The whole statement is then blanked."""
    mend: TextEdit | None = None


def container_at(s: Scanner, *, in_variant_set: bool) -> NodeKind | None:
    """Return the kind of statement with a body that starts at the position, if any does."""
    text, start = s.text, s.pos
    if in_variant_set:
        return NodeKind.VARIANT if _VARIANT.match(text, start, start + LOOKAHEAD) else None
    if keyword := _KEYWORD.match(text, start):
        return NodeKind.VARIANT_SET if keyword[1] == "variantSet" else NodeKind.PRIM
    misspelt = _MISSPELT_PRIM.match(text, start, start + LOOKAHEAD)
    return NodeKind.PRIM if misspelt and misspelt[1] not in VALUE_TYPES and misspelt[1] not in KEYWORDS else None


def read_heading(s: Scanner, kind: NodeKind) -> Heading:
    """Read up to the metadata or the body, reporting at most one finding."""
    start = s.pos
    if kind is NodeKind.PRIM and (plain := _PLAIN_PRIM.match(s.text, start)):
        s.leaf(NodeKind.KEYWORD, start, plain.end(1), plain[1])
        if plain[2]:
            s.leaf(NodeKind.TYPE, plain.start(2), plain.end(2), plain[2])
        return Heading(s.leaf(NodeKind.NAME, plain.start(3) - 1, plain.end(), plain[3]))
    findings: list[TextFinding] = []
    words = [] if kind is NodeKind.VARIANT else _read_words(s, kind, findings)
    name = _read_name(s, kind, findings, spaced=bool(words))
    if kind is NodeKind.VARIANT_SET:
        _read_equals(s, findings)
    if (end := s.after(_STRAY_TEXT)) > s.pos and not s.text.startswith(("(", "{", "#", "/"), s.after(INLINE)):
        findings.append(s.diagnose("`{`", s.after(INLINE)))
        s.pos = end
    if not findings:
        return Heading(name)
    s.report(findings[0])
    if name is None:
        return Heading(None)
    meant = " ".join([*words, quote(name)]) + (" =" if kind is NodeKind.VARIANT_SET else "")
    line_breaks = "\n" * s.text.count("\n", start, s.pos)
    return Heading(name, TextEdit(start, s.pos, meant.ljust(s.pos - start - len(line_breaks)) + line_breaks))


def _read_words(s: Scanner, kind: NodeKind, findings: list[TextFinding]) -> list[str]:
    """Read the specifier and the type, and return them as they were meant."""
    start, words = s.pos, ["def"]
    first = WORD.match(s.text, start)
    if first and _KEYWORD.fullmatch(first[0]):
        words[0] = s.leaf(NodeKind.KEYWORD, start, first.end(), first[0])
        _read_space(s, findings)
    elif first and (
        (meant := nearest(first[0], SPECIFIERS)) or WORD.match(s.text, end_of(INLINE, s.text, first.end()))
    ):
        s.leaf(NodeKind.KEYWORD, start, first.end(), first[0])
        words[0] = meant or "def"
        message = f"expected `def`, `over` or `class`, found `{excerpt(first[0])}`"
        findings.append(error(start, s.pos, message, rewrite(start, s.pos, words[0], safe=meant is not None)))
        _read_space(s, findings)
    elif s.peek() == "{":
        findings.append(error(start, start + 1, "this `{` belongs to no prim"))
    else:
        fix = rewrite(start, start, "def ", "Add `def`", safe=False)
        findings.append(error(start, start + 1, "a prim starts with `def`, `over` or `class`", fix))
    lacks_opening_quote = _UNOPENED_NAME.match(s.text, s.pos)
    if kind is NodeKind.PRIM and not lacks_opening_quote and (written := _TYPE.match(s.text, s.pos)):
        type_name = s.leaf(NodeKind.TYPE, s.pos, written.end(), written[0])
        if type_name in KEYWORDS or not all(map(is_identifier, WORD.findall(type_name.replace("::", ".")))):
            findings.append(error(written.start(), s.pos, f"`{excerpt(type_name)}` cannot be the type of a prim"))
        elif WORD.fullmatch(type_name):
            words.append(type_name)
        _read_space(s, findings)
    return words


def _read_space(s: Scanner, findings: list[TextFinding]) -> None:
    plain, end = s.after(INLINE), s.after(_LOOSE_SPACE)
    if end > plain:
        findings.append(s.diagnose("a space", plain))
    elif end == s.pos and s.peek() in ('"', "'"):
        findings.append(error(end - 1, end, "missing space before the name", rewrite(end, end, " ", "Add a space")))
    s.pos = end


def _read_name(s: Scanner, kind: NodeKind, findings: list[TextFinding], *, spaced: bool) -> str | None:
    text, start = s.text, s.pos
    below = s.after(PADDING)
    if spaced and below > start and text.startswith('"', below):
        fixes = [] if text[start:below].strip() else [rewrite(start, below, " ", "Join the lines")]
        findings.append(error(below, below + 1, "the name must be on the line before", *fixes))
        s.pos = start = below
    if quoted := STRING.match(text, start):
        written, end = unquote(quoted[0]), quoted.end()
    elif loose := _LOOSE_NAME.match(text, start):
        written, end = loose[1], loose.end()
        unquoted = error(start, end, "a name needs quotes", rewrite(start, end, quote(written)))
        finding = s.diagnose("a quoted name", start) if text[start] in _QUOTES else unquoted
        findings.append(replace(finding, span=unquoted.span, fixes=unquoted.fixes))
    else:
        findings.append(s.diagnose("a quoted name", start))
        return None
    name = _valid_name(written, kind)
    if name != written or not (name or kind is NodeKind.VARIANT):
        rule = "digits and _, and cannot start with a digit" if kind is NodeKind.PRIM else "digits, _ and -"
        fixes = [rewrite(start, end, quote(name), safe=False)] if name else []
        message = f'"{excerpt(written)}" is not a valid name: it takes letters, {rule}'
        findings.append(error(start, end, message, *fixes))
    s.leaf(NodeKind.NAME, start, end, name)
    return name if name or kind is NodeKind.VARIANT else None


def _valid_name(name: str, kind: NodeKind) -> str:
    if is_identifier(name) or (kind is NodeKind.VARIANT and is_variant_name(name) and name.isascii()):
        return name
    extra = "" if kind is NodeKind.PRIM else "-|"
    dot = "." if kind is NodeKind.VARIANT and name.startswith(".") else ""
    valid = dot + "".join(c if c in extra or is_identifier("_" + c) else "_" for c in name[len(dot) :])
    return valid if kind is NodeKind.VARIANT or not valid or is_identifier(valid[0]) else "_" + valid


def _read_equals(s: Scanner, findings: list[TextFinding]) -> None:
    at = s.after(INLINE)
    if s.text.startswith("=", at):
        s.pos = at + 1
    elif s.text.startswith("{", s.after(PADDING)):
        findings.append(error(s.pos - 1, s.pos, "missing `=` after the name", rewrite(s.pos, s.pos, " =", "Add `=`")))
