"""Installs a lock and runs the user's test on it."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from envpin.base.secrets import concealed
from envpin.environments.errors import BuildFailed
from envpin.environments.host import host_resolution, project_folder, resolution_digest
from envpin.environments.removal import files_of, installed_in
from envpin.environments.runner import (
    SmokeTest,
    TestResult,
    Verdict,
    default_test,
)
from envpin.environments.stage import Stage
from envpin.environments.sync import sync
from envpin.environments.venv import no_such_command
from envpin.environments.workshop import Workshop
from envpin.failures.failure import Failure, LogContext, read_failure
from envpin.knowledge.error_shapes import Family
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.lock import Resolution, StoredLock
from envpin.model.settings import Settings
from envpin.releases.providers import provider_of, provider_of_program

SCRATCH_PREFIX = "envpin-search-"  # of the folder that holds the environments and the copy


class Tester:
    """Keeps one environment for each Python of a lock, and reads how the test fails in it."""

    def __init__(self, stage: Stage, scratch: Path, settings: Settings) -> None:
        self._stage, self._scratch, self._settings = stage, scratch, settings
        self._workshop = Workshop(scratch)
        self._defaults: dict[int, SmokeTest] = {}
        self.folder = stage.options.folder
        self.project_folders = stage.project or [self.folder]  # where the user's own modules are
        self.only_imports = ""  # what was imported, if that was the whole test
        self.still_running: dict[str, Finding] = {}  # by the digest of what was installed

    def test(
        self, stored: StoredLock, seconds_left: Callable[[], float]
    ) -> tuple[int, Failure | None]:
        """Test a lock on each of its Pythons, and return the number of the first that fails."""
        for number, python in enumerate(stored.lock.pythons):
            part = StoredLock(stored.folder, stored.lock.for_python(python))
            if failure := self._failure_on(part, number, seconds_left):
                return number, failure
        return 0, None

    def is_left_out(self, path: str) -> bool:
        """Return whether a path that the test names exists, but not among the trials' files."""
        real = self.folder / path
        return os.path.exists(real) and not self._stage.workspace.sees(real)

    def _failure_on(
        self, stored: StoredLock, number: int, seconds_left: Callable[[], float]
    ) -> Failure | None:
        stage, options, resolution = self._stage, self._stage.options, host_resolution(stored.lock)
        test, stored = stage.given or self._default_test(stored, number), stage.prepare(stored)
        try:
            synced = sync(
                stored, self._scratch / f"env{number}", self._settings, None, self._workshop
            )
        except BuildFailed as error:
            return _of_build(error, resolution)
        venv = synced.venv
        timeout = seconds_left() if options.pass_after else min(options.timeout, seconds_left())
        unset = {k: v for k, v in resolution.system.env.items() if k not in os.environ}
        result = stage.run(test, venv, unset, self._settings.progress, timeout)
        if note := result.still_running:
            self.still_running[resolution_digest(resolution)] = note
        if result.passed:
            return None
        log = concealed(self._log_of(result))
        if result.verdict is Verdict.TIMED_OUT:
            late = f"TimeoutError: the test ran for over {options.timeout:g} s"
            return replace(read_failure(late), log=f"{log}\n{late}", summary=late, timed_out=True)
        files = {each.name: list(files_of(each, venv)) for each in installed_in(venv)}
        context = LogContext(
            resolution.packages, files, venv.root, self.folder, ending=result.reason
        )
        failure = read_failure(log, context)
        # An optional build that failed stops no install, but may be what the test then lacks.
        is_lacking = failure.family == Family.MODULE or failure.error.startswith("ImportError")
        provider = provider_of(failure.cause.module) if failure.cause else ""
        is_unbuilt = is_lacking and synced.failures and provider in ("", *synced.left_out)
        return _of_build(synced.failures[0], resolution) if is_unbuilt else failure

    def _default_test(self, stored: StoredLock, number: int) -> SmokeTest:
        """Return the first lock's test, so that no trial passes by having less to import."""
        if number not in self._defaults:
            (folder := self._scratch / f"test{number}").mkdir()
            resolution, has_project = host_resolution(stored.lock), bool(project_folder(stored))
            test = default_test(stored.lock, resolution, folder, has_project=has_project)
            if not test:
                message = "the lock has no smoke test, and names no module to import"
                raise InputError(message, hint="give a command after --, or --smoke FILE")
            self._defaults[number] = test
            self.only_imports = "" if stored.lock.smoke else test.title
        return self._defaults[number]

    def _log_of(self, result: TestResult) -> str:
        """Return the output of a failed test. Raise InputError if no lock could mend it."""
        if result.verdict in (Verdict.FAILED, Verdict.TIMED_OUT):
            return result.log
        if result.verdict is Verdict.SKIPPED:
            return f"{result.log}\nRuntimeError: {result.reason}\n"
        if provider_of_program(result.program):
            return f"sh: {result.program}: not found\n"
        if result.verdict is Verdict.NOT_FOUND:
            raise no_such_command(result.program)
        hint = "add the tool's package to the lock with --with, or start the test with `python`"
        raise InputError(f"the command does not test the lock: {result.reason}", hint=hint)


def _of_build(error: BuildFailed, resolution: Resolution) -> Failure:
    """Read a failed build. What failed may be a tool that a locked package is built with."""
    users = (p for p in resolution.packages if any(tool.name == error.package for tool in p.build))
    sdist = resolution.package(error.package) or next(users, None)
    name, tools = (sdist.name, sdist.build) if sdist else (error.package, resolution.project_build)
    return read_failure(concealed(error.log), LogContext(tools, sdist=name, ending="no wheel"))
