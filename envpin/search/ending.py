"""How a search ends: with a lock that is saved as it was tested, or with why there is none."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from envpin.doctor.advice import Installer, explained
from envpin.doctor.diagnosis import diagnose
from envpin.environments.host import host_resolution, resolution_digest, system_findings
from envpin.environments.logs import excerpt
from envpin.lockfile import store
from envpin.locking import pipeline
from envpin.locking.report import LockReport
from envpin.model.errors import EnvpinError, Refusal
from envpin.model.finding import Finding
from envpin.model.lock import Remedy
from envpin.search import report
from envpin.search.narrow import Mend
from envpin.search.places import SCRATCH_PREFIX
from envpin.search.trials import Lab, OutOfBounds, Trial

# The trials' environment is gone by the time that anyone reads a traceback.
_SCRATCH = re.compile(rf"[^\s\"'(]*{SCRATCH_PREFIX}\S*?site-packages[/\\]")


class Unrepaired(Refusal):
    code = "unrepaired"


class Interrupted(EnvpinError):
    exit_status = 130
    code = "interrupted"


@dataclass(frozen=True)
class Found:
    trials: int
    best: Trial  # on which the test passes
    locked: LockReport | None = None  # None: the lock was left alone
    mends: Sequence[Mend] = ()
    findings: Sequence[Finding] = ()

    @property
    def rules(self) -> str:
        return report.as_rules(self.mends, self.best.resolution)


def final_draft(lab: Lab, best: Trial, remedies: Sequence[Remedy]) -> pipeline.UnsavedLock:
    made, previous = lab.draft(remedies), lab.drafter.job.previous
    is_as_tested = resolution_digest(host_resolution(made.stored.lock)) == best.digest
    if not is_as_tested or (previous and store.read(previous.folder).lock != previous.lock):
        raise Unrepaired("the lock or the index changed during the search", hint="run it again")
    return made


@contextmanager
def telling_trials(lab: Lab) -> Iterator[None]:
    """Whatever stops the search, the error lists what was tried."""
    try:
        yield
    except KeyboardInterrupt:
        raise _with_history(Interrupted("interrupted"), lab) from None
    except EnvpinError as error:
        raise _with_history(error, lab) from None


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


def furthest(failed: Sequence[Trial]) -> Trial:
    """The first to get furthest through the test: its fault is the one that is left to solve."""

    def progress(trial: Trial) -> tuple[bool, bool, list[int]]:
        assert trial.failure
        lines = [place.line for place in trial.failure.reach]
        return not trial.failure.sdist, not lines, lines  # with no traceback, it ran to its end

    return max((trial for trial in failed if trial.failure), key=progress)


def unrepaired(lab: Lab, trial: Trial, why: str, hint: str) -> Unrepaired:
    """With what `doctor` would say of the trial's failure."""
    failure, resolution = trial.failure, trial.resolution
    assert failure
    findings = system_findings(resolution)
    for found in diagnose(failure.log, resolution.versions, lab.rules).diagnoses:
        apt = f"on Debian or Ubuntu: apt-get install {' '.join(found.apt)}" if found.apt else ""
        findings.append(
            Finding("known-issue", "note", found.reason, found.packages, found.advice or apt)
        )
    if cause := failure.cause:
        installer = Installer(str(trial.stored.folder))
        meaning, remedy = explained(cause, failure.owner, installer, in_build=bool(failure.sdist))
        is_users = cause.family.is_beyond_packages or cause.family.is_native
        hint = remedy if is_users or not hint else hint
        findings.append(Finding(cause.family.value, "note", meaning, failure.named[:1]))
    what = f"{failure.sdist} does not build" if failure.sdist else "the test fails"
    if trial.adjustments:
        why += f". It got furthest with {trial}"
    shown = _SCRATCH.sub(".../", excerpt(failure.log))
    return Unrepaired(f"{what}, and {why}:\n{shown}", hint=hint, findings=findings)
