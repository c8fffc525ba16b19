"""Which of a project's files count as its code."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

from envpin.base.cache import Cache
from envpin.base.paths import shown
from envpin.distributions.files import MAX_FILE_SIZE, FolderTree, read_text
from envpin.model.errors import InputError
from envpin.sources import limits
from envpin.sources.folder.code import Code
from envpin.sources.folder.declarations import ASIDE, SECONDARY, Declarations
from envpin.sources.folder.many import read_many
from envpin.sources.readers.notebook import Notebook

_CHORE = re.compile(
    r"ci/.*|(.*/)?(setup|conftest|noxfile|fabfile|versioneer|test_.*|.*_tests?)\.py"
)
_SAMPLED_NOTEBOOKS = 10
_UNREADABLE = "?"  # no Python can parse it, so the file is reported


class ProjectCode(NamedTuple):
    files: list[Code]
    # Notebooks that outnumber the scripts of a project with a declaration, and so count too.
    notebooks: list[Code]
    notebook_pythons: list[str]  # the Python that each of some notebooks ran on
    wants_kernel: bool
    notebook_texts: Mapping[str, str] = {}  # of some that count, with their saved outputs


def read_project_code(tree: FolderTree, found: Declarations, cache: Cache | None) -> ProjectCode:
    paths = _main_paths(tree, found)
    notebooks = [path for path in paths if path.endswith(".ipynb")]
    wants_kernel = bool(notebooks) and len(notebooks) * 2 >= len(paths)
    if found.chosen and len(notebooks) < len(paths):
        paths = [path for path in paths if path.endswith(".py") or path == found.path]
    further = [path for path in notebooks if wants_kernel and path not in paths]
    wanted = {*paths, *further}
    sample = [path for path in tree.paths if path.endswith(".ipynb")][:_SAMPLED_NOTEBOOKS]
    files: dict[str, list[str]] = {}
    pythons: list[str] = []
    for path in dict.fromkeys([*paths, *sample, *further]):
        if path in wanted and os.path.isfile(file := tree.root / path):
            limits.check_size(file, MAX_FILE_SIZE)
        sources, python = sources_of(tree, path)
        if python and (path in sample or path not in further):
            pythons.append(python)
        if path in wanted:
            files[path] = sources
    read = read_many(tree.root, files, cache)
    texts = {path: read_text(tree, path) or "" for path in sample if path in wanted}
    main, more = [read[p] for p in paths], [read[p] for p in further]
    return ProjectCode(main, more, pythons, wants_kernel, texts)


def sources_of(tree: FolderTree, path: str) -> tuple[list[str], str]:
    """Return a script's text or a notebook's cells, and the Python that the notebook ran on."""
    if (text := read_text(tree, path)) is None:
        return [_UNREADABLE], ""
    if not path.endswith(".ipynb"):
        return [text], ""
    try:
        notebook = Notebook(tree.root / path, text)
        return list(notebook.code()), notebook.python
    except InputError:
        return [_UNREADABLE], ""


def _main_paths(tree: FolderTree, found: Declarations) -> list[str]:
    """Return the files whose imports count: no docs or tests, nor examples unless that is all."""
    every = [
        path
        for path in tree.paths
        if path.endswith((".py", ".ipynb"))
        and not _CHORE.fullmatch(path)
        and not any(name in ASIDE or name[0] == "." for name in path.lower().split("/")[:-1])
    ]
    if len(every) > limits.CODE_FILES:
        message = f"the folder holds more than {limits.CODE_FILES:,} Python files"
        raise InputError(message, where=shown(tree.root), hint="name its dependency file instead")
    # A folder with a declaration of its own is another project.
    homes = {posixpath.dirname(path) for path in found.passed_over if not path.endswith(".ipynb")}
    apart = tuple(f"{home}/" for home in homes if home and not found.path.startswith(f"{home}/"))
    main = [
        path
        for path in every
        if not SECONDARY.intersection(path.lower().split("/")[:-1])
        and not (found.chosen and path.startswith(apart))
    ]
    return main or every
