"""The files of a source tree, whether in an archive or in a folder."""

from __future__ import annotations

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from envpin.base.cache_folder import MARKER
from envpin.base.text import decode
from envpin.model.errors import InputError

MAX_FILES = 500_000
MAX_FILE_SIZE = 64 * 2**20

_TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".eggs", "__pycache__", ".ipynb_checkpoints"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".idea", ".vscode"}
    | {"node_modules", "site-packages", "dist-packages", "__pypackages__", "__MACOSX"}
)
_NOT_SOURCE = frozenset({"pyvenv.cfg", "conda-meta", "envpin.lock", "CACHEDIR.TAG", MARKER})


class SourceTree(Protocol):
    @property
    def paths(self) -> Collection[str]:
        """Every file, as a POSIX path below the root."""
        ...

    def read(self, path: str) -> bytes | None: ...


class FolderTree:
    """A folder, less version control, caches, virtual environments and envpin's own output."""

    def __init__(self, path: Path) -> None:
        self.root = path

    @cached_property
    def paths(self) -> Collection[str]:
        found: list[str] = []
        for folder, folders, files in os.walk(self.root):
            prefix = Path(folder).relative_to(self.root).as_posix()
            if prefix != "." and _is_not_source(folder, {*folders, *files}):
                folders.clear()
                continue
            folders[:] = [name for name in folders if name not in _TOOL_FOLDERS]
            found += [f"{prefix}/{name}".removeprefix("./") for name in files if name != ".git"]
            if len(found) > MAX_FILES:
                raise InputError(
                    f"the folder holds more than {MAX_FILES:,} files",
                    where=str(self.root),
                    hint="name the project's own folder, or its dependency file",
                )
        return dict.fromkeys(sorted(found))

    def read(self, path: str) -> bytes | None:
        """None also for what is not a regular file inside the folder, or is huge."""
        try:
            file = (self.root / path).resolve()
            if file.is_relative_to(self.root.resolve()) and file.is_file():
                return file.read_bytes() if file.stat().st_size <= MAX_FILE_SIZE else None
        except (OSError, ValueError, RuntimeError):
            pass
        return None


def _is_not_source(folder: str, names: set[str]) -> bool:
    # Old virtualenvs have no pyvenv.cfg.
    scripts = (os.path.join(folder, name, "activate") for name in names & {"bin", "Scripts"})
    return bool(names & _NOT_SOURCE) or any(map(os.path.exists, scripts))


def read_text(tree: SourceTree, path: str) -> str | None:
    raw = tree.read(path)
    return None if raw is None else decode(raw)


def table(document: object, *keys: str) -> dict[str, Any]:
    """The table at a key path of a TOML or JSON document; empty if there is none."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}
