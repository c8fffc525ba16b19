"""Walks setup.py on every target that it tells apart, and joins the results with markers."""

from __future__ import annotations

import ast
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from envpin.distributions.declared import extra_requirements, requirement_lines
from envpin.distributions.files import FolderTree, SourceTree
from envpin.distributions.lenient import with_marker
from envpin.distributions.setup_py.library import TreeFiles, World
from envpin.distributions.setup_py.markers import Cell, marker_for
from envpin.distributions.setup_py.values import UNKNOWN, Namespace, is_unknown
from envpin.distributions.setup_py.walk import BUILD_TOOLS, Walk
from envpin.distributions.syntax import caught_by, gives_up
from envpin.knowledge.stdlib import STDLIB
from envpin.model.platforms import DEFAULT_PLATFORM, PLATFORMS
from envpin.model.pythons import PYTHONS
from envpin.model.target import Target

_USUAL: Cell = ("3.8", DEFAULT_PLATFORM)
_COMPILED = ("ext_modules", "rust_extensions", "cffi_modules", "libraries")
_BUILD_FAILURES = {"BuildFailed", "BuildExtFailed", "CCompilerError", "CompileError", "ext_errors"}
_FEATURE_TESTS = {"compile", "link_executable", "has_function"}  # of distutils' compiler


@dataclass
class SetupReading:
    keywords: dict[Any, Any] = field(default_factory=dict)  # as on one usual target
    requires: list[str] = field(default_factory=list)  # extras included; not yet mended
    build_requires: list[str] = field(default_factory=list)
    doubt: str = ""  # why `requires` may be incomplete
    extras_in_doubt: bool = False
    python_floor: str = ""  # a specifier, when the script refuses older Pythons
    imports: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    local_imports: frozenset[str] = frozenset()
    needs_compiler: bool = False

    def text(self, keyword: str) -> str:
        value = self.keywords.get(keyword)
        return str(value) if isinstance(value, str | int | float) and not is_unknown(value) else ""


_recent: deque[tuple[TreeFiles, SetupReading]] = deque(maxlen=4)


def read_setup_py(tree: SourceTree) -> SetupReading:
    """Read a tree's setup.py. Many ask about a project's own, which is walked only once."""
    if not isinstance(tree, FolderTree):
        return _read(TreeFiles(tree))
    for files, reading in list(_recent):
        if files.are_in(tree):
            return reading
    reading = _read(files := TreeFiles(tree))
    _recent.append((files, reading))
    return reading


def _read(files: TreeFiles) -> SetupReading:
    script = files.parsed(files.text("setup.py") or "")
    if script is None:
        return SetupReading(doubt="setup.py cannot be parsed", extras_in_doubt=True)
    walks = _walk_all(files, script)
    usual = walks[_USUAL]
    asked = {cell: _Asked(walk.keywords) for cell, walk in walks.items()}
    reachable = _with_helpers(script, files)
    imports = set().union(*map(_imports, reachable)) - STDLIB - usual.local_imports
    imports = {name for name in imports if not usual.world.module_file(name)}
    keywords = usual.keywords or {}
    # A backport has its extension only on the Python that needs it.
    calls = (usual.keywords, walks["2.7", DEFAULT_PLATFORM].keywords or {})
    compiles = any(_has_extension(each, files) for each in calls)
    return SetupReading(
        keywords=keywords,
        requires=_joined({cell: found.requires for cell, found in asked.items()}),
        build_requires=_joined({cell: found.build for cell, found in asked.items()}),
        doubt=_doubt(files, script, walks, asked),
        extras_in_doubt=not asked[_USUAL].extras_known,
        python_floor=_python_floor(walks),
        imports=tuple(sorted(imports | _imports(script) & BUILD_TOOLS)),
        needs=tuple(sorted(usual.needed & {*imports, *BUILD_TOOLS, "imp"} | _imp(reachable))),
        local_imports=frozenset(usual.local_imports),
        needs_compiler=compiles and not _has_fallback(script),
    )


def _walk(files: TreeFiles, script: ast.Module, cell: Cell, guess: bool = False) -> Walk:
    return Walk(World(files, Target(*cell)), guess).run(script)


def _walk_all(files: TreeFiles, script: ast.Module) -> dict[Cell, Walk]:
    """Walk the script for each target. Those that it does not tell apart share a walk."""
    walks = {_USUAL: _walk(files, script, _USUAL)}
    made = dict(walks)
    for python in PYTHONS:
        for platform in PLATFORMS:
            alike = (
                walk
                for (its_python, its_platform), walk in made.items()
                if (its_python == python or not walk.world.asked_python)
                and (its_platform == platform or not walk.world.asked_platform)
            )
            found = next(alike, None)
            if found is None:
                found = made[python, platform] = _walk(files, script, (python, platform))
            walks[python, platform] = found
    return walks


