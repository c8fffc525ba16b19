"""Follows a project's imports from its entry points, to learn which files a command loads."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from envpin.distributions.files import FolderTree, read_text
from envpin.sources.commands import Invocation
from envpin.sources.folder.code import Code, read_code
from envpin.sources.folder.scope import sources_of

_ROOTS = ("", "src", "lib")
_MOST_FILES = 2000
_STATEMENT = (
    r"^([ \t]*+)(?:import +([\w., ]+)|from +(\.*[\w.]*) +import +(?:\(([^)]{0,5000})\)|([\w., ]*))"
)
_IMPORT_OR_SKIP = re.compile(
    rf"(?m){_STATEMENT}|[^\n#]{{0,200}}?(_?)importorskip\(\s*['\"]([\w.]+))"
)
_IMPORT = re.compile(rf"(?m){_STATEMENT})()()")  # many times quicker
_VERSION_TEST = re.compile(r"\nif [^\n]*(version_info|PY[23])")


class ImportGraph:
    """The files of one project, and which of them each imports."""

    def __init__(self, tree: FolderTree, known: Iterable[Code] = ()) -> None:
        self._tree, self._parsed = tree, {code.path: code for code in known}
        self._scanned: dict[str, tuple[Code, list[str]]] = {}
        self._listings: dict[str, frozenset[str]] = {}

    def parsed(self, path: str) -> Code:
        if path not in self._parsed:
            self._parsed[path] = read_code(path, sources_of(self._tree, path)[0])
        return self._parsed[path]

    def scanned(self, path: str) -> Code:
        """Return a file's imports, by their indentation alone: tests are too many to parse."""
        return self._parsed.get(path) or self._scan(path)[0]

    def entry_points(self, invocation: Invocation, folder: str) -> list[str]:
        """Return the project's files that a program is given. `folder` is the command's."""
        home = posixpath.normpath(posixpath.join(folder, invocation.folder))
        found = self._files_of(f"{invocation.module}.__main__", [home]) if invocation.module else []
        found += [
            p
            for name in read_code("", [invocation.code]).always
            for p in self._files_of(name, [home])
        ]
        for at, word in enumerate(invocation.arguments):
            word = word.partition("::")[0]
            path, root = posixpath.normpath(posixpath.join(home, word)), self._tree.root
            if os.path.isabs(word) or path.startswith("../"):  # it may lead back into the project
                path = os.path.relpath(root / path, root).replace(os.sep, "/")
            is_script = not (at or invocation.tool or invocation.module or invocation.code)
            if (is_script or word.endswith((".py", ".ipynb"))) and self._exists(path):
                found.append(path)
            elif invocation.runs_tests and re.fullmatch(r"\w+(\.\w+)+", word):
                found += self._files_of(word, [home])
        return found

    def reached(self, entries: Sequence[str], home: str = "") -> list[str]:
        """Return the entry points, and every file of the project that importing them loads."""
        found = dict.fromkeys(entries)
        pending, tops = list(found), [home, *dict.fromkeys(map(posixpath.dirname, entries[:5]))]
        for path in pending:
            folder = posixpath.dirname(path)
            absolute = [self._files_of(name, [folder, *tops]) for name in self.scanned(path).always]
            for file in (file for files in (*absolute, self._scan(path)[1]) for file in files):
                if file not in found and len(found) < _MOST_FILES:
                    found[file] = None
                    pending.append(file)
        return pending

    def _scan(self, path: str) -> tuple[Code, list[str]]:
        """Return a file's absolute imports, and the files that its relative ones load."""
        if path not in self._scanned:
            is_script = not path.endswith(".ipynb")
            sources = (
                [read_text(self._tree, path) or ""]
                if is_script
                else sources_of(self._tree, path)[0]
            )
            code, relative = Code(path), []
            for name, is_certain in _imports_in("\n".join(sources)):
                if not name.startswith("."):
                    (code.always if is_certain else code.sometimes)[name] = 0
                elif is_certain:
                    up = "../" * (len(name) - len(name.lstrip(".")) - 1)
                    home = posixpath.normpath(posixpath.join(posixpath.dirname(path), up))
                    relative += self._files_below(home, name.lstrip(".").split("."))
            if any(map(_VERSION_TEST.search, sources)):
                code.by_python = read_code(path, sources).by_python
            self._scanned[path] = code, relative
        return self._scanned[path]

    def _files_of(self, dotted: str, homes: Sequence[str]) -> list[str]:
        """Return the files that an import loads, from the first folder that has any."""
        found = (self._files_below(home, dotted.split(".")) for home in (*homes, *_ROOTS))
        return next(filter(None, found), [])

    def _files_below(self, home: str, parts: Sequence[str]) -> list[str]:
        found, folder = [], "" if home == "." else home
        for part in parts:
            names, below = self._listing(folder), posixpath.join(folder, part)
            if part in names and "__init__.py" in self._listing(below):
                found.append(f"{below}/__init__.py")
            elif f"{part}.py" in names:
                return [*found, f"{below}.py"]
            elif part not in names:
                break
            folder = below
        return found

    def _exists(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        return name in self._listing(folder) and self._tree.read(path) is not None

    def _listing(self, folder: str) -> frozenset[str]:
        if folder not in self._listings:
            path = self._tree.root / folder
            is_inside = not folder.startswith("..") and os.path.isdir(path)
            self._listings[folder] = frozenset(os.listdir(path) if is_inside else ())
        return self._listings[folder]


def _imports_in(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each imported name, and whether it is imported at the top level."""
    text = re.sub(r'(?s)""".*?"""', "", text)  # tests hold much code as data
    pattern = _IMPORT_OR_SKIP if "importorskip" in text else _IMPORT
    for indent, plain, module, enclosed, listed, helper, skipped in pattern.findall(text):
        names = re.findall(r"(?:^|,)\s*([\w.]+)", re.sub(r"#.*", "", plain or enclosed or listed))
        prefix = module if module.endswith(".") or not module else f"{module}."
        for name in [prefix + name for name in names] or [module or skipped]:
            # pytest's own importorskip skips the whole file, whereas a project's marks some tests.
            yield name, not (indent or helper)
