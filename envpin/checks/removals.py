"""Reads a release for what it needs from a Python that later Pythons removed."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from envpin.distributions.exports import Exports, absolute_module
from envpin.distributions.syntax import PYTHON_3, parse_any
from envpin.distributions.uses import always_run, imported, uses_in
from envpin.knowledge.stdlib_names import removed_in

_MOST_MODULES = 30


class Removal(NamedTuple):
    python: str  # the first that lacks it
    name: str  # a dotted name of the standard library, or words for a piece of syntax
    path: str
    is_certain: bool  # importing the release meets it


def removals(exports: Exports, modules: Iterable[str]) -> Iterator[Removal]:
    """In `modules`, and in those of the release that importing them imports."""
    pending = list(dict.fromkeys(outer for module in modules for outer in _outwards(module)))
    for count, module in enumerate(pending):
        if count >= _MOST_MODULES:
            return
        path = exports.path_of(module)
        tree, until = parse_any(exports.source_of(module) or "")
        if tree is None:
            continue
        if until:
            syntax = "Python 2 syntax" if until == PYTHON_3 else "`async` as a name"
            yield Removal(until, syntax, path, True)
        for dotted, sighting in uses_in(tree).items():
            python, name = removed_in(dotted)
            # Much code holds a path for Python 2 that it never takes on 3.
            if python and (sighting.is_certain or python != PYTHON_3):
                yield Removal(python, name, path, sighting.is_certain)
        package = module if "/__init__." in path else module.rpartition(".")[0]
        reached = (outer for name in _imports(tree, package) for outer in _outwards(name))
        pending += [m for m in dict.fromkeys(reached) if exports.path_of(m) and m not in pending]


def _outwards(dotted: str) -> list[str]:
    parts = dotted.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts) + 1)]


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    for statement in always_run(tree.body):
        if isinstance(statement, ast.ImportFrom):
            module = absolute_module(statement, package)
            yield from (f"{module}.{alias.name}" for alias in statement.names)
        elif isinstance(statement, ast.Import):
            yield from imported(statement)
