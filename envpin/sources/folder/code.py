"""What a project's code imports, and what its syntax says of its Python."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from envpin.distributions.survey import Survey
from envpin.distributions.syntax import PYTHON_3, parse_any
from envpin.distributions.uses import NameUse, always_run, imported, uses_in
from envpin.distributions.version_tests import imports_by_python
from envpin.knowledge.frameworks import REWRITES, Rewrite
from envpin.knowledge.stdlib import STDLIB, in_stdlib
from envpin.knowledge.stdlib_names import UNTIL

_FLOORS: dict[type, tuple[int, int]] = {
    **dict.fromkeys((ast.Nonlocal, ast.YieldFrom), (3, 4)),
    **dict.fromkeys((ast.AsyncFunctionDef, ast.MatMult), (3, 5)),
    **dict.fromkeys((ast.JoinedStr, ast.AnnAssign), (3, 6)),
    ast.NamedExpr: (3, 8),
    ast.Match: (3, 10),
}
_PYTHON2_NAMES = re.compile(
    r"\A#!.*python2|(?<![\w.])(xrange\(|raw_input\(|print ?>>|reload\(sys\))|\.has_key\((?!\w+\))"
)
_ITERITEMS = re.compile(r"\.iteritems\((?!\w+\))")
_PRINT_STATEMENT = re.compile(r"^[ \t]*print +[\w\"']", re.MULTILINE)
_COMPATIBLE = re.compile(r"\b(six|past|future|xrange *=|version_info)\b")
_PYTHON3_ONLY = re.compile(r"super\(\)\.|\) -> [\w\[\]., ]+:$|\bexist_ok=", re.MULTILINE)
_ENCODING = re.compile(r"(.*\n)?[ \t]*#.*coding[:=]")
_REMOVED = {(a, name): r for r in REWRITES for a in r.aliases for name in r.removed}
_IMPORT_LINE = re.compile(
    r"^(?:import +([\w., ]+)|from +([\w.]+) +import\b)", re.MULTILINE | re.ASCII
)


@dataclass
class Code:
    """One file."""

    path: str
    # Dotted names, each with its first line. `from a import b` gives `a.b`.
    always: dict[str, int] = field(default_factory=dict)
    sometimes: dict[str, int] = field(default_factory=dict)
    # Those of the latter that some Pythons always import, each with their marker.
    by_python: dict[str, str] = field(default_factory=dict)
    uses: dict[str, NameUse] = field(default_factory=dict)
    python2: bool = False
    has_iteritems: bool = False  # which Python 2's dictionaries have, and so has pandas
    floor: tuple[int, int] = (2, 7)
    rules_out_python2: bool = False  # by something that older projects also have by mistake
    until: str = ""  # the first Python that cannot parse it
    predates: set[Rewrite] = field(default_factory=set)
    readable: bool = True

    @cached_property
    def tops(self) -> set[str]:
        return {name.partition(".")[0] for name in (*self.always, *self.sometimes)}


def read_code(path: str, sources: Iterable[str]) -> Code:
    """Read one file's code. A notebook has a source for each cell."""
    code, surveys = Code(path), []
    for source in sources:
        tree, until = parse_any(source)
        if tree is None:
            code.readable = False
            code.python2 |= path.endswith(".py") and bool(_PRINT_STATEMENT.search(source[:100_000]))
            line, position = 1, 0
            for match in _IMPORT_LINE.finditer(source):
                line, position = line + source.count("\n", position, match.start()), match.start()
                for name in re.findall(r"(?:^|,) *([A-Za-z_][\w.]*)", match[1] or match[2]):
                    code.always.setdefault(name, line)
            continue
        surveys.append(Survey(tree.body))
        code.until = until or code.until
        _read_tree(code, surveys[-1])
        _read_text(code, source)
    code.uses = uses_in(*surveys)
    every = {*code.always, *code.sometimes}
    heads = {tuple(name.split(".")[:2]) for name in code.always}
    code.predates |= {rewrite for head, rewrite in _REMOVED.items() if head in heads}
    code.predates -= {
        r for r in code.predates if r.shim and any(n.startswith(r.shim) for n in every)
    }
    code.predates -= {r for r in code.predates if not r.shim and not _needs_removed(code, r)}
    tops = {name.partition(".")[0] for name in code.always} & STDLIB
    code.python2 |= any(in_stdlib(top, "2.7") and not in_stdlib(top, "3.4") for top in tops)
    code.python2 |= code.until == PYTHON_3
    code.python2 |= code.floor == (2, 7) and PYTHON_3 in map(UNTIL.get, code.uses)
    code.rules_out_python2 &= "__future__.print_function" not in code.always
    return code


def _needs_removed(code: Code, rewrite: Rewrite) -> bool:
    return any(f"{rewrite.project}.{name}" in code.uses for name in rewrite.removed)


def _read_text(code: Code, source: str) -> None:
    if _PYTHON3_ONLY.search(source):
        code.floor = max(code.floor, (3, 4))
    if code.floor == (2, 7) and not _COMPATIBLE.search(source):
        code.python2 |= bool(_PYTHON2_NAMES.search(source))
        code.has_iteritems |= bool(_ITERITEMS.search(source))
    if code.path.endswith(".py"):
        is_undeclared = not source.isascii() and not _ENCODING.match(source)
        code.rules_out_python2 |= is_undeclared or bool(re.match("#!.*python3", source))


def _read_tree(code: Code, survey: Survey) -> None:
    certain = set(always_run(survey.body))
    for node, _ in sorted(survey.imports, key=lambda each: each[1].depth):
        found = code.always if node in certain else code.sometimes
        for name in imported(node):
            found.setdefault(name, node.lineno)
            if name == "__future__.annotations":
                code.floor = max(code.floor, (3, 7))
    code.by_python |= imports_by_python(survey.body)
    code.floor = max([code.floor, *(_FLOORS[kind] for kind in _FLOORS if survey.nodes[kind])])
    heads = {(parts[0], parts[1]) for parts, *_ in survey.chains if len(parts) > 1}
    code.predates.update(_REMOVED[head] for head in heads & _REMOVED.keys())
    code.rules_out_python2 |= _is_python3(survey)


def _is_python3(survey: Survey) -> bool:
    nodes = survey.nodes
    return (
        any(parts == ["print"] for parts, *_ in survey.chains)  # with keywords
        or any(node.kwonlyargs for node in nodes[ast.arguments])
        or any(node.annotation for node in nodes[ast.arg])
        or any(node.cause for node in nodes[ast.Raise])
        or any(isinstance(node.ctx, ast.Store) for node in nodes[ast.Starred])
    )
