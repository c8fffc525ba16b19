"""A lock from its source to its folder, top to bottom."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from envpin.index.client import Index
from envpin.lockfile import store
from envpin.locking import summary
from envpin.locking.copied_dates import Copies, copies_in
from envpin.locking.job import Job, read_job
from envpin.locking.namesakes import check_namesakes
from envpin.locking.options import as_typed
from envpin.locking.places import check_main_index, dropped_findings, hollow_findings
from envpin.locking.platforms import pooled
from envpin.locking.report import LockReport, Relocking
from envpin.locking.resolutions import Locker
from envpin.model.errors import NoSolution, Refusal
from envpin.model.finding import Finding, in_order
from envpin.model.lock import Lock, Options, Request, StoredLock
from envpin.model.settings import Aside, Settings
from envpin.model.words import counted
from envpin.outputs.folder import output_findings, render


class UnsavedLock(NamedTuple):
    stored: StoredLock
    findings: tuple[Finding, ...]  # to show: with their places, and some that are not stored
    job: Job


def make(
    source: str, given: Options, settings: Settings, out: Path | None, how: Relocking
) -> UnsavedLock:
    """Read the source and the index, and write nothing but the cache."""
    # 1. Read the source, and merge the options with those of the lock that is there.
    job = read_job(source, given, out, how, settings)
    if job.previous:  # it may well be unchanged, and then one line says all
        settings = replace(settings, progress=Aside(settings.progress))
    return complete(job, settings, refresh=how.asks_index)


def complete(job: Job, settings: Settings, *, refresh: bool = False) -> UnsavedLock:
    # 2. Plan each target, lock the builds, look for collisions, and add the native layer.
    lock, remarks = _solve(job, settings, refresh=refresh)
    # 3. Say what the outputs cannot do, and what is odd beside the earlier lock.
    found = [*lock.findings, *output_findings(lock)]
    shown = [*found, *job.spec.remarks, *remarks]
    if before := job.earlier.lock:
        shown += summary.rehashed(before, lock)
    if job.previous:  # in a search, the earlier lock is the last trial's
        shown += summary.unmoved(job.earlier.newest, job.previous.lock, lock)
    lock = replace(lock, findings=in_order(replace(each, where="") for each in found))
    return UnsavedLock(StoredLock(job.folder, lock), in_order(shown), job)


def save(made: UnsavedLock, *, strict: bool = False) -> tuple[LockReport, StoredLock]:
    (folder, lock), previous = made.stored, made.job.previous
    warnings = sum(finding.severity != "note" for finding in made.findings)
    if strict and warnings:
        message = f"{counted(warnings, 'warning')} under --strict, so nothing was written"
        error = Refusal(message, findings=made.findings)
        error.report = {"python": lock.python, "packages": lock.resolution().versions}
        raise error
    was_whole = previous is not None and not store.altered_files(previous)
    # 4. Render requirements.txt, environment.yml and the Dockerfile, and write the folder.
    saved, backups = store.write(folder, lock, render, made.job.spec.inputs)
    pythons: dict[str, dict[str, dict[str, str]]] = {}
    for each in lock.resolutions:
        pythons.setdefault(each.target.python, {})[each.target.platform] = each.versions
    report = LockReport(
        folder=str(folder),
        python=lock.python,
        packages=lock.resolution().versions,
        platforms=pythons[lock.python],
        as_of=lock.request.as_of,
        findings=(*made.findings, *backups),
        changes=summary.changes(previous.lock, lock) if previous else (),
        changed=not (previous and was_whole and previous.lock == saved.lock),
        summary=[
            *summary.summary(lock, as_typed(lock.request.options, made.job.typed, folder)),
            *_suggestion(made.job),
        ],
        pythons=pythons,
    )
    return report, saved


def _suggestion(job: Job) -> list[str]:
    if job.request.options.test or not job.spec.suggested:
        return []
    return [
        f"to test it: {shlex.join(['envpin', 'run', str(job.folder), '--', *job.spec.suggested])}"
    ]


def _solve(
    job: Job, settings: Settings, *, refresh: bool, copies: Copies | None = None
) -> tuple[Lock, list[Finding]]:
    """Return the lock, and the findings that are about this run alone."""
    spec = job.spec
    with closing(Index(settings, spec.indexes, refresh=refresh)) as index:
        index.listings.doubts = copies.doubts if copies else None
        try:
            parts = [_narrowed(job, python) for python in job.request.options.pythons or [""]]
            lock = _joined(job, [Locker(p, index, settings, refresh=refresh).lock() for p in parts])
        except NoSolution as error:
            if refresh or settings.offline or not index.listings.trusted_cache:
                check_main_index(spec, index)
                error.findings = in_order([*error.findings, *spec.findings, *spec.remarks])
                raise
            # What was missing may have been published since the cache was filled.
            settings.progress.step("No solution in the cached listings, so asking the index again")
            refresh = True
        else:
            packages = (package for each in lock.resolutions for package in each.packages)
            if all(package.index or package.origin for package in packages):
                from_conda = {name for each in lock.resolutions for name in each.native.provided}
                check_main_index(spec, index, from_conda)
            if copies or not (copies := copies_in(lock, index, settings.today)):
                check_namesakes(spec, lock, index, settings)
                found = [*lock.findings, *dropped_findings(spec, lock, index, job.folder)]
                found += [copies.finding] if copies else []
                return replace(lock, findings=tuple(found)), [*hollow_findings(spec, lock, index)]
            settings.progress.step("Some dates are not release dates, so solving again")
    settings = replace(settings, progress=Aside(settings.progress))
    return _solve(job, settings, refresh=refresh, copies=copies)


def _narrowed(job: Job, python: str) -> Job:
    """Return the job for one Python. Each is solved by itself, since each has its own era."""

    def on(python: str, request: Request) -> Request:
        return replace(request, options=replace(request.options, python=python or None))

    earlier = job.earlier.lock
    if earlier and len(earlier.pythons) > 1:
        # A Python that is new to the lock starts from the first one's pins.
        earlier = earlier.for_python(python if python in earlier.pythons else None)
        earlier = replace(earlier, request=on(earlier.python, earlier.request))
    return replace(job, request=on(python, job.request), earlier=job.earlier._replace(lock=earlier))


def _joined(job: Job, locks: Sequence[Lock]) -> Lock:
    answers = tuple(dict.fromkeys(answer for lock in locks for answer in lock.request.answers))
    return replace(
        locks[0],
        request=replace(locks[0].request, options=job.request.options, answers=answers),
        resolutions=tuple(each for lock in locks for each in lock.resolutions),
        findings=tuple(pooled("for Python", {lock.python: lock.findings for lock in locks})),
    )
