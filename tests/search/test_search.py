"""What `repair` finds, for each kind of fault."""

import re
from pathlib import Path

import pytest

from tests.search.world import finding, remedies

ADDS = "def total(a, b): return a + b"
SUBTRACTS = "def total(a, b): return a - b"


def test_a_name_that_was_removed_is_found_without_bisecting(world):
    world.renamed()
    world.lock("app==1.0")
    answer = world.repair("import app")
    assert answer["packages"] == {"app": "1.0", "lib": "1.3"}
    assert remedies() == ["cap lib<2.0"]
    (found,) = answer["repairs"]
    assert found["good"] == {"version": "1.3", "released": "2020-04-01"}
    assert found["bad"] == {"version": "2.0", "released": "2020-05-01"}
    assert "cannot import name 'old'" in found["reason"]
    assert answer["trials"] <= 5
    world.verify()


def test_the_reason_has_both_errors_when_the_first_bad_release_fails_otherwise(world):
    world.release("app", "1.0", "2020-01-15", "from lib import old", ["lib"])
    world.series("lib", "1.0 1.1", "1.1", good="old = 1", bad="old = 1 / 0")
    world.release("lib", "2.0", "2020-06-01")
    world.lock("app==1.0")
    (found,) = world.repair("import app")["repairs"]
    assert found["requirement"] == "lib<1.1"
    assert "first bad: ZeroDivisionError" in found["reason"]
    assert "; 2.0 fails with ImportError" in found["reason"]


def test_no_release_is_called_the_first_bad_if_an_earlier_one_could_not_be_tried(world):
    world.release("app", "1.0", "2020-01-15", "from lib import old", ["lib"])
    world.release("lib", "1.0", "2020-01-01", "old = 1")
    world.release("lib", "1.1", "2020-02-01", "old = 1", ["deleted"])
    world.release("lib", "2.0", "2020-03-01")
    world.lock("app==1.0")
    (found,) = world.repair("import app")["repairs"]
    assert found["reason"].startswith("lib 1.0 (2020-01-01) is good, and 2.0 (2020-03-01) is bad")


def test_the_error_is_taken_whole_from_pytests_report(world):
    report = (
        "___ test ___\n>   import app\nE   ImportError: cannot import name 'old' from 'lib'\n"
        "=== short test summary info ===\nFAILED a.py::test - ImportError: cannot imp..."
    )
    world.renamed()
    world.lock("app==1.0")
    answer = world.repair(f"raise SystemExit({report!r})", "--max-trials", "1", status=1)
    assert finding(answer, "tried")["message"].endswith("name 'old' from 'lib')")


def test_a_missing_dependency_is_added(world):
    world.release("app", "1.0", "2020-01-01", "import six")
    world.series("six", "1.0 1.1")
    world.lock("app")
    answer = world.repair("import app")
    assert remedies() == ["add six"]
    assert answer["packages"] == {"app": "1.0", "six": "1.1"}
    assert answer["repairs"][0]["bad"] is None


def test_a_missing_module_is_seen_behind_the_error_that_wraps_it(world):
    code = "try: import six\nexcept ImportError: raise RuntimeError('install the extras')"
    world.release("app", "1.0", "2020-01-01", code)
    world.series("six", "1.0")
    world.lock("app")
    world.repair("import app")
    assert remedies() == ["add six"]


def test_the_traceback_of_a_child_process_is_read(world):
    world.renamed()
    world.lock("app==1.0")
    answer = world.repair(
        "import subprocess, sys; subprocess.check_call([sys.executable, '-c', 'import app'])"
    )
    assert "cannot import name 'old'" in answer["repairs"][0]["reason"]
    assert answer["trials"] <= 5


def test_a_dependency_with_no_frame_is_suspected_if_its_major_version_changed(world):
    world.release("app", "1.0", "2020-01-15", "import lib; int(lib.WORD)", ["lib", "calm"])
    world.series("lib", "1.0 2.0", "2.0", good="WORD = '1'", bad="WORD = 'one'")
    world.series("calm", "1.0 1.1 1.2")
    world.lock("app==1.0")
    answer = world.repair("import app", "--max-trials", "3", status=1)
    assert "passed with lib==1.0" in finding(answer, "partial-repair")["message"]


def test_faults_that_print_no_traceback_are_told_apart_by_the_package_they_name(world):
    code = (
        "import one, two\nfor plugin in one, two:\n if plugin.VERSION > '1':\n"
        "  raise SystemExit('Plugin error:\\n%s is too new' % plugin.__name__)"
    )
    world.release("app", "1.0", "2020-01-15", code, ["one", "two"])
    world.series("one", "1 2")
    world.series("two", "1 2")
    world.lock("app==1.0")
    answer = world.repair("import app")
    assert remedies() == ["cap one<2", "cap two<2"]
    assert answer["repairs"][0]["reason"].endswith("Plugin error: one is too new")
    assert answer["trials"] <= 6


