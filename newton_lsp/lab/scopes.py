"""The names of a module, a class or a call, and the budget that bounds the reading of one file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from newton_lsp.lab.modules import PythonFile
from newton_lsp.lab.values import UNKNOWN, CodePlace, Dictionary, Entry, Instance, Value

MOST_STEPS = 300_000
"""Reading a file, with all that it imports, ends after this many expressions, statements and copied values."""


class OutOfSteps(Exception):
    """The file needs more than `MOST_STEPS`."""


@dataclass(eq=False)
class Budget:
    steps: int = 0

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise OutOfSteps

    def copy(self, value: Value) -> Value:
        """Copy a value to any depth, as Isaac Lab does with each field of a new config."""
        self.spend()
        data = value.data
        if isinstance(data, Instance) and not data.is_class:
            data = replace(data, fields={name: self.copy(each) for name, each in data.fields.items()})
        elif isinstance(data, Dictionary):
            data = Dictionary({key: Entry(entry.key, self.copy(entry.value)) for key, entry in data.items()})
        elif isinstance(data, list):
            data = list(map(self.copy, data))
        return Value(data, value.place)

    def forget(self, value: Value, place: CodePlace) -> None:
        """Make all that is in an object unknown, because code at the place may have changed it."""
        self.spend()
        data, unknown = value.data, Value(UNKNOWN, place)
        if isinstance(data, Instance) and not data.is_class:
            data.fields, data.unknown_at = {}, place
        elif isinstance(data, Dictionary):
            data.clear()
            data[UNKNOWN] = Entry(unknown, unknown)
        elif isinstance(data, list):
            data[:] = [unknown]


@dataclass(eq=False)
class Scope:
    source: PythonFile
    budget: Budget
    outer: Scope | None = None
    names: dict[str, Value] = field(default_factory=dict)
    imports: dict[str, Callable[[], Value]] = field(default_factory=dict)
    """Each imported name, with the function that finds its value. A module is read only when it is needed."""
    star_imports: list[Callable[[str], Value | None]] = field(default_factory=list)
    targets: dict[str, CodePlace] = field(default_factory=dict)
    """Where each name was last assigned."""

    def inner(self) -> Scope:
        return Scope(self.source, self.budget, self)

    def find(self, name: str) -> Value | None:
        if name in self.imports:
            self.names[name] = self.imports.pop(name)()
        if name in self.names:
            return self.names[name]
        found = (lookup(name) for lookup in reversed(self.star_imports))
        return next(filter(None, found), None) or (self.outer.find(name) if self.outer else None)

    def assign(self, name: str, value: Value, target: CodePlace) -> None:
        self.imports.pop(name, None)
        self.names[name], self.targets[name] = value, target
