"""The operators, functions and constants that a config may use. None of them has an effect, or takes long."""

import ast
import math
import operator
import os
import re
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from newton_lsp.lab.values import MOST_ITEMS, NotEvaluable

REMOTE_ROOTS = {
    "ISAACLAB_NUCLEUS_DIR": "ISAAC_NUCLEUS_DIR/IsaacLab",
    "ISAAC_NUCLEUS_DIR": "NUCLEUS_ASSET_ROOT_DIR/Isaac",
    "NVIDIA_NUCLEUS_DIR": "NUCLEUS_ASSET_ROOT_DIR/NVIDIA",
    "NUCLEUS_ASSET_ROOT_DIR": None,
    "NEWTON_ASSET_DIR": None,
}
"""Isaac Lab's constants for remote folders, each with the folder that it lies in. Each stands for its own name."""

CONSTANTS = {
    f"{package}.{name}": getattr(math, name) for package in ("math", "numpy", "torch") for name in ("pi", "e", "inf")
} | {"math.tau": math.tau, "os.sep": os.sep, "os.path.sep": os.sep}

_WIDE_FIELD = re.compile(r"\d{3}|\*|:[^}]*\{")
"""This matches a format that could ask for a text of any length."""


def _multiply(first: Any, second: Any) -> Any:
    for sequence, times in ((first, second), (second, first)):
        if isinstance(sequence, str | tuple) and len(sequence) * times > MOST_ITEMS:
            raise NotEvaluable
    return first * second


def _modulo(first: Any, second: Any) -> Any:
    if isinstance(first, str) and re.search(r"%[^a-zA-Z%]*(\d{3}|\*)", first):
        raise NotEvaluable
    return first % second


def formatted(value: Any, format_spec: str) -> str:
    if _WIDE_FIELD.search(format_spec):
        raise NotEvaluable
    return format(value, format_spec)


def _format(text: str, *arguments: Any, **named: Any) -> str:
    """Do what `str.format` does, for fields that are only a name or a number with a short format."""
    if not re.fullmatch(r"(?:[^{}]|\{\w*(?::\D?\d{0,2}(?:\.\d{1,2})?[a-z]?)?\})*", text):
        raise NotEvaluable
    return text.format(*arguments, **named)


def _absolute(path: str | PurePath) -> str:
    """Normalise a path. A relative one depends on the folder that the program starts in, which is not known."""
    if not os.path.isabs(path):
        raise NotEvaluable
    return os.path.normpath(path)


OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: _multiply,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: _modulo,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}

_MATHEMATICS = ("radians", "degrees", "sqrt", "sin", "cos", "tan", "exp", "log", "floor", "ceil")
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f"{package}.{name}": getattr(math, name) for package in ("math", "numpy") for name in _MATHEMATICS},
    **{f"os.path.{name}": getattr(os.path, name) for name in ("join", "dirname", "basename", "normpath", "expanduser")},
    **{f"builtins.{each.__name__}": each for each in (abs, bool, float, int, len, max, min, range, sorted, str, sum)},
    "builtins.round": lambda number, digits=None: round(float(number), digits),
    "math.atan2": math.atan2,
    "numpy.deg2rad": math.radians,
    "numpy.rad2deg": math.degrees,
    "os.fspath": os.fspath,
    "os.path.abspath": _absolute,
    "os.path.realpath": _absolute,
    "pathlib.Path": PurePath,
}

METHODS: dict[tuple[type, str], Callable[..., Any]] = {
    **{(str, name): getattr(str, name) for name in ("join", "lower", "replace", "rstrip", "split", "strip", "upper")},
    **{(str, name): getattr(str, name) for name in ("startswith", "endswith")},
    **{(PurePath, name): getattr(PurePath, name) for name in ("as_posix", "joinpath", "with_name", "with_suffix")},
    (str, "format"): _format,
    (PurePath, "absolute"): lambda path: PurePath(_absolute(path)),
    (PurePath, "resolve"): lambda path: PurePath(_absolute(path)),
}
PATH_ATTRIBUTES = ("parent", "parents", "name", "stem")
