"""What one run of `lock` is asked: its source, its folder, and what an earlier lock hands on."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

from envpin.base import trust
from envpin.base.paths import profiles_folder
from envpin.lockfile import store
from envpin.lockfile.formats import NewerFormat
from envpin.lockfile.store import LOCK_NAME, LOCKS, only_lock
from envpin.locking.answers import ProjectAnswers
from envpin.locking.options import applied, checked, forgotten, merged, unconfirmed
from envpin.locking.report import Relocking
from envpin.locking.request import check_recorded_files, read_spec, request_of, source_of
from envpin.model.errors import InputError, SurroundingsError, did_you_mean
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Options, Package, Request, Resolution, StoredLock
from envpin.model.names import normalise
from envpin.model.native import Native
from envpin.model.release import Metadata
from envpin.model.settings import Settings
from envpin.model.spec import Spec
from envpin.model.target import Target

Readings = dict[object, Spec]


class Earlier(NamedTuple):
    """The lock being replaced, whose inferred choices and pins are kept where they still fit."""

    lock: Lock | None = None
    upgrades: frozenset[str] = frozenset()  # names whose pins are let go
    keeps_pins: bool = True
    newest: frozenset[str] = frozenset()  # those of `upgrades` that go past the lock's date

    def kept(self, target: Target) -> Resolution | None:
        """Return the resolution whose pins this target keeps."""
        return self.lock.for_platform(target.platform) if self.lock and self.keeps_pins else None

    def kept_packages(self, target: Target) -> list[Package]:
        before = self.kept(target)
        return [p for p in before.packages if p.name not in self.upgrades] if before else []

    def native(self, target: Target) -> Native:
        """Return the native layer that this target keeps."""
        before = self.kept(target)
        return before.native if before and before.target == target else Native()


@dataclass(frozen=True)
class Job:
    """A source that has been read, and where its lock goes."""

    spec: Spec  # with the options applied
    request: Request
    folder: Path
    earlier: Earlier
    previous: StoredLock | None  # what the folder holds, even if none of it is kept
    may_run_code: bool = False
    channels: tuple[str, ...] = ()  # those that this run named
    typed: Options = field(default_factory=Options)  # this run's, before any was respelt


def read_job(
    source: str,
    given: Options,
    out: Path | None,
    how: Relocking,
    settings: Settings,
    readings: Readings | None = None,
) -> Job:
    """Read the source, and merge the options with those of the lock that is there.

    A caller that locks one source many times gives the same `readings` each time.
    """
    readings = {} if readings is None else readings
    typed, given = given, checked(given, settings.today)
    source = _lock_named(source) or source or _only_source(out)
    if Path(source).name == LOCK_NAME or (Path(source, LOCK_NAME).is_file() and not out):
        stored = store.read_to_replace(Path(source))[0]
        source, out = source_of(stored), out or stored.folder
        if stored.lock.request.captured and not Path(source).exists():
            raise InputError(
                f"the environment that was captured, {stored.lock.request.source}, is not here",
                hint="make it with `envpin sync`, or lock what `envpin export` gives",
            )

    def read(
        options: Options, folder: Path, day: date | None = None, asked: ProjectAnswers | None = None
    ) -> Spec:
        key = (replace(options, remedies=None, as_of=options.as_of and "given"), folder, day)
        if key not in readings or options.allow_build:  # a backend's answers are noted as read
            readings[key] = read_spec(
                source, options, folder, settings, day, asked, needs_date=True
            )
        return readings[key]

    spec = None
    if not out:
        with suppress(SurroundingsError):  # the lock that is there may have the date that git lacks
            spec = read(given, Path())
    folder = out or _default_folder(source, spec or read_spec(source, given, Path(), settings))
    trust.check_output(folder)
    _check_folder(folder, Path(source))
    previous, merge_findings = _previous(folder, how.reset)
    before = None if how.reset or not previous else previous.lock
    if before and not given.requirement_files:
        check_recorded_files(StoredLock(folder, before))
    if given.test:
        from envpin.lockfile.recording import recorded

        home = Path(source).absolute() if Path(source).is_dir() else Path(given.test.folder)
        given = replace(given, test=recorded(given.test, Path(os.path.abspath(home)), folder))
    taken_back = frozenset(map(normalise, how.forget))
    recorded_options = forgotten(before.request.options if before else Options(), taken_back)
    options = merged(recorded_options, given, folder)
    is_same_source = before is not None and _is_source(source, StoredLock(folder, before))
    committed = before.request.committed if before and is_same_source else None
    reading = (options.python, options.extras, options.groups)
    is_as_given = reading == (given.python, given.extras, given.groups)
    may_run_code = trust.may_run_code(given.allow_build)
    answers = ProjectAnswers(
        before.request.answers if before else (),
        partial(_ask_backend, options, settings) if may_run_code else None,
    )
    is_as_given &= not options.allow_build and options.test == given.test
    is_as_given &= bool(given.requirement_files or not options.requirement_files)
    if spec is None or not is_as_given or committed not in (None, spec.committed):
        spec = read(options, folder, committed, answers)
    request = request_of(source, spec, options, folder)
    request = replace(request, answers=tuple(answers.used[key] for key in sorted(answers.used)))
    spec = replace(spec, remarks=(*spec.remarks, *merge_findings, *unconfirmed(options, given)))
    if before and not out and before.request.source != request.source:
        if not how.reset and (
            before.request.builtin or Path(source_of(StoredLock(folder, before))).exists()
        ):
            raise InputError(
                f"this lock was made from another source, {before.request.source}",
                where=str(folder),
                hint="give --out another folder, or replace it with --reset",
            )
        before = None

    upgrades = frozenset(map(normalise, how.upgrade_packages))
    check_upgrades(upgrades, before)
    is_redated = before is not None and not upgrades and _is_redated(before, options, spec)
    earlier = Earlier(before, upgrades | taken_back, not (how.upgrade or is_redated), upgrades)
    spec = applied(spec, options, folder)
    return Job(spec, request, folder, earlier, previous, may_run_code, given.channels or (), typed)


def _ask_backend(options: Options, settings: Settings, folder: Path, static: Metadata) -> Metadata:
    from envpin.locking.backend_runner import project_metadata

    return project_metadata(folder, static, "".join(options.pythons[:1]), settings)


def _lock_named(source: str) -> str:
    """Return the lock of this name under locks/, where the name can mean nothing else."""
    if not source or Path(source).exists() or not (LOCKS / source / LOCK_NAME).is_file():
        return ""
    is_profile = (profiles_folder() / f"{source}.toml").is_file()
    return "" if is_profile else str(LOCKS / source / LOCK_NAME)


def _only_source(out: Path | None) -> str:
    """Return the source when none is given: the lock that is there, or else the current folder."""
    if out:
        return str(out / LOCK_NAME) if (out / LOCK_NAME).is_file() else "."
    return str(only_lock() or ".")


def _default_folder(source: str, spec: Spec) -> Path:
    path = Path(source)
    # In the project itself, the name must not depend on what its checkout is called.
    if spec.builtin or not path.is_dir() or path.resolve() == Path.cwd().resolve():
        return LOCKS / spec.name
    return LOCKS / (re.sub(r"[^\w.-]+", "-", path.resolve().name).strip("-.") or spec.name)


def _check_folder(folder: Path, source: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file, and a lock needs a folder", where=str(folder))
    if not source.is_dir() or (folder / LOCK_NAME).exists() or not folder.is_dir():
        return
    # A folder with a lock in it is never read as a part of the project again.
    is_project = folder.samefile(source)
    is_inside = folder.resolve().is_relative_to(source.resolve())
    if is_project or (is_inside and any(each.name != "smoke.py" for each in folder.rglob("*.py"))):
        raise InputError(
            "the lock would lie among the project's own files, and hide them",
            where=str(folder),
            hint="give --out a folder of its own, or leave it out",
        )


def _is_source(source: str, stored: StoredLock) -> bool:
    return Path(source).resolve() == Path(source_of(stored)).resolve()


def _previous(folder: Path, reset: bool) -> tuple[StoredLock | None, list[Finding]]:
    if not (folder / LOCK_NAME).exists():
        return None, []
    try:
        stored, findings = store.read_to_replace(folder)
    except InputError as error:
        if reset and not isinstance(error, NewerFormat):
            return None, []
        raise
    return stored, [] if reset else findings


def _is_redated(before: Lock, options: Options, spec: Spec) -> bool:
    """Tell whether another date was named, whose versions are then wanted."""
    if options.as_of != before.request.options.as_of:
        return True
    return not options.as_of and spec.as_of is not None and str(spec.as_of) != before.request.as_of


def check_upgrades(upgrades: frozenset[str], before: Lock | None) -> None:
    resolutions = before.resolutions if before else ()
    locked = {name for each in resolutions for name in each.versions}
    locked |= {normalise(package.name) for each in resolutions for package in each.native.packages}
    if before and (unknown := sorted(upgrades - locked)):
        raise InputError(
            f"{unknown[0]} is not in the lock",
            where="--upgrade-package",
            hint=did_you_mean(unknown[0], locked) or "add it with --with",
        )
