"""Builds a throwaway environment from a lock, and tests it."""

from __future__ import annotations

import base64
import json
import os
import shlex
import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from packaging.version import InvalidVersion, Version

from envpin.base.scratch import scratch_folder
from envpin.distributions.core import read_core_metadata
from envpin.environments.host import InstallChoice, project_folder, system_findings
from envpin.environments.process import SCRIPTS
from envpin.environments.runner import SmokeTest, TestResult, Verdict, default_test, given_test
from envpin.environments.sandbox import Sandbox, local_runner
from envpin.environments.stage import Stage, TestOptions
from envpin.environments.sync import sync
from envpin.environments.venv import no_such_command
from envpin.environments.via_conda import conda_sandbox
from envpin.environments.via_docker import docker_sandbox
from envpin.failures.logs import excerpt
from envpin.lockfile.recording import runnable
from envpin.lockfile.store import altered_files
from envpin.model.errors import HashMismatch, InputError, Refusal
from envpin.model.finding import Finding
from envpin.model.lock import Package, Resolution, StoredLock
from envpin.model.names import name_of, normalise
from envpin.model.release import Metadata
from envpin.model.requirement import admits, parse
from envpin.model.settings import Settings

_MARK = "envpin-installed "


class SmokeFailed(Refusal):
    code = "smoke-failed"


@dataclass(frozen=True)
class Verified:
    resolution: Resolution
    test: str  # what passed, in words
    findings: tuple[Finding, ...]


def verify(
    stored: StoredLock,
    options: TestOptions,
    settings: Settings,
    *,
    via: str = "venv",
    choice: InstallChoice | None = None,
    uses_recorded: bool = True,
) -> Verified:
    """Build a throwaway environment of the lock, and run its test there.

    The lock's recorded command, which the user did not type just now, runs in a copy of the files.
    Raises Refusal for a wrong hash, a failed build or test, or metadata unlike the lock.
    """
    choice, recorded = choice or InstallChoice(), stored.lock.request.options.test
    if via != "venv" and not choice.native:
        raise InputError(f"--via {via} takes no --no-native")
    if via == "conda" and choice.saved:
        raise InputError("--via conda takes no --from")
    make = {"venv": _venv_sandbox, "conda": conda_sandbox, "docker": docker_sandbox}[via]
    findings = [
        Finding("edited", "warning", f"{name} is not as the lock rendered it", hint="lock again")
        for name in altered_files(stored)
    ]
    try:
        with scratch_folder("envpin-verify-") as scratch:
            (scripts := scratch / "test").mkdir(mode=0o755)
            given, stage = given_test(options.words, options.script, scripts), None
            if recorded and uses_recorded and not given and via != "docker":
                options = options.or_recorded(recorded, stored.folder)
                stage = Stage(options, project_folder(stored), scratch)
                given, stored = stage.given, stage.prepare(stored)
                given = given and replace(given, title=shlex.join(recorded.command))
            elif recorded and not given and via == "docker":
                runnable(recorded, stored.folder)  # to say, before the build, what it lacks
            with make(stored, choice, scratch, settings) as sandbox:
                given = given or sandbox.own_test
                test = given or default_test(
                    stored.lock, sandbox.resolution, scripts, has_project=sandbox.has_project
                )
                run = (
                    partial(_run_staged, stage, stored, sandbox, settings) if stage else sandbox.run
                )
                _check(sandbox, test, run, scripts, settings)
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
    elif not (given or stored.lock.smoke):
        message, hint = "only imports were tested", "give a command after --, or --smoke FILE"
        findings.append(Finding("imports-only", "note", message, hint=hint))
    return Verified(sandbox.resolution, test.title if test else "", (*findings, *sandbox.findings))


def _run_staged(
    stage: Stage, stored: StoredLock, sandbox: Sandbox, settings: Settings, test: SmokeTest
) -> TestResult:
    assert sandbox.venv
    variables, project = dict(sandbox.variables), stored.lock.project
    if project and (folder := project_folder(stored)) and not sandbox.has_project:
        variables["PYTHONPATH"] = os.pathsep.join(str(folder / root) for root in project.roots)
    return stage.run(test, sandbox.venv, variables, settings.progress)


