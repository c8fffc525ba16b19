"""Has anything that a lock was made from changed since? No network is used."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from envpin.base.locations import relative_indexes
from envpin.freshness.local import changed_packages
from envpin.locking.places import without_places
from envpin.locking.request import read_again, request_of, source_of
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.lock import StoredLock
from envpin.model.names import name_of
from envpin.model.settings import Settings
from envpin.model.spec import Spec
from envpin.sources.source import is_environment

_SHOWN = 8  # changes, in a message


def relock_command(stored: StoredLock) -> str:
    return shlex.join(["envpin", "lock", shown_source(stored), "--out", str(stored.folder)])


def shown_source(stored: StoredLock) -> str:
    source = source_of(stored)
    if stored.lock.request.builtin:
        return source
    source = os.path.relpath(source)
    return f".{os.sep}{source}" if os.path.isdir(source) and source != "." else source


def stale_findings(stored: StoredLock, settings: Settings) -> tuple[list[Finding], Spec | None]:
    """Return what has changed, and the source if it could be read."""
    findings, spec = source_findings(stored, settings)
    run = f"run `{relock_command(stored)}`"
    local = (
        Finding("stale", "error", text, (name,), run) for name, text in changed_packages(stored)
    )
    return [*findings, *local], spec


def source_findings(stored: StoredLock, settings: Settings) -> tuple[list[Finding], Spec | None]:
    request, source = stored.lock.request, source_of(stored)
    run = f"run `{relock_command(stored)}`"
    if request.captured and not is_environment(Path(source)):
        message = f"the environment that was captured, {request.source}, is not here to compare"
        return [Finding("captured", "note", message)], None
    if not request.builtin and not os.path.exists(source):
        message = f"the lock's source, {request.source}, is not there to compare"
        hint = "restore it, or lock its new place with --out " + shlex.quote(str(stored.folder))
        return [Finding("stale", "error", message, hint=hint)], None
    try:
        spec = read_again(stored, settings)
    except InputError:
        if not request.builtin:
            raise
        message = f"this envpin has no profile {source}"
        return [Finding("newer-profile", "note", message)], None
    reviews = (_request_findings, _place_findings, _build_findings)
    return [finding for review in reviews for finding in review(stored, spec, run)], spec


def _request_findings(stored: StoredLock, spec: Spec, run: str) -> Iterator[Finding]:
    was = stored.lock.request
    now = request_of(source_of(stored), spec, was.options, stored.folder)
    before, after = {*was.requirements, *was.constraints}, {*now.requirements, *now.constraints}
    if was.conda is not None and was.conda != now.conda:
        before, after = before | {*was.conda}, after | {*(now.conda or ())}
    elif now.digest == was.digest:
        if was.optional and was.optional != now.optional:
            message = "the source has moved requirements into or out of its extras and groups"
            yield Finding("stale", "error", message, hint=run)
        if was.groups_digest and was.groups_digest != now.groups_digest:
            message = "what the project lists for its tests, notebooks or examples has changed"
            yield Finding("stale", "error", message, hint=run)
        return
    changes = [f"added {text}" for text in sorted(after - before)]
    changes += [f"removed {text}" for text in sorted(before - after)]
    more = f" and {len(changes) - _SHOWN} more" if len(changes) > _SHOWN else ""
    detail = f": {', '.join(changes[:_SHOWN])}{more}" if changes else ""
    if was.builtin or (was.own_digest and was.own_digest == now.own_digest):
        message = f"the built-in profile has changed{detail}"
        yield Finding("newer-profile", "note", message, hint=f"to follow it, {run}")
    else:
        yield Finding("stale", "error", f"the source has changed{detail}", hint=run)


def _build_findings(stored: StoredLock, spec: Spec, run: str) -> Iterator[Finding]:
    if (project := stored.lock.project) and project.packages and spec.root:
        from envpin.locking.options import applied
        from envpin.locking.own_project import Own

        own = Own(spec.root, applied(spec, stored.lock.request.options, stored.folder))
        for name in own.changed_since(project):
            message = f"the project's package {name} is new, or its build needs other tools"
            yield Finding("stale", "error", message, (name,), run)


def _place_findings(stored: StoredLock, spec: Spec, run: str) -> Iterator[Finding]:
    """Yield the packages that the source no longer takes from the place that served them."""
    spec = without_places(spec, stored.lock.request.options, stored.folder)
    was, now = stored.lock.indexes, relative_indexes(spec.indexes, stored.folder)
    needs = (*spec.constraints, *spec.requirements)
    commits = {need.name: need.origin.commit for need in needs if need.origin}
    added = set(map(name_of, stored.lock.request.options.add or ()))
    for package in (p for resolution in stored.lock.resolutions for p in resolution.packages):
        if package.origin:
            commit = commits.get(package.name)
            if commit and commit != package.origin.commit and package.name not in added:
                message = f"the source now names another commit of {package.name}"
                yield Finding("stale", "error", message, (package.name,), run)
            continue
        if tied := now.tied_to(package.name):
            has_moved = package.index not in tied
        else:
            has_moved = bool(was.tied_to(package.name) and package.index) or (
                package.index in now.barred_for(package.name)
            )
        if has_moved:
            message = f"the source now takes {package.name} from another index"
            yield Finding("stale", "error", message, (package.name,), run)
