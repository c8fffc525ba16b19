"""What `revive` changes, what it leaves alone, and when it gives up."""

from pathlib import Path

import pytest

from tests.environments.stack import PYTHON
from tests.search.world import finding, remedies, snapshot


@pytest.fixture
def lib(world):
    """`old` goes in 2.0, and `new` comes in 2.1."""
    world.series("lib", "1.0 1.1 1.2 2.0", "2.0", good="old = 1")
    world.series("lib", "2.1 2.2 3.0", good="new = 1", year=2021)


def test_a_project_that_runs_takes_one_trial_and_ends_with_its_command(world, lib, envpin):
    answer = world.revive("lib", "import lib")
    assert (answer["trials"], answer["repairs"], answer["changed"]) == (1, [], True)
    result = envpin("revive", "lock", "--", "python", "-c", "from lib import old")
    assert result.stdout.strip() == "envpin run lock -- python -c 'from lib import old'"
    assert "changed: lib<=1.2" in result.stderr
    world.assert_settled()


def test_the_projects_files_are_left_alone(world, lib):
    Path("helper.py").write_text("")
    world.revive("lib", "import helper")
    assert {path.name for path in Path().iterdir()} == {
        "helper.py",
        "probe.py",
        "stack.toml",
        "lock",
    }


def test_an_unpinned_package_moves_to_the_nearest_release_with_the_name(world, lib):
    answer = world.revive("lib", "from lib import old")
    assert (answer["trials"], remedies()) == (2, ["cap lib<=1.2"])
    world.assert_settled()


@pytest.mark.parametrize(("pin", "name", "moved"), [("1.0", "new", "2.1"), ("3.0", "old", "1.2")])
def test_a_pin_moves_by_the_least_step_and_it_says_so(world, lib, pin, name, moved):
    answer = world.revive(f"lib=={pin}", f"from lib import {name}")
    assert remedies() == [f"replace lib=={moved}"]
    assert f"lib=={pin} was moved to lib=={moved}" in finding(answer, "pin-moved")["message"]
    assert answer["trials"] <= 3
    world.assert_settled()


def test_a_pin_stays_if_anything_else_will_do(world, lib):
    world.release("app", "1.0", "2020-01-15", "import lib", ["lib"])
    world.release("app", "2.0", "2021-02-15", "from lib import new", ["lib"])
    answer = world.revive("app lib==1.0", "import app", "--as-of", "now")
    assert answer["packages"] == {"app": "1.0", "lib": "1.0"}


@pytest.mark.parametrize(
    "heading",
    [
        "An error occurred while executing the following cell:",
        'Exception encountered at "In [1]":',
    ],
)
def test_the_runner_of_a_notebook_is_not_blamed_for_a_cells_error(world, lib, heading):
    relay = (
        "def run(cell):\n try: exec(cell); return\n except ImportError as error: text = error\n"
        f" raise RuntimeError({heading!r} + f'\\n---\\n{{cell}}\\n---\\nImportError: {{text}}')"
    )
    world.series("runner", "1.0 2.0 3.0 4.0 5.0 6.0", good=relay)
    script = "import runner; runner.run('from lib import new')"
    answer = world.revive("runner lib==1.0", script, "--as-of", "now")
    assert (answer["trials"], remedies()) == (3, ["replace lib==2.1"])


def test_a_moved_pin_lapses_when_the_source_says_something_else(world, lib, envpin):
    world.revive("lib==1.0", "from lib import new")
    source = Path("stack.toml")
    source.write_text(source.read_text().replace("lib==1.0", "lib==3.0"))
    assert "moved lib 2.1 -> 3.0" in envpin("lock", "lock").stderr


@pytest.mark.parametrize("flags", [("--with", "lib==1.0"), ("--without", "lib")])
def test_a_flag_is_never_overruled(world, lib, flags):
    world.revive("lib==1.0", "from lib import new", *flags, status=1)
    assert remedies() == []


def test_a_pin_that_left_the_index_gives_way_to_its_neighbour(world, lib):
    answer = world.revive("lib==1.1.5 gone==1.0", "import lib")
    assert remedies() == ["drop gone", "replace lib==1.1"]
    assert [each["code"] for each in answer["findings"]].count("pin-moved") == 2
    world.assert_settled()


def test_of_two_pins_that_contradict_one_moves(world, lib):
    world.release("app", "1.0", "2021-03-01", "", ["lib>=2.1"])
    world.revive("app==1.0 lib==1.0", "import app")
    assert remedies() == ["replace lib==2.1"]


def test_a_pin_with_no_release_for_this_python_stays_and_the_python_moves(world, older_python):
    world.index.wheel("app", "1.0", python=f"=={older_python}.*")
    world.index.wheel("app", "2.0")
    answer = world.revive("app==1.0", "import app")
    assert (answer["python"], answer["packages"]["app"]) == (older_python, "1.0")