class _Asked:
    """The requirements in one call of `setup()`."""

    def __init__(self, keywords: dict[Any, Any] | None) -> None:
        given = {UNKNOWN: UNKNOWN} if keywords is None else keywords
        absent = UNKNOWN if UNKNOWN in given else None
        self.requires, self.known = _lines(given.get("install_requires", absent))
        self.build = _lines(given.get("setup_requires"))[0]
        extras = given.get("extras_require", absent) or {}
        self.extras_known = isinstance(extras, dict)
        for key, value in extras.items() if isinstance(extras, dict) else ():
            lines, known = _lines(value)
            named = isinstance(key, str) and not is_unknown(key)
            self.requires += extra_requirements(key, lines) if named else []
            self.extras_known &= known and named
            self.known &= known or not str(key).startswith(":")
        self.plain = {line for line in self.requires if "extra ==" not in line}


def _lines(value: object, depth: int = 0) -> tuple[list[str], bool]:
    """Return the requirements in a value, and whether that is all of them."""
    if isinstance(value, str) and not is_unknown(value):
        return requirement_lines(value), True
    if isinstance(value, list | tuple | dict) and depth < 2:
        parts = [_lines(item, depth + 1) for item in list(value)[:1000]]
        return [line for lines, _ in parts for line in lines], all(known for _, known in parts)
    return [], value is None


def _joined(lines_by_cell: dict[Cell, list[str]]) -> list[str]:
    cells_by_line: dict[str, set[Cell]] = {}
    for cell, lines in lines_by_cell.items():
        for line in lines:
            cells_by_line.setdefault(line, set()).add(cell)
    return [with_marker(line, marker_for(cells)) for line, cells in cells_by_line.items()]


def _doubt(
    files: TreeFiles, script: ast.Module, walks: dict[Cell, Walk], asked: dict[Cell, _Asked]
) -> str:
    if walks[_USUAL].keywords is None:
        return "setup.py's call of setup() cannot be followed"
    if not all(found.known for cell, found in asked.items() if not walks[cell].refused):
        return "setup.py computes its requirements"
    for cell in (_USUAL, ("2.7", DEFAULT_PLATFORM)):
        if walks[cell].guesses:
            other = _walk(files, script, cell, guess=True).keywords
            found = _Asked(other)
            if other is not None and (found.plain != asked[cell].plain or not found.known):
                return "setup.py's requirements depend on the machine that builds it"
    return ""


def _python_floor(walks: dict[Cell, Walk]) -> str:
    accepted = [python for python in PYTHONS if not walks[python, DEFAULT_PLATFORM].refused]
    if accepted == ["2.7"]:
        return "<3"
    return f">={accepted[0]}" if accepted and accepted[0] != "2.7" else ""


def _imports(script: ast.Module) -> set[str]:
    modules = []
    for node in ast.walk(script):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules.append(node.module)
    return {module.partition(".")[0] for module in modules}


def _with_helpers(script: ast.Module, files: TreeFiles) -> list[ast.Module]:
    """Return the script and the files beside it that it imports, two levels deep."""
    found = [script]
    for _ in range(2):
        modules = sorted({module for each in found for module in _imports(each)})
        texts = filter(None, (files.text(f"{module}.py") for module in modules))
        found = [script, *filter(None, map(files.parsed, texts))]
    return found


def _imp(scripts: list[ast.Module]) -> set[str]:
    """Return `imp`, which Python 3.12 removed, if it is imported outside any `if` or `try`."""
    plain = [s for each in scripts for s in each.body if isinstance(s, ast.Import | ast.ImportFrom)]
    return _imports(ast.Module(list(plain), [])) & {"imp"}


def _has_extension(keywords: dict[Any, Any] | None, files: TreeFiles) -> bool:
    given = keywords or {}
    values = [given[keyword] for keyword in _COMPILED if given.get(keyword)]
    extensions = [e for value in values for e in (value if isinstance(value, list) else [value])]
    if any(isinstance(e, Namespace) and not e.names.get("optional") for e in extensions):
        return True
    unclear = keywords is None or "configuration" in given or UNKNOWN in given
    if unclear or any(not isinstance(extension, Namespace) for extension in extensions):
        suffixes = (".c", ".cc", ".cpp", ".cxx", ".pyx", ".f", ".f90", ".rs", ".cu")
        return "cffi_modules" in given or any(path.endswith(suffixes) for path in files.paths)
    return False


def _has_fallback(script: ast.Module) -> bool:
    """Tell whether the script survives a failed compilation."""
    for node in ast.walk(script):
        for handler in node.handlers if isinstance(node, ast.Try) else ():
            calls = {getattr(n.func, "attr", "") for n in ast.walk(node) if isinstance(n, ast.Call)}
            builds = any(name.startswith("build_extension") for name in calls)
            survives = caught_by(handler) & _BUILD_FAILURES and not calls & _FEATURE_TESTS
            if (builds or survives) and not gives_up(handler):
                return True
    return False
