"""What a project's code imports, and what its syntax says of its Python."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from envpin.distributions.setup_py.walk import gives_up
from envpin.distributions.syntax import parse
from envpin.knowledge.frameworks import (
    REWRITES,
    Rewrite,
)
from envpin.knowledge.stdlib import STDLIB, in_stdlib

_FLOORS: dict[type, tuple[int, int]] = {
    **dict.fromkeys((ast.Nonlocal, ast.YieldFrom), (3, 4)),
    **dict.fromkeys((ast.AsyncFunctionDef, ast.MatMult), (3, 5)),
    **dict.fromkeys((ast.JoinedStr, ast.AnnAssign), (3, 6)),
    ast.NamedExpr: (3, 8),
    ast.Match: (3, 10),
}
_PYTHON2_NAMES = re.compile(
    r"(?<![\w.])(xrange\(|raw_input\(|print ?>>)|\.(iteritems|has_key)\((?!\w+\))"
)
_COMPATIBLE = re.compile(r"\b(six|past|future|xrange *=|version_info)\b")
_PYTHON3_ONLY = re.compile(r"super\(\)\.|\) -> [\w\[\]., ]+:$|\bexist_ok=", re.MULTILINE)
_REMOVED = {(a, name): r for r in REWRITES for a in r.aliases for name in r.removed}
_IMPORT_LINE = re.compile(r"^(?:import|from) +([A-Za-z_][\w.]*)", re.MULTILINE | re.ASCII)


@dataclass
class Code:
    """One file."""

    path: str
    # Dotted names, each with its first line. `from a import b` gives `a.b`.
    always: dict[str, int] = field(default_factory=dict)
    sometimes: dict[str, int] = field(default_factory=dict)
    python2: bool = False
    floor: tuple[int, int] = (2, 7)
    predates: set[Rewrite] = field(default_factory=set)
    readable: bool = True


def read_code(path: str, sources: Iterable[str]) -> Code:
    """A notebook has several sources: one for each cell."""
    code = Code(path)
    for source in sources:
        tree, python2 = parse(source)
        if tree is None:
            code.readable = False
            for match in _IMPORT_LINE.finditer(source[:100_000]):
                code.always.setdefault(match[1], source.count("\n", 0, match.start()) + 1)
            continue
        _read_tree(code, tree)
        if _PYTHON3_ONLY.search(source):
            code.floor = max(code.floor, (3, 4))
        old_names = _PYTHON2_NAMES.search(source) and not _COMPATIBLE.search(source)
        code.python2 |= python2 or (bool(old_names) and code.floor == (2, 7))
    imported = {*code.always, *code.sometimes}
    heads = (tuple(name.split(".")[:2]) for name in code.always)
    code.predates |= {rewrite for head in heads for key, rewrite in _REMOVED.items() if key == head}
    code.predates -= {r for r in REWRITES if any(name.startswith(r.shim) for name in imported)}
    tops = {name.partition(".")[0] for name in code.always} & STDLIB
    code.python2 |= any(in_stdlib(top, "2.7") and not in_stdlib(top, "3.4") for top in tops)
    return code


def _read_tree(code: Code, tree: ast.Module) -> None:
    certain = {id(statement) for statement in _always_run(tree.body)}
    for node in ast.walk(tree):
        if type(node) in _FLOORS:
            code.floor = max(code.floor, _FLOORS[type(node)])
        elif isinstance(node, ast.Attribute):
            if rewrite := _REMOVED.get((getattr(node.value, "id", ""), node.attr)):
                code.predates.add(rewrite)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            found = code.always if id(node) in certain else code.sometimes
            for name in _imported(node):
                found.setdefault(name, node.lineno)
                if name == "__future__.annotations":
                    code.floor = max(code.floor, (3, 7))


def _always_run(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        yield statement
        match statement:
            case ast.With() | ast.If(test=ast.Compare(left=ast.Name("__name__"))):
                yield from _always_run(statement.body)
            case ast.Try(handlers=[handler]) if _tries_third_party(statement):
                # The import is needed after all if failing ends the program; else its stand-in is.
                is_fatal = gives_up(handler)
                yield from _always_run(statement.body if is_fatal else handler.body)


def _tries_third_party(attempt: ast.Try) -> bool:
    imports = (s for s in attempt.body if isinstance(s, ast.Import | ast.ImportFrom))
    return any(name.partition(".")[0] not in STDLIB for s in imports for name in _imported(s))


def _imported(node: ast.Import | ast.ImportFrom) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [] if node.level else [f"{node.module}.{alias.name}" for alias in node.names]
