"""The value of an expression."""

from __future__ import annotations

import ast
import io
import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from pathlib import PurePosixPath
from typing import Any

from envpin.distributions.setup_py.values import (
    MAX_SIZE,
    UNKNOWN,
    GaveUp,
    Outside,
    Raised,
    Scope,
    is_safe_template,
    is_unknown,
    weight,
)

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


class Expressions(ABC):
    def __init__(self, guess: bool) -> None:
        self.guess = guess  # what to assume of a test whose answer is unknown
        self.guesses = 0
        self.steps = 0

    @abstractmethod
    def name(self, name: str, scope: Scope) -> Any: ...

    @abstractmethod
    def attribute(self, value: Any, name: str) -> Any: ...

    @abstractmethod
    def call(self, node: ast.Call, scope: Scope) -> Any: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None: ...

    @abstractmethod
    def function(self, node: ast.Lambda, scope: Scope) -> Any: ...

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
        """What a loop over the value meets."""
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
                return self.function(node, scope)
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
