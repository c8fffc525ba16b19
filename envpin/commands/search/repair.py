"""One run of `repair`: reproduce, explore, narrow, confirm, and only then write the lock."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from envpin.commands.doctor.diagnosis import diagnose
from envpin.commands.lock import pipeline
from envpin.commands.lock.options import applied
from envpin.commands.lock.report import LockReport
from envpin.commands.lock.request import read_spec, request_of, source_of
from envpin.commands.search import report
from envpin.commands.search.clues import Clues
from envpin.commands.search.explore import Explorer
from envpin.commands.search.narrow import Mend, narrowed
from envpin.commands.search.releases import Releases
from envpin.commands.search.smoke import chosen_smoke
from envpin.commands.search.trials import Bounds, Lab, OutOfBounds, Trial
from envpin.environments.host import host_resolution, resolution_digest, system_findings
from envpin.environments.logs import excerpt
from envpin.knowledge.rules.book import RuleBook
from envpin.knowledge.rules.loading import load_rules
from envpin.lockfile import store
from envpin.model.errors import EnvpinError, InputError, Refusal
from envpin.model.finding import Finding
from envpin.model.lock import Remedy, StoredLock
from envpin.model.names import name_of
from envpin.model.settings import Settings

_ROUNDS_AGAINST_CHANCE = 3


class Unrepaired(Refusal):
    code = "unrepaired"


class Interrupted(EnvpinError):
    exit_status = 130
    code = "interrupted"


@dataclass(frozen=True)
class Repaired:
    trials: int
    locked: LockReport | None = None  # None: the test passed, and the lock was left alone
    mends: Sequence[Mend] = ()
    rules: str = ""


def repair(
    stored: StoredLock,
    script: Path | None,
    words: Sequence[str],
    bounds: Bounds,
    settings: Settings,
) -> Repaired:
    """Whatever it raises before its last step, the lock is as it was."""
    with TemporaryDirectory(prefix="envpin-repair-", ignore_cleanup_errors=True) as scratch:
        smoke = chosen_smoke(stored.lock, script, words, Path(scratch))
        lab = Lab(stored, smoke, Path(scratch, "env").absolute(), bounds, settings)
        try:
            first = lab.reproduce()
            if not first.failure:
                return Repaired(len(lab.history))
            best, mends = _search(lab, first, first.failure, settings)
            made = _final_draft(lab, best, mends)
        except KeyboardInterrupt:
            raise _with_history(Interrupted("interrupted"), lab) from None
        except EnvpinError as error:
            raise _with_history(error, lab) from None
    locked, _ = pipeline.save(made)
    return Repaired(len(lab.history), locked, mends, report.as_rules(mends, best.resolution))


def _search(lab: Lab, first: Trial, failure: Clues, settings: Settings) -> tuple[Trial, list[Mend]]:
    rules = _rules(lab.stored)
    is_own = not (failure.frames or failure.sdist)
    if is_own and failure.error.startswith(("SyntaxError", "IndentationError", "TabError")):
        raise _unrepaired(first, rules, f"Python {lab.stored.lock.python} cannot read it")
    if not failure.sdist:
        lab.repeat(first)
    with closing(Releases(lab.stored, settings)) as releases:
        passing = Explorer(lab, releases, rules).passing(first)
        if passing is None:
            raise _unrepaired(_furthest(lab.history), rules, "nothing that was tried makes it pass")
        best, mends = narrowed(lab, releases, passing)
    lab.repeat(best)
    for _ in range(0 if failure.is_steady else _ROUNDS_AGAINST_CHANCE - 1):
        lab.repeat(first)
        lab.repeat(best)
    return best, mends


def _rules(stored: StoredLock) -> RuleBook:
    """The rules that the lock uses. Its source must be as it was, or a trial would change more."""
    source, request = source_of(stored), stored.lock.request
    spec = read_spec(source, request.options, request.committed)
    if request_of(source, spec, request.options, stored.folder).digest != request.digest:
        raise InputError(
            f"{request.source} has changed since it was locked",
            where=str(stored.folder),
            hint=f"lock it again first: envpin lock {shlex.quote(str(stored.folder))}",
        )
    files = applied(spec, request.options, stored.folder).rule_files
    return load_rules(files, builtin=request.options.rules is not False)


def _final_draft(lab: Lab, best: Trial, mends: Sequence[Mend]) -> pipeline.UnsavedLock:
    found = [mend.change.remedy(report.reason(mend)) for mend in mends]
    earlier = lab.stored.lock.request.options.remedies or ()
    kept = [old for old in earlier if not any(_replaces(new, old) for new in found)]
    made = lab.draft([*kept, *found])
    is_as_tested = resolution_digest(host_resolution(made.stored.lock)) == best.digest
    if not is_as_tested or store.read(lab.stored.folder).lock != lab.stored.lock:
        raise Unrepaired("the lock or the index changed during the search", hint="run it again")
    return made


def _replaces(new: Remedy, old: Remedy) -> bool:
    """A new upper bound was found within the old one, which then says nothing more."""
    slots = {(each.kind, each.package, name_of(each.requirement)) for each in (new, old)}
    return len(slots) == 1 and "<" in new.requirement and "<" in old.requirement


def _furthest(failed: Sequence[Trial]) -> Trial:
    """The first to get furthest through the test: its fault is the one that is left to solve."""

    def progress(trial: Trial) -> tuple[bool, bool, tuple[int, ...]]:
        assert trial.failure
        lines = trial.failure.lines
        return not trial.failure.sdist, not lines, lines  # with no traceback, it ran to its end

    return max((trial for trial in failed if trial.failure), key=progress)


def _unrepaired(trial: Trial, rules: RuleBook, why: str) -> Unrepaired:
    failure, findings = trial.failure, system_findings(trial.resolution)
    assert failure
    for found in diagnose(failure.log, trial.resolution.versions, rules).diagnoses:
        apt = f"on Debian or Ubuntu: apt-get install {' '.join(found.apt)}" if found.apt else ""
        findings.append(
            Finding("known-issue", "note", found.reason, found.packages, found.advice or apt)
        )
    if failure.module and not (failure.symbol or failure.owner):
        hint = f"if you know the package that provides {failure.module}, lock again with --with"
    elif failure.frames or failure.sdist:
        hint = "your own pins and Python were kept: if the test is right, try --with or --python"
    else:
        hint = "no package is in the traceback, so the fault may be in the test itself"
    what = f"{failure.sdist} does not build" if failure.sdist else "the test fails"
    if trial.changes or trial.day:
        why += f". It got furthest with {trial}"
    return Unrepaired(f"{what}, and {why}:\n{excerpt(failure.log)}", hint=hint, findings=findings)


def _with_history(error: EnvpinError, lab: Lab) -> EnvpinError:
    lock, history = lab.stored.lock, lab.history
    error.report = {
        "python": lock.python,
        "packages": host_resolution(lock).versions,
        "changed": False,
        "trials": len(history),
    }
    if history:
        lines = dict.fromkeys(f"{trial}: {trial.verdict}" for trial in history)
        message = "\n".join(["the lock is unchanged. These were tried:", *lines])
        error.findings = (Finding("tried", "note", message), *error.findings)
    passed = [trial for trial in history if trial.passed]
    if passed and isinstance(error, OutOfBounds | Interrupted):
        message = f"the test passed with {passed[-1]}, which may be more than it needs"
        error.findings += (Finding("partial-repair", "warning", message),)
    return error
