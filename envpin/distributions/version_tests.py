"""The imports that a module makes only on some Pythons, under a test of the version."""

import ast
import operator
from collections.abc import Callable
from itertools import product
from typing import Any

from envpin.distributions.setup_py.markers import marker_for
from envpin.distributions.uses import always_run, loaded_by
from envpin.model.platforms import PLATFORMS
from envpin.model.pythons import PYTHONS

_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Eq: operator.eq,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.NotEq: operator.ne,
}


def imports_by_python(body: list[ast.stmt]) -> dict[str, str]:
    """Return each such dotted name, with the marker of the Pythons that import it."""
    found: dict[str, set[str]] = {}

    def walk(block: list[ast.stmt], pythons: set[str]) -> None:
        for statement in always_run(block) if pythons else ():
            if isinstance(statement, ast.If):
                answers = {python: _value(statement.test, python) for python in pythons}
                walk(statement.body, {each for each in pythons if answers[each] is True})
                walk(statement.orelse, {each for each in pythons if answers[each] is False})
            for name in loaded_by(statement) if block is not body else ():
                found.setdefault(name, set()).update(pythons)

    walk(body, set(PYTHONS))
    return {name: marker_for([*product(pythons, PLATFORMS)]) for name, pythons in found.items()}


def _value(node: ast.expr, python: str) -> Any:
    """Return an expression's value on a Python, or None if the version alone does not give it."""
    match node:
        case ast.Constant(int(number)) if not isinstance(number, bool):
            return number
        case ast.Tuple(items):
            values = tuple(_value(item, python) for item in items)
            return values if all(isinstance(each, int) for each in values) else None
        case ast.Name(name) | ast.Attribute(attr=name) if name in ("PY2", "PY3"):
            return python[0] == name[-1]
        case ast.Name("version_info") | ast.Attribute(attr="version_info"):
            return (*map(int, python.split(".")), 99)  # a late patch release
        case ast.Attribute(whole, "major") | ast.Subscript(whole, ast.Constant(0)):
            return value[0] if isinstance(value := _value(whole, python), tuple) and value else None
        case ast.Subscript(whole, ast.Slice(None | ast.Constant(0), ast.Constant(int(end)))):
            return value[:end] if isinstance(value := _value(whole, python), tuple) else None
        case ast.UnaryOp(ast.Not(), operand):
            return not value if isinstance(value := _value(operand, python), bool) else None
        case ast.Compare(left, [sign], [right]) if type(sign) in _COMPARISONS:
            one, other = _value(left, python), _value(right, python)
            if one is not None and type(one) is type(other):
                return _COMPARISONS[type(sign)](one, other)
    return None
