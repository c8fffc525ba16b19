"""Follows what runs when a release is imported, and what that needs from other distributions."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from envpin.distributions.bindings import absolute_module
from envpin.distributions.exports import Exports
from envpin.distributions.survey import Survey
from envpin.distributions.syntax import parse_any
from envpin.distributions.uses import always_run, imported, uses_in
from envpin.knowledge.import_map import look_up
from envpin.knowledge.import_table import providers
from envpin.knowledge.stdlib import STDLIB

_MOST_MODULES = 30


class Reached(NamedTuple):
    path: str
    tree: ast.Module
    until: str  # the first Python that cannot parse it


def reached(exports: Exports, names: Iterable[str]) -> Iterator[Reached]:
    """Yield the modules that importing `names` runs, nearest first and up to a limit."""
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
    """Return the submodules that the names lead through, and start fetching them."""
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


class ForeignName(NamedTuple):
    dotted: str
    path: str  # of the file that needs it
    modules: int = 1  # how many leading parts are imported as modules


def every_want(exports: Exports, names: Sequence[str]) -> Iterator[ForeignName]:
    """Yield what the release needs from others in all the files that importing `names` runs."""
    for path, tree, _ in reached(exports, names):
        for dotted, (_, modules, is_certain) in uses_in(Survey(tree.body)).items():
            if is_certain and _is_anothers(dotted, exports, path):
                yield ForeignName(dotted, path, modules)


def wants_of_submodules(exports: Exports, names: Sequence[str]) -> Iterator[ForeignName]:
    """Yield the foreign imports of the submodules named, which metadata often leaves out."""
    for module in inner_modules(exports, names):
        path = exports.path_of(module)
        needs = exports.needs_of(module)
        yield from (
            ForeignName(dotted, path) for dotted in needs if _is_anothers(dotted, exports, path)
        )


def _is_anothers(dotted: str, exports: Exports, path: str) -> bool:
    """Tell whether a known distribution has a name that the release itself has not."""
    module, well_known = look_up(dotted)
    top = module.partition(".")[0]
    if exports.has_module(module) or (top in STDLIB and not well_known):
        return False
    # `a/zmq.py` wraps zmq, but another file may mean that one.
    namesakes = exports.paths_named(module) - {path}
    if well_known:
        return not any(each.startswith(f"{path.rpartition('/')[0]}/{top}") for each in namesakes)
    return not namesakes and any(provider.is_trusted for provider in providers(dotted))
