"""The test runner's verdicts, its limits, and what it leaves behind."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from envpin.environments import runner
from envpin.environments.runner import KEPT_BYTES, Verdict, run_test
from envpin.environments.sync import sync
from envpin.model.settings import Progress, Settings
from tests.support.programs import needs

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the commands are POSIX shell")


@pytest.fixture
def run(stack, monkeypatch):
    """Run a test in an environment, on a host that has the Python tools `tool` and `isolated`."""
    venv = sync(stack.lock(stack.wheel("a")), Path("env"), Settings()).venv
    Path("host").mkdir()
    for name, flags in (("tool", ""), ("isolated", " -E")):
        Path("host", name).write_text(f"#!{sys.executable}{flags}\nopen('ran', 'w')\n")
        Path("host", name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('host').absolute()}:{os.environ['PATH']}")

    def run(*words, folder=".", **options):
        return run_test(words, venv, Path(folder).absolute(), Progress(), **options)

    return run


@pytest.mark.parametrize(
    ("line", "program"),
    [
        ("tool", "tool"),
        ("env X=1 tool", "tool"),
        ("host/tool || true", "tool"),
        ("python -c pass && PYTHONPATH=. tool", "tool"),
        ("python -c pass && isolated", "isolated"),
        ("python -c 'import os; os.system(\"tool\")'", "tool"),
        (f'{sys.executable} -c \'open("ran", "w")\'', sys.executable),
    ],
)
def test_a_python_of_the_host_is_stopped_and_named(run, line, program):
    result = run("sh", "-c", line)
    assert (result.verdict, result.program) == (Verdict.HOST_PROGRAM, program)
    assert not Path("ran").exists()


def test_a_hosts_tool_is_noticed_through_make(run):
    needs("make")
    Path("Makefile").write_text("test:\n\tPYTHONPATH=src tool\n")
    assert run("make").program == "tool"


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("python -c 'import a'", Verdict.PASSED),
        ("env -i env/bin/python -I -c 'import a'", Verdict.PASSED),
        ("python -c 'import b'", Verdict.FAILED),
        ("true", Verdict.NO_PYTHON),
        (f"{sys.executable} -I -c pass", Verdict.NO_PYTHON),
    ],
)
def test_a_pass_needs_the_locks_python(run, line, verdict):
    assert run("sh", "-c", line).verdict is verdict


def test_a_relative_program_is_found_from_the_given_folder(run):
    Path("copy").mkdir()
    Path("copy/go").write_text("#!/usr/bin/env python\nimport a, os; print(os.getcwd())\n")
    Path("copy/go").chmod(0o755)
    assert run("./go", folder="copy").log == f"{Path('copy').resolve()}\n"
    assert run("./go").verdict is Verdict.NOT_FOUND


def test_the_projects_own_sitecustomize_still_runs(run):
    Path("sitecustomize.py").write_text("print('mine')")
    assert run("python", "-c", "pass", variables={"PYTHONPATH": "."}).log == "mine\n"


def test_only_the_end_of_the_output_is_kept(run):
    log = run("python", "-c", "print('x' * 5_000_000); print('last')").log
    assert (len(log), log[-6:]) == (KEPT_BYTES, "\nlast\n")


@pytest.mark.parametrize(
    ("limits", "verdict"),
    [
        ({"timeout": 0.2}, Verdict.TIMED_OUT),
        ({"timeout": 0.2, "pass_after": 60}, Verdict.TIMED_OUT),
        ({"timeout": 60, "pass_after": 0.2}, Verdict.PASSED),
    ],
)
def test_a_test_that_keeps_running(run, limits, verdict):
    result = run("python", "-c", "import time; time.sleep(100)", **limits)
    assert (result.verdict, result.status) == (verdict, None)


def test_the_last_lines_of_a_test_that_keeps_running_are_plain_text():
    log = "".join(f"\x1b[32mepoch {number}\x1b[0m\n\x1b[K\n" for number in range(9))
    note = runner.TestResult(Verdict.PASSED, None, log).still_running
    assert note.message.splitlines()[1:] == [f"epoch {number}" for number in range(4, 9)]


def test_a_test_that_outlives_its_worker_has_not_passed(run):
    worker = "import threading, time; t = threading.Thread(target=lambda: 1 / 0); t.start()"
    code = f"{worker}; t.join(); print('waiting'); time.sleep(100)"
    assert run("python", "-c", code, pass_after=2).verdict is Verdict.FAILED


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("detached", [False, True])
def test_what_a_test_leaves_running_is_killed(run, detached):
    child = f"subprocess.Popen(['sleep', '100'], start_new_session={detached})"
    code = f"import subprocess; print({child}.pid)"
    command_line = Path("/proc", run("python", "-c", code).log.strip(), "cmdline")
    for _ in range(100):
        if not subprocess.run(["cat", command_line], capture_output=True).stdout:
            return
        time.sleep(0.1)
    pytest.fail("it is still running")


def test_verify_fails_and_run_warns_on_a_hosts_tool(run, envpin):
    assert "`tool` is not in the lock" in envpin("verify", "lock", "--", "tool", status=1).stderr
    command = [sys.executable, "-m", "envpin", "run", "lock", "--", "sh", "-c"]
    done = subprocess.run([*command, "tool"], capture_output=True, text=True, check=True)
    assert "tool is not from the lock" in done.stderr and Path("ran").exists()
    direct = subprocess.run([*command[:-2], "isolated"], capture_output=True, text=True)
    assert "isolated is not from the lock" in direct.stderr
    assert not subprocess.run([*command, "python -c pass"], capture_output=True).stderr
