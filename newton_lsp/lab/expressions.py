"""Works out the value of a Python expression from its syntax tree. What is beyond it is unknown, and never guessed."""

import ast
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from newton_lsp.lab import builtins
from newton_lsp.lab.calls import Arguments, call_external, call_method, dictionary_of, instantiate, items_of
from newton_lsp.lab.scopes import Scope
from newton_lsp.lab.values import (
    UNKNOWN,
    CodePlace,
    Dictionary,
    Entry,
    External,
    Function,
    Instance,
    NotEvaluable,
    Value,
    from_plain,
    plain,
)

_FAILURES = (NotEvaluable, ArithmeticError, LookupError, TypeError, ValueError)
"""Python itself would raise most of these, or the reader has met something that it does not follow."""

_BUILT_IN = frozenset(dir(sys.modules["builtins"]))
"""Any other name that is not defined may come from `import *`."""


class Module(NamedTuple):
    """A module of the project."""

    find: Callable[[str], Value | None]


def external(name: str, place: CodePlace) -> Value:
    """Return the value of a dotted name from outside the project."""
    last = name.rpartition(".")[2]
    if last in builtins.REMOTE_ROOTS:
        return Value(last, place)
    return Value(builtins.CONSTANTS.get(name, External(name)), place)


def attribute(owner: Value, name: str, place: CodePlace) -> Value:
    match owner.data:
        case External(dotted):
            return external(f"{dotted}.{name}", place)
        case Module(find):
            return find(name) or Value(UNKNOWN, place)
        case Instance() as instance:
            return instance.get(name) or _default_field(instance, name, place)
        case PurePath() if name in builtins.PATH_ATTRIBUTES:
            found = getattr(owner.data, name)
            return from_plain(list(found) if name == "parents" else found, place)
    raise NotEvaluable


def _default_field(instance: Instance, name: str, place: CodePlace) -> Value:
    """Return a field that was not given. Only the start state has a default that a config goes on to change."""
    if name != "init_state" or instance.is_class:
        raise NotEvaluable
    return instance.fields.setdefault(name, Value(Instance("InitialStateCfg"), place))