def test_an_error_that_names_nothing_is_met_with_another_date(world, envpin):
    world.release("lib", "1.0", "2019-01-01", "pair = 1, 2")
    world.release("lib", "2.0", "2026-01-01", "pair = 1, 2, 3")
    world.release("app", "1.0", "2026-06-01", "from lib import pair", ["lib"])
    world.release("app", "0.9", "2019-01-01", "from lib import pair", ["lib"])
    script = "import app\na, b = app.pair"
    answer = world.revive("app", script, "--python", PYTHON)
    assert answer["packages"]["lib"] == "1.0"
    assert [each["kind"] for each in answer["repairs"]] == ["date"]
    world.assert_settled()
    assert "ValueError in probe.py" in envpin("lock", "lock", "-v").stderr
    envpin("lock", "lock", "--as-of", "now")
    assert remedies() == []


def test_a_dependant_that_was_left_behind_catches_up(world):
    world.release("base", "2.0", "2021-06-01")
    world.release("binder", "1.0", "2019-01-01", "import base; {}['GONE']", ["base"])
    world.release("binder", "1.5", "2021-05-01", "import base", ["base"])
    world.release("binder", "9.0", "2024-01-01", "import base", ["base"])
    world.revive("binder", "import binder", "--as-of", "2019-02-01")
    assert remedies() == ["cap binder>=1.5"]


def test_a_python_that_is_too_new_gives_way_to_the_nearest(world, older_python):
    newer = tuple(map(int, PYTHON.split(".")))
    code = f"import sys\nif sys.version_info >= {newer}: raise OSError('needs Python <{PYTHON}')"
    world.release("app", "1.0", "2020-01-01", code)
    world.revive("app==1.0", "import app", "--python", PYTHON, status=1)
    answer = world.revive("app==1.0", "import app", "--reset")
    assert (answer["python"], answer["trials"]) == (older_python, 2)
    world.assert_settled()


def test_one_fault_after_another(world, lib):
    world.series("six", "1.0")
    display = "matplotlib: no display name and no $DISPLAY environment variable"
    script = f"import os, six\nfrom lib import old\nassert 'MPLBACKEND' in os.environ, {display!r}"
    world.revive("lib", script)
    assert remedies() == ["add six", "cap lib<=1.2", "variable MPLBACKEND=Agg"]
    world.assert_settled()


def test_the_tool_that_runs_the_test_is_added(world, lib):
    scripts = "[console_scripts]\nnosetests = nose:main"
    world.index.wheel("nose", "1.0", files={"nose.py": "def main(): pass"}, entry_points=scripts)
    world.revive("lib", "", "--", "nosetests")
    assert remedies() == ["add nose"]


@pytest.mark.parametrize(
    ("error", "name"),
    [
        ("Jupyter command `jupyter-nbconvert` not found.", "nbconvert"),
        ("jupyter: 'nbconvert' is not a Jupyter command", "nbconvert"),
        ("Error executing Jupyter command 'notebook': [Errno 2] No such file", "notebook"),
        ("NoSuchKernel: No such kernel named python2", "ipykernel"),
        ("jupyter_client.kernelspec.NoSuchKernel", "ipykernel"),
    ],
)
def test_the_part_of_jupyter_that_is_missing_is_added(world, lib, error, name):
    world.series(name, "1.0")
    world.revive("lib", f"try: import {name}\nexcept ImportError: raise SystemExit({error!r})")
    assert remedies() == [f"add {name}"]


def test_a_pin_makes_room_for_a_package_that_the_test_lacks(world, lib):
    world.release("six", "1.0", "2020-06-01", requires=["lib>=2"])
    answer = world.revive("lib==1.0", "import six")
    assert remedies() == ["add six", "replace lib==2.0"]
    assert "lib==1.0 was moved to lib==2.0" in finding(answer, "pin-moved")["message"]
    world.assert_settled()


@pytest.mark.parametrize(("source", "added"), [("lib==1.0", ["add six"]), ("lib==1.0 six", [])])
def test_a_pin_gives_way_to_the_rule_that_it_had_set_aside(world, lib, source, added):
    world.release("six", "1.0", "2020-01-01", "import lib; assert lib.VERSION >= '2'", ["lib"])
    rule = "id = 'r'\nreason = 'It checks.'\nmatch = 'six'\ncap = 'lib>=2'"
    Path("rules.toml").write_text(f"format = 1\n[[rule]]\n{rule}")
    answer = world.revive(source, "import six", "--rule-file", "rules.toml", "--python", PYTHON)
    assert answer["packages"] == {"lib": "2.0", "six": "1.0"}
    assert remedies()[:-1] == added


