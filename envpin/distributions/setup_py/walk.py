"""Follows setup.py on one target, as far as its call of `setup()`, without running it."""

from __future__ import annotations

import ast
import io
import operator
import posixpath
import re
from collections import ChainMap
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from envpin.distributions.setup_py.library import ROOT, World
from envpin.distributions.setup_py.values import (
    MAX_SIZE,
    UNKNOWN,
    Builtin,
    Function,
    GaveUp,
    Namespace,
    Outside,
    Raised,
    Scope,
    is_safe_template,
    is_unknown,
    plain_attribute,
    weight,
)
from envpin.distributions.syntax import caught_by, gives_up
from envpin.knowledge.stdlib import STDLIB, in_stdlib

MAX_STEPS = 60_000

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mod: operator.mod,
    ast.Div: operator.truediv,
    ast.BitOr: operator.or_,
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
_MISUSE = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, SyntaxError)
MAX_DEPTH = 12
_EXITS = ("sys.exit", "exit", "quit")
# What every build environment has.
BUILD_TOOLS = frozenset({"setuptools", "distutils", "pkg_resources", "wheel"})
_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")


class SetupReached(Exception):
    def __init__(self, keywords: dict[Any, Any]) -> None:
        self.keywords = keywords


class Returned(Exception):
    def __init__(self, value: Any) -> None:
        self.value = value


class _LoopExit(Exception):
    def __init__(self, is_break: bool) -> None:
        self.is_break = is_break


