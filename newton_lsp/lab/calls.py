"""The calls that the reader of configs follows: Isaac Lab's classes, copies, and the methods of plain data."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from newton_lsp.lab import builtins
from newton_lsp.lab.scopes import Budget
from newton_lsp.lab.values import (
    MOST_ITEMS,
    UNKNOWN,
    CodePlace,
    Dictionary,
    Entry,
    Instance,
    NotEvaluable,
    Value,
    from_plain,
    plain,
)

_COPIES = ("clone", "copy", "deepcopy", "replace")
_ONLY_LOOK = ("builtins.", "logging.", "warnings.", "pprint.")
"""Functions of these modules change nothing that they are given, apart from `setattr`."""


class Arguments(NamedTuple):
    positional: list[Value]
    named: dict[str, Value]
    place: CodePlace
    """The place of the whole call."""
    budget: Budget

    def not_followed(self, *also: Value) -> NotEvaluable:
        """Make unknown the configs that a call was given, since it may change them, and return the error to raise."""
        for value in (*also, *self.positional, *self.named.values()):
            if isinstance(value.data, Instance) or value in also:
                self.budget.forget(value, self.place)
        return NotEvaluable()


def items_of(value: Value) -> list[Value]:
    """Return what a loop over the value would give. Raises `NotEvaluable` unless it is a list or a dictionary."""
    if isinstance(value.data, Dictionary):
        return [entry.key for entry in value.data.values()]
    if not isinstance(value.data, list):
        raise NotEvaluable
    return list(value.data)


def dictionary_of(entries: Iterable[Entry]) -> Dictionary:
    return Dictionary({UNKNOWN if entry.key.is_unknown else plain(entry.key): entry for entry in entries})


def instantiate(defaults: Instance, arguments: Arguments) -> Value:
    """Make a config, or a changed copy of one. Isaac Lab gives each its own copy of every field."""
    if arguments.positional or "__post_init__" in defaults.fields or "__init__" in defaults.fields:
        return Value(Instance(defaults.class_name, unknown_at=arguments.place), arguments.place)
    instance = replace(defaults, fields=defaults.fields | arguments.named, is_class=False)
    return arguments.budget.copy(Value(instance, arguments.place))


def call_external(name: str, arguments: Arguments) -> Value:
    last, place = name.rpartition(".")[2], arguments.place
    match arguments.positional:
        case _ if last.endswith("Cfg"):
            return instantiate(Instance(name), arguments)
        case [Value(Instance() as original)] if last in _COPIES and name != "copy.copy":
            return instantiate(original, arguments._replace(positional=[]))
        case [original] if name == "copy.deepcopy":
            return arguments.budget.copy(original)
        case [original] if name in ("builtins.list", "builtins.tuple"):
            arguments.budget.spend(len(items := items_of(original)))
            return Value(items, place)
        case [] | [_] if name == "builtins.dict":
            return Value(dictionary_of(_entries_in(arguments)), place)
        case [_, *_] if name in ("builtins.zip", "builtins.enumerate"):
            columns = list(map(items_of, arguments.positional))
            if last == "enumerate":
                columns.insert(0, from_plain(range(len(columns[0])), place).data)
            arguments.budget.spend(sum(map(len, columns)))
            return Value([Value(list(row), place) for row in zip(*columns, strict=False)], place)
    if name in builtins.FUNCTIONS:
        return _call_plain(builtins.FUNCTIONS[name], arguments)
    if name.startswith(_ONLY_LOOK) and last != "setattr":
        raise NotEvaluable
    raise arguments.not_followed()


def call_method(owner: Value, name: str, arguments: Arguments) -> Value:
    place, data, nothing = arguments.place, owner.data, Value(None, arguments.place)
    if isinstance(data, list | Dictionary):
        arguments.budget.spend(len(data))
    match data, name, arguments.positional:
        case Instance(), "copy" | "replace", []:
            return instantiate(data, arguments)
        case Instance(), "to_dict" | "validate", []:
            raise NotEvaluable
        case Dictionary(), "copy", []:
            return Value(Dictionary(data), place)
        case Dictionary(), "keys" | "values" | "items", []:
            rows = {"keys": [key for key, _ in data.values()], "values": [item for _, item in data.values()]}
            return Value(rows.get(name, [Value(list(entry), place) for entry in data.values()]), place)
        case Dictionary(), "update", [] | [Value(Dictionary() | list())]:
            data.update(dictionary_of(_entries_in(arguments)))
            return nothing
        case Dictionary(), "get" | "pop", [key, *default] if UNKNOWN not in data and not key.is_unknown:
            entry = data.pop(plain(key), None) if name == "pop" else data.get(plain(key))
            return entry.value if entry else next(iter(default), nothing)
        case list(), "copy", []:
            return Value(list(data), place)
        case list(), "append", [item]:
            data.append(item)
            return nothing
        case list(), "extend", [Value(list() as items)]:
            data.extend(items)
            return nothing
    for (kind, method_name), method in builtins.METHODS.items():
        if isinstance(data, kind) and method_name == name:
            return _call_plain(method, arguments._replace(positional=[owner, *arguments.positional]))
    raise arguments.not_followed(owner)


def _entries_in(arguments: Arguments) -> Iterable[Entry]:
    """Yield the entries that `dict` makes of its arguments."""
    for given in arguments.positional:
        arguments.budget.spend(len(items := items_of(given)))
        yield from (
            given.data.values() if isinstance(given.data, Dictionary) else (Entry(*items_of(pair)) for pair in items)
        )
    for name, value in arguments.named.items():
        yield Entry(Value(name, value.place), value)


def _call_plain(function: Callable[..., Any], arguments: Arguments) -> Value:
    positional = list(map(plain, arguments.positional))
    # The result of a text's method is at most as long as the product of its arguments' lengths.
    sizes = [len(each) for each in positional if isinstance(each, str | tuple)]
    arguments.budget.spend(sum(sizes) // 10)
    if len(sizes) > 1 and max(sizes) * sorted(sizes)[-2] > 100 * MOST_ITEMS:
        raise NotEvaluable
    result = function(*positional, **{name: plain(value) for name, value in arguments.named.items()})
    value = from_plain(result, arguments.place)
    arguments.budget.spend(len(value.data) if isinstance(value.data, list) else 0)
    return value
