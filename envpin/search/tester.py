"""Installs a lock and runs the user's test on it, apart from the user's own files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from envpin.base.secrets import concealed
from envpin.environments.errors import BuildFailed
from envpin.environments.host import host_resolution, project_folder
from envpin.environments.process import isolated_variables
from envpin.environments.removal import files_of, installed_in
from envpin.environments.runner import (
    Result,
    SmokeTest,
    Verdict,
    default_test,
    given_test,
    run_test,
)
from envpin.environments.sync import sync
from envpin.environments.venv import Venv, no_such_command
from envpin.failures.failure import Failure, LogContext, read_failure
from envpin.model.errors import InputError
from envpin.model.lock import Package, Resolution, StoredLock
from envpin.model.settings import Settings
from envpin.releases.providers import provider_of_program
from envpin.search.workspace import Workspace, roots_for

SCRATCH_PREFIX = "envpin-search-"  # of the folder that holds the environments and the copy


@dataclass(frozen=True)
class TestOptions:
    """What the user said about the test. With no words and no script, it is `verify`'s."""

    folder: Path  # where the user gave it
    words: tuple[str, ...] = ()
    script: Path | None = None
    timeout: float = 600
    pass_after: float | None = None  # seconds after which a test that still runs has passed
    shared: tuple[Path, ...] = ()
    in_place: bool = False


class Tester:
    """Keeps one environment for each Python of a lock, and one copy of the user's files."""

    def __init__(
        self, options: TestOptions, source: Path | None, scratch: Path, settings: Settings
    ) -> None:
        """`source` is the file or folder that was locked, if it is the user's."""
        self._options, self._scratch, self._settings = options, scratch, settings
        self.folder = options.folder
        self._given = given_test(options.words, options.script, scratch)
        self._defaults: dict[int, SmokeTest] = {}
        self.only_imports = ""  # what was imported, if that was the whole test
        project = [source] if source and source.is_dir() else []
        self.project_folders = project or [self.folder]  # where the user's own modules are
        folders = [*project, *_folders_in_use(options, source)] if self._given else project
        roots = [] if options.in_place else roots_for(folders, options.words, self.folder)
        words = self._given.words if self._given else ()
        self._workspace = Workspace(scratch / "copy", roots, options.shared, words)
        if self._given and self._given.script and self._given.script.parent == scratch:
            code = self._given.script.read_text("utf-8")  # a notebook's cells, and its folder
            self._given.script.write_text(self._workspace.to_copy(code), "utf-8")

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
        return os.path.exists(real) and not self._workspace.sees(real)

    def _failure_on(
        self, stored: StoredLock, number: int, seconds_left: Callable[[], float]
    ) -> Failure | None:
        resolution, lock = host_resolution(stored.lock), stored.lock
        test = self._given or self._default_test(stored, number)
        self._workspace.reset()
        if lock.project and (folder := project_folder(stored)):
            copied = replace(lock.project, path=str(self._workspace.path(folder)))
            stored = StoredLock(stored.folder, replace(lock, project=copied))
        try:
            venv = sync(stored, self._scratch / f"env{number}", self._settings).venv
        except BuildFailed as error:
            sdist = _sdist(resolution, error.package)
            context = LogContext(sdist.build, sdist=sdist.name, ending="no wheel")
            return read_failure(concealed(error.log), context)
        result = self._run(test, venv, resolution, seconds_left())
        if result.passed:
            return None
        log = concealed(self._workspace.from_copy(self._log_of(result)))
        if result.verdict is Verdict.TIMED_OUT:
            late = f"TimeoutError: the test ran for over {self._options.timeout:g} s"
            return replace(read_failure(late), log=f"{log}\n{late}", summary=late, timed_out=True)
        files = {each.name: list(files_of(each, venv)) for each in installed_in(venv)}
        context = LogContext(
            resolution.packages, files, venv.root, self.folder, ending=result.reason
        )
        return read_failure(log, context)

    def _default_test(self, stored: StoredLock, number: int) -> SmokeTest:
        """The first lock decides, so that no trial passes by having less to import."""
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

    def _run(self, test: SmokeTest, venv: Venv, resolution: Resolution, left: float) -> Result:
        options, workspace = self._options, self._workspace
        inherited = isolated_variables()
        if self._given and "PYTHONPATH" in os.environ:
            inherited["PYTHONPATH"] = os.environ["PYTHONPATH"]
        folder = workspace.path(self.folder) if self._given else workspace.temporary
        return run_test(
            [workspace.to_copy(word) for word in test.words],
            venv,
            folder,
            self._settings.progress,
            variables={
                **resolution.system.env,
                **workspace.variables(inherited),
                "PWD": str(folder),
            },
            timeout=left if options.pass_after else min(options.timeout, left),
            pass_after=options.pass_after,
        )

    def _log_of(self, result: Result) -> str:
        """Return the output of a failed test. Raise InputError if no lock could mend it."""
        if result.verdict in (Verdict.FAILED, Verdict.TIMED_OUT):
            return result.log
        if provider_of_program(result.program):
            return f"sh: {result.program}: not found\n"
        if result.verdict is Verdict.NOT_FOUND:
            raise no_such_command(result.program)
        hint = "add the tool's package to the lock with --with, or start the test with `python`"
        raise InputError(f"the command does not test the lock: {result.reason}", hint=hint)


def _folders_in_use(options: TestOptions, source: Path | None) -> Iterator[Path]:
    """Yield the folders that the user's test works in, besides the project's."""
    yield options.folder
    if source and source.is_file() and options.folder.is_relative_to(source.parent):
        yield source.parent
    if options.script and options.script.suffix.lower() == ".ipynb":
        yield options.script.parent


def _sdist(resolution: Resolution, failed: str) -> Package:
    """Return the locked package whose build failed. `failed` may be one of its build tools."""
    users = (p for p in resolution.packages if any(tool.name == failed for tool in p.build))
    return resolution.package(failed) or next(users)
