"""Runs experiments: locks in memory, tests the result, and remembers how each ended."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from envpin.base.scratch import scratch_folder
from envpin.environments.host import host_resolution
from envpin.environments.stage import Stage, TestOptions
from envpin.index.client import Index
from envpin.locking.pipeline import UnsavedLock
from envpin.model.change import Changes
from envpin.model.errors import BadArchive, EnvpinError, NoSolution, Refusal, SurroundingsError
from envpin.model.finding import Finding
from envpin.model.settings import Aside, Settings
from envpin.releases.reader import ReleaseReader
from envpin.search.drafts import Drafter
from envpin.search.elimination import must_fail_as
from envpin.search.releases import Releases
from envpin.search.tester import SCRATCH_PREFIX, Tester
from envpin.search.trial import Trial


@dataclass(frozen=True)
class Bounds:
    trials: int
    minutes: float


class OutOfBounds(Refusal):
    code = "out-of-bounds"


class Flaky(Refusal):
    code = "flaky"


class Interrupted(EnvpinError):
    exit_status = 130
    code = "interrupted"


@contextmanager
def open_lab(
    drafter: Drafter, test: TestOptions, bounds: Bounds, settings: Settings
) -> Iterator[Lab]:
    """Open a lab. Whatever stops the search in it, the error lists what was tried."""
    lab = None
    try:
        with (
            scratch_folder(SCRATCH_PREFIX) as scratch,
            closing(Index(settings, drafter.job.spec.indexes)) as index,
        ):
            yield (lab := Lab(drafter, test, scratch, index, bounds, settings))
    except (KeyboardInterrupt, EnvpinError) as stop:
        error = stop if isinstance(stop, EnvpinError) else Interrupted("interrupted")
        raise (_with_history(error, lab) if lab else error) from None


class Lab:
    """No environment is tested twice, except by `repeat`. Nothing here writes the lock."""

    def __init__(
        self,
        drafter: Drafter,
        test: TestOptions,
        scratch: Path,
        index: Index,
        bounds: Bounds,
        settings: Settings,
    ) -> None:
        self.index, self.rules, self.today = index, drafter.rules(), settings.today
        self.history: list[Trial] = []  # every run of the test, and every build that failed
        self._bounds, self._progress = bounds, settings.progress
        self._settings = replace(settings, progress=Aside(settings.progress))
        test = test.or_recorded(drafter.request.options.test, drafter.job.folder)
        timed = replace(self._settings, seconds_left=self._seconds_left)
        self.tester = Tester(Stage(test, drafter.source_path, scratch), scratch, timed)
        self.with_wheels: Trial | None = None  # no lock may compile what this one does not
        self._deadline = time.monotonic() + bounds.minutes * 60
        self._reader = ReleaseReader(index)
        self.start_from(drafter)

    def start_from(self, drafter: Drafter, title: str = Trial.title) -> None:
        """Make changes to this drafter's lock from now on."""
        self.drafter, self._title = drafter, title
        self._plans: dict[frozenset[object], Trial | NoSolution] = {}
        self._results: dict[frozenset[object], Trial | None] = {}

    def releases(self, trial: Trial) -> Releases:
        return Releases(self.index, self._reader, trial, self.drafter.changes)

    def draft(self, changes: Changes) -> UnsavedLock:
        return self.drafter.draft(changes, self._settings)

    def lock(self, changes: Changes) -> Trial:
        """Return the lock with these changes, untested. Raise NoSolution if there is none."""
        if (key := frozenset(changes)) not in self._plans:
            try:
                self._plans[key] = Trial(self.draft(changes).stored, title=self._title)
            except NoSolution as error:
                self._progress.detail(f"no lock has {', '.join(map(str, changes))}: {error}")
                self._plans[key] = error
        if isinstance(found := self._plans[key], NoSolution):
            raise found
        return replace(found, changes=changes)

    def plan(self, changes: Changes) -> Trial | None:
        """As `lock`, but return None if no lock has all the changes."""
        try:
            planned = self.lock(changes)
        except NoSolution:
            return None
        is_unmet = any(each.name in planned.resolution.native.unmet for each in changes)
        is_compiling = self.with_wheels and planned.lost_wheels(self.with_wheels)
        return None if is_unmet or is_compiling else planned

    def begin(self, trial: Trial) -> Trial:
        """Test a lock that is made already. Failing to install it is an error."""
        self._plans[frozenset(trial.changes)] = trial
        done = self._results[frozenset(trial.changes)] = self._run(trial)
        return done

    def known(self, changes: Changes) -> Trial | None:
        return self._results.get(frozenset(changes))

    def trial(self, changes: Changes, *, may_predict: bool = False) -> Trial | None:
        """Test the lock with these changes. Return None if it cannot be locked or installed.

        With `may_predict`, a lock that must fail as an earlier one did is not installed.
        """
        if (key := frozenset(changes)) not in self._results:
            self._seconds_left()
            if not (planned := self.plan(changes)):
                return None
            for earlier in self.history if may_predict else ():
                if must_fail_as(planned, earlier, self.releases(earlier)):
                    return planned.ended_as(earlier)
            same = next((each for each in self.history if each.digest == planned.digest), None)
            self._results[key] = planned.ended_as(same) if same else self._run_if_possible(planned)
        found = self._results[key]
        return found and replace(found, changes=changes)

    def repeat(self, trial: Trial) -> None:
        """Run a trial again, and raise Flaky unless it ends as it did before."""
        if self._run(trial, ", again").passed != trial.passed:
            raise Flaky(
                "the test is flaky: it both passed and failed in one environment",
                hint="make it repeatable: fix its random seeds, and keep it off the network",
            )

    def _run_if_possible(self, planned: Trial) -> Trial | None:
        try:
            return self._run(planned)
        except SurroundingsError as error:
            is_other_python = planned.stored.lock.python != self.history[0].stored.lock.python
            is_about_packages = isinstance(error, BadArchive) or SCRATCH_PREFIX in error.where
            if not (is_other_python or is_about_packages):
                raise
            self._progress.step(f"  cannot be installed: {error.message.splitlines()[-1]}")
            return None

    def _run(self, planned: Trial, note: str = "") -> Trial:
        if len(self.history) >= self._bounds.trials:
            message = f"stopped after {self._bounds.trials} trials"
            raise OutOfBounds(message, hint="--max-trials allows more")
        self._seconds_left()
        self._progress.step(f"Trial {len(self.history) + 1}: {planned}{note}")
        part, failure = self.tester.test(planned.stored, self._seconds_left)
        self.history.append(trial := replace(planned, failure=failure, part=part))
        self._progress.step(f"  {trial.verdict}")
        if failure:
            self._seconds_left()  # a test that the deadline cut short has not failed
        return trial

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            message = f"stopped after {self._bounds.minutes:g} minutes"
            raise OutOfBounds(message, hint="--max-minutes allows more")
        return left


def _with_history(error: EnvpinError, lab: Lab) -> EnvpinError:
    history = lab.history
    if lock := lab.drafter.kept:
        error.report = {"python": lock.python, "packages": host_resolution(lock).versions}
    error.report |= {"changed": False, "trials": len(history)}
    if history:
        lines = dict.fromkeys(f"{trial}: {trial.verdict}" for trial in history)
        message = "\n".join(["nothing that was tried is kept:", *lines])
        error.findings = (Finding("tried", "note", message), *error.findings)
    passed = [trial for trial in history[1:] if trial.passed]
    if passed and isinstance(error, OutOfBounds | Interrupted):
        message = f"the test passed with {passed[-1]}, which may be more than it needs"
        error.findings += (Finding("partial-repair", "warning", message),)
    return error