def test_a_provider_that_dropped_the_module_is_added_with_a_cap(world):
    world.release("app", "1.0", "2020-01-01", "import pkg_resources")
    for version, module in (("79", "pkg_resources"), ("80", "pkg_resources"), ("82", "other")):
        world.index.wheel("setuptools", version, files={f"{module}/__init__.py": ""})
    world.lock("app")
    assert world.repair("import app")["packages"]["setuptools"] == "80"
    assert remedies() == ["add setuptools<82"]


def test_a_package_is_never_installed_for_having_the_missing_modules_name(world):
    world.release("app", "1.0", "2020-01-01", "import labutils")
    world.release("labutils", "1.0", "2020-01-01")
    world.lock("app")
    answer = world.repair("import app", status=1)
    assert "--with" in finding(answer, "unrepaired")["hint"]
    assert not any("labutils" in path for path, _ in world.index.requests)


def test_a_wrong_answer_with_no_traceback_is_bisected_by_date(world):
    code = "from lib import total"
    world.release("app", "1.0", "2020-01-15", code, ["lib", "calm", "quiet", "still"])
    world.series("lib", " ".join(f"1.{n}" for n in range(20)), "1.13", ADDS, SUBTRACTS)
    for name in ("calm", "quiet", "still"):
        world.series(name, " ".join(f"1.{n}" for n in range(18)))
    before = world.lock("app==1.0")["packages"]
    answer = world.repair("import app, sys; sys.exit(app.total(1, 1) != 2)")
    assert remedies() == ["cap lib<1.13"]
    assert answer["packages"] == before | {"lib": "1.12"}
    assert answer["as_of"] == "now"


def test_one_fault_hides_another_and_each_constraint_is_needed(world, envpin):
    code = "from lib import old\nimport six\nfrom sums import total\nassert total(1, 1) == 2"
    world.release("app", "1.0", "2020-01-15", code, ["lib", "sums", "calm"])
    world.series("lib", "1.0 1.1 2.0", "2.0", good="old = 1")
    world.series("sums", "1.0 1.1 1.2 1.3", "1.2", ADDS, SUBTRACTS)
    world.series("six", "1.0")
    world.series("calm", "1.0 2.0 3.0")
    world.lock("app==1.0")
    answer = world.repair("import app")
    assert remedies() == ["add six", "cap lib<2.0", "cap sums<1.2"]
    assert answer["packages"]["calm"] == "3.0"
    found = {each["requirement"] for each in answer["repairs"]}
    for dropped in (None, *found):
        world.lock(" ".join(["app==1.0", *found - {dropped}]), "--reset")
        world.verify(status=1 if dropped else 0)


def test_what_mended_a_fault_is_used_again_after_bisecting_the_one_behind_it(world, envpin):
    world.release("app", "1.0", "2020-01-15", "from lib import old", ["lib", "sums", "a", "b"])
    world.series("sums", "1.0 1.1", "1.1", ADDS, SUBTRACTS)
    for name in ("lib", "a", "b"):
        world.release(name, "1.0", "2020-01-01", "old = 1")
        world.series(name, "1.1 1.2 2.0", "2.0", good="old = 1", year=2021)
    world.lock("app==1.0")
    code = "import app, sums; assert sums.total(1, 1) == 2"
    progress = envpin("repair", "lock", "--", "python", "-c", code).stderr
    assert remedies() == ["cap lib<2.0", "cap sums<1.1"]
    assert "as of" in progress
    assert not re.search("as of .*, sums", progress)


def test_two_packages_that_break_it_together_need_one_cap(world):
    world.release("app", "1.0", "2020-01-15", "", ["left", "right"])
    world.series("left", "1 2")
    world.series("right", "1 2")
    world.lock("app==1.0")
    world.repair("import left, right; assert '1' in (left.VERSION, right.VERSION)")
    assert remedies() in (["cap left<2"], ["cap right<2"])


def test_two_packages_with_one_symptom_are_both_capped(world):
    world.release("app", "1.0", "2020-01-15", "", ["left", "right"])
    world.series("left", "1 2 3")
    world.series("right", "1 2 3")
    world.lock("app==1.0")
    world.repair("import left, right; assert left.VERSION < '2' and right.VERSION < '3'")
    assert remedies() == ["cap left<2", "cap right<3"]


def test_a_lock_that_is_too_old_gets_a_floor(world):
    world.release("app", "1.0", "2020-01-15", "", ["lib"])
    world.series("lib", "1.0 1.1 1.2 1.3 1.4", "1.2", bad="new = 1")
    world.lock("app==1.0", as_of="2020-01-20")
    answer = world.repair("from lib import new")
    assert remedies() == ["cap lib>=1.2"]
    assert "first good release" in answer["repairs"][0]["reason"]


@pytest.mark.parametrize("pin", ["lib==3.0", "lib>=2"])
def test_the_users_pins_are_kept_though_breaking_them_would_help(world, pin):
    world.renamed()
    world.lock(f"app==1.0 {pin}")
    answer = world.repair("import app", status=1)
    assert "your own pins" in finding(answer, "unrepaired")["hint"]
    assert "lib==1" not in finding(answer, "tried")["message"]


