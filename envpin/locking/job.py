"""One run of `lock`: find the folder, read what is there, plan, and save."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from envpin.lockfile import store
from envpin.lockfile.codec import NewerFormat
from envpin.lockfile.store import LOCK_NAME, StoredLock
from envpin.locking import summary
from envpin.locking.making import Earlier, make_lock
from envpin.locking.options import applied, checked, merged
from envpin.locking.report import LockReport
from envpin.locking.request import read_spec, request_of, source_of
from envpin.model.errors import InputError, Refusal, did_you_mean
from envpin.model.finding import Finding, in_order
from envpin.model.lock import Lock, Options
from envpin.model.names import normalise
from envpin.model.settings import Settings
from envpin.model.spec import Spec
from envpin.paths import profiles_folder

LOCKS = Path("locks")
# The same text, in another encoding or another clone, gives the same lock.
_NOT_STORED = {"encoding", "shallow-clone"}


class Draft(NamedTuple):
    """A lock that is not saved yet."""

    stored: StoredLock
    findings: tuple[Finding, ...]  # to show: with their places, and some that are not stored
    previous: StoredLock | None
    sources: tuple[Path, ...]
    is_exhaustive: bool  # nothing but `sources` and the index decided it


def draft(
    source: str,
    given: Options,
    settings: Settings,
    *,
    out: Path | None = None,
    upgrade: bool = False,
    upgrade_packages: Collection[str] = (),
    reset: bool = False,
    refresh: bool = False,
) -> Draft:
    given = checked(given)
    source = _lock_named(source) or source
    if Path(source).name == LOCK_NAME or (Path(source, LOCK_NAME).is_file() and not out):
        stored = store.read(Path(source))
        source, out = source_of(stored), out or stored.folder
    if out:
        spec, folder = None, out
    else:
        spec = read_spec(source, given)
        folder = _default_folder(source, spec)
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file, and a lock needs a folder", where=str(folder))
    previous = _previous(folder, reset)
    before = None if reset or not previous else previous.lock
    options = merged(before.request.options if before else Options(), given, folder)
    is_same_source = before is not None and _is_source(source, StoredLock(folder, before))
    committed = before.request.committed if before and is_same_source else None
    reading = (options.python, options.extras, options.groups)
    is_as_given = reading == (given.python, given.extras, given.groups)
    if spec is None or not is_as_given or committed not in (None, spec.committed):
        spec = read_spec(source, options, committed)
    request = request_of(source, spec, options, folder)
    if before and not out and before.request.source != request.source:
        if not reset and (
            before.request.builtin or Path(source_of(StoredLock(folder, before))).exists()
        ):
            raise InputError(
                f"this lock was made from another source, {before.request.source}",
                where=str(folder),
                hint="give --out another folder, or replace it with --reset",
            )
        before = None

    upgrades = frozenset(map(normalise, upgrade_packages))
    _check_upgrades(upgrades, before)
    is_redated = before is not None and _is_redated(before, options, spec)
    earlier = Earlier(before, upgrades, keeps_pins=not (upgrade or is_redated))
    refresh = refresh or upgrade or bool(upgrades)
    lock = make_lock(spec, request, folder, earlier, settings, refresh=refresh)
    findings = [*lock.findings, *(summary.rehashed(before, lock) if before else ())]
    findings += _unmoved(upgrades, before, lock) if before else []
    stored_findings = (replace(f, where="") for f in lock.findings if f.code not in _NOT_STORED)
    changed = applied(spec, options, folder)
    is_local = changed.indexes.find_links or any(need.origin for need in changed.requirements)
    return Draft(
        StoredLock(folder, replace(lock, findings=in_order(stored_findings))),
        in_order(findings),
        previous,
        (*spec.files, *changed.rule_files),
        spec.exhaustive and not is_local,
    )


def redraft(stored: StoredLock, given: Options, settings: Settings) -> Draft:
    """Lock a saved lock's source again with other options, keeping the pins that still fit."""
    return draft(source_of(stored), given, settings, out=stored.folder)


def save(made: Draft, *, strict: bool = False) -> tuple[LockReport, StoredLock]:
    from envpin.emit.folder import render

    folder, lock, previous = made.stored.folder, made.stored.lock, made.previous
    warnings = sum(finding.severity != "note" for finding in made.findings)
    if strict and warnings:
        error = Refusal(
            f"{warnings} warning{'s' * (warnings > 1)} under --strict, so nothing was written",
            findings=made.findings,
        )
        error.report = {"python": lock.python, "packages": lock.resolutions[0].versions}
        raise error
    was_whole = previous is not None and not store.altered_files(previous)
    saved, backups = store.write(folder, lock, render(lock), made.sources)
    report = LockReport(
        folder=str(folder),
        python=lock.python,
        packages=lock.resolutions[0].versions,
        platforms={each.target.platform: each.versions for each in lock.resolutions},
        as_of=lock.request.as_of,
        findings=(*made.findings, *backups),
        changes=summary.changes(previous.lock, lock) if previous else (),
        changed=not (previous and was_whole and previous.lock == saved.lock),
        summary=summary.summary(lock),
    )
    return report, saved


def _lock_named(source: str) -> str:
    """Other commands take a name under locks/, so `lock` does where it can mean nothing else."""
    if Path(source).exists() or not (LOCKS / source / LOCK_NAME).is_file():
        return ""
    is_profile = (profiles_folder() / f"{source}.toml").is_file()
    return "" if is_profile else str(LOCKS / source / LOCK_NAME)


def _default_folder(source: str, spec: Spec) -> Path:
    path = Path(source)
    # In the project itself, the name must not depend on what its checkout is called.
    if spec.builtin or not path.is_dir() or path.resolve() == Path.cwd().resolve():
        return LOCKS / spec.name
    return LOCKS / (re.sub(r"[^\w.-]+", "-", path.resolve().name).strip("-.") or spec.name)


def _is_source(source: str, stored: StoredLock) -> bool:
    return Path(source).resolve() == Path(source_of(stored)).resolve()


def _previous(folder: Path, reset: bool) -> StoredLock | None:
    if not (folder / LOCK_NAME).exists():
        return None
    try:
        return store.read(folder)
    except InputError as error:
        if reset and not isinstance(error, NewerFormat):
            return None
        raise


def _is_redated(before: Lock, options: Options, spec: Spec) -> bool:
    """Whoever names another date wants that date's versions."""
    if options.as_of != before.request.options.as_of:
        return True
    return not options.as_of and spec.as_of is not None and str(spec.as_of) != before.request.as_of


def _check_upgrades(upgrades: frozenset[str], before: Lock | None) -> None:
    locked = {p.name for each in (before.resolutions if before else ()) for p in each.packages}
    if before and (unknown := sorted(upgrades - locked)):
        raise InputError(
            f"{unknown[0]} is not in the lock",
            where="--upgrade-package",
            hint=did_you_mean(unknown[0], locked) or "add it with --with",
        )


def _unmoved(upgrades: frozenset[str], before: Lock, after: Lock) -> Sequence[Finding]:
    moved = {change.name for change in summary.changes(before, after)}
    return [
        Finding(
            "not-upgraded",
            "note",
            f"{name} stays at {package.version}: {package.why}",
            (name,),
            f"to move it regardless, use --with '{name}>{package.version.partition('+')[0]}'",
        )
        for name in sorted(upgrades - moved)
        if (package := after.resolutions[0].package(name))
    ]
