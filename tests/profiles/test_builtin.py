"""The built-in profiles, and their committed locks."""

import ast
import json
import re
from pathlib import Path

import pytest

from envpin.lockfile import store
from envpin.model.platforms import PLATFORMS
from envpin.sources.profile import builtin_names, read_builtin

ROOT = Path(__file__).parents[2]
every_profile = pytest.mark.parametrize("name", builtin_names())


def test_profiles_smoke_tests_and_locks_go_together():
    assert sorted(path.stem for path in ROOT.glob("profiles/*.py")) == builtin_names()
    assert sorted(path.parent.name for path in ROOT.glob("locks/*/envpin.lock")) == builtin_names()


@every_profile
def test_a_profile_says_what_it_is_for_and_why(name):
    spec = read_builtin(name)
    assert spec.description and spec.python and spec.as_of and spec.platforms
    assert all(need.reason for need in (*spec.requirements, *spec.constraints))


@every_profile
def test_a_smoke_test_asserts_something_in_the_syntax_of_its_python(name):
    spec = read_builtin(name)
    major, minor = map(int, spec.python.split(".")[:2])
    tree = ast.parse(spec.smoke, feature_version=(major, minor))
    assert any(isinstance(node, ast.Assert) for node in ast.walk(tree))


@every_profile
def test_a_lock_is_of_todays_profile_and_has_no_collision(name, envpin):
    folder = ROOT / "locks" / name
    findings = json.loads(envpin("check", folder, "--offline", "--json").stdout)["findings"]
    lock, spec = store.read(folder).lock, read_builtin(name)
    # `check` forgives a built-in profile that has moved on; our own locks must follow it.
    assert set(lock.request.requirements) == {need.text for need in spec.requirements}
    assert (lock.python, lock.request.as_of) == (spec.python, str(spec.as_of))
    assert lock.smoke == spec.smoke
    assert set(spec.system.apt) <= set(lock.resolutions[0].system.apt)
    warned = {f.code for f in lock.findings if f.severity != "note"}
    warned |= {f["code"] for f in findings if f["severity"] != "note"}
    assert not warned & {"clobber", "shadow", "nightly"}


@every_profile
def test_a_lock_has_every_platform_that_its_profile_does_not_rule_out(name):
    locked = [each.target.platform for each in store.read(ROOT / "locks" / name).lock.resolutions]
    assert sorted([*locked, *read_builtin(name).not_for]) == sorted(PLATFORMS)


@every_profile
def test_a_lock_names_no_index_and_no_folder_of_its_author(name):
    for path in filter(Path.is_file, (ROOT / "locks" / name).rglob("*")):
        assert not re.search(r"https?://\w|/home/(?!app\b)|/Users/", path.read_text()), path.name


@pytest.mark.live
@every_profile
def test_a_lock_passes_its_smoke_test(name, envpin):
    envpin("verify", ROOT / "locks" / name)
