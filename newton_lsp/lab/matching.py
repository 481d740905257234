"""Matches a config's regular expressions against joint names, as Isaac Lab does, but with a bound on the time."""

import math
import re
import warnings
from collections.abc import Sequence

import regex
from rapidfuzz import fuzz, process

_SECONDS = 0.1
_LONGEST = 1000
_MOST_REPEATS = 10_000
"""A pattern is compiled with its counted repeats written out, so their product bounds its size."""


class BadExpression(Exception):
    """Python refuses the expression. The argument is its reason."""


class TooCostly(Exception):
    """The expression is too large or too slow to be tried."""


def matches(expression: str, names: Sequence[str]) -> list[str]:
    """Return the names that the whole expression matches. Raises `BadExpression` and `TooCostly`."""
    if len(expression) > _LONGEST:
        raise TooCostly
    if math.prod(int(times) or 1 for times in re.findall(r"\{(\d+)", expression)) > _MOST_REPEATS:
        raise TooCostly
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(expression)
        pattern = regex.compile(expression, regex.VERSION0)
        return [name for name in names if pattern.fullmatch(name, timeout=_SECONDS)]
    except (re.error, OverflowError) as error:
        raise BadExpression(str(error)) from None
    except (TimeoutError, RecursionError, regex.error):
        raise TooCostly from None


def nearest(written: str, names: Sequence[str]) -> list[str]:
    """Return up to three names, first those most like an expression's or a name's plain letters."""
    letters = re.sub(r"\.[*+]|[^\w:]", "", written)
    return [name for name, _, _ in process.extract(letters, names, scorer=fuzz.WRatio, processor=str.lower, limit=3)]
