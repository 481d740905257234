"""Follows the statements of a Python file, and those of the project's modules that it imports, to find its names."""

import ast
import contextlib
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from newton_lsp.base.files import real_path
from newton_lsp.lab.calls import Arguments, dictionary_of, items_of
from newton_lsp.lab.expressions import Evaluator, Module, combine, external
from newton_lsp.lab.modules import Project, PythonFile, UnreadableModule
from newton_lsp.lab.scopes import Budget, OutOfSteps, Scope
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
)
from newton_lsp.syntax.address import Span

_MOST_MODULES = 100


class _Return(Exception):
    def __init__(self, value: Value) -> None:
        self.value = value


class Reader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._budget = Budget()
        self._modules: dict[str, Scope | None] = {}
        self._evaluator = Evaluator(self._run_function, self._assign)
        self._uncertain: CodePlace | None = None
        """The statement that decides whether the current one runs, if that is not known. All it sets is unknown."""
        self._searches: set[tuple[str, str]] = set()
        """The names that are being looked for, with their modules, which import one another in a circle."""

    def read(self, location: str) -> Scope:
        """Return the names of a file. Raises `UnreadableModule`."""
        try:
            return self._run_module(self._project.read(location))
        except (OutOfSteps, RecursionError):
            raise UnreadableModule("computes too much to be read without running it") from None

    def _run_module(self, source: PythonFile) -> Scope:
        scope = self._modules[source.path] = Scope(source, self._budget)
        place = CodePlace(source.path, Span(0, 0))
        scope.names |= {"__file__": Value(source.path, place), "__name__": Value("imported", place)}
        outer, self._uncertain = self._uncertain, None
        with contextlib.suppress(_Return):
            self._run(source.tree.body, scope)
        self._uncertain = outer
        return scope

    def _run(self, statements: Sequence[ast.stmt], scope: Scope) -> None:
        for statement in statements:
            self._budget.spend()
            self._run_one(statement, scope, scope.source.place_of(statement))

    def _run_one(self, node: ast.stmt, scope: Scope, place: CodePlace) -> None:
        value_of = partial(self._evaluator.value_of, scope=scope)
        match node:
            case ast.Assign(targets=targets, value=expression):
                value = value_of(expression)
                for target in targets:
                    self._assign(target, value, scope)
            case ast.AnnAssign(target=target, value=ast.expr() as expression):
                self._assign(target, value_of(expression), scope)
            case ast.AugAssign(target=target, op=operator, value=expression):
                operand = value_of(expression)
                self._assign(target, combine(value_of(target), operator, operand, scope, operand.place), scope)
            case ast.Delete(targets=targets):
                for target in targets:
                    self._delete(target, scope)
            case ast.Expr(value=ast.Call() as call):
                self._run_call(call, scope)
            case ast.Import() | ast.ImportFrom():
                self._import(node, scope, place)
            case ast.FunctionDef(name=name, decorator_list=decorators):
                is_plain = not decorators and not self._uncertain
                scope.assign(name, Value(Function(node, scope) if is_plain else UNKNOWN, place), place)
            case ast.ClassDef(name=name):
                scope.assign(name, self._run_class(node, scope, place), place)
            case ast.Return(value=expression):
                raise _Return(value_of(expression) if expression and not self._uncertain else Value(UNKNOWN, place))
            case ast.If(test=test) if (truth := self._evaluator.truth_of(test, scope)) is not None:
                self._run(node.body if truth else node.orelse, scope)
            case ast.For() if _runs_to_its_end(node) and isinstance(
                (items := value_of(node.iter)).data, list | Dictionary
            ):
                for item in items_of(items):
                    self._assign(node.target, item, scope)
                    self._run(node.body, scope)
                self._run(node.orelse, scope)
            case ast.Try() if all(isinstance(each, ast.Import | ast.ImportFrom) for each in node.body):
                self._run([*node.body, *node.orelse, *node.finalbody], scope)
            case ast.If() | ast.For() | ast.While() | ast.Try() | ast.With() | ast.Match():
                self._run_uncertain(node, scope, place)

    def _run_uncertain(self, node: ast.stmt, scope: Scope, place: CodePlace) -> None:
        """Go once through statements that may run any number of times, and make unknown all that they set."""
        outer, self._uncertain = self._uncertain, self._uncertain or place
        try:
            if isinstance(node, ast.For):
                self._forget_items(node.iter, scope, place)
                self._assign(node.target, Value(UNKNOWN, place), scope)
            for child in ast.iter_child_nodes(node):
                is_branch = isinstance(child, ast.ExceptHandler | ast.match_case)
                self._run(child.body if is_branch else [child] if isinstance(child, ast.stmt) else [], scope)  # type: ignore[attr-defined]
        finally:
            self._uncertain = outer

    def _forget_items(self, loop_over: ast.expr, scope: Scope, place: CodePlace) -> None:
        """Make unknown the configs that a loop goes through, since its body cannot be followed for each."""
        pending = [self._evaluator.value_of(loop_over, scope)]
        for value in pending:
            self._budget.spend()
            if isinstance(value.data, list):
                pending += value.data
            elif isinstance(value.data, Instance):
                self._budget.forget(value, place)

    def _run_call(self, call: ast.Call, scope: Scope) -> None:
        """Run a call for its effect. If it may not run, its effect on the object whose method it is is unknown."""
        if self._uncertain and isinstance(call.func, ast.Attribute):
            self._budget.forget(self._evaluator.value_of(call.func.value, scope), self._uncertain)
        self._evaluator.value_of(call, scope)

    def _assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        place = scope.source.place_of(target)
        value = Value(UNKNOWN, value.place) if self._uncertain else value
        match target:
            case ast.Name(id=name):
                scope.assign(name, value, place)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                fits = isinstance(value.data, list) and len(value.data) == len(parts)
                for index, part in enumerate(parts):
                    self._assign(part, value.data[index] if fits else Value(UNKNOWN, value.place), scope)
            case ast.Starred(value=inner):
                self._assign(inner, Value(UNKNOWN, value.place), scope)
            case ast.Attribute(value=owner, attr=name) if isinstance(
                (found := self._owner(owner, scope)).data, Instance
            ):
                found.data.fields[name] = value
            case ast.Subscript(value=owner, slice=index):
                found, key = self._owner(owner, scope), self._evaluator.value_of(index, scope)
                if isinstance(found.data, Dictionary) and isinstance(key.data, str | int):
                    found.data.update(dictionary_of([Entry(key, value)]))
                else:
                    self._budget.forget(found, place)

    def _owner(self, node: ast.expr, scope: Scope) -> Value:
        """Return the object that an assignment changes. If that is not known, the nearest that holds it is lost."""
        value = self._evaluator.value_of(node, scope)
        if value.is_unknown and isinstance(node, ast.Subscript):
            self._budget.forget(self._owner(node.value, scope), value.place)
        elif value.is_unknown and isinstance(node, ast.Attribute):
            self._assign(node, value, scope)
        return value

    def _delete(self, target: ast.expr, scope: Scope) -> None:
        if isinstance(target, ast.Subscript) and not self._uncertain:
            owner, key = (self._evaluator.value_of(each, scope).data for each in (target.value, target.slice))
            if isinstance(owner, Dictionary) and isinstance(key, str):
                owner.pop(key, None)
                return
        self._assign(target, Value(UNKNOWN, scope.source.place_of(target)), scope)

    def _run_class(self, node: ast.ClassDef, scope: Scope, place: CodePlace) -> Value:
        """Return a class with the attributes of its body and of its bases. Its name is that of its first outer base."""
        defined = Instance("", is_class=True)
        for base in reversed(node.bases):
            match self._evaluator.value_of(base, scope).data:
                case External(name):
                    defined.class_name = name
                case Instance() as inherited:
                    defined.class_name, defined.fields = inherited.class_name, defined.fields | inherited.fields
                    defined.declared |= inherited.declared
                case _:
                    defined.unknown_at = place
        body = scope.inner()
        self._run(node.body, body)
        defined.fields |= body.names
        annotated = (each.target for each in node.body if isinstance(each, ast.AnnAssign))
        defined.declared |= {*defined.fields, *(each.id for each in annotated if isinstance(each, ast.Name))}
        scope.targets |= {f"{node.name}.{name}": target for name, target in body.targets.items()}
        if (method := body.names.get("__post_init__")) and isinstance(method.data, Function):
            # Isaac Lab runs it on a copy of the fields, and tasks change their robot there.
            own = self._budget.copy(Value(replace(defined, is_class=False), place))
            with contextlib.suppress(NotEvaluable):
                self._run_function(method.data, Arguments([own], {}, method.place, self._budget))
            assert isinstance(own.data, Instance)
            defined.fields = own.data.fields
            scope.targets = _assigned_to_self(method.data.node, node.name, scope) | scope.targets
        return Value(UNKNOWN if self._uncertain else defined, place)

    def _run_function(self, function: Function, arguments: Arguments) -> Value:
        signature, scope = function.node.args, function.scope.inner()
        names = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        keyword_only = [each.arg for each in signature.kwonlyargs]
        is_plain = not any(isinstance(each, ast.Global | ast.Yield | ast.YieldFrom) for each in ast.walk(function.node))
        if not is_plain or len(arguments.positional) > len(names) or arguments.named.keys() - {*names, *keyword_only}:
            raise arguments.not_followed()
        defaults = [
            *zip(names[::-1], signature.defaults[::-1], strict=False),
            *zip(keyword_only, signature.kw_defaults, strict=True),
        ]
        scope.names |= {name: self._evaluator.value_of(node, function.scope) for name, node in defaults if node}
        scope.names |= dict(zip(names, arguments.positional, strict=False)) | arguments.named
        try:
            self._run(function.node.body, scope)
        except _Return as done:
            if done.value.is_unknown:  # It may have gone on, to change what it was given.
                raise arguments.not_followed() from None
            return done.value
        return Value(None, arguments.place)

    # Imports

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope, place: CodePlace) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                module = alias.name if alias.asname else alias.name.partition(".")[0]
                scope.imports[alias.asname or module] = partial(self._module, module, 0, place)
            elif alias.name == "*":
                scope.star_imports.append(partial(self._from_project, node.module or "", node.level, place))
            else:
                name = alias.asname or alias.name
                scope.imports[name] = partial(self._imported, node.module or "", node.level, place, alias.name)

    def _module(self, module: str, level: int, place: CodePlace) -> Value:
        if self._project.find(module, level, place.file) is None:
            return external(module, place)
        return Value(Module(partial(self._from_project, module, level, place)), place)

    def _imported(self, module: str, level: int, place: CodePlace, name: str) -> Value:
        if self._project.find(module, level, place.file) is None and not level:
            return external(f"{module}.{name}", place)
        return self._from_project(module, level, place, name) or Value(UNKNOWN, place)

    def _from_project(self, module: str, level: int, place: CodePlace, name: str) -> Value | None:
        """Return a name of one of the project's modules, or a module inside that one."""
        file = self._project.find(module, level, place.file)
        if file and (file, name) not in self._searches:
            self._searches.add((file, name))
            try:
                # A package that loads its modules on demand lists their names in its stub.
                scopes = (self._scope_of(each) for each in (file, f"{file}i") if os.path.isfile(each))
                if found := next(filter(None, (scope.find(name) for scope in scopes if scope)), None):
                    return found
            finally:
                self._searches.remove((file, name))
        inner = f"{module}.{name}".lstrip(".")
        return self._module(inner, level, place) if self._project.find(inner, level, place.file) else None

    def _scope_of(self, file: str) -> Scope | None:
        path = real_path(file)
        if path not in self._modules and len(self._modules) < _MOST_MODULES:
            self._modules[path] = None
            with contextlib.suppress(UnreadableModule):
                self._run_module(self._project.read(path))
        return self._modules.get(path)


def _runs_to_its_end(loop: ast.For) -> bool:
    return not any(isinstance(each, ast.Break | ast.Continue) for each in ast.walk(loop))


def _assigned_to_self(method: ast.FunctionDef, class_name: str, scope: Scope) -> dict[str, CodePlace]:
    """Return the place of each `self.a.b = …` in a method, under the name "Class.a.b"."""
    targets = (each for node in ast.walk(method) if isinstance(node, ast.Assign) for each in node.targets)
    spelled = {ast.unparse(each): each for each in targets}
    return {
        class_name + name.removeprefix("self"): scope.source.place_of(target)
        for name, target in spelled.items()
        if name.startswith("self.") and name.replace(".", "").isidentifier()
    }
