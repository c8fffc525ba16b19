"""The test runner: chooses what tests a lock, runs it in an environment, and gives the verdict."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from envpin.base.secrets import concealed
from envpin.base.text import decode
from envpin.environments.process import SCRIPTS, Outcome, isolated_variables, start, watch
from envpin.environments.venv import Venv
from envpin.environments.witness import watching
from envpin.failures.summaries import has_died, ran_no_test
from envpin.failures.text import without_colours
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Resolution
from envpin.model.settings import Progress
from envpin.model.words import shortened

KEPT_BYTES = 200_000  # of the end of a test's output


@dataclass(frozen=True)
class SmokeTest:
    """A command that tests a lock."""

    words: tuple[str, ...]
    title: str  # what it is, for messages
    script: Path | None = None  # what `python` runs, unless the user gave a command


class Verdict(Enum):
    PASSED = auto()
    FAILED = auto()
    TIMED_OUT = auto()
    SKIPPED = auto()  # a test runner succeeded, but ran no test
    NOT_FOUND = auto()  # its first word is no program
    HOST_PROGRAM = auto()  # it started a Python, or a Python tool, that is not the lock's
    NO_PYTHON = auto()  # it succeeded without ever starting the lock's Python


@dataclass(frozen=True)
class TestResult:
    verdict: Verdict
    status: int | None = None  # None if it never started, or was still running
    log: str = ""  # the last KEPT_BYTES of its output and errors, interleaved
    program: str = ""  # what the lock lacks: a tool's name, or the path of another Python

    @property
    def passed(self) -> bool:
        return self.verdict is Verdict.PASSED

    @property
    def still_running(self) -> Finding | None:
        """A note on a test that passed by not ending, whose output tells work from hanging."""
        if not self.passed or self.status is not None:
            return None
        printed = [line for line in without_colours(self.log).splitlines() if line.strip()]
        lines = [shortened(concealed(line), 200) for line in printed[-5:]]
        ending = "\n".join(["Its output ended:", *lines]) if lines else "It had printed nothing."
        return Finding("still-running", "note", f"the test was stopped as it ran. {ending}")

    @property
    def reason(self) -> str:
        """Why it did not pass, in words."""
        reasons = {
            Verdict.TIMED_OUT: "it ran out of time",
            Verdict.SKIPPED: "every test was skipped, or none was found",
            Verdict.NOT_FOUND: f"`{self.program}` is not a command in the environment or on PATH",
            Verdict.HOST_PROGRAM: f"`{self.program}` is not in the lock, and is the host's",
            Verdict.NO_PYTHON: "it never started the lock's Python",
        }
        ending = Outcome(self.status, "").ending if self.status else "it hung after an error"
        return reasons.get(self.verdict, ending)


def given_test(words: Sequence[str], file: Path | None, scratch: Path) -> SmokeTest | None:
    """Return the user's command, script or notebook as a test, or None if they gave none."""
    if file and words:
        raise InputError("give the test as --smoke FILE or as a command after --, not both")
    if not file:
        return SmokeTest(tuple(words), shlex.join(words)) if words else None
    script = as_script(file, scratch)
    return SmokeTest(("python", str(script)), str(file), script)


def default_test(
    lock: Lock, resolution: Resolution, scratch: Path, *, has_project: bool
) -> SmokeTest | None:
    """Write the lock's smoke test, or else its imports, to `scratch`. None: it has neither."""
    modules = sorted({module for package in resolution.packages for module in package.modules})
    modules += lock.project.modules if lock.project and has_project else ()
    if not (code := lock.smoke or "".join(f"__import__({module!a})\n" for module in modules)):
        return None
    script = scratch / "envpin_smoke.py"
    script.write_text(code, encoding="utf-8")
    title = "the smoke test" if lock.smoke else f"importing {', '.join(modules)}"
    return SmokeTest(("python", str(script)), title, script)


def as_script(path: Path, scratch: Path, moved: Callable[[str], str] = str) -> Path:
    """Return a script's absolute path. For a notebook, write one that runs its cells in order.

    `moved` rewrites the paths in a text, for a notebook that runs in a copy.
    """
    if path.suffix.lower() != ".ipynb":
        return path.absolute()
    from envpin.sources.readers.notebook import Notebook

    cells = list(map(moved, Notebook(path, decode(path.read_bytes())).cells()))
    runner = (SCRIPTS / "run_cells.py").read_text(encoding="utf-8")
    arguments = ", ".join(map(json.dumps, (moved(str(path.absolute().parent)), json.dumps(cells))))
    script = scratch / "envpin_notebook.py"
    script.write_text(f"{runner}\n\nrun({arguments})\n", encoding="utf-8")
    return script


def run_test(
    words: Sequence[str],
    venv: Venv,
    folder: Path,
    progress: Progress,
    *,
    variables: Mapping[str, str] | None = None,
    timeout: float | None = None,
    pass_after: float | None = None,
) -> TestResult:
    """Run a command in `folder` with the environment activated, and kill what it leaves running.

    `variables` are added to the user's own, from which Python's and pip's settings are removed.
    A command that still runs after `pass_after` seconds has passed, if that is within `timeout`.
    """
    activated = venv.activated({**isolated_variables(), "PWD": str(folder), **(variables or {})})
    seconds = min((each for each in (pass_after, timeout) if each is not None), default=None)
    with watching(venv, activated) as witness:
        if not (program := venv.find_program(words[0], witness.variables, folder)):
            return TestResult(Verdict.NOT_FOUND, program=words[0])
        try:
            process = start(
                [program, *words[1:]], progress, witness.variables, folder, own_session=True
            )
        except OSError as error:
            raise InputError(f"`{program}` cannot be started: {error.strerror}") from None
        mark = f"ENVPIN_WITNESS={witness.variables['ENVPIN_WITNESS']}"
        status, log = watch(process, progress, seconds, mark, KEPT_BYTES)
        if witness.host_program:
            return TestResult(Verdict.HOST_PROGRAM, status, log, witness.host_program)
        if status is None and seconds != pass_after:
            verdict = Verdict.TIMED_OUT
        elif status or (status is None and has_died(log)):
            verdict = Verdict.FAILED  # a program whose worker died may wait for it for ever
        elif ran_no_test(log):
            verdict = Verdict.SKIPPED
        elif witness.saw_own_python or venv.has_program(program):
            verdict = Verdict.PASSED
        else:
            verdict = Verdict.NO_PYTHON
    return TestResult(verdict, status, log)
