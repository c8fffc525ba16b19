"""The command after `--` is evidence, and becomes the lock's test."""

import json
import sys
from pathlib import Path

import pytest

from envpin.lockfile import store
from envpin.sources.commands import Invocation, commands_in_prose, invocations
from tests.sources.sources import write
from tests.support.reports import locked


@pytest.fixture
def lock_for(index, envpin, monkeypatch):
    """Lock a project from inside it, for a command."""
    for name in ("six", "toolz", "mock", "pytest", "nose", "scrapy", "ipykernel", "mujoco-py"):
        index.wheel(name, "1")
    Path("project").mkdir()
    monkeypatch.chdir("project")

    def run(files, *command, source=".", flags=()):
        write(files)
        words = ["lock", source, "--out=lock", "--no-rules", "--json", *flags]
        return json.loads(envpin(*words, *(["--", *command] if command else ())).stdout)

    return run


def recorded():
    return store.read(Path("lock")).lock.request.options.test


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["python3", "-W", "error", "-u", "a.py", "-c"], [Invocation(".", ("a.py", "-c"))]),
        (["timeout", "9", "env", "A=1", "pytest", "-q"], [Invocation(".", ("-q",), "pytest")]),
        (["python", "-mpkg.run", "x"], [Invocation(".", ("x",), module="pkg.run")]),
        (["./train.py"], [Invocation(".", ("./train.py",))]),
        (
            ["sh", "-c", "cd src && python a.py; cd ..\npython -c 'import b; c'"],
            [Invocation("src", ("a.py",)), Invocation(".", (), code="import b; c")],
        ),
        (["sh", "-c", 'true; exec "$@"', "sh", "nosetests"], [Invocation(".", (), "nosetests")]),
        (["sh", "-c", "echo 'open"], []),
        (["make", "all"], []),
    ],
)
def test_the_programs_of_a_command_are_found(words, expected):
    assert list(invocations(words)) == expected


def test_commands_in_prose_stand_on_a_line_or_in_backticks():
    text = "We use python for fun. Run `pytest`, or:\n\n    $ python a.py --n 1  # slow\n"
    assert list(commands_in_prose(text)) == [("pytest",), ("python", "a.py", "--n", "1")]


def test_what_the_script_reaches_is_needed_to_run_and_stays_on_locking_again(lock_for):
    files = {
        "setup.py": "from setuptools import setup\nsetup(extras_require={'x': ['toolz']})",
        "p/__init__.py": "",
        "p/core.py": "import toolz",
        "examples/run.py": "from p import core\nimport six",
    }
    lock_for(files, "python", "examples/run.py")
    assert locked("toolz").groups == locked("six").groups == ()
    assert not lock_for({})["changed"]
    lock_for({}, flags=["--reset"])
    assert locked("toolz").groups == ("examples",) and not recorded()


@pytest.mark.parametrize(
    ("command", "package"),
    [
        (["scrapy", "list"], "scrapy"),
        (["python", "-m", "nose"], "nose"),
        (["python", "-c", "import toolz"], "toolz"),
        (["python", "run.py", "a.ipynb"], "ipykernel"),
    ],
)
@pytest.mark.parametrize("source", [".", "requirements.txt"])
def test_its_program_gets_a_provider(lock_for, command, package, source):
    report = lock_for({"requirements.txt": "six", "run.py": ""}, *command, source=source)
    assert set(report["packages"]) == {"six", package}


@pytest.mark.parametrize(("script", "python"), [("old/run.py", "2.7"), ("new/run.py", "3.14")])
def test_it_decides_between_a_python_2_and_a_python_3_tree(lock_for, script, python):
    files = {f"old/{name}.py": "print 'old'" for name in ("run", "a", "b")}
    assert lock_for(files | {"new/run.py": "f'{1}'"}, "python", script)["python"] == python


@pytest.mark.parametrize(("script", "is_locked"), [("train.py", False), ("robots/a.py", True)])
def test_a_heavy_package_comes_only_if_the_command_reaches_it(index, lock_for, script, is_locked):
    modules = {"gym/__init__.py": "", "gym/mujoco.py": "import mujoco_py"}
    index.wheel("gym", "1", files=modules)
    files = {"train.py": "import gym", "robots/a.py": "import gym.mujoco"}
    assert ("mujoco-py" in lock_for(files, "python", script)["packages"]) == is_locked


@pytest.mark.skipif(sys.platform == "win32", reason="there it is no absolute path")
def test_a_folder_in_shared_memory_is_the_hosts(lock_for):
    lock_for({"a.py": "import six"}, "python", "a.py", "/dev/shm/out")
    assert "/dev/shm" not in " ".join(recorded().command)


def test_no_secret_and_no_path_of_the_host_is_recorded(lock_for, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_TOKEN", "value-from-a-variable")
    script = f"API_KEY=typed1 python {Path.cwd()}/a.py --out={tmp_path}/elsewhere/x /api/v1"
    more = [
        "--password",
        "typed2",
        "value-from-a-variable",
        "https://me:typed3@h.test",
        "/dev/null",
    ]
    lock_for({"a.py": ""}, "sh", "-c", script, *more)
    assert recorded().command[2:] == (
        "API_KEY=${API_KEY} python ${PWD}/a.py --out=${DIR1}/x /api/v1",
        *("--password", "${PASSWORD}", "${MY_TOKEN}", "https://h.test", "/dev/null"),
    )
    for path in Path("lock").rglob("*.*"):
        assert not any(word in path.read_text() for word in ("typed", "value-from", str(tmp_path)))


@pytest.mark.parametrize(
    ("files", "suggested"),
    [
        ({"README.md": "`python a.py --n 1`\n`python other.py`"}, "-- python a.py --n 1"),
        ({"README.md": "`python a.py`", "tests/test_a.py": ""}, "-- pytest"),
        ({"README.md": "`nosetests -v`", "tests/test_a.py": ""}, "-- nosetests -v"),
    ],
)
def test_with_no_command_one_is_suggested(lock_for, envpin, files, suggested):
    write({"a.py": "import six", **files})
    assert envpin("lock", ".").stderr.strip().endswith(suggested)
