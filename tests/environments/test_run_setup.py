"""Wheels from setup.py files that were written before wheels."""

import subprocess
import sys
import textwrap
from pathlib import Path
from zipfile import ZipFile

import pytest

from envpin.environments.process import SCRIPTS

SETUP = """
from distutils.core import setup
setup(name="old", version="1", packages=["old"], data_files=[("old/pages", ["page.html"])])
"""
BESIDE_CODE = """
from distutils.command.install import INSTALL_SCHEMES
for scheme in INSTALL_SCHEMES.values():
    scheme["data"] = scheme["purelib"]
"""
REFUSAL = "import sys\nif 'bdist_wheel' in sys.argv: raise RuntimeError('no wheels')\n"


def build(script, runner=("run_setup.py", "out")):
    Path("old").mkdir()
    for name in ("old/__init__.py", "page.html"):
        Path(name).touch()
    Path("setup.py").write_text(script)
    command = [sys.executable, *(SCRIPTS / w if w.endswith(".py") else w for w in runner)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    files = []
    for wheel in Path().glob("out/*.whl"):
        with ZipFile(wheel) as archive:
            files += [name for name in archive.namelist() if ".dist-info/" not in name]
    return sorted(files), done


def test_data_goes_under_the_prefix_as_usual():
    assert build(SETUP)[0] == ["old-1.data/data/old/pages/page.html", "old/__init__.py"]


def test_data_goes_beside_the_code_where_the_script_asks_for_that():
    assert build(BESIDE_CODE + SETUP)[0] == ["old/__init__.py", "old/pages/page.html"]


def test_a_script_that_refuses_to_make_a_wheel_makes_one():
    assert "old/__init__.py" in build(REFUSAL + SETUP)[0]


def test_a_build_that_has_started_is_not_tried_again():
    files, done = build("print('ran')  # bdist_wheel" + SETUP.replace("page.html", "lost.html"))
    assert (files, done.returncode, done.stdout.split().count("ran")) == ([], 1, 1)


POOL = """
import multiprocessing
with multiprocessing.get_context({method!r}).Pool(1) as pool:
    print("gave", pool.apply_async({function}, [-2]).get(30))
"""
OWN_FUNCTION = "def run(number):\n    return -number\n"
BACKEND = ("call_backend.py", "wheel", "out", "setuptools.build_meta")


@pytest.mark.parametrize(
    "runner", [("run_setup.py", "out"), BACKEND, ("in_parallel.py", "run_setup.py", "out")]
)
def test_a_pool_whose_children_import_the_main_program_starts_no_second_build(runner):
    files, done = build(POOL.format(method="spawn", function="abs") + SETUP, runner)
    assert "old/__init__.py" in files and done.stdout.count("gave 2") == 1


def test_a_pool_runs_a_function_of_a_script_that_has_a_guard():
    body = textwrap.indent(POOL.format(method="spawn", function="run") + SETUP, "    ")
    files, done = build(f"{OWN_FUNCTION}if __name__ == '__main__':{body}")
    assert "old/__init__.py" in files and done.stdout.count("gave 2") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only there was forking ever the default")
def test_a_pool_runs_a_function_of_a_script_that_counts_on_forking():
    files, done = build(OWN_FUNCTION + POOL.format(method=None, function="run") + SETUP)
    assert "old/__init__.py" in files and done.stdout.count("gave 2") == 1


def test_extensions_are_compiled_side_by_side_by_the_real_main_program(monkeypatch):
    script = """import threading
from setuptools import Extension, setup
from distutils.command.build_ext import build_ext
__builtins__.__IN_SETUP__ = True
both = threading.Barrier(2, timeout=20)
class Meeting(build_ext):
    def build_extension(self, extension):
        both.wait()
extensions = [Extension(name, [name + ".c"]) for name in "ab"]
setup(name="old", packages=["old"], ext_modules=extensions, cmdclass={"build_ext": Meeting})
"""
    monkeypatch.setenv("MAX_JOBS", "2")
    assert "old/__init__.py" in build(script, ("in_parallel.py", "run_setup.py", "out"))[0]