def test_a_guess_that_uncovers_a_fault_of_a_pin_is_followed_up(world, lib):
    world.release("runner", "1.0", "2019-01-01", "def run(cell): exec(cell)")
    world.release("runner", "2.0", "2021-01-01", "def run(cell): raise RuntimeError('it died')")
    script = "import runner; runner.run('from lib import new')"
    answer = world.revive("runner lib==1.0", script, "--as-of", "now", "--python", PYTHON)
    assert answer["packages"] == {"lib": "2.1", "runner": "1.0"}


def test_a_flag_makes_no_room(world, lib):
    world.release("six", "1.0", "2020-06-01", requires=["lib>=2"])
    answer = world.revive("lib", "import six", "--with", "lib==1.0", status=1)
    assert answer["packages"] == {"lib": "1.0"}


def test_a_tools_script_is_not_taken_for_the_projects_code(world):
    files = {"tool.py": "def main(): raise ValueError('no')"}
    world.index.wheel("tool", "1.0", files=files, entry_points="[console_scripts]\nt = tool:main")
    answer = world.revive("tool", "", "--python", PYTHON, "--", "t", status=1)
    assert "in the code at" not in finding(answer, "unrepaired")["message"]


def test_the_index_stands_in_for_a_dead_address_and_the_lock_says_so(world):
    world.series("six", "1.0")
    answer = world.revive(f"six@git+{Path('gone').absolute().as_uri()}", "import six")
    assert (answer["packages"], remedies()) == ({"six": "1.0"}, ["add six"])
    assert "the index's release is locked" in finding(answer, "unreachable")["message"]
    world.verify()


def test_a_stranger_on_the_index_does_not_stand_in_for_a_dead_address(world):
    world.series("labtool", "1.0")
    world.revive(f"labtool@git+{Path('gone').absolute().as_uri()}", "import labtool", status=1)
    assert not any("labtool" in path for path, _ in world.index.requests)


def test_a_module_of_the_projects_own_is_not_fetched(world, lib):
    world.series("six", "1.0")
    Path("vendor").mkdir()
    Path("vendor/six.py").write_text("")
    world.revive("lib", "import six", "--python", PYTHON, status=1)
    assert not any("six" in path for path, _ in world.index.requests)


@pytest.mark.parametrize(
    ("script", "reason", "most_trials"),
    [
        ("import lib\nprint(lbi)", "own code at probe.py:2", 1),
        ("import lib\n{}['price']", "may be in the code at probe.py:2", 6),
        ("import lib\nlib.olde", "may be in the code at probe.py:2", 6),
        ("open('data/train.csv')", "in its data", 1),
        ("from lib import old\nopen('data/train.csv')", "in its data", 2),
    ],
)
def test_a_fault_of_the_projects_is_told_early(world, lib, script, reason, most_trials):
    answer = world.revive("lib", script, "--python", PYTHON, status=1)
    assert reason in finding(answer, "unrepaired")["message"]
    assert answer["trials"] <= most_trials
    assert remedies() == []


def test_a_name_that_a_modules_getattr_refuses_is_the_askers_fault(world):
    refusal = "raise AttributeError(f'module {__name__!r} has no attribute {name!r}')"
    world.release("lib", "1.0", "2020-01-01", f"def __getattr__(name): {refusal}")
    answer = world.revive("lib", "import lib\nlib.olde", "--python", PYTHON, status=1)
    assert "may be in the code at probe.py:2" in finding(answer, "unrepaired")["message"]


def test_a_failure_leaves_an_earlier_lock_as_it_was(world, lib):
    world.revive("lib", "from lib import old")
    before = snapshot()
    world.revive("lib", "print(lbi)", "--with", "lib==1.0", status=1)
    assert snapshot() == before


def test_a_long_run_passes_only_when_told_to(world, lib):
    script = "import time; print('epoch', 1); time.sleep(60)"
    answer = world.revive("lib", script, "--timeout", "0.5", status=1)
    assert "--pass-after" in finding(answer, "unrepaired")["hint"]
    assert answer["trials"] == 1
    answer = world.revive("lib", script, "--pass-after", "2")
    assert answer["trials"] == 1
    assert finding(answer, "still-running")["message"].endswith("epoch 1")
    world.assert_settled()


def test_a_release_on_which_the_test_is_skipped_does_not_pass(world, lib):
    script = """
import lib, unittest
class Test(unittest.TestCase):
    @unittest.skipUnless(hasattr(lib, "new"), "too old")
    def test(self): pass
unittest.main()
"""
    answer = world.revive("lib", script, "--as-of", "2020-02-15")
    assert answer["trials"] > 1 and answer["packages"]["lib"] >= "2.1"


def test_a_run_that_hangs_after_its_worker_died_has_not_passed(world, lib):
    script = "import threading, time\nthreading.Thread(target=lambda: lbi).start()\ntime.sleep(60)"
    world.revive("lib", script, "--pass-after", "2", status=1)
