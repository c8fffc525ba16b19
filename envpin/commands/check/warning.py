"""Tells whoever installs a lock that it is stale. An unchanged one costs only a stamp."""

from __future__ import annotations

from envpin.commands.stamps import Stamps, rests_on_its_files
from envpin.lockfile.store import LOCK_NAME
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.lock import StoredLock
from envpin.model.settings import Settings


def warn_if_stale(stored: StoredLock, settings: Settings) -> None:
    """A source that is not there is no fault: a lock is often shipped alone."""
    stamps = Stamps(settings, "current", str(stored.folder))
    if stored.lock.request.builtin or stamps.recall():
        return
    from envpin.commands.check.stale import relock_command, shown_source, stale_findings
    from envpin.commands.lock.options import applied

    try:
        findings, spec = stale_findings(stored)
    except InputError as error:
        message = f"the lock may be stale, since its source cannot be read: {error}"
        settings.progress.notice(Finding("stale", "warning", message))
        return
    if spec and (changes := sorted({f.message for f in findings if f.severity == "error"})):
        message = f"{stored.folder} is older than {shown_source(stored)}: {'; '.join(changes)}"
        hint = f"run `{relock_command(stored)}`"
        settings.progress.notice(Finding("stale", "warning", message, hint=hint))
    elif spec:
        spec = applied(spec, stored.lock.request.options, stored.folder)
        if rests_on_its_files(spec):
            stamps.remember(stored.folder, [*spec.inputs, stored.folder / LOCK_NAME], True)
