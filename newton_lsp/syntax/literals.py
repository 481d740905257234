"""Spells values as USDA literals, and reads quoted literals back into strings."""

import math
import re
import struct

from newton_lsp.syntax.changes import Value
from newton_lsp.syntax.value_types import INTEGER_RANGES, VALUE_TYPES

_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{0,2}|[0-7]{1,3}|.)", re.DOTALL)
_CONTROLS = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}
_ESCAPED = {code: f"\\x{code:02x}" for code in (*range(32), 127)} | str.maketrans(
    {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
)
_PACKING = {"half": "e", "float": "f"}


def format_value(value: Value, type: str) -> str:
    """Spell `value` for an attribute of `type`. The type "rel" spells strings as paths.

    A "dictionary" is given as a list of pairs of strings, and each key must be an identifier.
    """
    if type == "dictionary" and isinstance(value, list):
        pairs = (pair for pair in value if isinstance(pair, tuple))
        return "{" + "; ".join(f"string {key} = {format_value(item, 'string')}" for key, item in pairs) + "}"
    name = type.removesuffix("[]")
    scalar = VALUE_TYPES[name].scalar if name in VALUE_TYPES else name
    if isinstance(value, tuple | list):
        items = ", ".join(format_value(item, name) for item in value)
        is_tuple = type == name and name in VALUE_TYPES and VALUE_TYPES[name].shape
        return f"({items})" if is_tuple or (isinstance(value, tuple) and type == name != "rel") else f"[{items}]"
    if isinstance(value, str):
        return f"<{value}>" if scalar == "rel" else _asset(value) if scalar == "asset" else quote(value)
    if scalar == "bool" or (isinstance(value, bool) and name not in VALUE_TYPES):
        return "true" if value else "false"
    if scalar in INTEGER_RANGES and math.isfinite(value):
        return str(int(value))
    return _real(float(value), scalar)


def quote(string: str) -> str:
    return f'"{string.translate(_ESCAPED)}"'


def unquote(literal: str) -> str:
    """Return the contents of a string, asset or path literal, which is given with its delimiters."""
    if literal.startswith("@@@"):
        return literal[3:-3].replace("\\@@@", "@@@")
    if literal[0] in "@<":
        return literal[1:-1]
    return unescape(literal[3:-3] if literal.startswith(('"""', "'''")) else literal[1:-1])


def unescape(contents: str) -> str:
    if "\\" not in contents:
        return contents
    # Numeric escapes stand for bytes, several of which may make one character.
    return _ESCAPE.sub(_escaped_byte, contents.encode("utf-8", "replace")).decode("utf-8", "replace")


def _escaped_byte(match: re.Match[bytes]) -> bytes:
    code = match[1]
    if code.startswith(b"x"):
        return bytes([int(code[1:] or b"0", 16)])
    if code[0] in b"01234567":
        return bytes([int(code, 8) % 256])
    return _CONTROLS.get(code, code)


def _asset(path: str) -> str:
    return "@@@" + path.replace("@@@", "\\@@@") + "@@@" if "@" in path else f"@{path}@"


def _real(value: float, scalar: str) -> str:
    """Return the shortest spelling that reads back as the same number at the precision of `scalar`."""
    if scalar in _PACKING and (stored := _stored(value, scalar)) is not None:
        rounded = (float(f"{value:.{digits}g}") for digits in range(1, 10))
        value = next((short for short in rounded if _stored(short, scalar) == stored), value)
    return repr(value).removesuffix(".0").replace("e+", "e").replace("e-0", "e-")


def _stored(value: float, scalar: str) -> bytes | None:
    try:
        return struct.pack("<" + _PACKING[scalar], value)
    except OverflowError:
        return None


def overflows(value: float, scalar: str) -> bool:
    """Return whether a finite number is too large for the real type `scalar`, and is read as infinity."""
    return scalar in _PACKING and _stored(value, scalar) is None
