"""What the three ways to verify a lock have in common."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from envpin.environments.process import Outcome
from envpin.environments.runner import SmokeTest, TestResult, run_test
from envpin.environments.venv import Venv
from envpin.failures.logs import excerpt
from envpin.model.errors import EnvpinError, HashMismatch, InputError, Refusal, SurroundingsError
from envpin.model.finding import Finding
from envpin.model.lock import Resolution, StoredLock
from envpin.model.settings import Settings
from envpin.outputs.pins import check_addresses
from envpin.outputs.plan import MAIN

_NETWORK_FAULTS = (
    *("Could not resolve", "Temporary failure", "Failed to establish", "no such host"),
    *("Connection refused", "connection refused", "Read timed out", "i/o timeout"),
    *("CERTIFICATE_VERIFY_FAILED", "Download error", "toomanyrequests", "No space left"),
)


@dataclass(frozen=True)
class Sandbox:
    """An environment that is ready to test."""

    resolution: Resolution
    run: Callable[
        [SmokeTest], TestResult
    ]  # a script in a scratch folder, a command in the current one
    findings: tuple[Finding, ...] = ()
    has_project: bool = False
    venv: Venv | None = None  # if it is on this machine
    variables: Mapping[str, str] = field(default_factory=dict)  # that activate it
    own_test: SmokeTest | None = None  # the recorded test, if the sandbox has its own copy


def local_runner(
    venv: Venv, variables: Mapping[str, str], scratch: Path, settings: Settings
) -> Callable[[SmokeTest], TestResult]:
    """Return the `run` of a sandbox whose environment is on this machine."""
    (work := scratch / "work").mkdir()

    def run(test: SmokeTest) -> TestResult:
        folder = work if test.script else Path.cwd()
        return run_test(test.words, venv, folder, settings.progress, variables=variables)

    return run


def rendered_file(stored: StoredLock, name: str, settings: Settings) -> Path:
    """Return the lock's file that another tool will build, after checking its hashes and hosts."""
    if settings.offline:
        raise InputError(f"building {name} needs the network, so --offline cannot be given")
    check_addresses(stored.lock, settings)
    for path in (stored.folder / name, stored.folder / MAIN):
        if not path.is_file():
            raise InputError("this file is missing", where=str(path), hint="lock again")
    listed = (stored.folder / MAIN).read_text(errors="replace")
    for file in (f for r in stored.lock.resolutions for p in r.packages for f in p.files):
        if file.sha256 not in listed:
            raise HashMismatch(f"the lock and {MAIN} disagree on the hash of {file.name}")
    return (stored.folder / name).absolute()


def failure(what: str, outcome: Outcome) -> EnvpinError:
    """Return the error for a tool's failure, blaming the lock or the surroundings by its log."""
    message = f"{what} failed ({outcome.ending}):\n{excerpt(outcome.log)}"
    if "DO NOT MATCH THE HASHES" in outcome.log:
        return HashMismatch(message)
    is_outside = any(sign in outcome.log for sign in _NETWORK_FAULTS)
    return (SurroundingsError if is_outside else Refusal)(message, hint="-v shows the whole log")
