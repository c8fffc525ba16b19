"""Runs the user's test in a copy of their files, for a search's trials and for `verify`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from envpin.environments.host import project_folder
from envpin.environments.process import isolated_variables
from envpin.environments.runner import SmokeTest, TestResult, as_script, given_test, run_test
from envpin.environments.venv import Venv
from envpin.environments.workspace import Workspace, roots_for
from envpin.lockfile.recording import runnable
from envpin.model.lock import RecordedTest, StoredLock
from envpin.model.settings import Progress


@dataclass(frozen=True)
class TestOptions:
    """What the user said about the test. With no words and no script, it is the lock's."""

    folder: Path  # in which it runs
    words: tuple[str, ...] = ()
    script: Path | None = None
    timeout: float = 600
    pass_after: float | None = None  # seconds after which a test that still runs has passed
    shared: tuple[Path, ...] = ()
    in_place: bool = False

    @property
    def to_record(self) -> RecordedTest | None:
        return RecordedTest(self.words, str(self.folder), self.pass_after) if self.words else None

    def or_recorded(self, recorded: RecordedTest | None, lock_folder: Path) -> TestOptions:
        """Return these options, with the lock's own command if they give no test."""
        if self.words or self.script or not recorded:
            return self
        test = runnable(recorded, lock_folder)
        pass_after = self.pass_after or test.pass_after
        return replace(self, folder=Path(test.folder), words=test.command, pass_after=pass_after)


class Stage:
    """One test, and the copy of the files that it runs in."""

    def __init__(self, options: TestOptions, source: Path | None, scratch: Path) -> None:
        """`source` is the file or folder that was locked, if it is the user's."""
        self.options, self.given = options, given_test(options.words, options.script, scratch)
        self.project = [source] if source and source.is_dir() else []
        folders = [*self.project, *(self._folders_in_use(source) if self.given else ())]
        roots = [] if options.in_place else roots_for(folders, options.words, options.folder)
        words = self.given.words if self.given else ()
        self.workspace = Workspace(scratch / "copy", roots, options.shared, words)
        if options.script:
            # A notebook's script is written again, now that its paths can lead to the copy.
            as_script(options.script, scratch, self.workspace.to_copy)

    def prepare(self, stored: StoredLock) -> StoredLock:
        """Put the copy back as it was, and return the lock to install: its project is the copy."""
        self.workspace.reset()
        if not (stored.lock.project and (folder := project_folder(stored))):
            return stored
        copied = replace(stored.lock.project, path=str(self.workspace.path(folder)))
        return StoredLock(stored.folder, replace(stored.lock, project=copied))

    def run(
        self,
        test: SmokeTest,
        venv: Venv,
        variables: Mapping[str, str],
        progress: Progress,
        timeout: float | None = None,
    ) -> TestResult:
        """Run a test in the copy. The paths in its output are those of the real files."""
        workspace, inherited = self.workspace, isolated_variables()
        if self.given and "PYTHONPATH" in os.environ:
            inherited["PYTHONPATH"] = os.environ["PYTHONPATH"]
        folder = workspace.path(self.options.folder) if self.given else workspace.temporary
        result = run_test(
            [workspace.to_copy(word) for word in test.words],
            venv,
            folder,
            progress,
            variables=workspace.variables({**inherited, **variables}) | {"PWD": str(folder)},
            timeout=timeout,
            pass_after=self.options.pass_after,
        )
        return replace(result, log=workspace.from_copy(result.log))

    def _folders_in_use(self, source: Path | None) -> Iterator[Path]:
        """Yield the folders that the test works in, besides the project's."""
        options = self.options
        yield options.folder
        if source and source.is_file() and options.folder.is_relative_to(source.parent):
            yield source.parent
        if options.script and options.script.suffix.lower() == ".ipynb":
            yield options.script.parent