class Walk:
    """Interprets a script over plain values. What it cannot know is UNKNOWN."""

    def __init__(self, world: World, guess: bool = False) -> None:
        self.world = world
        self.guess = guess  # what to assume of a test whose answer is unknown
        self.guesses = self.steps = self.depth = 0
        self.modules: dict[str, Namespace] = {}
        self.keywords: dict[Any, Any] | None = None  # None: setup() was never reached
        self.refused = False  # the script stops itself on this target
        self.needed: set[str] = set()  # modules that it cannot do without
        self.local_imports: set[str] = set()
        self._catching: list[set[str]] = []
        self._doubt = 0

    def run(self, script: ast.Module) -> Walk:
        names = {"__file__": f"{ROOT}/setup.py", "__name__": "__main__"}
        try:
            self.block(script.body, ChainMap(names))
        except SetupReached as reached:
            self.keywords = reached.keywords
        except (GaveUp, Raised, Returned, _LoopExit, RecursionError):
            pass
        return self

    # Statements

    def block(self, body: list[ast.stmt], scope: Scope) -> None:
        for statement in body:
            self.spend()
            try:
                self._statement(statement, scope)
            except Raised as raised:
                if any(raised.kinds & caught for caught in self._catching):
                    raise
                # Carry on: the rest of the script still says what it would ask for.
                self.refused |= "refusal" in raised.kinds and not self._doubt
                for target in getattr(statement, "targets", ()):
                    if isinstance(target, ast.Name):
                        scope[target.id] = UNKNOWN

    def _statement(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Expr():
                self.value(node.value, scope)
            case ast.Assign():
                found = self.value(node.value, scope)
                for target in node.targets:
                    self.assign(target, found, scope)
            case ast.AnnAssign() if node.value:
                self.assign(node.target, self.value(node.value, scope), scope)
            case ast.AugAssign():
                self._augment(node, scope)
            case ast.If():
                self._branch(node.test, node.body, node.orelse, scope)
            case ast.Assert():
                self._branch(node.test, [], [ast.Raise()], scope)
            case ast.For():
                self._loop(node, scope)
            case ast.While():
                self._forget(node, scope)
            case ast.With():
                for item in node.items:
                    self._open(item, scope)
                self.block(node.body, scope)
            case ast.Try():
                self._try(node, scope)
            case ast.FunctionDef():
                scope[node.name] = Function(node, scope)
            case ast.ClassDef():
                scope[node.name] = UNKNOWN
            case ast.Import() | ast.ImportFrom():
                self._import(node, scope)
            case ast.Global():
                scope["<global>"] = [*scope.maps[0].get("<global>", ()), *node.names]
            case ast.Delete(targets=[ast.Subscript() as item]):
                container, key = self.values([item.value, item.slice], scope)
                self.apply(operator.delitem, container, key)
            case ast.Return():
                raise Returned(self.value(node.value, scope))
            case ast.Raise():
                raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
                raise Raised(getattr(raised, "id", ""), "refusal")
            case ast.Break() | ast.Continue():
                raise _LoopExit(isinstance(node, ast.Break))

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        self.spend()
        match target:
            case ast.Name():
                shared = self.apply(operator.contains, scope.maps[0].get("<global>", ()), target.id)
                scope.maps[-1 if shared is True else 0][target.id] = value
            case ast.Tuple() | ast.List():
                items = self.items(value)
                if len(items) != len(target.elts):
                    items = [UNKNOWN] * len(target.elts)
                for element, item in zip(target.elts, items, strict=True):
                    self.assign(element, item, scope)
            case ast.Starred():
                self.assign(target.value, UNKNOWN, scope)
            case ast.Subscript():
                container, key = self.values([target.value, target.slice], scope)
                stored = self.apply(operator.setitem, container, key, value)
                if stored is UNKNOWN and isinstance(container, list):
                    container.append(UNKNOWN)

    def _augment(self, node: ast.AugAssign, scope: Scope) -> None:
        left, right = self.values([node.target, node.value], scope)
        if isinstance(left, list) and isinstance(node.op, ast.Add):
            self.apply(left.extend, self.items(right))
        else:
            self.assign(node.target, self.operate(node.op, left, right), scope)

    def _open(self, item: ast.withitem, scope: Scope) -> None:
        if item.optional_vars:
            self.assign(item.optional_vars, UNKNOWN, scope)
            try:
                self.assign(item.optional_vars, self.value(item.context_expr, scope), scope)
            except Raised as raised:
                if any(raised.kinds & caught for caught in self._catching):
                    raise

    def _branch(
        self, test: ast.expr, body: list[ast.stmt], orelse: list[ast.stmt], scope: Scope
    ) -> None:
        before = self.guesses
        chosen = body if self.truth(self.value(test, scope)) else orelse
        guessed = self.guesses > before
        self._doubt += guessed
        try:
            self.block(chosen, scope)
        finally:
            self._doubt -= guessed

    def _loop(self, node: ast.For, scope: Scope) -> None:
        for item in self.items(self.value(node.iter, scope)):
            self.assign(node.target, item, scope)
            try:
                self.block(node.body, scope)
            except _LoopExit as leaving:
                if leaving.is_break:
                    return
        self.block(node.orelse, scope)

    def _forget(self, node: ast.While, scope: Scope) -> None:
        """Mark whatever a `while` could change as unknown, since it is not followed."""
        for inner in ast.walk(node):
            self.spend()
            if isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Store):
                scope[inner.id] = UNKNOWN
            elif isinstance(inner, ast.Name) and isinstance(scope.get(inner.id), list):
                scope[inner.id].append(UNKNOWN)

    def _try(self, node: ast.Try, scope: Scope) -> None:
        # A handler that only gives up leaves the script needing what the body needs.
        handlers = [handler for handler in node.handlers if not gives_up(handler)]
        self._catching.append({kind for handler in handlers for kind in caught_by(handler)})
        try:
            try:
                self.block(node.body, scope)
            finally:
                self._catching.pop()
        except Raised as raised:
            handler = next((h for h in handlers if raised.kinds & caught_by(h)), None)
            if handler is None:
                raise
            self.block(handler.body, scope)
        else:
            self.block(node.orelse, scope)
        self.block(node.finalbody, scope)

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        if isinstance(node, ast.Import):
            for alias in node.names:
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                scope[alias.asname or name] = self._find(name, 0, scope)
            return
        module = self._find(node.module or "", node.level, scope)
        for alias in node.names:
            if alias.name != "*":
                scope[alias.asname or alias.name] = self.attribute(module, alias.name)
            elif isinstance(module, Namespace):
                scope.update({k: v for k, v in self.loaded(module).items() if str(k)[:2] != "__"})

    def _find(self, name: str, level: int, scope: Scope) -> Any:
        top, file = name.partition(".")[0], str(scope.get("__file__"))
        in_script = file == f"{ROOT}/setup.py"
        if level:
            folder = posixpath.join(file, *[".."] * level)
            found = self.world.module_file(name, [folder])
            return self.module(found) if found else UNKNOWN
        if top not in STDLIB | BUILD_TOOLS and self.world.module_file(top):
            self.local_imports |= {top} if in_script else set()
            found = self.world.module_file(name)
            return self.module(found) if found else UNKNOWN
        if any(set(Raised(*_IMPORT_ERRORS).kinds) & caught for caught in self._catching):
            self.world.asked_python |= top in STDLIB
            if top not in BUILD_TOOLS and not in_stdlib(top, self.world.target.minor):
                raise Raised(*_IMPORT_ERRORS)
        elif in_script and not self._doubt:
            self.needed.add(top)
        return self.world.lookup(name)

    # Expressions

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise GaveUp

    def apply(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """Call one of our own functions on the script's values, within the bounds."""
        owner = getattr(function, "__self__", None)
        self.spend(weight((owner, arguments, keywords)) // 500)
        try:
            result = function(*arguments, **keywords)
        except (*_MISUSE, re.error):
            return UNKNOWN
        if isinstance(result, ItemsView | KeysView | ValuesView | zip | enumerate | set):
            result = list(result)
        if weight(result) > MAX_SIZE:
            raise GaveUp
        return result.decode("latin-1") if isinstance(result, bytes) else result

    def truth(self, value: Any) -> bool:
        if is_unknown(value):
            self.guesses += 1
            return self.guess
        return bool(value)

    def items(self, value: Any) -> list[Any]:
        """Return the items that a loop over the value meets."""
        if isinstance(value, list | tuple | dict | str | io.StringIO) and not is_unknown(value):
            found = self.apply(list, value)
            return found if isinstance(found, list) else [UNKNOWN]
        return [UNKNOWN]

    def value(self, node: ast.expr | None, scope: Scope) -> Any:
        self.spend()
        match node:
            case None:
                return None
            case ast.Constant(value=constant):
                return constant.decode("latin-1") if isinstance(constant, bytes) else constant
            case ast.Name():
                return self.name(node.id, scope)
            case ast.Attribute():
                return self.attribute(self.value(node.value, scope), node.attr)
            case ast.Call():
                return self.call(node, scope)
            case ast.List() | ast.Set():
                return self.values(node.elts, scope)
            case ast.Tuple():
                return tuple(self.values(node.elts, scope))
            case ast.Dict():
                return self._dictionary(node, scope)
            case ast.BinOp():
                left, right = self.value(node.left, scope), self.value(node.right, scope)
                return self.operate(node.op, left, right)
            case ast.Compare():
                return self._compare(node, scope)
            case ast.BoolOp():
                return self._first_deciding(node, scope)
            case ast.UnaryOp(op=ast.Not()):
                return not self.truth(self.value(node.operand, scope))
            case ast.UnaryOp(op=ast.USub()):
                return self.apply(operator.neg, self.value(node.operand, scope))
            case ast.IfExp():
                chosen = node.body if self.truth(self.value(node.test, scope)) else node.orelse
                return self.value(chosen, scope)
            case ast.Subscript():
                return self._subscript(self.value(node.value, scope), node.slice, scope)
            case ast.JoinedStr():
                return self.apply("".join, self.values(node.values, scope))
            case ast.FormattedValue(format_spec=None):
                return self.apply(repr if node.conversion == 114 else str, self.known(node, scope))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return [self.value(node.elt, s) for s in self._rounds(node.generators, scope)]
            case ast.DictComp():
                rounds = self._rounds(node.generators, scope)
                return self.apply(dict, [self.values([node.key, node.value], s) for s in rounds])
            case ast.Lambda():
                return Function(node, scope)
            case ast.NamedExpr():
                scope[node.target.id] = self.value(node.value, scope)
                return scope[node.target.id]
            case ast.Yield():
                scope.setdefault("<yielded>", []).append(self.value(node.value, scope))
            case ast.YieldFrom():
                scope.setdefault("<yielded>", []).extend(self.items(self.value(node.value, scope)))
        return UNKNOWN

    def known(self, node: ast.FormattedValue, scope: Scope) -> Any:
        found = self.value(node.value, scope)
        return UNKNOWN if isinstance(found, Outside) else found

    def values(self, nodes: list[ast.expr], scope: Scope) -> list[Any]:
        found = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                found += self.items(self.value(node.value, scope))
            else:
                found.append(self.value(node, scope))
        return found

    def operate(self, kind: ast.AST, left: Any, right: Any) -> Any:
        if isinstance(kind, ast.Add | ast.BitOr) and list in (type(left), type(right)):
            return self.apply(operator.add, self.items(left), self.items(right))
        is_module = isinstance(left, Outside) and "." not in left.name
        if is_module and right is None and isinstance(kind, ast.Is | ast.IsNot):
            return isinstance(kind, ast.IsNot)
        if type(kind) not in _OPERATORS or is_unknown(left) or is_unknown(right):
            return UNKNOWN
        if isinstance(kind, ast.Mod) and isinstance(left, str) and not is_safe_template(left):
            return UNKNOWN
        return self.apply(_OPERATORS[type(kind)], left, right)

    def _compare(self, node: ast.Compare, scope: Scope) -> Any:
        left = self.value(node.left, scope)
        for kind, comparator in zip(node.ops, node.comparators, strict=True):
            right = self.value(comparator, scope)
            if (answer := self.operate(kind, left, right)) is not True:
                return answer
            left = right
        return True

    def _first_deciding(self, node: ast.BoolOp, scope: Scope) -> Any:
        for operand in node.values[:-1]:
            found = self.value(operand, scope)
            if self.truth(found) == isinstance(node.op, ast.Or):
                return found
        return self.value(node.values[-1], scope)

    def _dictionary(self, node: ast.Dict, scope: Scope) -> Any:
        pairs: list[Any] = []
        for key, item in zip(node.keys, node.values, strict=True):
            found = self.value(item, scope)
            if key is not None:
                pairs.append((self.value(key, scope), found))
            else:
                pairs += found.items() if isinstance(found, dict) else [(UNKNOWN, UNKNOWN)]
        return self.apply(dict, pairs)

    def _subscript(self, container: Any, index: ast.expr, scope: Scope) -> Any:
        if isinstance(index, ast.Slice):
            key = slice(*(self.value(n, scope) for n in (index.lower, index.upper, index.step)))
        else:
            key = self.value(index, scope)
        if is_unknown(container) or is_unknown(key) or isinstance(container, PurePosixPath):
            return UNKNOWN
        if isinstance(container, dict) and isinstance(key, str):
            if key not in container and UNKNOWN not in container:
                raise Raised("KeyError", "LookupError")
            return container.get(key, UNKNOWN)
        return self.apply(operator.getitem, container, key)

    def _rounds(self, loops: list[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        if not loops:
            yield scope
            return
        inner = scope.new_child()
        for item in self.items(self.value(loops[0].iter, scope)):
            self.assign(loops[0].target, item, inner)
            if all(self.truth(self.value(test, inner)) for test in loops[0].ifs):
                yield from self._rounds(loops[1:], inner)

    # Names, attributes and calls

    def name(self, name: str, scope: Scope) -> Any:
        if name in scope:
            return scope[name]
        ours: dict[str, Any] = {
            "globals": lambda: scope.maps[-1],
            "locals": lambda: scope.maps[0],
            "exec": partial(self._exec, scope),
            "execfile": lambda path, *more: self._exec(scope, self.world.files.text(path), *more),
            "map": lambda f, items: [self.invoke(f, [item], {}) for item in self.items(items)],
            "filter": lambda f, items: [
                item
                for item in self.items(items)
                if self.truth(self.invoke(f, [item], {}) if f else item)
            ],
        }
        return (
            Builtin(ours[name], lenient=name.startswith("exec"))
            if name in ours
            else self.world.lookup(name)
        )

    def attribute(self, value: Any, name: str) -> Any:
        if isinstance(value, Outside):
            return self.world.lookup(f"{value.name}.{name}"[:200])
        if isinstance(value, Namespace):
            return self._member(value, name)
        if isinstance(value, PurePosixPath) and (method := self.world.path_method(value, name)):
            return method
        if isinstance(value, Builtin) and value.function is str:  # as in `map(str.strip, lines)`
            return Builtin(lambda text: self.invoke(plain_attribute(text, name), [], {}))
        return UNKNOWN if is_unknown(value) else plain_attribute(value, name)

    def _member(self, namespace: Namespace, name: str) -> Any:
        file = namespace.names.get("__file__")
        if isinstance(file, str) and file.endswith("/__init__.py") and name not in namespace.names:
            found = self.world.module_file(name, [posixpath.dirname(file)])
            if found and name != "setup":
                return self.module(found)
        return self.loaded(namespace).get(name, UNKNOWN)

    def module(self, file: str) -> Namespace:
        names = {"__file__": file, "__name__": "imported"}
        return self.modules.setdefault(file, Namespace(names, pending=file))

    def loaded(self, namespace: Namespace) -> dict[str, Any]:
        file, namespace.pending = namespace.pending, ""
        if file:
            self._exec(ChainMap(namespace.names), self.world.files.text(file))
        return namespace.names

    def _exec(self, scope: Scope, source: Any, *namespaces: Any) -> None:
        given = [names for names in reversed(namespaces) if isinstance(names, dict)]
        self.spend(len(source) // 100 if isinstance(source, str) else 0)
        tree = self.world.files.parsed(source) if isinstance(source, str) else None
        if tree:
            self._nested(tree.body, ChainMap(*given) if given else scope)
        elif given:
            given[0][UNKNOWN] = UNKNOWN  # it may have defined any name

    def _nested(self, body: list[ast.stmt], scope: Scope) -> Any:
        if self.depth >= MAX_DEPTH:
            return UNKNOWN
        self.depth += 1
        try:
            self.block(body, scope)
        except Returned as returned:
            return returned.value
        finally:
            self.depth -= 1
        return None

    def call(self, node: ast.Call, scope: Scope) -> Any:
        callee = self.value(node.func, scope)
        arguments = self.values(node.args, scope)
        keywords: dict[Any, Any] = {}
        for keyword in node.keywords:
            found = self.value(keyword.value, scope)
            if keyword.arg:
                keywords[keyword.arg] = found
            else:
                keywords.update(found if isinstance(found, dict) else {UNKNOWN: UNKNOWN})
        return self.invoke(callee, arguments, keywords)

    def invoke(self, callee: Any, arguments: list[Any], keywords: dict[Any, Any]) -> Any:
        self.spend()
        if isinstance(callee, Function):
            return self._enter(callee, arguments, keywords)
        if isinstance(callee, Builtin):
            if UNKNOWN in keywords or (not callee.lenient and any(map(is_unknown, arguments))):
                return UNKNOWN
            return self._builtin(callee, arguments, keywords)
        if isinstance(callee, Outside):
            return self._outside(callee.name, arguments, keywords)
        return UNKNOWN

    def _builtin(self, callee: Builtin, arguments: list[Any], keywords: dict[Any, Any]) -> Any:
        owner = getattr(callee.function, "__self__", None)
        method = getattr(callee.function, "__name__", "")
        if isinstance(owner, list) and method == "extend":
            arguments = [self.items(argument) for argument in arguments]
        if isinstance(owner, dict) and method == "update":
            arguments = [{UNKNOWN: UNKNOWN} if is_unknown(a) else a for a in arguments]
        if "key" in keywords and method in ("sort", "sorted"):
            keywords = {}  # the order of requirements means nothing
        if not all(isinstance(key, str) for key in keywords):
            return UNKNOWN
        return self.apply(callee.function, *arguments, **keywords)

    def _outside(self, name: str, arguments: list[Any], keywords: dict[Any, Any]) -> Any:
        last = name.rpartition(".")[2]
        if last == "setup":
            raise SetupReached(keywords)
        if name in _EXITS:
            raise Raised("SystemExit", "refusal")
        if last.endswith("Extension") or last in ("find_packages", "find_namespace_packages"):
            return Namespace({"<call>": last, "<arguments>": arguments, **keywords})
        if name in ("runpy.run_path", "imp.load_source") and arguments:
            module = self.module(str(arguments[-1]))
            return module if name == "imp.load_source" else self.loaded(module)
        return UNKNOWN

    def _enter(self, function: Function, arguments: list[Any], keywords: dict[Any, Any]) -> Any:
        node, signature = function.node, function.node.args
        names = [parameter.arg for parameter in (*signature.posonlyargs, *signature.args)]
        defaults: list[tuple[str, ast.expr | None]] = [
            *zip(reversed(names), reversed(signature.defaults), strict=False),
            *zip((p.arg for p in signature.kwonlyargs), signature.kw_defaults, strict=True),
        ]
        bound = {name: self.value(default, function.scope) for name, default in defaults}
        bound.update(zip(names, arguments, strict=False))
        named = {key: keywords[key] for key in keywords if key in names or key in bound}
        if signature.vararg:
            bound[signature.vararg.arg] = tuple(arguments[len(names) :])
        if signature.kwarg:
            bound[signature.kwarg.arg] = {k: v for k, v in keywords.items() if k not in named}
        scope = function.scope.new_child({**dict.fromkeys(names, UNKNOWN), **bound, **named})
        body = [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body
        result = self._nested(list(body), scope)
        return scope.maps[0].get("<yielded>", result)
