"""What `repair` leaves behind: after success, failure and interruption."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from envpin.lockfile import store
from tests.search.world import finding, remedies, snapshot

# Counts its own runs, in the current folder, and so needs --in-place.
RUNS = "open('runs', 'a').write('.'); runs = len(open('runs').read())\n"


@pytest.fixture
def broken(world):
    world.renamed()
    world.lock("app==1.0")
    return world


def test_later_locks_keep_the_constraint_and_its_reason(broken, envpin, tmp_path):
    broken.repair("import app")
    envpin("check", "lock")
    assert "repair" in envpin("why", "lock", "lib").stdout
    assert store.read(Path("lock")).lock.request.options.rules is False
    assert not any(os.fsencode(tmp_path.parent) in text for text in snapshot().values())
    broken.release("lib", "1.4", "2021-01-01", "old = 1")
    assert broken.lock("app==1.0", "--upgrade")["packages"]["lib"] == "1.4"
    assert broken.lock("app==1.0", "--reset")["packages"]["lib"] == "3.0"
    assert remedies() == []


def test_a_second_repair_adds_to_the_first(broken):
    broken.series("six", "1.0")
    broken.repair("import app")
    broken.repair("import app, six")
    assert remedies() == ["add six", "cap lib<2.0"]
    broken.release("lib", "0.9", "2019-01-01", "old = older = 1")
    broken.lock("app==1.0", "--upgrade")
    broken.repair("import app, six\nfrom lib import older")
    assert remedies() == ["add six", "cap lib<1.0"]


@pytest.mark.parametrize("fault", ["cap", "add", "build"])
def test_the_printed_rule_mends_a_fresh_lock(world, envpin, fault):
    if fault == "cap":
        world.renamed()
    elif fault == "add":
        world.release("app", "1.0", "2020-01-01", "import six")
        world.series("six", "1.0")
    else:
        world.maker("1.0", "2016-01-01")
        world.maker("2.0", "2018-01-01")
        world.sdist("app", "1.0", "2020-01-01", "assert VERSION < '2'")
    world.lock("app==1.0")
    Path("probe.py").write_text("import app")
    Path("found.toml").write_text(envpin("repair", "lock", "--smoke", "probe.py").stdout)
    world.lock("app==1.0", "--reset", "--rule-file", "found.toml")
    assert remedies() == []
    world.verify()


def test_the_test_may_be_a_command_or_the_locks_own(broken, envpin):
    envpin("repair", "lock", "--", "python", "-c", "from lib import old")
    assert remedies() == ["cap lib<2.0"]
    broken.lock("app==1.0", "--reset")
    assert "Trial 2" in envpin("repair", "lock").stderr
    assert remedies() == ["cap lib<2.0"]


def test_a_test_that_passes_changes_nothing(broken):
    before = snapshot()
    answer = broken.repair("import lib")
    assert (answer["trials"], answer["changed"], answer["repairs"]) == (1, False, [])
    assert snapshot() == before


@pytest.mark.parametrize(
    ("script", "hint", "most_trials"),
    [
        ("import lib\nprint(lbi)", "in the test itself", 2),
        ("print 'Python 2'", "Python were kept", 1),
    ],
)
def test_a_script_with_a_bug_of_its_own(broken, script, hint, most_trials):
    before = snapshot()
    answer = broken.repair(script, status=1)
    assert hint in finding(answer, "unrepaired")["hint"]
    assert "the lock as it is: failed" in finding(answer, "tried")["message"]
    assert answer["trials"] <= most_trials
    assert snapshot() == before


def test_a_bug_behind_a_broken_release_is_the_one_shown(broken):
    before = snapshot()
    error = finding(broken.repair("import app\nprint(ap)", status=1), "unrepaired")
    assert "furthest with lib==1.3" in error["message"]
    assert "NameError" in error["message"]
    assert "in the test itself" in error["hint"]
    assert snapshot() == before


def test_a_failure_that_a_trial_caused_is_not_shown_as_the_users(world):
    world.release("app", "1.0", "2020-01-15", "from lib import new", ["lib"])
    world.series("lib", "1.0 2.0", "2.0", bad="new = 1")
    world.lock("app==1.0")
    answer = world.repair("import app\nraise SystemExit('wrong total')", status=1)
    assert "ImportError" in finding(answer, "tried")["message"]
    assert finding(answer, "unrepaired")["message"].endswith("pass:\nwrong total")


@pytest.mark.parametrize("failing", ["runs == 1", "runs <= 2", "runs != 3"])
def test_a_flaky_test_is_not_taken_for_a_repair(broken, failing):
    before = snapshot()
    answer = broken.repair(f"{RUNS}assert not ({failing})", "--in-place", status=1)
    assert "flaky" in finding(answer, "flaky")["message"]
    assert snapshot() == before


def test_trials_are_bounded_and_what_passed_is_told(broken):
    before = snapshot()
    answer = broken.repair(f"{RUNS}import app", "--in-place", "--max-trials", "2", status=1)
    assert answer["trials"] == len(Path("runs").read_text()) == 2
    assert "--max-trials" in finding(answer, "out-of-bounds")["hint"]
    assert "lib==1.3" in finding(answer, "partial-repair")["message"]
    assert snapshot() == before


def test_time_is_bounded_even_within_one_trial(broken):
    before, start = snapshot(), time.monotonic()
    answer = broken.repair("import time; time.sleep(60)", "--max-minutes", "0.03", status=1)
    assert "--max-minutes" in finding(answer, "out-of-bounds")["hint"]
    assert time.monotonic() - start < 30
    assert snapshot() == before


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_ctrl_c_leaves_the_lock_and_no_process_or_environment(broken, tmp_path, stop):
    before = snapshot()
    Path("probe.py").write_text(
        "import app, os, time\nopen('p', 'w').write(str(os.getpid()))\n"
        "os.rename('p', 'pid')\ntime.sleep(60)"
    )
    (scratch := tmp_path / "scratch").mkdir()
    flags = ["--json", "--in-place"]
    process = subprocess.Popen(
        [sys.executable, "-m", "envpin", "repair", "lock", "--smoke", "probe.py", *flags],
        env=os.environ | {"TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        # A background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not Path("pid").exists():
        time.sleep(0.02)
    process.send_signal(stop)
    answer = json.loads(process.communicate(timeout=30)[0])
    assert process.returncode == 130
    assert "cannot import name 'old'" in finding(answer, "tried")["message"]
    assert snapshot() == before
    assert not list(scratch.glob("envpin-*"))
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--smoke requirements.in -- python", "not both"),
        ("--smoke absent.py", "does not exist"),
        ("-- absent.py", "python absent.py"),
        ("--max-trials 0", "--max-trials"),
    ],
)
def test_bad_usage(broken, envpin, arguments, complaint):
    assert complaint in envpin("repair", "lock", *arguments.split(), status=2).stderr


def test_a_source_that_has_changed_must_be_locked_first(broken):
    Path("requirements.in").write_text("app==1.0\nlib\n")
    (error,) = (f for f in broken.repair("import app", status=2)["findings"] if f["hint"])
    assert "envpin lock" in error["hint"]
