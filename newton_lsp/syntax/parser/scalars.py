"""Checking one number, word or string against the type that it is written for."""

import math

from newton_lsp.syntax.errors.findings import VALUE_CHANGED, TextFinding, TextFix, error, excerpt, rewrite
from newton_lsp.syntax.literals import overflows, quote
from newton_lsp.syntax.nodes import NodeKind
from newton_lsp.syntax.parser.tokens import NUMBER
from newton_lsp.syntax.value_types import INTEGER_RANGES, REALS, TEXTS

_BOOLEANS = {"true": "true", "yes": "true", "1": "true", "false": "false", "no": "false", "0": "false"}
_LONGEST_INTEGER = 30


def describe(scalar: str) -> str:
    if scalar in INTEGER_RANGES:
        return "a whole number"
    if scalar in REALS:
        return "a number"
    if scalar in TEXTS:
        return "a quoted string"
    return {"bool": "true or false", "asset": "an asset path between @ signs"}.get(scalar, "no value")


def check_scalar(scalar: str, kind: NodeKind, contents: str, start: int, written: str) -> TextFinding | None:
    """Return a finding if OpenUSD refuses or changes the token `written` when it reads a `scalar`."""
    if kind is NodeKind.NUMBER and scalar in REALS:
        return _check_real(scalar, start, written)
    if kind is NodeKind.NUMBER and scalar in INTEGER_RANGES:
        return _check_integer(scalar, start, written)
    if scalar == "bool" and (kind is NodeKind.NUMBER or (kind is not NodeKind.ASSET and contents.lower() in _BOOLEANS)):
        return _check_boolean(kind, contents, start, written)
    if kind is NodeKind.STRING and (scalar in TEXTS or (scalar in REALS and contents in ("inf", "-inf", "nan"))):
        return None
    end = start + len(written)
    if scalar == "asset" and kind in (NodeKind.ASSET, NodeKind.STRING):
        return check_asset(contents, start, end)
    message = f"expected {describe(scalar)}, found `{excerpt(written)}`"
    return error(start, end, message, *_fixes(scalar, kind, contents, start, end))


def check_asset(path: str, start: int, end: int) -> TextFinding | None:
    if path.isprintable() or not any(ord(c) < 32 or 127 <= ord(c) < 160 for c in path.partition("\0")[0]):
        return None
    return error(start, end, "an asset path cannot hold a tab or another control character")


def _fixes(scalar: str, kind: NodeKind, contents: str, start: int, end: int) -> list[TextFix]:
    if scalar in TEXTS:
        return [rewrite(start, end, quote(contents), safe=kind is NodeKind.WORD)]
    number = contents.strip().lower().replace("infinity", "inf")
    if scalar in REALS and NUMBER.fullmatch(number):
        return [rewrite(start, end, number)]
    if scalar in INTEGER_RANGES:
        number = {"true": "1", "false": "0"}.get(number, number)
        if NUMBER.fullmatch(number) and not _check_integer(scalar, start, number):
            return [rewrite(start, end, number)]
    if scalar == "bool":
        return [rewrite(start, end, word, safe=False) for word in ("true", "false")]
    return []


def _check_real(scalar: str, start: int, written: str) -> TextFinding | None:
    if "inf" in written or not (math.isinf(value := float(written)) or overflows(value, scalar)):
        return None
    end, infinity = start + len(written), "-inf" if value < 0 else "inf"
    message = f"{excerpt(written)} is too large for a {scalar}, and is read as {infinity}"
    return error(start, end, message, rewrite(start, end, infinity, safe=False), code=VALUE_CHANGED)


def _check_integer(scalar: str, start: int, written: str) -> TextFinding | None:
    end = start + len(written)
    exact = len(written) < _LONGEST_INTEGER and written.lstrip("-").isdigit()
    value = int(written) if exact else float(written)
    low, high = INTEGER_RANGES[scalar]
    if not (math.isfinite(value) and low <= int(value) <= high):
        return error(start, end, f"{excerpt(written)} does not fit in the type {scalar}, which holds {low} to {high}")
    if value == int(value):
        return None
    message = f"{excerpt(written)} has a fraction, which the type {scalar} drops: it is read as {int(value)}"
    # The type may be the slip, so the fraction is not dropped unasked.
    return error(start, end, message, rewrite(start, end, str(int(value)), safe=False), code=VALUE_CHANGED)


def _check_boolean(kind: NodeKind, contents: str, start: int, written: str) -> TextFinding | None:
    if kind is NodeKind.NUMBER:
        if float(written) in (0, 1):
            return None
        meaning = "true"
    else:
        meaning = _BOOLEANS[contents.lower()]
        if kind is NodeKind.WORD and contents.lower() == meaning:
            return None
    end = start + len(written)
    message = f"{excerpt(written)} is not a bool, and is read as {meaning}"
    return error(start, end, message, rewrite(start, end, meaning), code=VALUE_CHANGED)
