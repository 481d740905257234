"""Skipping numbers in bulk, without a node or a Python call for each."""

import re
from functools import cache

from newton_lsp.syntax.parser.tokens import NUMERAL
from newton_lsp.syntax.value_types import REALS, ValueType

EXACT_LENGTH = 1 << 15
"""Past this many characters only an array's punctuation is checked. OpenUSD still reads every number."""

_PIECE = 1 << 20
_SPACE = r"[ \t\r\n]*+"
_WHOLE_NUMBERS = {
    "bool": "(?:[01]|true|false)",
    "uchar": "(?:1[0-9][0-9]|2[0-4][0-9]|25[0-5]|[0-9]{1,2}+)",
    "int": "-?+[0-9]{1,9}+",
    "uint": "[0-9]{1,9}+",
    "int64": "-?+[0-9]{1,18}+",
    "uint64": "[0-9]{1,19}+",
}


def _element(scalar: str, shape: tuple[int, ...]) -> str:
    if not shape:
        return _WHOLE_NUMBERS.get(scalar, NUMERAL)
    item = _element(scalar, shape[1:])
    return rf"\({_SPACE}(?:{item}[ \t]*+,{_SPACE}){{{shape[0] - 1}}}{item}{_SPACE}\)"


@cache
def plain_tuple(scalar: str, shape: tuple[int, ...]) -> re.Pattern[str]:
    return re.compile(_element(scalar, shape))


@cache
def _plain_elements(scalar: str | None, shape: tuple[int, ...]) -> re.Pattern[str]:
    element = _element(scalar, shape) if scalar else rf"(?:{NUMERAL}|\([-+0-9.eE, ]*+\))"
    return re.compile(rf"(?:[ \t]*+,{_SPACE}{element}(?![\w.]))*+")


def skip_elements(text: str, start: int, limit: int, value_type: ValueType | None) -> tuple[int, int]:
    """Pass the plainly right elements that follow the one ending at `start`. Returns their end and their number."""
    scalar, shape = (value_type.scalar, value_type.shape) if value_type else (None, ())
    match = _plain_elements("double" if scalar in REALS else scalar, shape).match(text, start, limit)
    end = match.end() if match else start
    if end == limit and text[end - 1] != ")":
        # The limit may have cut a number in two.
        end = max(start, text.rfind(",", start, end))
    if value_type is None:
        return end, text.count("(", start, end) or text.count(",", start, end)
    return end, text.count(",", start, end) // (_punctuation(shape).count(b",") + 1)


def count_by_punctuation(text: str, start: int, end: int, value_type: ValueType | None) -> int | None:
    """Count the elements between the one ending at `start` and the bracket at `end`. Return None if any looks wrong."""
    real = value_type is None or value_type.scalar in REALS
    ignored = b"0123456789- \t\r\n" + (b".eE+" if real else b"")
    pieces = []
    for offset in range(start, end, _PIECE):
        pieces.append(text[offset : min(offset + _PIECE, end)].encode("ascii", "replace").translate(None, ignored))
        if pieces[-1].translate(None, b"(,)"):
            return None
    marks = b"".join(pieces)
    if text[max(start, end - _PIECE) : end].rstrip().endswith(","):
        marks = marks[:-1]
    if value_type is None:
        return marks.count(b"(") or len(marks)
    unit = b"," + _punctuation(value_type.shape)
    count = len(marks) // len(unit)
    return count if marks == unit * count else None


@cache
def _punctuation(shape: tuple[int, ...]) -> bytes:
    return b"(" + b",".join([_punctuation(shape[1:])] * shape[0]) + b")" if shape else b""
