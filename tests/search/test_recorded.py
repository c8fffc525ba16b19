"""The command of a search becomes the lock's test, which later commands run in a copy."""

import os
from pathlib import Path

import pytest

from envpin.lockfile import store
from envpin.locking import job
from envpin.model.platforms import host_platform
from tests.environments import test_project_build as project_build
from tests.environments.stack import PYTHON
from tests.search.test_trials import write
from tests.search.world import remedies
from tests.support.programs import needs

FLAGS = ("--python", PYTHON, "--platform", host_platform(), "--out", "lock", "--as-of", "now")
TRAIN = ("--", "python", "train.py")


@pytest.fixture(autouse=True)
def project(world):
    world.series("lib", "1.0 1.1 2.0", "2.0", good="def run(): pass", bad="def run(x): pass")
    write({"requirements.txt": "lib", "train.py": "import lib; open('out', 'w'); lib.run()"})


def recorded():
    return store.read(Path("lock")).lock.request.options.test.command


@pytest.mark.parametrize("command", ["revive", "repair", "upgrade"])
def test_a_search_records_its_command_and_then_needs_none(envpin, command):
    write({"requirements.txt": "lib==1.0" if command == "upgrade" else "lib"})
    envpin("lock", ".", *FLAGS)
    envpin(command, "lock", *TRAIN)
    assert recorded() == TRAIN[1:]
    envpin("check", "lock")
    assert "only imports" not in envpin(command, "lock").stderr
    assert store.read(Path("lock")).lock.resolution().versions["lib"] in ("1.0", "1.1")
    assert not Path("out").exists()


def test_verify_runs_the_recorded_test_in_a_copy_of_its_folder(envpin, monkeypatch, tmp_path):
    code = "import os, sys\nopen('out', 'w')\n"
    code += "sys.exit(os.path.exists('broken') or sys.argv[1] != '--token=t')"
    write({"train.py": code})
    envpin("lock", ".", *FLAGS, "--", "python", tmp_path / "train.py", "--token=t")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert "needs TOKEN" in envpin("verify", "../lock", status=2).stderr
    monkeypatch.setenv("TOKEN", "t")
    assert "train.py" in envpin("verify", "../lock").stderr
    assert not list(tmp_path.rglob("out"))
    (tmp_path / "broken").touch()
    envpin("verify", "../lock", "--in-place", status=1)
    assert (tmp_path / "out").exists()


def test_with_no_command_revive_offers_the_readmes(envpin):
    write({"README.md": "Run it:\n\n```\npython train.py\n```\n"})
    assert "such as: -- python train.py" in envpin("revive", ".", *FLAGS).stderr


def test_the_project_is_read_once_for_all_trials(envpin, monkeypatch):
    readings = []

    def counted(*arguments, read=job.read_spec, **more):
        readings.append(arguments)
        return read(*arguments, **more)

    monkeypatch.setattr(job, "read_spec", counted)
    assert "Trial 2" in envpin("revive", ".", *FLAGS, *TRAIN).stderr
    assert len(readings) == 1


@pytest.mark.parametrize(
    ("code", "found", "trials"),
    [
        ("", ["drop heavy"], 2),
        ("import six", ["add six", "drop heavy"], 4),
        ("import heavy", ["build six heavy"], 3),
    ],
)
def test_a_declared_package_that_does_not_build_is_first_left_out(world, code, found, trials):
    world.maker("1.0", "2018-01-01")
    world.series("six", "1.0", year=2018)
    world.sdist("heavy", "1.0", "2020-01-01", "import six")
    answer = world.revive("heavy==1.0 lib", code, "--python", PYTHON)
    assert (remedies(), answer["trials"] <= trials) == (found, True)


def test_the_projects_own_build_gets_other_tools(world, envpin, monkeypatch):
    needs("cc")
    monkeypatch.setenv("BUILDS", os.devnull)
    for version, code in (("1", "BONUS = 0"), ("2", "raise ValueError('too new')")):
        files = {"maker.py": f"{code}\n{project_build.BACKEND}"}
        world.index.wheel("maker", version, files=files, date=f"20{int(version) * 4 + 16}-01-01")
    write({f"p/{path}": text for path, text in project_build.FILES.items()})
    envpin("revive", "./p", *FLAGS, "--native", "never", "--", "python", "-c", "import kit")
    assert remedies() == ["build maker<=1 kit"]
    assert not list(Path("p").rglob("*.so"))
    assert not any("/kit" in path for path, _ in world.index.requests)
