"""What a Python expression is worth to the reader of configs. Each value knows the text that gives it."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from newton_lsp.syntax.address import Span

MOST_ITEMS = 10_000
"""No text, list or dictionary may be longer than this."""


class NotEvaluable(Exception):
    """An expression is beyond the reader. Its value is unknown."""


class Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN


class CodePlace(NamedTuple):
    file: str
    """The real path of a Python file."""
    span: Span


class Value(NamedTuple):
    data: Any
    """A number, a text, a path, None, `UNKNOWN`, one of this module's classes, a list of values or a `Dictionary`."""
    place: CodePlace

    @property
    def is_unknown(self) -> bool:
        """Whether it is unknown itself. A name from a package that is not read is unknown too."""
        return self.data is UNKNOWN or isinstance(self.data, External)


class Entry(NamedTuple):
    key: Value
    value: Value


class Dictionary(dict[Hashable, Entry]):
    """A dictionary, by the plain data of its keys. An unknown key is `UNKNOWN`."""


class External(NamedTuple):
    """A name from a package that is not read, such as "isaaclab.assets.ArticulationCfg"."""

    name: str


@dataclass(eq=False)
class Instance:
    """An object of one of Isaac Lab's config classes, or the attributes of a class or a module of the project."""

    class_name: str
    """The dotted name of the class, or of its nearest base from outside the project."""
    fields: dict[str, Value] = field(default_factory=dict)
    is_class: bool = False
    unknown_at: CodePlace | None = None
    """Code that may have set any field, so that one which is not in `fields` is unknown."""
    declared: frozenset[str] = frozenset()
    """The fields that classes of the project declare."""

    @property
    def kind(self) -> str:
        return self.class_name.rpartition(".")[2]

    def get(self, name: str) -> Value | None:
        """Return a field, or None if it has its default."""
        return self.fields.get(name) or (Value(UNKNOWN, self.unknown_at) if self.unknown_at else None)


class Function(NamedTuple):
    node: ast.FunctionDef
    scope: Any
    """The scope in which it was defined."""


def plain(value: Value) -> Any:
    """Return a value as ordinary Python data. Raises `NotEvaluable` if any part of it is unknown."""
    budget = iter(range(MOST_ITEMS))

    def convert(each: Value) -> Any:
        if next(budget, None) is None or each.is_unknown or isinstance(each.data, Instance | Function):
            raise NotEvaluable
        if isinstance(each.data, Dictionary):
            return {convert(key): convert(item) for key, item in each.data.values()}
        return tuple(map(convert, each.data)) if isinstance(each.data, list) else each.data

    return convert(value)


def from_plain(data: Any, place: CodePlace) -> Value:
    """Wrap what a built-in function has returned. Raises `NotEvaluable` if it is too large."""
    if isinstance(data, str | list | tuple | range) and len(data) > MOST_ITEMS:
        raise NotEvaluable
    if isinstance(data, complex) or (isinstance(data, int) and data.bit_length() > 64):
        raise NotEvaluable
    if isinstance(data, list | tuple | range):
        return Value([from_plain(item, place) for item in data], place)
    return Value(data, place)