def test_when_the_culprit_is_pinned_its_user_moves(world):
    world.series("lib", "1.0 2.0", "2.0", bad="new = 1")
    world.release("app", "1.0", "2020-01-15", "import lib", ["lib"])
    world.release("app", "2.0", "2020-06-15", "from lib import new", ["lib"])
    world.lock("app lib==1.0")
    assert world.repair("import app")["packages"] == {"app": "1.0", "lib": "1.0"}
    assert remedies() == ["cap app<2.0"]


def test_a_build_gets_older_tools(world):
    for version, year in (("1.0", 2016), ("2.0", 2017), ("3.0", 2018)):
        world.maker(version, f"{year}-01-01")
    world.sdist("native", "1.0", "2020-01-01", "assert VERSION < '3', 'too new'")
    world.lock("native==1.0")
    answer = world.repair("import native")
    assert remedies() == ["build maker<3.0 native"]
    assert "maker" not in answer["packages"]
    Path("probe.py").write_text("import native; assert native.built_by == '2.0'")
    world.verify()


def test_a_build_gets_the_module_that_it_lacks(world):
    world.maker("1.0", "2018-01-01")
    world.series("six", "1.0", year=2018)
    world.sdist("native", "1.0", "2020-01-01", "import six")
    world.lock("native==1.0")
    assert world.repair("import native")["packages"] == {"native": "1.0"}
    assert remedies() == ["build six native"]


def test_a_release_that_cannot_be_built_gives_way_to_one_with_a_wheel(world):
    world.maker("1.0", "2018-01-01")
    world.release("native", "1.0", "2019-01-01")
    world.sdist("native", "2.0", "2020-01-01", "raise SystemExit('error: no compiler')")
    world.lock("native")
    world.repair("import native")
    assert remedies() == ["cap native<2.0"]


def test_a_rule_of_the_locks_is_tried_first(world):
    world.release("app", "1.0", "2020-01-15", "import labutils")
    world.index.wheel("lab-tools", "1.0", files={"labutils.py": ""})
    Path("rules.toml").write_text(
        "format = 1\n[[rule]]\nid = 'lab'\nreason = 'It is in lab-tools.'\nmatch = 'other'\n"
        "add = 'lab-tools'\nerrors = \"No module named 'labutils'\"\n"
    )
    world.lock("app", "--rule-file", "rules.toml")
    world.repair("import app")
    assert remedies() == ["add lab-tools"]


def test_a_release_that_hangs_has_failed(world):
    world.release("app", "1.0", "2020-01-15", "import lib", ["lib"])
    world.series("lib", "1.0 2.0", "2.0", bad="import time; time.sleep(60)")
    world.lock("app==1.0")
    answer = world.repair("import app", "--timeout", "1")
    assert remedies() == ["cap lib<2.0"]
    assert "ran for over 1 s" in answer["repairs"][0]["reason"]


NEEDS_SWIG = (
    "import sys\n"
    "folders = [f for f in os.environ['PATH'].split(os.pathsep) if 'envpin' in f]\n"
    "if not any(n.startswith('swig') for f in folders if os.path.isdir(f)"
    " for n in os.listdir(f)):\n"
    " sys.exit(\"error: command 'swig' failed: No such file or directory\")"
)


def test_a_tool_that_a_build_lacks_comes_from_the_channel(world, channel):
    channel.program("swig", "4.0")
    for version, year in (("1.0", 2016), ("2.0", 2018)):
        world.maker(version, f"{year}-01-01")
    world.sdist("native", "1.0", "2020-01-01", NEEDS_SWIG)
    world.lock("native==1.0")
    answer = world.repair("import native")
    assert (remedies(), answer["trials"]) == (["native-build swig<4.2 native"], 2)
    assert 'build-conda = "swig<4.2"' in answer["rules"]


def test_a_tool_is_kept_though_an_earlier_trial_left_its_build_installed(world, channel):
    channel.program("swig", "4.0")
    channel.program("ffmpeg", "4.0")
    world.maker("1.0", "2016-01-01")
    world.sdist("native", "1.0", "2020-01-01", NEEDS_SWIG)
    world.series("six", "1.0")
    world.revive("native==1.0", "import native, six", "--conda", "ffmpeg")
    assert remedies() == ["add six", "native-build swig<4.2 native"]


def test_a_tool_that_nothing_supplies_is_not_blamed_on_the_build_tools(world):
    for version, year in (("1.0", 2016), ("2.0", 2018)):
        world.maker(version, f"{year}-01-01")
    world.sdist("native", "1.0", "2020-01-01", "raise SystemExit('sh: 1: labcc: not found')")
    world.lock("native==1.0")
    answer = world.repair("import native", status=1)
    assert answer["trials"] == 1
    assert "labcc is not installed" in finding(answer, "missing-program")["message"]


def test_no_release_is_tried_for_a_fault_of_the_pythons(world):
    world.series("lib", "1.0 2.0 3.0")
    world.lock("lib")
    answer = world.repair("import lib, time\ntime.clock()", status=1)
    assert answer["trials"] == 1
    assert "Python 3.7 or older" in finding(answer, "wrong-python")["message"]
