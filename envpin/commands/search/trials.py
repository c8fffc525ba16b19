"""Runs experiments: lock in memory, change the one environment to match, and test it."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from envpin.commands.lock.pipeline import UnsavedLock, remake
from envpin.commands.search.change import Changes
from envpin.commands.search.clues import Clues, of_build, of_test
from envpin.commands.search.smoke import Smoke
from envpin.environments.errors import BuildFailed
from envpin.environments.host import host_resolution, resolution_digest
from envpin.environments.sync import sync
from envpin.model.errors import BadArchive, NoSolution, Refusal, SurroundingsError
from envpin.model.lock import Options, Package, Remedy, Resolution, StoredLock
from envpin.model.settings import Progress, Settings

_SHOWN = 10  # changes, in the name of a trial


@dataclass(frozen=True)
class Bounds:
    trials: int
    minutes: float
    test_seconds: float


class OutOfBounds(Refusal):
    code = "out-of-bounds"


class Flaky(Refusal):
    code = "flaky"


@dataclass(frozen=True)
class Trial:
    stored: StoredLock
    changes: Changes = ()
    day: str = ""  # the date that replaced the lock's own
    failure: Clues | None = None

    def __str__(self) -> str:
        parts = ([f"as of {self.day}"] if self.day else []) + list(map(str, self.changes))
        more = f" and {len(parts) - _SHOWN} more" if len(parts) > _SHOWN else ""
        return ", ".join(parts[:_SHOWN]) + more or "the lock as it is"

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def resolution(self) -> Resolution:
        return host_resolution(self.stored.lock)

    @property
    def digest(self) -> str:
        return resolution_digest(self.resolution)

    @property
    def verdict(self) -> str:
        if self.failure and self.failure.sdist:
            return f"{self.failure.sdist} did not build ({self.failure.error})"
        return f"failed ({self.failure.error})" if self.failure else "passed"

    def is_beside_the_point(self, bad: Trial) -> bool:
        """An unrelated build that fails says nothing about the fault in `bad`."""
        sdist = self.failure.sdist if self.failure else ""
        return bool(sdist and bad.failure and sdist != bad.failure.sdist)


class _Aside(Progress):
    """Shows the stages of locking and installing as details of one trial."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def step(self, text: str) -> None:
        self._progress.tick(text)
        self._progress.detail(text)

    def detail(self, text: str) -> None:
        self._progress.detail(text)


class Lab:
    """No environment is tested twice, except by `repeat`. Nothing here writes the lock."""

    def __init__(
        self, stored: StoredLock, smoke: Smoke, venv: Path, bounds: Bounds, settings: Settings
    ) -> None:
        self.stored, self.bounds = stored, bounds
        self.history: list[Trial] = []  # every run of the test, and every build that failed
        self._smoke, self._venv, self._progress = smoke, venv, settings.progress
        self._settings = replace(settings, progress=_Aside(settings.progress))
        self._deadline = time.monotonic() + bounds.minutes * 60
        self._asked: dict[tuple[frozenset[object], str], Trial | None] = {}

    def reproduce(self) -> Trial:
        return self._run(Trial(self.stored))

    def draft(self, remedies: Iterable[Remedy], day: str = "") -> UnsavedLock:
        options = Options(as_of=day or None, remedies=tuple(remedies))
        return remake(self.stored, options, self._settings)

    def known(self, changes: Changes) -> Trial | None:
        return self._asked.get((frozenset(changes), ""))

    def trial(self, changes: Changes, day: str = "") -> Trial | None:
        """None if no such environment can be locked or installed."""
        key = (frozenset(changes), day)
        if key not in self._asked:
            planned = self.plan(changes, day)
            self._asked[key] = planned and self._tested(planned)
        found = self._asked[key]
        return found and replace(found, changes=changes)

    def plan(self, changes: Changes, day: str = "") -> Trial | None:
        """The environment that `trial` would test."""
        self._seconds_left()
        earlier = self.stored.lock.request.options.remedies or ()
        try:
            made = self.draft([*earlier, *(change.remedy("on trial") for change in changes)], day)
        except NoSolution as error:
            self._progress.detail(f"no lock has {', '.join(map(str, changes))}: {error.message}")
            return None
        return Trial(made.stored, changes, day)

    def repeat(self, trial: Trial) -> None:
        """Raises Flaky unless the test ends as it did before."""
        if self._run(trial, ", again").passed != trial.passed:
            raise Flaky(
                "the test is flaky: it both passed and failed in one environment",
                hint="make it repeatable: fix its random seeds, and keep it off the network",
            )

    def _tested(self, planned: Trial) -> Trial | None:
        for earlier in self.history:
            if earlier.digest == planned.digest:
                return replace(planned, failure=earlier.failure)
        try:
            return self._run(planned)
        except SurroundingsError as error:
            if not (isinstance(error, BadArchive) or error.where == str(self._venv)):
                raise
            self._progress.step(f"  cannot be installed: {error.message.splitlines()[-1]}")
            return None

    def _run(self, planned: Trial, note: str = "") -> Trial:
        if len(self.history) >= self.bounds.trials:
            message = f"stopped after {self.bounds.trials} trials"
            raise OutOfBounds(message, hint="--max-trials allows more")
        self._seconds_left()
        self._progress.step(f"Trial {len(self.history) + 1}: {planned}{note}")
        trial = replace(planned, failure=self._failure(planned))
        self.history.append(trial)
        self._progress.step(f"  {trial.verdict}")
        if trial.failure:
            self._seconds_left()  # a test that the deadline cut short has not failed
        return trial

    def _failure(self, planned: Trial) -> Clues | None:
        resolution = planned.resolution
        try:
            venv = sync(planned.stored, self._venv, self._settings).venv
        except BuildFailed as error:
            return of_build(_sdist(resolution, error.package), error.log)
        self._settings.progress.step(f"$ {self._smoke}")
        seconds = min(self.bounds.test_seconds, self._seconds_left())
        outcome = self._smoke.run(venv, resolution.system.env, seconds)
        self._progress.detail(outcome.log.rstrip())
        return of_test(outcome, venv, resolution) if outcome.status else None

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            message = f"stopped after {self.bounds.minutes:g} minutes"
            raise OutOfBounds(message, hint="--max-minutes allows more")
        return left


def _sdist(resolution: Resolution, failed: str) -> Package:
    """What failed may be a tool that another sdist is built with."""
    users = (p for p in resolution.packages if any(tool.name == failed for tool in p.build))
    return resolution.package(failed) or next(users)
