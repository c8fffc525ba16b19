"""`check`: is a lock current with its source, untouched, and still installable?"""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from envpin.base.digests import file_digest
from envpin.base.locations import absolute
from envpin.commands.lock.notices import effects_in_words
from envpin.commands.lock.options import applied
from envpin.commands.lock.request import read_spec, request_of, source_of
from envpin.distributions.folder_digest import folder_digest
from envpin.index.locked_files import LockedFiles
from envpin.knowledge.rules.loading import load_rules
from envpin.lockfile.store import altered_files, digest
from envpin.model.errors import InputError
from envpin.model.finding import Finding, Severity
from envpin.model.lock import File, Package, StoredLock
from envpin.model.names import name_of
from envpin.model.rule import Subject
from envpin.model.settings import Settings
from envpin.model.spec import Spec
from envpin.outputs.folder import render

_THREADS = 16


def relock_command(stored: StoredLock) -> str:
    source = source_of(stored)
    if not stored.lock.request.builtin:
        source = os.path.relpath(source)
        source = f".{os.sep}{source}" if os.path.isdir(source) and source != "." else source
    return shlex.join(["envpin", "lock", source, "--out", str(stored.folder)])


def local_findings(stored: StoredLock) -> tuple[list[Finding], Spec | None]:
    """What can be known with no network, and the source if it could be read."""
    run = f"run `{relock_command(stored)}`"
    altered = altered_files(stored)
    findings = [
        Finding("edited", "error", f"{name} {state} the lock rendered it", hint=run)
        for name in altered
        for state in ["is not as" if (stored.folder / name).exists() else "is missing, though"]
    ]
    if {
        n: digest(text.encode()) for n, text in render(stored.lock).items()
    } != stored.lock.rendered:
        message = "this envpin would render the lock's files differently"
        findings.append(Finding("newer-templates", "note", message, hint=f"to update them, {run}"))
    findings += _local_requirements(stored, run)

    request, source = stored.lock.request, source_of(stored)
    if not request.builtin and not os.path.exists(source):
        # A bare name means that the source lay too far away for the lock to record the way.
        severity: Severity = "error" if "/" in request.source else "warning"
        message = f"the lock's source, {request.source}, is not there"
        hint = "restore it, or lock its new place with --out " + shlex.quote(str(stored.folder))
        return [*findings, Finding("stale", severity, message, hint=hint)], None
    try:
        spec = read_spec(source, request.options, request.committed)
    except InputError:
        if not request.builtin:
            raise
        message = f"this envpin has no profile {source}"
        return [*findings, Finding("newer-profile", "note", message)], None
    findings += _source_findings(stored, spec, run)
    findings += _rule_findings(stored, spec, run)
    return findings, spec


def _source_findings(stored: StoredLock, spec: Spec, run: str) -> Iterator[Finding]:
    was = stored.lock.request
    now = request_of(source_of(stored), spec, was.options, stored.folder)
    if now.digest == was.digest:
        return
    before, after = {*was.requirements, *was.constraints}, {*now.requirements, *now.constraints}
    changes = [f"added {text}" for text in sorted(after - before)]
    changes += [f"removed {text}" for text in sorted(before - after)]
    detail = f": {', '.join(changes)}" if changes else ""
    if was.builtin or (was.own_digest and was.own_digest == now.own_digest):
        message = f"the built-in profile has changed{detail}"
        yield Finding("newer-profile", "note", message, hint=f"to follow it, {run}")
    else:
        yield Finding("stale", "error", f"the source has changed{detail}", hint=run)


def _local_requirements(stored: StoredLock, run: str) -> Iterator[Finding]:
    origins = {p.origin: p.name for r in stored.lock.resolutions for p in r.packages if p.origin}
    for origin, name in origins.items():
        if origin.kind == "path":
            path = Path(absolute(origin.location, stored.folder))
            if (folder_digest(path) if path.is_dir() else file_digest(path)) != origin.sha256:
                message = f"{name} at {origin.location} is not as it was locked"
                yield Finding("stale", "error", message, (name,), run)


def _rule_findings(stored: StoredLock, spec: Spec, run: str) -> Iterator[Finding]:
    options = stored.lock.request.options
    files = applied(spec, options, stored.folder).rule_files
    rules = load_rules(files, builtin=options.rules is not False)
    new: set[str] = set()
    for resolution in stored.lock.resolutions:
        known = {(each.rule, each.package): set(each.effects) for each in resolution.rules}
        locked = resolution.versions
        for package in resolution.packages:
            # A rule's own additions are in `requires`, but were not in the metadata.
            added = {
                name_of(effect.removeprefix("add "))
                for (_, name), effects in known.items()
                for effect in effects
                if name == package.name and effect.startswith("add ")
            }
            subject = Subject(
                package.name,
                package.version,
                resolution.target,
                package.released,
                frozenset(map(name_of, package.requires)) - added,
                not package.from_source and not package.files[0].name.endswith("-any.whl"),
                package.from_source,
            )
            for effect in rules.effects(subject):
                words = effects_in_words(effect, locked)
                if set(words) - known.get((effect.rule, package.name), set()):
                    new.add(effect.rule)
    if new:
        message = f"newer rules match this lock: {', '.join(sorted(new))}"
        yield Finding("newer-rules", "note", message, hint=f"to apply them, {run}")


def index_findings(stored: StoredLock, settings: Settings) -> list[Finding]:
    """Each locked file that the index has deleted, yanked or changed."""
    packages = {
        (each.name, each.version, each.files): each
        for resolution in stored.lock.resolutions
        for package in (*resolution.packages, *filter(None, [resolution.pip]))
        for each in (package, *package.build)
        if not each.origin
    }
    files, run = LockedFiles(stored, settings, refresh=True), relock_command(stored)

    def examine(package: Package, file: File) -> Finding | None:
        remote, names = files.locate(package, file), (package.name,)
        if remote is None:
            code, message = "deleted", "is no longer on the index"
        elif remote.sha256 and remote.sha256 != file.sha256:
            code, message = "hash-changed", "has another hash on the index than in the lock"
        elif remote.yanked and not package.yanked:
            code, message = "yanked", f"was yanked ({remote.yanked})"
        else:
            return None
        return Finding(code, "error", f"{file.name} {message}", names, f"run `{run} --refresh`")

    pairs = [(package, file) for package in packages.values() for file in package.files]
    settings.progress.step(f"Looking for {len(pairs)} files on the index")
    pool = ThreadPoolExecutor(_THREADS)
    try:
        return list(filter(None, pool.map(lambda pair: examine(*pair), pairs)))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
