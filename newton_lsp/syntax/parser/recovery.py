"""Finding the end of a broken statement without swallowing the next one."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from newton_lsp.syntax.parser.tokens import (
    ASSET_PATH,
    LINE_COMMENT,
    LOOKAHEAD,
    PADDING,
    PATH,
    QUOTED,
    REST_OF_LINE,
    end_of,
)
from newton_lsp.syntax.value_types import VALUE_TYPES

CLOSERS = {"(": ")", "[": "]", "{": "}"}

_OPERATION = r"(?:add|append|delete|prepend|reorder)[ \t]+"
_PRIM = r"""(?:def|over|class|variantSet)[ \t]+[\w"']"""
_TYPE = "|".join(sorted({name.rstrip("234dfh") for name in VALUE_TYPES if name[0].islower()} | {"rel"}))
_PROPERTY = rf"(?:{_OPERATION})?(?:custom|uniform|varying|(?:{_TYPE})[234dfh]*(?:\[\])?)[ \t]+\w"
_NOT_A_VALUE = r"(?!(?:inf|nan|true|false|pre|post|loop|offset|scale|write|insert|erase|resize|m..size)\b)[^\W\d]"

# Each of these matches the start of a line that cannot belong inside the bracket, and so shows it was left open.
VALUE_STOP = re.compile(rf"""{_NOT_A_VALUE}[\w:]*+(?:\[\]|[ \t]*=|[ \t]+[\w"'])""")
PRIM_METADATA_STOP = re.compile(rf"[{{}}]|{_PRIM}|reorder[ \t]+rootPrims\b")
PROPERTY_METADATA_STOP = re.compile(rf"\}}|{_PRIM}|{_PROPERTY}|reorder[ \t]+(?:nameChildren|properties)\b")
DICTIONARY_STOP = re.compile(rf"\)|{_PRIM}|{_OPERATION}\w")

_PIECE = re.compile(
    rf"""(?P<plain>(?:[^"'@<#/\\()\[\]{{}};\r\n]++|\([-+0-9.eE, ]*+\))++|\\[^\r\n]?)"""
    rf"|(?P<comment>{LINE_COMMENT})|/\*(?s:.*?)(?:\*/|\Z)|{QUOTED}|{ASSET_PATH}|{PATH.pattern}|(?s:.)"
)
_TRAILING_COMMENT = re.compile(r"[ \t]#")
_LINE_CONTENT = re.compile(r"[^\r\n]+")
_LIKELY_CONTENTS = {
    "<": re.compile(r"<[-\w/.]*+(?::[\w.]++)*+"),
    "@": re.compile(r"@++(?:[^\s@<,;()\[\]#]++| (?=\w))*+"),
}
_CLOSER = re.compile(r"[)\]}]")
_MORE_ITEMS = re.compile(r"[ \t]*+[,\]]")
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n#]|\Z)")
_VALUE_BELOW = re.compile(r"""[-\[({"@<0-9]""")


def lookahead_end(text: str, position: int) -> int:
    """Return the end of the next token's line, as far as recovery reads it."""
    following = end_of(PADDING, text, position)
    if text.startswith("/*", following):
        return len(text) + 1
    return following + len(text[following : following + LOOKAHEAD].partition("\n")[0]) + 1


def unclosed_end(text: str, opener: int) -> int:
    """Return where a missing closing quote most likely belongs: before the brackets and comment that end the line."""
    if pattern := _LIKELY_CONTENTS.get(text[opener]):
        return end_of(pattern, text, opener)
    line = _TRAILING_COMMENT.split(text[opener + 1 : end_of(REST_OF_LINE, text, opener)], maxsplit=1)[0]
    end = len(line.rstrip(" \t,;()[]{}"))
    left_open = sum(line.count(a, 0, end) - line.count(b, 0, end) for a, b in CLOSERS.items())
    for closer in islice(_CLOSER.finditer(line, end), max(left_open, 0)):
        end = closer.end()
    return opener + 1 + end


def value_below(text: str, position: int) -> int | None:
    """Return the start of a value on a later line, if the line at `position` ends in an equals sign."""
    following = end_of(PADDING, text, position)
    hanging = text[max(position - LOOKAHEAD, 0) : position].rstrip(" \t").endswith("=")
    return following if hanging and following > position and _VALUE_BELOW.match(text, following) else None


def skip_statement(text: str, position: int, opened: list[str], closer: str, *, in_metadata: bool) -> tuple[int, int]:
    """Return the end of a statement that broke at `position` with `opened` brackets, in a block ended by `closer`.

    Also returns how far a search for closing triple quotes went in vain, or 0.
    """
    stack = [CLOSERS[bracket] for bracket in opened]
    waiting = Counter(stack)
    end, searched = position, 0
    position = value_below(text, position) or position
    while match := _PIECE.match(text, position):
        piece, position = match[0], match.end()
        if match.lastgroup == "comment" or (match.lastgroup == "plain" and not piece.strip(" \t")):
            continue
        if piece in ("\r", "\n"):
            position = end_of(PADDING, text, position)
            if not stack or _stops(text, position, stack[-1], waiting, in_metadata):
                break
            continue
        ends_block = piece == closer and not waiting[piece] and not (stack and _MORE_ITEMS.match(text, position))
        if ends_block or (piece == ";" and not stack):
            break
        if piece in CLOSERS:
            stack.append(CLOSERS[piece])
            waiting[stack[-1]] += 1
        elif waiting[piece] or (
            piece in (")", "]") and stack[-1:] in ([")"], ["]"]) and _LINE_END.match(text, position)
        ):
            wanted = piece if waiting[piece] else stack[-1]
            while (closed := stack.pop()) != wanted:
                waiting[closed] -= 1
            waiting[wanted] -= 1
        elif piece in ('"', "'", "@"):
            searched = len(text) + 1 if text.startswith(('"""', "'''"), match.start()) else searched
            position = unclosed_end(text, match.start())
        end = match.start() + len(piece.rstrip(" \t")) if match.lastgroup == "plain" else position
    return end, searched


def skip_block(text: str, position: int) -> int:
    """Return the end of the braces that open at `position`."""
    depth = 0
    for match in _PIECE.finditer(text, position):
        depth += (match[0] == "{") - (match[0] == "}")
        if depth == 0:
            return match.end()
    return len(text)


def comment_spans(text: str) -> list[tuple[int, int]]:
    """Return the spans of the comments in a stretch of text that starts between tokens."""
    pieces = _PIECE.finditer(text)
    return [(m.start(), m.start() + len(m[0].rstrip("\r"))) for m in pieces if m[0].startswith(("#", "//", "/*"))]


def spare_line_breaks(text: str, position: int) -> Iterator[int]:
    """Yield the line feeds from `position` on that could be spaces: those after a blank line, a `(` or a `{`."""
    spare = True
    for match in _PIECE.finditer(text, position):
        piece = match[0]
        if piece == "\n" and spare:
            yield match.start()
        elif piece.strip(" \t\r"):
            spare = piece in ("(", "{", "\n")


def _stops(text: str, line: int, awaited: str, waiting: Counter[str], in_metadata: bool) -> bool:
    if waiting[text[line : line + 1]]:
        return False
    if awaited == "}" and (in_metadata or waiting[")"]):
        stop = DICTIONARY_STOP
    elif awaited == ")" and not in_metadata:
        stop = PROPERTY_METADATA_STOP
    elif awaited != "}" and text.startswith("{", line):
        return True
    else:
        stop = VALUE_STOP
    return stop.match(text, line, line + LOOKAHEAD) is not None


def blanked(source: str) -> str:
    """Replace everything but the line breaks with spaces."""
    return _LINE_CONTENT.sub(lambda line: " " * (line.end() - line.start()), source)
