"""The files of a source tree, whether in an archive or in a folder."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from stat import S_ISREG
from typing import Any, Protocol

from envpin.base.cache_folder import MARKER
from envpin.base.text import decode
from envpin.model.errors import InputError

MAX_FILES = 500_000
MAX_FILE_SIZE = 200 * 2**20  # outputs make notebooks huge
SNAPSHOT = ".envpin-snapshot"  # marks a folder that envpin filled: a checkout, or a download
BUILT_RECORD = ".envpin-built.json"  # lists the files that envpin built into a project

TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".eggs", "__pycache__", ".ipynb_checkpoints"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".idea", ".vscode", "__MACOSX"}
)
_INSTALLED = frozenset({"node_modules", "site-packages", "dist-packages", "__pypackages__"})
_NOT_SOURCE = {"pyvenv.cfg", "conda-meta", "envpin.lock", "CACHEDIR.TAG", MARKER, SNAPSHOT}


class SourceTree(Protocol):
    @property
    def paths(self) -> Collection[str]:
        """Return every file, as a POSIX path below the root."""
        ...

    def read(self, path: str) -> bytes | None: ...


class FolderTree:
    """A folder without version control, caches, installed packages and envpin's own output."""

    def __init__(self, path: Path) -> None:
        self.root = path

    @cached_property
    def paths(self) -> Collection[str]:
        found: list[str] = []
        for prefix, folders, files in walk(self.root):
            folders -= TOOL_FOLDERS | _INSTALLED
            found += [prefix + name for name in files - {".git"}]
        return dict.fromkeys(sorted(found))

    @cached_property
    def _real_root(self) -> str:
        return os.path.join(os.path.realpath(self.root), "")

    def read(self, path: str) -> bytes | None:
        """Return the bytes of a regular file that is inside the folder and within the limit."""
        with suppress(OSError, ValueError):
            file = os.path.realpath(os.path.join(self._real_root, path))
            if os.path.normcase(file).startswith(os.path.normcase(self._real_root)):
                status = os.stat(file)
                if S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_SIZE:
                    with open(file, "rb", buffering=0) as opened:
                        return opened.readall()
        return None


def walk(root: Path) -> Iterator[tuple[str, set[str], set[str]]]:
    """Yield each folder as `a/b/`, with its subfolders, which the caller may prune, and files.

    Links count as files. Environments, caches, envpin's outputs and the files that it built are
    passed over. `os.walk` would overflow the stack on a deep tree.
    """
    pending, count, built = [""], 0, set[str]()
    while pending:
        prefix, folders, files = pending.pop(), set[str](), set[str]()
        with suppress(OSError), os.scandir(f"{root}/{prefix}") as entries:
            for entry in entries:
                (folders if entry.is_dir(follow_symlinks=False) else files).add(entry.name)
        if prefix and _is_not_source(f"{root}/{prefix}", folders | files):
            continue
        if BUILT_RECORD in files:
            built |= {prefix + path for path in (BUILT_RECORD, *read_built_record(root / prefix))}
        if built:
            files -= {name for name in files if prefix + name in built}
        if (count := count + len(files)) > MAX_FILES:
            message = f"the folder holds more than {MAX_FILES:,} files"
            hint = "name the project's own folder, or its dependency file"
            raise InputError(message, where=str(root), hint=hint)
        yield prefix, folders, files
        pending += [f"{prefix}{name}/" for name in folders]


def read_built_record(folder: Path) -> dict[str, list[str]]:
    """Return the digests by which each file that envpin built into a folder is known."""
    try:
        record = table(json.loads(FolderTree(folder).read(BUILT_RECORD) or b"{}"))
    except (ValueError, RecursionError):
        return {}
    return {
        path: digests
        for path, digests in record.items()
        if isinstance(digests, list) and {"", ".."}.isdisjoint(path.split("/")) and "\0" not in path
    }


def _is_not_source(folder: str, names: set[str]) -> bool:
    # Old virtualenvs have no pyvenv.cfg.
    scripts = (os.path.join(folder, name, "activate") for name in names & {"bin", "Scripts"})
    return bool(names & _NOT_SOURCE) or any(map(os.path.exists, scripts))


def read_text(tree: SourceTree, path: str) -> str | None:
    raw = tree.read(path)
    return None if raw is None else decode(raw)


def table(document: object, *keys: str) -> dict[str, Any]:
    """Return the table at a key path of a TOML or JSON document, or an empty one."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}
