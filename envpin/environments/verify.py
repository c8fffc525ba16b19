"""Builds a throwaway environment from a lock, and tests it."""

from __future__ import annotations

import json
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from envpin.distributions.core import read_core_metadata
from envpin.environments.compare import differences
from envpin.environments.errors import SmokeFailed
from envpin.environments.host import Choice, project_folder, system_findings
from envpin.environments.logs import excerpt
from envpin.environments.process import SCRIPTS, Outcome, call, isolated_variables
from envpin.environments.sandbox import Sandbox
from envpin.environments.smoke import as_script, default_test
from envpin.environments.sync import sync
from envpin.environments.via_conda import conda_sandbox
from envpin.environments.via_docker import docker_sandbox
from envpin.lockfile.store import altered_files
from envpin.model.errors import HashMismatch, InputError, Refusal
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Resolution, StoredLock
from envpin.model.release import Metadata
from envpin.model.settings import Settings

_MARK = "envpin-installed "


@dataclass(frozen=True)
class Verified:
    resolution: Resolution
    test: str  # what passed, in words
    findings: tuple[Finding, ...]


def verify(
    stored: StoredLock,
    settings: Settings,
    *,
    via: str = "venv",
    smoke: Path | None = None,
    command: Sequence[str] = (),
    choice: Choice | None = None,
) -> Verified:
    """Raises Refusal for a wrong hash, a failed build or test, or metadata unlike the lock."""
    choice = choice or Choice()
    if smoke and command:
        raise InputError("give the test as --smoke FILE or as a command after --, not both")
    if via != "venv" and (choice.saved or not choice.native):
        raise InputError(f"--via {via} takes neither --from nor --no-native")
    make = {"venv": _venv_sandbox, "conda": conda_sandbox, "docker": docker_sandbox}[via]
    findings = [
        Finding("edited", "warning", f"{name} is not as the lock rendered it", hint="lock again")
        for name in altered_files(stored)
    ]
    try:
        with (
            TemporaryDirectory(prefix="envpin-verify-", ignore_cleanup_errors=True) as scratch,
            make(stored, choice, Path(scratch), settings) as sandbox,
        ):
            test = _test(sandbox, stored.lock, smoke, command, Path(scratch), settings)
    except HashMismatch as error:
        finding = Finding(error.code, "error", error.message, (), error.hint, error.where)
        message = "a file does not have its locked hash"
        raise Refusal(message, findings=[*findings, finding]) from None
    except Refusal as error:
        error.findings += tuple(findings)
        raise
    if not test:
        message = "nothing was run: the lock has no smoke test, and names no module to import"
        findings.append(Finding("no-smoke-test", "warning", message, hint="give --smoke FILE"))
    return Verified(sandbox.resolution, test, (*findings, *sandbox.findings))


def _test(
    sandbox: Sandbox,
    lock: Lock,
    given: Path | None,
    command: Sequence[str],
    scratch: Path,
    settings: Settings,
) -> str:
    folder = scratch / "test"
    folder.mkdir(mode=0o755)
    unlike = differences(sandbox.resolution, _installed(sandbox, folder))
    code, test = default_test(lock, sandbox.resolution, has_project=sandbox.has_project)
    script = folder / "envpin_smoke.py"
    script.write_text(code, encoding="utf-8")
    if given:
        script, test = as_script(given, folder), str(given)
    if test := shlex.join(command) or test:
        settings.progress.step("Running the smoke test")
        outcome = sandbox.run_here(command) if command else sandbox.run(script)
        if outcome.status:
            raise SmokeFailed(
                f"the smoke test failed ({outcome.ending}):\n{excerpt(outcome.log)}",
                hint="-v shows all of its output, and `envpin repair` looks for pins that pass",
                findings=[*sandbox.findings, *system_findings(sandbox.resolution), *unlike],
            )
    if unlike:
        raise Refusal("the environment does not match the lock", findings=unlike)
    return test


def _installed(sandbox: Sandbox, folder: Path) -> list[Metadata]:
    outcome = sandbox.run(Path(shutil.copy(SCRIPTS / "list_installed.py", folder)))
    lines = [line for line in outcome.log.splitlines() if line.startswith(_MARK)]
    if not lines:
        raise Refusal(f"Python does not start in the environment:\n{excerpt(outcome.log)}")
    return [read_core_metadata(text.encode()) for text in json.loads(lines[-1][len(_MARK) :])]


@contextmanager
def _venv_sandbox(
    stored: StoredLock, choice: Choice, scratch: Path, settings: Settings
) -> Iterator[Sandbox]:
    synced = sync(stored, scratch / "env", settings, choice)
    venv, resolution = synced.venv, synced.resolution
    variables = venv.activated(isolated_variables() | dict(resolution.system.env))
    work = scratch / "work"
    work.mkdir()

    def run(script: Path) -> Outcome:
        return call([venv.python, script], settings.progress, variables=variables, cwd=work)

    def run_here(words: Sequence[str]) -> Outcome:
        command = [venv.program(words[0], variables), *words[1:]]
        return call(command, settings.progress, variables=variables)

    yield Sandbox(resolution, run, run_here, synced.findings, project_folder(stored) is not None)
