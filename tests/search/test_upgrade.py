"""How far `upgrade` gets, what it says of the rest, and what it leaves when it is stopped."""

import json
import sys
import time
from pathlib import Path

import pytest
from packaging.tags import sys_tags

from envpin.search.lab import Lab, OutOfBounds
from tests.environments.stack import PYTHON
from tests.search.world import finding, remedies, snapshot


@pytest.fixture
def old(world):
    """app needs a name that lib 2.0 dropped; calm and quiet never break."""
    world.release("app", "1.0", "2020-01-15", "from lib import old", ["lib", "quiet"])
    world.series("lib", "1.0 1.1 1.2 2.0 2.1", "2.0", good="old = 1")
    world.series("calm", "1.0 2.0 3.0")
    world.series("quiet", "1.0 2.0 3.0")
    world.lock("app==1.0 lib==1.0 calm<2", as_of="2020-01-20")
    return world


def test_everything_moves_as_far_as_the_test_allows(old):
    answer = old.upgrade("import app")
    assert answer["packages"] == {"app": "1.0", "calm": "3.0", "lib": "1.2", "quiet": "3.0"}
    (held,) = answer["repairs"]
    assert (held["requirement"], held["bad"]["version"]) == ("lib<2.0", "2.0")
    assert "cannot import name 'old'" in finding(answer, "held-by-test")["message"]
    assert [each for each in remedies() if "app" in each] == []
    old.assert_settled()


def test_a_break_with_no_traceback_is_found_by_date(old):
    old.series("quiet", "3.1 3.2 3.3", year=2021)
    answer = old.upgrade("import app, quiet, sys; sys.exit(quiet.VERSION > '3.1')")
    assert answer["packages"] == {"app": "1.0", "calm": "3.0", "lib": "1.2", "quiet": "3.1"}
    old.assert_settled()


def test_a_second_upgrade_lets_go_of_a_limit_that_is_no_longer_needed(old):
    old.upgrade("import app")
    before = snapshot()
    assert old.upgrade("import app")["changed"] is False
    assert snapshot() == before
    old.release("app", "2.0", "2021-01-01", "import lib", ["lib"])
    assert old.upgrade("import app")["packages"]["lib"] == "2.1"
    assert not any(each.startswith("cap") for each in remedies())


def test_what_a_flag_or_a_dependant_holds_is_explained(old, envpin):
    old.release("app", "1.1", "2020-02-01", "", ["quiet<3"])
    envpin("lock", "lock", "--with", "calm==2.0")
    answer = old.upgrade("import app")
    held = {f["packages"][0]: f["message"] for f in answer["findings"] if f["code"] == "held-back"}
    assert "calm==2.0" in held["calm"]
    assert "quiet<3 from app" in held["quiet"]


def test_a_test_that_fails_already_upgrades_nothing(old):
    before = snapshot()
    assert "revive" in finding(old.upgrade("import app; 1 / 0", status=1), "unrepaired")["hint"]
    assert snapshot() == before


@pytest.mark.parametrize("trials", [1, 2, 3])
def test_at_a_bound_it_leaves_a_lock_that_passes(old, trials):
    answer = old.upgrade("import app", "--max-trials", trials)
    assert "--max-trials" in finding(answer, "partial-upgrade")["hint"]
    assert answer["changed"] == (trials == 3)
    old.assert_settled()


def test_an_interruption_leaves_the_old_lock(old, monkeypatch):
    def interrupted(lab, changes, trial=Lab.trial, **more):
        if len(lab.history) == 3:
            raise KeyboardInterrupt
        return trial(lab, changes, **more)

    monkeypatch.setattr(Lab, "trial", interrupted)
    before = snapshot()
    old.upgrade("import app", status=130)
    assert snapshot() == before


def test_the_python_moves_on_request(world, envpin, older_python):
    files = {"app.py": ""}
    world.index.wheel("app", "1.0", files=files, python=f"<={older_python}.99")
    world.index.wheel("app", "2.0", files=files, python=f"=={PYTHON}.*", date="2024-01-01")
    world.revive("app", "import app", python=older_python)
    assert "app" in finding(world.upgrade("import app"), "held-by-python")["message"]
    answer = world.upgrade("import app", "--newest-python")
    assert (answer["python"], answer["packages"]) == (PYTHON, {"app": "2.0"})
    assert "out of reach" in finding(answer, "python-held-back")["message"]
    assert json.loads(envpin("lock", "lock", "--json").stdout)["changed"] is False


def test_a_pin_that_names_a_device_stays(world):
    world.series("lib", "1.0+cpu 2.0")
    world.lock("lib==1.0+cpu")
    assert world.upgrade("import lib")["packages"] == {"lib": "1.0+cpu"}


def test_a_newer_python_compiles_nothing_that_had_a_wheel(world, older_python):
    """On the newer Python, the one release with a wheel fails, and the one before it builds."""
    world.maker("1.0", "2019-01-01")
    old, new = (f"cp{each.replace('.', '')}" for each in (older_python, PYTHON))
    platform = next(tag.platform for tag in sys_tags() if "musl" not in tag.platform)
    for version, python, code in (("1.0", old, ""), ("2.0", new, "1 / 0")):
        tag = f"{python}-{python}-{platform}"
        world.index.wheel("fast", version, files={"fast.py": code}, tag=tag)
    world.sdist("fast", "1.0", "2020-01-01", f"open({str(Path('built').absolute())!r}, 'w')")
    world.revive("fast", "import fast", python=older_python)
    assert world.upgrade("import fast", "--newest-python")["python"] == older_python
    assert not Path("built").exists()


def test_the_time_limit_ends_a_build_and_what_it_started(world, monkeypatch):
    def seconds_left(lab):
        if Path("started").exists():
            raise OutOfBounds("stopped", hint="--max-minutes allows more")
        return 3 if lab.history else 600

    started = str(Path("started").absolute())
    beat = f"import time\nwhile open({started!r}, 'a').write('.'): time.sleep(0.05)"
    world.maker("1.0", "2019-01-01")
    world.release("slow", "1.0", "2020-01-01")
    script = f"import subprocess, sys; subprocess.call([sys.executable, '-c', {beat!r}])"
    world.sdist("slow", "2.0", "2021-01-01", script)
    world.lock("slow==1.0")
    monkeypatch.setattr(Lab, "_seconds_left", seconds_left)
    answer = world.upgrade("import slow")
    assert answer["packages"] == {"slow": "1.0"} and finding(answer, "partial-upgrade")
    if sys.platform != "darwin":  # there only the backend itself is found
        beats = Path("started").read_text()
        time.sleep(0.3)
        assert Path("started").read_text() == beats
