"""Ranges in words, for messages, and as intervals, for hover and completion."""

import math

from newton_lsp.catalog.entries import Range


def describe_range(valid: Range) -> str:
    """Return words that follow "must be": "at least 0", "between 0 and 1", "a positive multiple of 8"."""
    bounds = _describe_bounds(valid)
    if valid.multiple_of is None:
        return bounds or ("finite" if valid.low_open and valid.high_open else "a number")
    smallest_is_first_multiple = valid.holds(valid.multiple_of) and not valid.holds(0)
    if smallest_is_first_multiple and valid.high == math.inf:
        return f"a positive multiple of {valid.multiple_of}"
    return f"a multiple of {valid.multiple_of}" + (f" that is {bounds}" if bounds else "")


def interval(valid: Range) -> str:
    """Return the range in interval notation: "[0, 1]", "(0, inf]", "[8, inf), multiple of 8"."""
    text = f"{'(' if valid.low_open else '['}{valid.low:.10g}, {valid.high:.10g}{')' if valid.high_open else ']'}"
    return text if valid.multiple_of is None else f"{text}, multiple of {valid.multiple_of}"


def _describe_bounds(valid: Range) -> str:
    has_low, has_high = math.isfinite(valid.low), math.isfinite(valid.high)
    if has_low and has_high and not valid.low_open and not valid.high_open:
        return f"between {valid.low:.10g} and {valid.high:.10g}"
    bounds = []
    if has_low:
        bounds.append(f"{'greater than' if valid.low_open else 'at least'} {valid.low:.10g}")
    if has_high:
        bounds.append(f"{'less than' if valid.high_open else 'at most'} {valid.high:.10g}")
    return " and ".join(bounds)
