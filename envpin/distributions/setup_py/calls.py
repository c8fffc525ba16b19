"""Names, attributes, calls and imports."""

from __future__ import annotations

import ast
import posixpath
from abc import abstractmethod
from collections import ChainMap
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from envpin.distributions.setup_py.expressions import Expressions
from envpin.distributions.setup_py.library import World
from envpin.distributions.setup_py.values import (
    UNKNOWN,
    Builtin,
    Function,
    Namespace,
    Outside,
    Raised,
    Scope,
    is_unknown,
    plain_attribute,
)

MAX_DEPTH = 12
_EXITS = ("sys.exit", "exit", "quit")


class SetupReached(Exception):
    def __init__(self, keywords: dict[Any, Any]) -> None:
        self.keywords = keywords


class Returned(Exception):
    def __init__(self, value: Any) -> None:
        self.value = value


class Calls(Expressions):
    def __init__(self, world: World, guess: bool) -> None:
        super().__init__(guess)
        self.world = world
        self.modules: dict[str, Namespace] = {}
        self.depth = 0

    @abstractmethod
    def block(self, body: list[ast.stmt], scope: Scope) -> None: ...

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
        return Builtin(ours[name]) if name in ours else self.world.lookup(name)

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

    def function(self, node: ast.Lambda | ast.FunctionDef, scope: Scope) -> Function:
        return Function(node, scope)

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
