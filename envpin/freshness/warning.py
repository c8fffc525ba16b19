"""Tells whoever installs a lock that it is stale. Every `run` asks, so the answer is remembered."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from envpin.base.digests import digest_of
from envpin.base.locations import absolute
from envpin.distributions.files import FolderTree, read_text
from envpin.freshness.local import changed_packages
from envpin.freshness.stamps import Stamps
from envpin.lockfile.store import LOCK_NAME
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.lock import StoredLock
from envpin.model.settings import Settings

if TYPE_CHECKING:
    from envpin.model.spec import Spec

_IMPORT = re.compile(r"^[ \t]*(?:import|from) .*", re.MULTILINE)
_MAY_DECLARE = re.compile(
    r"\.(txt|in|pip|toml|cfg|ya?ml|lock|md|rst|ipynb)$|(setup\.py|Pipfile|Dockerfile|-version)$"
)


def warn_if_stale(stored: StoredLock, settings: Settings) -> None:
    """Warn if a lock is older than its source. A lock that was shipped alone is no fault."""
    source = Path(absolute(stored.lock.request.source, stored.folder))
    if stored.lock.request.builtin or not source.exists():
        return
    try:
        changes = [message for _, message in changed_packages(stored)]
        changes += _changes_of_source(stored, source, settings)
    except InputError as error:
        message = f"the lock may be stale, since its source cannot be read: {error}"
        settings.progress.notice(Finding("stale", "warning", message))
        return
    if changes:
        from envpin.freshness.stale import relock_command, shown_source

        message = f"{stored.folder} is older than {shown_source(stored)}: {'; '.join(changes)}"
        hint = f"run `{relock_command(stored)}`"
        settings.progress.notice(Finding("stale", "warning", message, hint=hint))


def note_as_current(folder: Path, spec: Spec, start: float, settings: Settings) -> None:
    """Remember that a lock was just made from its source, which was read from `start` on."""
    statuses = _statuses(spec.root) if spec.root else {}
    is_unedited = all(max(status[1:]) < start * 1e9 for status in statuses.values())
    if (spec.exhaustive or spec.root) and is_unedited:
        stamps = Stamps(settings, "source", os.path.abspath(folder), start=start)
        stamps.remember(folder, [*spec.inputs, folder / LOCK_NAME], (statuses, {}, []))


def _changes_of_source(stored: StoredLock, source: Path, settings: Settings) -> list[str]:
    """Read the source again, unless its declarations and its imports are as they were."""
    is_project = source.is_dir() and not stored.lock.request.captured
    stamps = Stamps(settings, "source", os.path.abspath(stored.folder))
    tree, statuses = FolderTree(source), _statuses(source) if is_project else {}
    if (answer := stamps.recall()) and answer[0].keys() == statuses.keys():
        earlier, imports, changes = answer
        edited = (path for path in statuses if statuses[path] != earlier[path])
        if all(path in imports and imports[path] == _imports(tree, path) for path in edited):
            return list(changes)
    from envpin.freshness.stale import source_findings
    from envpin.locking.options import applied

    imports = {path: _imports(tree, path) for path in statuses if not _MAY_DECLARE.search(path)}
    findings, spec = source_findings(stored, settings)
    changes = sorted({each.message for each in findings if each.severity == "error"})
    if spec and (spec.exhaustive or is_project):
        files = applied(spec, stored.lock.request.options, stored.folder).inputs
        stamps.remember(
            stored.folder, [*files, stored.folder / LOCK_NAME], (statuses, imports, changes)
        )
    return changes


def _statuses(folder: Path) -> dict[str, tuple[int, int, int]]:
    """Return the size and the dates of each file of a project that may declare or import."""
    paths = (p for p in FolderTree(folder).paths if p.endswith(".py") or _MAY_DECLARE.search(p))
    found = {path: os.lstat(f"{folder}/{path}") for path in paths}
    return {path: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in found.items()}


def _imports(tree: FolderTree, path: str) -> str:
    """Return a digest of a file's imports, which other edits leave alone."""
    return digest_of("\n".join(_IMPORT.findall(read_text(tree, path) or "")))
