"""Runs experiments: lock in memory, change the one environment to match, and test it."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from envpin.environments.errors import BuildFailed
from envpin.environments.host import host_resolution, resolution_digest
from envpin.environments.sync import sync
from envpin.index.client import Index
from envpin.locking.pipeline import UnsavedLock
from envpin.model.errors import BadArchive, NoSolution, Refusal, SurroundingsError
from envpin.model.lock import Package, Remedy, Resolution, StoredLock
from envpin.model.settings import Progress, Settings
from envpin.search.adjustment import Adjustments
from envpin.search.clues import Clues, of_build, of_test
from envpin.search.drafts import Drafter
from envpin.search.places import SCRATCH_PREFIX
from envpin.search.releases import Releases
from envpin.search.smoke import Smoke

_SHOWN = 10  # adjustments, in the name of a trial


@dataclass(frozen=True)
class Bounds:
    trials: int
    minutes: float


class OutOfBounds(Refusal):
    code = "out-of-bounds"


class Flaky(Refusal):
    code = "flaky"


@dataclass(frozen=True)
class Trial:
    stored: StoredLock
    adjustments: Adjustments = ()
    failure: Clues | None = None
    title: str = "the lock as it is"  # while it has no adjustments

    def __str__(self) -> str:
        parts = list(map(str, self.adjustments))
        more = f" and {len(parts) - _SHOWN} more" if len(parts) > _SHOWN else ""
        return ", ".join(parts[:_SHOWN]) + more or self.title

    @property
    def day(self) -> str:
        """The date that replaced the lock's own, if any."""
        return next((each.name for each in self.adjustments if each.kind == "date"), "")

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

    def lost_wheels(self, before: Trial) -> list[Package]:
        """What has to be compiled here, and did not `before`."""
        compiled = {package.name for package in before.resolution.packages if package.compiles}
        return [p for p in self.resolution.packages if p.compiles and p.name not in compiled]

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


@contextmanager
def open_lab(drafter: Drafter, smoke: Smoke, bounds: Bounds, settings: Settings) -> Iterator[Lab]:
    with (
        TemporaryDirectory(prefix=SCRATCH_PREFIX, ignore_cleanup_errors=True) as scratch,
        closing(Index(settings, drafter.job.spec.indexes)) as index,
    ):
        yield Lab(drafter, smoke, Path(scratch).absolute(), index, bounds, settings)


class Lab:
    """No environment is tested twice, except by `repeat`. Nothing here writes the lock."""

    def __init__(
        self,
        drafter: Drafter,
        smoke: Smoke,
        scratch: Path,
        index: Index,
        bounds: Bounds,
        settings: Settings,
    ) -> None:
        self.bounds, self.rules = bounds, drafter.rules()
        self.history: list[Trial] = []  # every run of the test, and every build that failed
        self._smoke, self._scratch, self.index = smoke, scratch, index
        self._progress = settings.progress
        self._settings = replace(settings, progress=_Aside(settings.progress))
        self._deadline = time.monotonic() + bounds.minutes * 60
        self.start_from(drafter)

    def start_from(self, drafter: Drafter, title: str = Trial.title) -> None:
        """From now on, adjustments are to this drafter's lock."""
        self.drafter, self._title = drafter, title
        self._plans: dict[frozenset[object], Trial | None] = {}
        self._results: dict[frozenset[object], Trial | None] = {}

    def releases(self, trial: Trial) -> Releases:
        return Releases(self.index, trial.stored.lock, self.drafter.remedies)

    def draft(self, remedies: Sequence[Remedy]) -> UnsavedLock:
        return self.drafter.draft(remedies, self._settings)

    def begin(self, trial: Trial) -> Trial:
        """Tests a lock that is made already. Failing to install it is an error."""
        done = self._run(trial)
        self._plans[frozenset(trial.adjustments)] = trial
        self._results[frozenset(trial.adjustments)] = done
        return done

    def known(self, adjustments: Adjustments) -> Trial | None:
        return self._results.get(frozenset(adjustments))

    def trial(self, adjustments: Adjustments) -> Trial | None:
        """None if no such environment can be locked or installed."""
        key = frozenset(adjustments)
        if key not in self._results:
            self._seconds_left()
            planned = self.plan(adjustments)
            self._results[key] = planned and self._tested(planned)
        found = self._results[key]
        return found and replace(found, adjustments=adjustments)

    def plan(self, adjustments: Adjustments) -> Trial | None:
        """The environment that `trial` would test."""
        key = frozenset(adjustments)
        if key not in self._plans:
            try:
                made = self.draft([each.remedy("on trial") for each in adjustments])
                planned = Trial(made.stored, title=self._title)
                unmet = {*planned.resolution.native.unmet} & {each.name for each in adjustments}
                self._plans[key] = None if unmet else planned
            except NoSolution as error:
                asked = ", ".join(map(str, adjustments))
                self._progress.detail(f"no lock has {asked}: {error.message}")
                self._plans[key] = None
        found = self._plans[key]
        return found and replace(found, adjustments=adjustments)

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
            is_other_python = planned.stored.lock.python != self.history[0].stored.lock.python
            is_about_packages = isinstance(error, BadArchive) or error.where == str(self._venv)
            if not (is_other_python or is_about_packages):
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

    @property
    def _venv(self) -> Path:
        return self._scratch / "env"

    def _failure(self, planned: Trial) -> Clues | None:
        resolution = planned.resolution
        try:
            venv = sync(planned.stored, self._venv, self._settings).venv
        except BuildFailed as error:
            return of_build(_sdist(resolution, error.package), error.log)
        smoke = self._smoke.ready((self.history or [planned])[0].stored, self._scratch)
        self._settings.progress.step(f"$ {smoke}")
        outcome = smoke.run(venv, resolution.system.env, self._seconds_left())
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
