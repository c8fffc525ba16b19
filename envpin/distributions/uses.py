"""The dotted names that a file's code needs from the modules that it imports."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from envpin.distributions.syntax import children, gives_up
from envpin.knowledge.import_map import look_up
from envpin.knowledge.stdlib import STDLIB

ImportNode = ast.Import | ast.ImportFrom
_Chain = tuple[list[str], ast.Attribute | ast.Call, bool]

# A test that mentions one of these chooses between releases, Pythons or systems.
_SWITCH = re.compile(r"(?i)version|hasattr|type_checking|py_?[23]|python|platform|available|^has_")
_CATCHES = frozenset({"ImportError", "ModuleNotFoundError", "AttributeError", "Exception"})
_IMPORTERS = frozenset({"__import__", "import_module"})
_MAY_GUARD = frozenset({ast.Try, ast.If, ast.IfExp, ast.BoolOp, ast.With})
_DEFERRING = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.If, ast.IfExp})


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
            return [name] if _IMPORTERS.intersection(_words(function)) else []
    return []


def imported(node: ImportNode) -> list[str]:
    """Return an import's dotted names: `a.b` for `from a import b`, and none if it is relative."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [] if node.level else [f"{node.module}.{alias.name}" for alias in node.names]


def uses_in(tree: ast.Module) -> dict[str, NameUse]:
    """Collect imports, attribute chains and keywords, except those that the code can do without."""
    certain = {id(s) for s in always_run(tree.body) if isinstance(s, ImportNode)}
    found: dict[str, NameUse] = {}
    aliases: dict[str, set[str]] = {}  # each meaning of a name; empty text for any but an import
    chains: list[_Chain] = []
    for node, is_guarded, is_outer in _walk(tree):
        if isinstance(node, ImportNode):
            is_needed = id(node) in certain or not is_guarded
            for alias, meaning in _bound_by(node):
                aliases.setdefault(alias, set()).add(meaning if is_needed else "")
            for name in imported(node) if is_needed else ():
                modules = name.count(".") + isinstance(node, ast.Import)
                sighting = NameUse(node.lineno, modules, id(node) in certain)
                _keep(found, name.removesuffix(".*"), sighting)
        elif isinstance(node, ast.Attribute):
            if not is_guarded and (parts := _chain(node)):
                chains.append((parts, node, is_outer))
        elif isinstance(node, ast.Call):
            if node.keywords and not is_guarded and (parts := _chain(node.func)):
                keywords = (keyword_part(each.arg) for each in node.keywords if each.arg)
                chains += [([*parts, keyword], node, is_outer) for keyword in keywords]
        elif rebound := _rebound_by(node):
            aliases.setdefault(rebound, set()).add("")
    _add_chains(found, aliases, chains)
    return found


def _add_chains(
    found: dict[str, NameUse],
    aliases: dict[str, set[str]],
    chains: list[_Chain],
) -> None:
    meanings = {alias: min(each) for alias, each in aliases.items() if len(each) == 1}
    depths = {name: sighting.modules for name, sighting in found.items()}
    named = [
        (".".join([meanings[first], *rest]), node, is_outer, depths.get(meanings[first], 1))
        for (first, *rest), node, is_outer in chains
        if meanings.get(first)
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


def _walk(tree: ast.Module) -> Iterator[tuple[ast.AST, bool, bool]]:
    """Yield each node, whether it is guarded, and whether it always runs on import."""
    pending: list[tuple[ast.AST, bool, bool]] = [(tree, False, True)]
    while pending:
        node, is_guarded, is_outer = entry = pending.pop()
        yield entry
        if isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and _chain(node)):
            continue
        is_guarded = is_guarded or (type(node) in _MAY_GUARD and _guards(node))
        is_outer = is_outer and type(node) not in _DEFERRING
        below = children(node, annotations=False)
        pending += [(child, is_guarded, is_outer) for child in reversed(below)]


def _guards(node: ast.AST) -> bool:
    match node:
        case ast.Try(handlers=handlers):
            return any(not h.type or _CATCHES.intersection(_words(h.type)) for h in handlers)
        case ast.If(test) | ast.IfExp(test):
            return any(map(_SWITCH.search, _words(test)))
        case ast.BoolOp(values=[first, *_]):
            return any(map(_SWITCH.search, _words(first)))
        case ast.With(items):
            return any("suppress" in _words(item.context_expr) for item in items)
    return False


def _words(expression: ast.expr) -> Iterator[str]:
    return (getattr(n, "id", "") or getattr(n, "attr", "") for n in ast.walk(expression))


def _chain(node: ast.expr) -> list[str]:
    parts: list[str] = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return [node.id, *reversed(parts)] if isinstance(node, ast.Name) else []


def _bound_by(node: ImportNode) -> Iterator[tuple[str, str]]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            yield alias.asname or alias.name, "" if node.level else f"{node.module}.{alias.name}"
        else:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, alias.name if alias.asname else top


def _rebound_by(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name):
            return name
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.ExceptHandler():
            return node.name
    return None
