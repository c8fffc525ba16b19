"""The one reader, on what Python, pytest and unittest really print."""

import subprocess
import sys
from pathlib import Path

import pytest

from envpin.failures.failure import LogContext, read_failure
from envpin.failures.logs import excerpt
from envpin.failures.text import cleaned
from envpin.knowledge.error_shapes import Family
from envpin.model.lock import Package

CONTEXT = LogContext([Package("app", "1"), Package("pandas", "1")])
APP = """
def run():
    try:
        import six_gone
    except ImportError:
        raise RuntimeError("install the extras")
"""
TESTS = """
import unittest, app
class T(unittest.TestCase):
    def test_a(self): pass
    def test_b(self): self.assertEqual(1, 2)
    def test_c(self):
        print("ValueError: only output")
        app.run()
    def test_d(self): {}["late"]
"""


def output_of(*words):
    Path("site-packages").mkdir(exist_ok=True)
    Path("site-packages/app.py").write_text(APP)
    variables = {"PYTHONPATH": str(Path("site-packages").absolute())}
    command = [sys.executable, *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, env=variables, text=True, **pipes).stdout


@pytest.mark.parametrize(
    "runner", ["pytest", "pytest -q --tb=short", "pytest --tb=native", "unittest", "unittest -b"]
)
def test_of_several_failed_tests_the_one_with_a_known_cause_is_read(runner):
    Path("test_it.py").write_text(TESTS)
    failure = read_failure(output_of("-m", *runner.split(), "test_it.py"), CONTEXT)
    assert failure.error == "RuntimeError: install the extras"
    assert (failure.cause.module, failure.raiser, failure.packages) == ("six_gone", "app", ("app",))
    assert [(Path(f.path).name, f.line) for f in failure.own_frames][-1] == ("test_it.py", 8)
    assert failure.tests_passed == 1


def test_pytests_bare_assertion_has_its_place():
    Path("test_it.py").write_text("def test():\n    x = 1\n    assert x == 2")
    failure = read_failure(output_of("-m", "pytest"))
    assert (failure.error, failure.own_frames[-1].line) == ("assert 1 == 2", 3)


@pytest.mark.parametrize(
    "late", ["class A:\n def __del__(self): self.rows\na = A()", "atexit.register(lambda: 1 / 0)"]
)
def test_an_ignored_error_is_not_the_error(late):
    log = output_of("-c", f"import atexit\n{late}\nimport toolz_gone")
    assert "Exception ignored" in log
    assert read_failure(log).cause.module == "toolz_gone"
    assert excerpt(log).endswith("'toolz_gone'")


def test_a_compiled_frame_belongs_to_its_package():
    failure = read_failure(
        'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n    get()\n'
        '  File "pandas/_libs/index.pyx", line 70, in pandas._libs.index.Engine.get_loc\n'
        '  File "stringsource", line 5, in View.MemoryView.wrap\nValueError: no\n',
        CONTEXT,
    )
    assert (failure.traceback.raised_by, failure.raiser) == ("pandas._libs.index", "pandas")
    assert [frame.path for frame in failure.own_frames] == ["train.py"]


def test_a_path_that_rich_wrapped_is_one_frame():
    lines = ["/tmp/a-long-folder/lib/site-packages/ap", "p.py:3 in run"]
    box = "".join(f"\u2502 {line:39} \u2502\n" for line in lines)
    log = f"Traceback (most recent call last)\n{box}\u256f\nTypeError: no"
    assert read_failure(log, CONTEXT).raiser == "app"


def test_a_module_is_traced_by_the_files_that_were_installed():
    log = 'File "/e/site-packages/engine.py", line 1, in <module>\nValueError: no\n'
    files = {"old": [], "app": ["/e/site-packages/engine.py"]}
    assert read_failure(log, LogContext([Package("app", "1")], files)).packages == ("app",)


@pytest.mark.parametrize("piece", ["a1b2", "a.", "a-", "/a", "9", "\\", "&#9"])
def test_a_very_long_word_is_cut_and_hides_nothing(piece):
    word = piece * 100_000
    log = f'{word}\nFile "a.py", line {word}\nImportError: No module named six\n'
    assert max(map(len, cleaned(log).split())) < 500
    assert read_failure(log).family == Family.MODULE
