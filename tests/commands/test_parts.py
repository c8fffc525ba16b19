"""Several Pythons, extras and groups in one lock, and choosing among them."""

import json
import tomllib
from itertools import combinations, product
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from envpin.model.markers import holds
from envpin.model.platforms import host_platform
from envpin.model.target import Target
from envpin.outputs.pins import marker
from tests.environments.stack import PYTHON
from tests.sources.sources import write
from tests.support.reports import found, snapshot

PLATFORMS = ("linux-x86_64", "windows-x86_64")
FLAGS = [f"--platform={each}" for each in PLATFORMS]


@pytest.fixture
def several(index, lock):
    index.wheel("app", "1", ["lib", "old; python_version < '3.10'", "win; os_name == 'nt'"])
    index.wheel("lib", "1"), index.wheel("lib", "2", python=">=3.10")
    index.wheel("old", "1"), index.wheel("win", "1")
    return lock("app", *FLAGS, python="3.9,3.12")


def test_each_python_gets_its_own_versions_in_every_output(several, envpin):
    assert several["packages"] == {"app": "1", "lib": "1", "old": "1"}
    assert several["pythons"]["3.12"]["windows-x86_64"] == {"app": "1", "lib": "2", "win": "1"}
    lines = Path("lock/requirements.txt").read_text().splitlines()
    pins = [Requirement(line.rstrip(" \\")) for line in lines if line[:1].isalpha()]
    pylock = tomllib.loads(envpin("export", "lock", "--format", "pylock").stdout)
    for python, platform in product(("3.9", "3.12"), PLATFORMS):
        target, wanted = Target(python, platform), several["pythons"][python][platform]
        chosen = [pin for pin in pins if not pin.marker or holds(str(pin.marker), target)]
        assert {pin.name: str(pin.specifier)[2:] for pin in chosen} == wanted
        entries = [p for p in pylock["packages"] if holds(p.get("marker", "os_name != ''"), target)]
        assert {entry["name"]: entry["version"] for entry in entries} == wanted
    assert pylock["requires-python"] == ">=3.9,<3.13"
    assert "python=3.12" in Path("lock/environment-py3.12.yml").read_text()
    assert "python:3.12" in envpin("export", "lock", "--format=dockerfile", "--python=3.12").stdout
    workflow = yaml.safe_load(envpin("export", "lock", "--format", "github-actions").stdout)
    matrix = workflow["jobs"]["verify"]["strategy"]["matrix"]["include"]
    assert [(each["python"], each["platform"]) for each in matrix] == list(
        product(("3.9", "3.12"), PLATFORMS)
    )


def test_a_marker_tells_any_set_of_targets_from_the_rest():
    platforms = ("linux-x86_64", "linux-aarch64", "macos-arm64")
    every = [Target(*each) for each in product(("3.9", "3.10", "3.11"), platforms)]
    for chosen in (each for size in range(1, 9) for each in combinations(every, size)):
        text = marker(chosen, every)
        assert tuple(target for target in every if holds(text, target)) == chosen


def test_pins_stay_when_pythons_come_and_go(several, index, lock, envpin):
    before = snapshot()
    index.wheel("lib", "3")
    assert not lock("app", *FLAGS, "--refresh", python=None)["changed"] and snapshot() == before
    envpin("check", "lock")
    report = lock("app", *FLAGS, python="3.12")
    assert report["packages"]["lib"] == "2" and report["changes"] == []
    assert "environment-py3.12.yml" not in snapshot()
    assert "--python 3.12,3.9" in envpin("why", "lock", "--python", "3.9", status=2).stderr


def test_python_given_twice_says_that_the_last_counts(several, lock):
    report = lock("app", "--python", "3.9", python="3.12")
    assert "--python 3.9,3.12" in found(report, "python")[0]["hint"] and report["python"] == "3.12"


def test_sync_picks_a_python_and_an_environment_keeps_it(index, lock, envpin):
    index.wheel("a", "1")
    lock("a", "--platform", host_platform(), python=f"3.4,{PYTHON}")
    for flags in (["--python", PYTHON], []):
        assert json.loads(envpin("sync", "lock", "--json", *flags).stdout)["python"] == PYTHON


PROJECT = """\
    [project]
    name = "app"
    dependencies = ["base"]
    optional-dependencies = {plot = ["charts", "base"], gpu = ["cuda"]}
    [dependency-groups]
    dev = ["tester", "app[plot]"]
"""


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("", "added base charts common cuda fonts tester"),
        ("--required-only", "added base common"),
        ("--extra gpu", "added base common cuda"),
        ("--group dev", "added base charts common fonts tester"),
    ],
)
def test_extras_and_groups_are_chosen_at_sync(flags, names, index, envpin):
    needs = {"base": ["common"], "charts": ["fonts", "common"], "fonts": ["charts"]}
    for name in ("base", "common", "charts", "fonts", "cuda", "tester", "added"):
        index.wheel(name, "1", needs.get(name, []))
    write({"pyproject.toml": PROJECT})
    every = ("--extra=plot", "--extra=gpu", "--group=dev", "--with=added")
    envpin("lock", "--python", PYTHON, *every)
    assert (
        list(json.loads(envpin("sync", "--json", *flags.split()).stdout)["packages"])
        == names.split()
    )
    installed = {path.name.partition("-")[0] for path in Path(".venv").rglob("*-1.dist-info")}
    assert installed == set(names.split())
    assert "extra gpu" in envpin("sync", "--extra", "gpus", status=2).stderr
