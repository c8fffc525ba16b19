"""The functions that programs may call. Every other module of envpin is private.

Failures raise `EnvpinError`, whose `exit_status` is the command's.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from envpin.base.eviction import using_cache
from envpin.locking.report import Relocking
from envpin.model.errors import EnvpinError, InputError
from envpin.model.finding import Finding
from envpin.model.settings import Settings

__all__ = ["EnvpinError", "Finding", "Result", "check", "lock", "revive", "sync", "verify"]

_Path = str | PathLike[str]


@dataclass(frozen=True)
class Result:
    folder: Path  # the lock's
    python: str
    packages: Mapping[str, str]  # name: version
    findings: Sequence[Finding]
    repairs: Sequence[str] = ()  # what `revive` changed, in words

    @property
    def ok(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)


def lock(
    source: _Path,
    *,
    out: _Path | None = None,
    python: str | None = None,
    platforms: Sequence[str] = (),
    as_of: str | None = None,
    add: Sequence[str] = (),
    without: Sequence[str] = (),
    requirement_files: Sequence[_Path] = (),
    command: Sequence[str] = (),
    upgrade: bool = False,
    strict: bool = False,
    index_url: str | None = None,
    offline: bool = False,
    cache_dir: _Path | None = None,
) -> Result:
    """Lock a source, as `envpin lock` does. `add` is its `--with`."""
    from envpin.commands.lock import lock_source
    from envpin.model.lock import RecordedTest

    test = RecordedTest(_words(command), str(Path.cwd())) if command else None
    options = _options(python, platforms, as_of, add, without, requirement_files, test)
    with _settings(index_url, offline, cache_dir) as settings:
        report = lock_source(
            fspath(source),
            options,
            settings,
            out=None if out is None else Path(out),
            how=Relocking(upgrade),
            strict=strict,
        )
    return Result(Path(report.folder), report.python, report.packages, report.findings)


def revive(
    source: _Path,
    command: Sequence[str] = (),
    *,
    smoke: _Path | None = None,
    out: _Path | None = None,
    python: str | None = None,
    platforms: Sequence[str] = (),
    as_of: str | None = None,
    add: Sequence[str] = (),
    without: Sequence[str] = (),
    requirement_files: Sequence[_Path] = (),
    upgrade: bool = False,
    strict: bool = False,
    share: Sequence[_Path] = (),
    in_place: bool = False,
    pass_after: float | None = None,
    timeout: float = 600,
    max_trials: int = 60,
    max_minutes: float = 60,
    index_url: str | None = None,
    offline: bool = False,
    cache_dir: _Path | None = None,
) -> Result:
    """Change a source's lock until a test passes, as `envpin revive` does. If none does, raise."""
    from envpin.environments.stage import TestOptions
    from envpin.model.lock import Options
    from envpin.search.drafts import Drafter
    from envpin.search.lab import Bounds
    from envpin.search.revive import revive as search

    script, shared = None if smoke is None else Path(smoke), tuple(map(Path, share))
    if missing := [path for path in (script, *shared) if path and not path.exists()]:
        raise InputError("there is no such file or folder", where=str(missing[0]))
    test = TestOptions(Path.cwd(), _words(command), script, timeout, pass_after, shared, in_place)
    options = _options(python, platforms, as_of, add, without, requirement_files, test.to_record)
    folder = None if out is None else Path(out)
    with _settings(index_url, offline, cache_dir) as settings:
        drafter = Drafter.of_source(
            fspath(source), Options(**options), folder, Relocking(upgrade), settings
        )
        found = search(drafter, test, Bounds(max_trials, max_minutes), settings, strict=strict)
    report = found.locked
    assert report
    findings = (*report.findings, *found.findings)
    changes = tuple(str(repair.change) for repair in found.repairs)
    return Result(Path(report.folder), report.python, report.packages, findings, changes)


def check(
    lock: _Path,
    *,
    index_url: str | None = None,
    offline: bool = False,
    cache_dir: _Path | None = None,
) -> Result:
    """Check a lock, as `envpin check` does. A stale lock gives a result that is not `ok`."""
    from envpin.commands.check import check_lock

    with _settings(index_url, offline, cache_dir) as settings:
        report = check_lock(fspath(lock), settings)
    return Result(Path(report.folder), report.python, report.packages, report.findings)


def sync(
    lock: _Path,
    venv: _Path,
    *,
    index_url: str | None = None,
    offline: bool = False,
    cache_dir: _Path | None = None,
) -> Path:
    """Make an environment hold a lock, as `envpin sync` does, and return its interpreter."""
    from envpin.commands.locate import open_lock
    from envpin.environments.sync import sync as sync_lock

    with _settings(index_url, offline, cache_dir) as settings:
        return sync_lock(open_lock(fspath(lock), settings), Path(venv), settings).python


def verify(
    lock: _Path,
    *,
    smoke: _Path | None = None,
    index_url: str | None = None,
    offline: bool = False,
    cache_dir: _Path | None = None,
) -> Result:
    """Test a lock in a virtual environment, as `envpin verify` does. A failing test raises."""
    from envpin.commands.locate import open_lock
    from envpin.environments.stage import TestOptions
    from envpin.environments.verify import verify as verify_lock

    with _settings(index_url, offline, cache_dir) as settings:
        stored = open_lock(fspath(lock), settings)
        test = TestOptions(Path.cwd(), script=None if smoke is None else Path(smoke))
        done = verify_lock(stored, test, settings)
    return Result(stored.folder, stored.lock.python, done.resolution.versions, done.findings)


def _words(command: Sequence[str]) -> tuple[str, ...]:
    if isinstance(command, str):
        raise InputError("a command is a list of words, such as ['python', 'main.py']")
    return tuple(map(fspath, command))


def _options(
    python: str | None,
    platforms: Sequence[str],
    as_of: str | None,
    add: Sequence[str],
    without: Sequence[str],
    requirement_files: Sequence[_Path],
    test: object,
) -> dict[str, Any]:
    """Return the fields of `Options` that were given."""
    lists = {"platforms": tuple(platforms), "add": tuple(add), "without": tuple(without)}
    lists["requirement_files"] = tuple(fspath(each) for each in requirement_files)
    options = {"python": python, "as_of": as_of, "test": test, **lists}
    return {key: value for key, value in options.items() if value}


@contextmanager
def _settings(index_url: str | None, offline: bool, cache_dir: _Path | None) -> Iterator[Settings]:
    settings = Settings(index_url, offline, None if cache_dir is None else Path(cache_dir))
    with using_cache(settings.cache_dir):
        yield settings
