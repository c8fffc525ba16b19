"""Tells whoever installs a lock that it is stale. Every `run` asks, so the answer is remembered."""

import os
import re
from pathlib import Path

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


def _changes_of_source(stored: StoredLock, source: Path, settings: Settings) -> list[str]:
    is_project = source.is_dir() and not stored.lock.request.captured
    stamps = Stamps(settings, "source", str(stored.folder))
    outline = _outline(source) if is_project else ""
    if (answer := stamps.recall()) and answer[0] == outline:
        return list(answer[1])
    from envpin.freshness.stale import source_findings
    from envpin.locking.options import applied

    findings, spec = source_findings(stored)
    changes = sorted({each.message for each in findings if each.severity == "error"})
    if spec and (spec.exhaustive or is_project):
        files = applied(spec, stored.lock.request.options, stored.folder).inputs
        stamps.remember(stored.folder, [*files, stored.folder / LOCK_NAME], (outline, changes))
    return changes


def _outline(folder: Path) -> str:
    """Return a digest of a project's declarations and imports, which other edits leave alone."""
    tree = FolderTree(folder)
    parts: list[object] = []
    for path in tree.paths:
        if _MAY_DECLARE.search(path):
            status = os.lstat(folder / path)
            parts.append((path, status.st_size, status.st_mtime_ns))
        elif path.endswith(".py"):
            parts.append((path, _IMPORT.findall(read_text(tree, path) or "")))
    return digest_of(ascii(parts))
