"""The modules of a release that run when some of its modules are imported."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from envpin.distributions.bindings import absolute_module
from envpin.distributions.exports import Exports
from envpin.distributions.syntax import parse_any
from envpin.distributions.uses import always_run, imported

_MOST_MODULES = 30


class Reached(NamedTuple):
    path: str
    tree: ast.Module
    until: str  # the first Python that cannot parse it


def reached(exports: Exports, names: Iterable[str]) -> Iterator[Reached]:
    """Nearest first, and only so many. `names` may go on past their modules."""
    pending = _modules(exports, names)
    for count, module in enumerate(pending):
        if count >= _MOST_MODULES:
            return
        exports.expect(pending[count:_MOST_MODULES])
        path = exports.path_of(module)
        tree, until = parse_any(exports.source_of(module) or "")
        if tree is not None:
            package = module if "/__init__." in path else module.rpartition(".")[0]
            yield Reached(path, tree, until)
            pending += [m for m in _modules(exports, _imports(tree, package)) if m not in pending]


def inner_modules(exports: Exports, names: Iterable[str]) -> list[str]:
    """Those below the top level that the names lead through, which are then about to be read."""
    found = [module for module in _modules(exports, names) if "." in module][:_MOST_MODULES]
    exports.expect(found)
    return found


def _modules(exports: Exports, names: Iterable[str]) -> list[str]:
    split = (name.split(".") for name in names)
    prefixes = (".".join(parts[:length]) for parts in split for length in range(1, len(parts) + 1))
    return [module for module in dict.fromkeys(prefixes) if exports.path_of(module)]


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    for statement in always_run(tree.body):
        if isinstance(statement, ast.ImportFrom):
            module = absolute_module(statement, package)
            yield from (f"{module}.{alias.name}" for alias in statement.names)
        elif isinstance(statement, ast.Import):
            yield from imported(statement)
