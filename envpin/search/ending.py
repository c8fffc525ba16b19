"""How a search ends: with a lock that is saved as it was tested, or with why there is none."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from envpin.base.paths import shown
from envpin.doctor.advice import OWN_MODULE, InstallCommand, advice, meaning
from envpin.environments.host import system_findings
from envpin.failures.known_errors import diagnose
from envpin.failures.logs import excerpt
from envpin.knowledge.error_shapes import Family
from envpin.lockfile import store
from envpin.locking.pipeline import UnsavedLock
from envpin.locking.report import LockReport
from envpin.model.errors import Refusal
from envpin.model.finding import Finding
from envpin.search import report
from envpin.search.fault import Fault
from envpin.search.lab import Lab
from envpin.search.narrowing import Repair
from envpin.search.tester import SCRATCH_PREFIX
from envpin.search.trial import Trial

# The trials' environment is gone by the time that anyone reads a traceback.
_SCRATCH = re.compile(rf"[^\s\"'(]*{SCRATCH_PREFIX}\S*?site-packages[/\\]")
_OF_THE_HOST = (Family.GPU, Family.CARD, Family.STACK)


class Unrepaired(Refusal):
    code = "unrepaired"


@dataclass(frozen=True)
class Found:
    trials: int
    best: Trial  # on which the test passes
    locked: LockReport | None = None  # None: the lock was left alone
    repairs: Sequence[Repair] = ()
    findings: Sequence[Finding] = ()
    written: Sequence[str] = ()  # the files of the source that were edited

    @property
    def rules(self) -> str:
        return report.as_rules(self.repairs, self.best.resolution)


def final_draft(lab: Lab, best: Trial, repairs: Sequence[Repair]) -> UnsavedLock:
    """Return the lock to save: the one that passed, with the reason for each change."""
    changes = (replace(r.change, reason=report.reason(r, to_store=True)) for r in repairs)
    made, previous = lab.draft(tuple(changes)), lab.drafter.job.previous
    is_as_tested = Trial(made.stored).digest == best.digest
    if not is_as_tested or (previous and store.read(previous.folder).lock != previous.lock):
        raise Unrepaired("the lock or the index changed during the search", hint="run it again")
    return made


def untested(lab: Lab, best: Trial) -> Iterator[Finding]:
    """Yield what the test that passed does not show."""
    if imports := lab.tester.only_imports:
        message = f"only imports were tested ({imports}), and not the program itself"
        suggested = shlex.join(lab.drafter.job.spec.suggested)
        hint = "give its command after --" + (f", such as: -- {suggested}" if suggested else "")
        yield Finding("imports-only", "warning", message, hint=hint)
    yield from filter(None, map(lab.tester.still_running.get, best.digest))
    tested = best.resolution.target.platform
    if others := [each for each in best.stored.lock.platforms if each != tested]:
        message = f"the test ran on {tested}, and not on the lock's {', '.join(others)}"
        hint = "run `envpin verify` on those"
        yield Finding("untested-platforms", "warning", message, hint=hint)


def unrepaired(fault: Fault, why: str = "", hint: str = "") -> Unrepaired:
    """Return the error for a fault that is left, with what `doctor` would say of it."""
    failure, resolution = fault.failure, fault.resolution
    findings = system_findings(resolution)
    for found in diagnose(failure, resolution.versions, fault.lab.rules):
        apt = f"on Debian or Ubuntu: apt-get install {' '.join(found.apt)}" if found.apt else ""
        note = Finding("known-issue", "note", found.reason, found.packages, found.advice or apt)
        findings += [] if found.is_warning else [note]
    if cause := failure.cause:
        message = meaning(cause, failure.owner, in_build=bool(failure.sdist))
        findings.append(Finding(cause.family.value, "note", message, failure.named[:1]))
    what = f"{failure.sdist} does not build" if failure.sdist else "the test fails"
    what += f" on Python {fault.trial.python}" if fault.trial.stored.lock.pythons[1:] else ""
    why = (why or _why(fault)) + (
        f". It got furthest with {fault.trial}" * bool(fault.trial.changes)
    )
    log = _SCRATCH.sub(".../", excerpt(failure.log))
    return Unrepaired(f"{what}, and {why}:\n{log}", hint=hint or _hint(fault), findings=findings)


def _why(fault: Fault) -> str:
    failure = fault.failure
    if failure.timed_out:
        return "it did not end in time"
    if failure.family == Family.DATA:
        return "the fault is in its data, not in the environment"
    if fault.cause.family.is_beyond_packages:
        return "no choice of packages can mend that"
    if not (frames := failure.own_frames):
        return "nothing that was tried makes it pass"
    file = Path(fault.lab.tester.folder, frames[-1].path)
    place = shown(file, frames[-1].line)
    if failure.is_undefined_name:
        return f"the fault is in the project's own code at {place}"
    asks_for_name = failure.family == Family.NAME and not failure.raiser
    if failure.is_probably_own or asks_for_name or not failure.cause:
        return (
            f"no other environment that was tried helps, so the fault may be in the code at {place}"
        )
    return "nothing that was tried makes it pass"


def _hint(fault: Fault) -> str:
    """Return what is left for the user to do. It is never what this search could have done."""
    failure, cause = fault.failure, fault.cause
    if failure.timed_out:
        return "if it is meant to run for long, --pass-after SECONDS counts that as passing"
    if cause.family == Family.DATA and cause.name and fault.lab.tester.is_left_out(cause.name):
        return f"trials see only a copy of the project: add --share {shlex.quote(cause.name)}"
    if fault.sdist and fault.sdist.asked and "drop" not in fault.scope.kinds and not failure.cause:
        return f"if the project can do without it, lock with --without {fault.sdist.name}"
    if cause.family.is_beyond_packages or cause.family.is_native or cause.family in _OF_THE_HOST:
        return advice(cause, failure.owner, InstallCommand(str(fault.trial.stored.folder)))
    if cause.family == Family.MODULE and not failure.owner:
        unknown = f"if you know the package that provides {cause.module}, give it with --with"
        return (
            f"{cause.module} is the project's: {OWN_MODULE}" if fault.lacks_own_module else unknown
        )
    is_kept = failure.packages or failure.sdist or cause.family == Family.PYTHON
    if is_kept and "replace" not in fault.scope.kinds:
        return "your own pins and Python were kept: `envpin revive` may change those too"
    if failure.is_undefined_name or "date" not in fault.scope.kinds:
        return (
            "" if is_kept else "no package is in the traceback: the fault may be in the test itself"
        )
    return "if you know when it last worked, give that day with --as-of"