class Evaluator:
    def __init__(
        self, run_function: Callable[[Function, Arguments], Value], assign: Callable[[ast.expr, Value, Scope], None]
    ) -> None:
        self._run_function = run_function
        self._assign = assign

    def value_of(self, node: ast.expr, scope: Scope) -> Value:
        """Return the value of an expression. A single number or text has its place there, wherever it was defined."""
        scope.budget.spend()
        place = scope.source.place_of(node)
        try:
            return Value(self._evaluate(node, scope, place).data, place)
        except _FAILURES:
            return Value(UNKNOWN, place)

    def truth_of(self, node: ast.expr, scope: Scope) -> bool | None:
        try:
            return bool(self._plain(node, scope))
        except NotEvaluable:
            return None

    def _plain(self, node: ast.expr, scope: Scope) -> Any:
        return plain(self.value_of(node, scope))

    def _evaluate(self, node: ast.expr, scope: Scope, place: CodePlace) -> Value:
        match node:
            case ast.Constant(value=constant):
                return from_plain(constant, place)
            case ast.Name(id=name):
                return scope.find(name) or external(f"builtins.{name}" if name in _BUILT_IN else name, place)
            case ast.Attribute(value=owner, attr=name):
                return attribute(self.value_of(owner, scope), name, place)
            case ast.Subscript(value=owner, slice=index):
                return self._item(self.value_of(owner, scope), index, scope)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return Value(self._items(items, scope), place)
            case ast.Dict(keys=keys, values=values):
                return Value(dictionary_of(self._entries(keys, values, scope)), place)
            case ast.ListComp(elt=item, generators=loops) | ast.GeneratorExp(elt=item, generators=loops):
                return Value([self.value_of(item, inner) for inner in self._rounds(loops, scope.inner())], place)
            case ast.DictComp(key=key, value=item, generators=loops):
                rounds = self._rounds(loops, scope.inner())
                return Value(
                    dictionary_of(Entry(self.value_of(key, each), self.value_of(item, each)) for each in rounds), place
                )
            case ast.JoinedStr(values=parts):
                return from_plain("".join(self._plain(part, scope) for part in parts), place)
            case ast.FormattedValue(value=inner, conversion=-1 | 115, format_spec=spec):
                text = builtins.formatted(self._plain(inner, scope), self._plain(spec, scope) if spec else "")
                return from_plain(text, place)
            case ast.IfExp(test=test, body=then, orelse=otherwise):
                return self.value_of(then if self._plain(test, scope) else otherwise, scope)
            case ast.BoolOp(op=operator, values=[*firsts, last]):
                deciding = (each for each in firsts if bool(self._plain(each, scope)) == isinstance(operator, ast.Or))
                return self.value_of(next(deciding, last), scope)
            case ast.UnaryOp(op=unary, operand=operand):
                return from_plain(builtins.OPERATORS[type(unary)](self._plain(operand, scope)), place)
            case (
                ast.BinOp(left=left, op=binary, right=right) | ast.Compare(left=left, ops=[binary], comparators=[right])
            ):
                return combine(self.value_of(left, scope), binary, self.value_of(right, scope), scope, place)
            case ast.Call():
                return self._call(node, scope, place)
        raise NotEvaluable

    def _item(self, owner: Value, index: ast.expr, scope: Scope) -> Value:
        if isinstance(owner.data, Dictionary):
            if UNKNOWN in owner.data:
                raise NotEvaluable
            return owner.data[self._plain(index, scope)].value
        if isinstance(index, ast.Slice):
            ends = (self._plain(end, scope) if end else None for end in (index.lower, index.upper, index.step))
            return Value(owner.data[slice(*ends)], owner.place)
        item = owner.data[self._plain(index, scope)] if isinstance(owner.data, list | str) else UNKNOWN
        return item if isinstance(item, Value) else Value(item, owner.place)

    def _items(self, nodes: Sequence[ast.expr], scope: Scope) -> list[Value]:
        items: list[Value] = []
        for node in nodes:
            is_many = isinstance(node, ast.Starred)
            value = self.value_of(node.value if isinstance(node, ast.Starred) else node, scope)
            items += items_of(value) if is_many else [value]
            scope.budget.spend(len(value.data) if is_many else 0)
        return items

    def _entries(self, keys: Sequence[ast.expr | None], values: Sequence[ast.expr], scope: Scope) -> Iterator[Entry]:
        for key, node in zip(keys, values, strict=True):
            value = self.value_of(node, scope)
            if key:
                yield Entry(self.value_of(key, scope), value)
            elif isinstance(value.data, Dictionary):
                scope.budget.spend(len(value.data))
                yield from value.data.values()
            else:
                raise NotEvaluable

    def _rounds(self, loops: Sequence[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        """Yield the scope once for each round of a comprehension, with that round's names."""
        if not loops:
            yield scope
            return
        for item in items_of(self.value_of(loops[0].iter, scope)):
            self._assign(loops[0].target, item, scope)
            if all(self._plain(test, scope) for test in loops[0].ifs):
                yield from self._rounds(loops[1:], scope)

    def _call(self, node: ast.Call, scope: Scope, place: CodePlace) -> Value:
        arguments = Arguments(self._items(node.args, scope), {}, place, scope.budget)
        for keyword in node.keywords:
            value = self.value_of(keyword.value, scope)
            if keyword.arg:
                arguments.named[keyword.arg] = value
            elif isinstance(value.data, Dictionary):
                arguments.named.update((plain(key), item) for key, item in value.data.values())
            else:
                raise NotEvaluable
        if isinstance(node.func, ast.Attribute):
            owner = self.value_of(node.func.value, scope)
            is_namespace = isinstance(owner.data, External | Module) or getattr(owner.data, "is_class", False)
            if not is_namespace:
                return call_method(owner, node.func.attr, arguments)
            function = attribute(owner, node.func.attr, place)
        else:
            function = self.value_of(node.func, scope)
        match function.data:
            case External(name):
                return call_external(name, arguments)
            case Instance(is_class=True) as defaults:
                return instantiate(defaults, arguments)
            case Function() as defined:
                return self._run_function(defined, arguments)
        raise arguments.not_followed()


def combine(left: Value, operator: ast.AST, right: Value, scope: Scope, place: CodePlace) -> Value:
    """Apply a binary operator. Lists and dictionaries that are joined keep the places of their items."""
    if isinstance(operator, ast.Add) and isinstance(left.data, list) and isinstance(right.data, list):
        scope.budget.spend(len(left.data) + len(right.data))
        return Value(left.data + right.data, place)
    if isinstance(operator, ast.BitOr) and isinstance(left.data, Dictionary) and isinstance(right.data, Dictionary):
        scope.budget.spend(len(left.data) + len(right.data))
        return Value(Dictionary(left.data | right.data), place)
    try:
        result = from_plain(builtins.OPERATORS[type(operator)](plain(left), plain(right)), place)
    except _FAILURES:
        return Value(UNKNOWN, place)
    scope.budget.spend(len(result.data) if isinstance(result.data, list) else 0)
    return result