def _check(
    sandbox: Sandbox,
    test: SmokeTest | None,
    run: Callable[[SmokeTest], TestResult],
    scripts: Path,
    settings: Settings,
) -> None:
    """Raise unless the test passes and the environment matches the lock."""
    unlike = _differences(sandbox.resolution, _installed(sandbox, scripts))
    if test:
        settings.progress.step("Running the test")
        result = run(test)
        if result.verdict is Verdict.NOT_FOUND:
            raise no_such_command(result.program)
        if note := result.still_running:
            settings.progress.notice(note)
        if not result.passed:
            raise SmokeFailed(
                f"the smoke test failed ({result.reason}):\n{excerpt(result.log)}",
                hint=_hint(result),
                findings=[*sandbox.findings, *system_findings(sandbox.resolution), *unlike],
            )
    if unlike:
        raise Refusal("the environment does not match the lock", findings=unlike)


def _hint(result: TestResult) -> str:
    if result.verdict in (Verdict.HOST_PROGRAM, Verdict.NO_PYTHON):
        return "add the tool's package to the lock with --with, or start the test with `python`"
    return "-v shows all of its output, and `envpin repair` looks for pins that pass"


def _installed(sandbox: Sandbox, folder: Path) -> list[Metadata]:
    """Ask the sandbox's own Python what it has, since its files may be in a container."""
    script = Path(shutil.copy(SCRIPTS / "list_installed.py", folder))
    log = sandbox.run(SmokeTest(("python", str(script)), script.name, script)).log
    if not (lines := [line for line in log.splitlines() if line.startswith(_MARK)]):
        raise Refusal(f"Python does not start in the environment:\n{excerpt(log)}")
    listed = zlib.decompress(base64.b64decode(lines[-1].removeprefix(_MARK)))
    return [read_core_metadata(text.encode()) for text in json.loads(listed)]


def _differences(resolution: Resolution, installed: Sequence[Metadata]) -> list[Finding]:
    """Return an error for each locked package that is missing, different or lacks a dependency.

    Distributions beyond the lock are allowed: conda and base images bring their own.
    """
    findings: list[Finding] = []
    for package in resolution.packages:
        found = [metadata for metadata in installed if normalise(metadata.name) == package.name]
        # A repository's or a folder's version may come from a tool that locking did not run.
        same = [m for m in found if not package.files or _is_same(m.version, package.version)]
        if same:
            findings += _unmet(package, same[0], resolution)
        else:
            what = f"{found[0].version} is installed" if found else "is not installed"
            message = f"{package.name} {what}, but the lock has {package.version}"
            findings.append(Finding("not-as-locked", "error", message, (package.name,)))
    return findings


def _unmet(package: Package, metadata: Metadata, resolution: Resolution) -> Iterator[Finding]:
    versions = resolution.versions
    # What is left out or substituted is so for all. A version departs from one package's wish.
    departed = {
        each.dependency
        for each in resolution.departures
        if each.kind in ("left-out", "substituted")
        or (each.kind == "version" and name_of(each.package) == package.name)
    }
    for requirement in map(parse, metadata.requires):
        name, extras = requirement.name, ("", *package.extras)
        if name in departed or not any(requirement.applies(resolution.target, e) for e in extras):
            continue
        if name in versions and admits(requirement.specifier, versions[name]):
            continue
        wanted = f"{name}{requirement.specifier}"
        has = f"has {versions[name]}" if name in versions else "lacks it"
        message = f"{package.name} as installed requires {wanted}, but the lock {has}"
        hint = "lock again with --allow-build" if package.from_source else ""
        yield Finding("unmet-requirement", "error", message, (package.name, name), hint)


def _is_same(installed: str, locked: str) -> bool:
    try:
        # Old PyTorch wheels have a local version in their name or their metadata, but not both.
        return Version(Version(installed).public) == Version(Version(locked).public)
    except InvalidVersion:
        return installed == locked


@contextmanager
def _venv_sandbox(
    stored: StoredLock, choice: InstallChoice, scratch: Path, settings: Settings
) -> Iterator[Sandbox]:
    synced = sync(stored, scratch / "env", settings, choice)
    variables, has_project = synced.resolution.system.env, project_folder(stored) is not None
    run = local_runner(synced.venv, variables, scratch, settings)
    kept = (each for each in synced.resolution.packages if each.name not in synced.left_out)
    resolution = replace(synced.resolution, packages=tuple(kept))
    yield Sandbox(resolution, run, synced.findings, has_project, synced.venv, variables)
