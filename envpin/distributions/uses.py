"""The dotted names that a file's code needs from the modules that it imports."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from envpin.distributions.survey import ImportNode, Survey, words_of
from envpin.distributions.syntax import gives_up
from envpin.knowledge.import_map import look_up
from envpin.knowledge.stdlib import STDLIB

_IMPORTERS = frozenset({"__import__", "import_module"})
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler)


class NameUse(NamedTuple):
    line: int
    modules: int  # how many leading parts are imported as modules
    is_certain: bool  # it is reached whenever the file is imported


def keyword_part(keyword: str) -> str:
    """Return the last part of the dotted name that stands for a keyword argument in a call."""
    return f"({keyword}=)"


def always_run(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        yield statement
        match statement:
            case ast.With() | ast.If(test=ast.Compare(left=ast.Name("__name__"))):
                yield from always_run(statement.body)
            case ast.Try(handlers=[handler]) if _tries_third_party(statement):
                # The import is needed after all if failing ends the program; else its stand-in is.
                is_last_resort = _is_obscure(handler.body) and not _is_obscure(statement.body)
                is_needed = gives_up(handler) or is_last_resort
                yield from always_run(statement.body if is_needed else handler.body)


def _is_obscure(body: list[ast.stmt]) -> bool:
    """Tell whether a block imports a module that is neither standard nor well known."""
    names = (name for statement in body for name in loaded_by(statement))
    return any(name.partition(".")[0] not in STDLIB and not look_up(name)[1] for name in names)


def _tries_third_party(attempt: ast.Try) -> bool:
    return any(name.partition(".")[0] not in STDLIB for s in attempt.body for name in loaded_by(s))


def loaded_by(statement: ast.stmt) -> list[str]:
    """Return what a statement imports, also by a call such as `zmq = __import__("zmq")`."""
    match statement:
        case ast.Import() | ast.ImportFrom():
            return imported(statement)
        case ast.Assign(value=ast.Call(function, [ast.Constant(str(name))])):
            return [name] if _IMPORTERS.intersection(words_of(function)) else []
    return []


def imported(node: ImportNode) -> list[str]:
    """Return an import's dotted names: `a.b` for `from a import b`, and none if it is relative."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [] if node.level else [f"{node.module}.{alias.name}" for alias in node.names]


def uses_in(*surveys: Survey) -> dict[str, NameUse]:
    """Collect imports, attribute chains and keywords, except those that the code can do without.

    A notebook has a survey for each cell.
    """
    found: dict[str, NameUse] = {}
    aliases: dict[str, set[str]] = {}  # each meaning of a name; empty text for any but an import
    for survey in surveys:
        certain = set(always_run(survey.body))
        for node, place in survey.imports:
            is_needed = node in certain or not place.is_guarded
            for alias, meaning in _bound_by(node):
                aliases.setdefault(alias, set()).add(meaning if is_needed else "")
            for name in imported(node) if is_needed else ():
                modules = name.count(".") + isinstance(node, ast.Import)
                _keep(
                    found, name.removesuffix(".*"), NameUse(node.lineno, modules, node in certain)
                )
    rebound = {name for survey in surveys for name in _rebound_in(survey)}
    meanings = {a: min(each) for a, each in aliases.items() if len(each) == 1 and a not in rebound}
    _add_chains(found, meanings, surveys)
    return found


def _add_chains(
    found: dict[str, NameUse], meanings: dict[str, str], surveys: tuple[Survey, ...]
) -> None:
    depths = {name: sighting.modules for name, sighting in found.items()}
    named = [
        (".".join([meaning, *parts[1:], *last]), node, place.is_outer, depths.get(meaning, 1))
        for survey in surveys
        for parts, node, place in survey.chains
        if (meaning := meanings.get(parts[0])) and not place.is_guarded
        for last in _endings(node)
    ]
    patched = tuple(
        f"{name}."
        for name, node, *_ in named
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
    )
    for name, node, is_outer, modules in named:
        if not f"{name}.".startswith(patched):
            _keep(found, name, NameUse(node.lineno, modules, is_outer))


def _keep(found: dict[str, NameUse], name: str, sighting: NameUse) -> None:
    if name not in found or sighting.is_certain > found[name].is_certain:
        found[name] = sighting


def _endings(node: ast.Attribute | ast.Call) -> list[list[str]]:
    if isinstance(node, ast.Attribute):
        return [[]]
    return [[keyword_part(each.arg)] for each in node.keywords if each.arg]


def _bound_by(node: ImportNode) -> Iterator[tuple[str, str]]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            yield alias.asname or alias.name, "" if node.level else f"{node.module}.{alias.name}"
        else:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, alias.name if alias.asname else top


def _rebound_in(survey: Survey) -> Iterator[str]:
    yield from survey.assigned
    yield from (node.arg for node in survey.nodes[ast.arg])
    yield from (node.name for kind in _DEFINITIONS for node in survey.nodes[kind])
