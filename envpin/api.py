"""The functions that programs may call. Every other module of envpin is private.

Failures raise `EnvpinError`, whose `exit_status` is the command's.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

from envpin.base.eviction import using_cache
from envpin.locking.report import Relocking
from envpin.model.errors import EnvpinError
from envpin.model.finding import Finding
from envpin.model.settings import Settings

__all__ = ["EnvpinError", "Finding", "Result", "check", "lock", "sync", "verify"]

_Path = str | PathLike[str]


@dataclass(frozen=True)
class Result:
    folder: Path  # the lock's
    python: str
    packages: Mapping[str, str]  # name: version
    findings: Sequence[Finding]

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

    lists = {"platforms": tuple(platforms), "add": tuple(add), "without": tuple(without)}
    lists["requirement_files"] = tuple(fspath(each) for each in requirement_files)
    test = RecordedTest(tuple(command), str(Path.cwd())) if command else None
    options = {"python": python, "as_of": as_of, "test": test, **lists}
    with _settings(index_url, offline, cache_dir) as settings:
        report = lock_source(
            fspath(source),
            {key: value for key, value in options.items() if value},
            settings,
            out=None if out is None else Path(out),
            how=Relocking(upgrade),
            strict=strict,
        )
    return Result(Path(report.folder), report.python, report.packages, report.findings)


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


@contextmanager
def _settings(index_url: str | None, offline: bool, cache_dir: _Path | None) -> Iterator[Settings]:
    settings = Settings(index_url, offline, None if cache_dir is None else Path(cache_dir))
    with using_cache(settings.cache_dir):
        yield settings
