"""Finds the modules that a project has itself, in its folder and in the repository around it."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from envpin.base.git import ask_git
from envpin.base.trust import repository_of
from envpin.distributions.files import FolderTree, read_text
from envpin.knowledge.frameworks import FRAMEWORKS
from envpin.knowledge.import_map import look_up
from envpin.sources.folder.code import Code
from envpin.sources.folder.imports import OwnModules

_TEMPLATE = re.compile(r"(\w+?)(?:\.py[._-]\w+|[._-](?:example|sample|template|dist)\.py)")
_IGNORED = re.compile(r"(?m)^/?([\w./*-]*/)?(\w+)(\.py|/)?[ \t]*$")
_SUBMODULE = re.compile(r"(?m)^[ \t]*path *= *(\S+)")
_DEFINITION = re.compile(r"(?m)^(?:def |class |(?=\w+ *[:=]))(\w+)")


def own_modules(tree: FolderTree, files: Sequence[Code] = (), *, whole: bool = True) -> OwnModules:
    """Survey a project whose code is `files`. Unless `whole`, it is one script in that folder."""
    root = tree.root
    paths = list(tree.paths) if whole else os.listdir(root)
    imported = {top for code in files for top in code.tops}
    rumoured = {m[1] for path in paths if (m := _TEMPLATE.fullmatch(posixpath.basename(path)))}
    for path in [each for each in paths if posixpath.basename(each).isidentifier()]:
        if not os.path.exists(root / path):  # a link to what only the author had
            rumoured.add(posixpath.basename(path))
        elif whole or path in imported:  # the walk enters no link, and a script's folder no other
            paths += [f"{path}/{name}" for name in _some_modules(root / path)]

    top = repository_of(root)
    around = [folder for folder in root.resolve().parents if top and folder.is_relative_to(top)]
    lists = [path for path in paths if posixpath.basename(path) == ".gitignore"]
    for path in [*lists, *("../" * depth + ".gitignore" for depth in range(1, len(around) + 1))]:
        for below, name, suffix in _IGNORED.findall(_text(root / path)):
            rumoured.add(name)
            if suffix == ".py" and look_up(name)[1] and path in lists:
                paths.append(posixpath.join(posixpath.dirname(path), f"{below}{name}.py"))

    beyond = _modules_beyond(root.resolve(), around if top else [root.resolve().parent], top)
    rumoured.update(map(_name, beyond))
    meant = set(_meant(root, files, [*paths, *beyond]))
    return OwnModules(paths, _SUBMODULE.findall(_text(root / ".gitmodules")), rumoured, meant)


def _some_modules(folder: Path) -> list[str]:
    """List enough of a folder to tell whether it is a package, or holds any code."""
    found = chain.from_iterable(map(folder.glob, ("__init__.py", "*.py", "*/*.py")))
    return [path.relative_to(folder).as_posix() for path in islice(found, 2)]


def _modules_beyond(root: Path, around: Sequence[Path], top: Path | None) -> list[str]:
    """List, as `../name.py`, what a change of `sys.path` could import from outside the root."""
    found = {path for up in around for kind in ("*.py", "*/__init__.py") for path in up.glob(kind)}
    if top and around:
        listed = set(ask_git(top, "ls-files", "-z", "*.py").split("\0")) - {""}
        found |= {top / path for path in listed if f"{_home(path)}/__init__.py" not in listed}
    paths = (Path(os.path.relpath(path, root)).as_posix() for path in found)
    return sorted(path for path in paths if path.startswith("../"))


def _meant(root: Path, files: Sequence[Code], paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each importer and well-known name that stands for a module of the project there.

    It does so if the importer can reach that module, and the module has every name in use.
    """
    moves_path = any(name.startswith("sys.path") for code in files for name in code.uses)
    for path in paths:
        top = _name(path)
        if not path.endswith(".py") or top in FRAMEWORKS or not look_up(top)[1]:
            continue
        text = _text(root / path)
        if re.search(rf"(?m)^\s*(import {top}\b|from {top} import)", text):
            continue  # it wraps its namesake
        defined = {"*", *_DEFINITION.findall(text)}
        for code in files:
            if top in code.tops and (moves_path or _home(path) == posixpath.dirname(code.path)):
                dotted = (name.split(".") for name in (*code.always, *code.sometimes, *code.uses))
                used = {parts[1] for parts in dotted if parts[0] == top and parts[1:]}
                if used and used <= defined:
                    yield code.path, top


def _name(path: str) -> str:
    return posixpath.basename(path.removesuffix("/__init__.py").removesuffix(".py"))


def _home(path: str) -> str:
    """Return the folder from which a module or a package is imported by its own name."""
    return posixpath.dirname(path.removesuffix("/__init__.py"))


def _text(path: Path) -> str:
    return read_text(FolderTree(path.parent), path.name) or ""
