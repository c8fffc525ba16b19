"""Follows setup.py's statements on one target, as far as its call of `setup()`."""

from __future__ import annotations

import ast
import operator
import posixpath
from collections import ChainMap
from typing import Any

from envpin.distributions.setup_py.calls import Calls, Returned, SetupReached
from envpin.distributions.setup_py.library import ROOT, World
from envpin.distributions.setup_py.values import UNKNOWN, GaveUp, Namespace, Raised, Scope
from envpin.knowledge.stdlib import STDLIB, in_stdlib

# What every build environment has.
BUILD_TOOLS = frozenset({"setuptools", "distutils", "pkg_resources", "wheel"})
_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")


class _LoopExit(Exception):
    def __init__(self, is_break: bool) -> None:
        self.is_break = is_break


class Walk(Calls):
    def __init__(self, world: World, guess: bool = False) -> None:
        super().__init__(world, guess)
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
                scope[node.name] = self.function(node, scope)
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
        """A `while` is not followed, so whatever it could change becomes unknown."""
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


def caught_by(handler: ast.ExceptHandler) -> set[str]:
    """The names of the exceptions in an `except` clause."""
    if handler.type is None:
        return {"BaseException"}
    nodes = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return {getattr(node, "id", None) or getattr(node, "attr", "?") for node in nodes}


def gives_up(handler: ast.ExceptHandler) -> bool:
    """Whether an `except` clause ends by raising or exiting."""
    match handler.body[-1]:
        case ast.Raise() | ast.Expr(ast.Call(ast.Name("exit") | ast.Attribute(attr="exit"))):
            return True
    return False
