import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from envpin.distributions.shipped import folder_digest
from envpin.environments.backend import built_metadata
from envpin.environments.errors import BuildFailed
from envpin.environments.installer import Installer
from envpin.environments.sync import sync
from envpin.environments.workshop import Workshop
from envpin.index.locked_files import LockedFiles
from envpin.model.lock import Package
from envpin.model.places import Origin
from envpin.model.platforms import host_platform
from envpin.model.settings import Settings
from envpin.model.system import System
from tests.environments.stack import PYTHON, held, locked_file, output_of, source_tree

ENV = Path("env")


def synced(stored):
    return sync(stored, ENV, Settings())


def test_only_what_differs_is_changed(stack):
    kept = stack.wheel("kept")
    synced(stack.lock(stack.wheel("gone"), kept, stack.wheel("moved")))
    assert output_of("import gone, moved; print(moved.__version__)") == "1.0"

    stored = stack.lock(kept, stack.wheel("moved", "2.0"))
    result = synced(stored)
    assert (result.installed, result.removed) == (("moved",), ("gone",))
    assert held() == ["kept-1.0", "moved-2.0"]
    assert "No module named 'gone'" in output_of("import gone")
    assert synced(stored).installed == ()


def test_command_reports_and_scripts_run(stack, envpin):
    files = {"tool.py": "def main(): print('ran')"}
    stack.lock(stack.wheel("tool", files=files, entry_points="[console_scripts]\nt = tool:main"))
    report = json.loads(envpin("sync", "lock", "--venv", "a b", "--json").stdout)
    assert report["packages"] == {"tool": "1.0"}
    script = shutil.which("t", path=Path(report["interpreter"]).parent)
    assert subprocess.check_output([script], text=True).strip() == "ran"


def test_removing_a_colliding_distribution_restores_the_other(stack):
    stable = stack.wheel("stable", files={"shared/__init__.py": "who = 'stable'"})
    intruder = stack.wheel("a-intruder", files={"shared/__init__.py": "who = 'it'"}, asked=("x",))
    stored = stack.lock(replace(intruder, contested=True), replace(stable, contested=True))
    synced(stored)
    assert output_of("import shared; print(shared.who)") == "it"
    assert synced(stored).installed == ()

    synced(stack.lock(stable))
    assert output_of("import shared; print(shared.who)") == "stable"


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.chmod(0o644) or path.write_text("x = 2")]
)
def test_a_damaged_file_is_restored(stack, damage):
    stored = stack.lock(stack.wheel("a", files={"a.py": "x = 1"}), stack.wheel("b"))
    damage(synced(stored).venv.site_packages / "a.py")
    assert synced(stored).installed == ("a",)
    assert output_of("import a; print(a.x)") == "1"


def test_what_another_installer_left_is_removed(stack):
    stored = stack.lock(stack.wheel("a"))
    site = synced(stored).venv.site_packages
    (site / "old-1.0.egg-info").mkdir()
    (site / "old.py").touch()
    (ENV / "notes.txt").write_text("mine")
    synced(stored)
    assert not (site / "old.py").exists()
    assert held() == ["a-1.0"]
    assert (ENV / "notes.txt").read_text() == "mine"


def test_an_interrupted_sync_is_mended(stack, monkeypatch):
    synced(stack.lock(stack.wheel("a")))
    stored = stack.lock(stack.wheel("a", "2.0"))

    def die_halfway(self, venv, wheels, **options):
        (venv.site_packages / "half.py").touch()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Installer, "install", die_halfway)
        synced(stored)
    assert not (synced(stored).venv.site_packages / "half.py").exists()
    assert held() == ["a-2.0"]


@pytest.mark.parametrize("name", ["bin/thesis.txt", "conda-meta/history"])
def test_another_kind_of_folder_is_left_alone(stack, envpin, name):
    stack.lock(stack.wheel("a"))
    (ENV / name).parent.mkdir(parents=True)
    (ENV / name).touch()
    assert "not a virtual environment" in envpin("sync", "lock", "--venv", ENV, status=2).stderr
    assert [path for path in ENV.rglob("*") if path.is_file()] == [ENV / name]


def test_a_wrong_hash_leaves_the_environment_as_it_was(stack, envpin):
    synced(stack.lock(stack.wheel("a")))
    newer = stack.wheel("a", "2.0")
    stack.lock(newer)
    stack.index.blobs[newer.files[0].name] += b"!"
    assert newer.files[0].sha256 in envpin("sync", "lock", "--venv", ENV, status=3).stderr
    assert held() == ["a-1.0"]


def test_the_hosts_configuration_is_ignored(stack, monkeypatch):
    Path("uv.toml").write_text("not toml")
    for variable in ("UV_REQUIRE_HASHES", "PIP_REQUIRE_HASHES"):
        monkeypatch.setenv(variable, "1")
    synced(stack.lock(stack.wheel("a"), stack.wheel("b", repaired=True)))
    assert held() == ["a-1.0", "b-1.0"]
    assert not list(ENV.rglob("direct_url.json"))


def test_variables_hold_without_activation(stack):
    package, value = stack.wheel("a"), "$HOME \\ é"
    synced(stack.lock(package, system=System(env={"MODE": value})))
    assert output_of("import os; print(ascii(os.environ['MODE']))") == ascii(value)
    synced(stack.lock(package))
    assert output_of("import os; print('MODE' in os.environ)") == "False"


def test_a_lock_for_another_platform_says_what_to_run(stack, envpin):
    stack.lock(platform="linux-aarch64" if sys.platform != "linux" else "macos-arm64")
    assert "lock it again with --platform" in envpin("sync", "lock", "--venv", ENV, status=2).stderr


def test_each_sdist_is_built_once_with_exactly_its_own_tools(stack, tmp_path):
    log = tmp_path / "builds"
    script = (
        "import importlib.metadata as m\n"
        f"print(*sorted(d.name for d in m.distributions()), file=open({str(log)!r}, 'a'))"
    )
    old = stack.sdist("old", [stack.maker("1.0"), stack.wheel("extra")], script=script)
    stored = stack.lock(stack.sdist("new", [stack.maker("2.0")], script=script), old)
    synced(stored)
    assert output_of("import old, new; print(old.built_by, new.built_by)") == "1.0 2.0"
    assert held() == ["new-1.0", "old-1.0"]
    sync(stored, Path("second"), Settings())
    assert sorted(log.read_text().splitlines()) == ["extra maker", "maker"]


def test_a_plain_setup_py_runs_as_the_main_program(stack):
    script = """import sys, maker
__builtins__.__IN_SETUP__ = True
assert (__name__, sys.argv[1]) == ("__main__", "bdist_wheel")
maker.build_wheel(sys.argv[-1])
"""
    entry = stack.index.sdist("a", "1.0", files={"setup.py": script, "build.py": ""})
    tools = (stack.maker(), stack.wheel("setuptools"))
    synced(stack.lock(Package("a", "1.0", (locked_file(entry),), build=tools)))
    assert held() == ["a-1.0"]


def test_a_build_tool_may_be_an_sdist(stack):
    maker = stack.maker()
    helper = stack.sdist("helper", [])
    synced(stack.lock(stack.sdist("a", [maker, helper], script="import helper")))
    assert held() == ["a-1.0"]


def noting(log, what):
    return f"import sys; print({what}, file=open({str(log)!r}, 'a'))\n"


@pytest.mark.parametrize(("numpy", "builds"), [("1.0", 1), ("2.0", 2)])
def test_a_locked_sdist_is_not_built_again_as_a_tool(stack, tmp_path, numpy, builds):
    helper = stack.sdist("helper", [stack.maker("2.0")], script=noting(tmp_path / "log", 1))
    tools = [stack.maker("1.0"), stack.wheel("numpy", numpy), replace(helper, build=())]
    locked = tools[1] if numpy == "1.0" else stack.wheel("numpy", "1.0")
    users = [stack.sdist(name, tools, script="import helper") for name in "ab"]
    synced(stack.lock(*users, helper, locked))
    assert len((tmp_path / "log").read_text().split()) == builds


def test_sdists_that_are_each_others_tools_do_not_wait_for_each_other(stack):
    maker, a, b = stack.maker(), stack.sdist("a", []), stack.sdist("b", [])
    synced(stack.lock(replace(a, build=(maker, b)), replace(b, build=(maker, a))))
    assert held() == ["a-1.0", "b-1.0"]


def test_builds_share_an_environment_until_one_changes_it(stack, tmp_path, monkeypatch):
    monkeypatch.setattr("envpin.environments.wheels.cores", lambda: 1)
    maker, script = stack.maker(), noting(tmp_path / "log", "sys.prefix")
    spoiling = script + "import maker; open(maker.__file__, 'a').write('#')"
    scripts = {"a": script, "b": spoiling, "c": script}
    synced(stack.lock(*(stack.sdist(name, [maker], script=scripts[name]) for name in scripts)))
    first, second, third = (tmp_path / "log").read_text().split()
    assert first == second != third


def test_a_search_does_not_repeat_a_build_that_failed(stack, tmp_path):
    script = noting(tmp_path / "log", 1) + "raise SystemExit(1)"
    stored = stack.lock(stack.sdist("a", [stack.maker()], script=script, groups=("test",)))
    workshop = Workshop(tmp_path)
    for _ in range(2):
        assert sync(stored, Path("env"), Settings(), None, workshop).left_out == {"a"}
    assert (tmp_path / "log").read_text() == "1\n"


def test_a_failed_build_names_the_package_and_the_cause(stack):
    with pytest.raises(BuildFailed, match="No module named 'numpy'") as caught:
        synced(stack.lock(stack.sdist("a", [stack.maker()], script="import numpy")))
    assert caught.value.package == "a"
    assert "Traceback" in caught.value.log


def test_built_metadata_asks_the_backend(stack, tmp_path):
    tree, maker = source_tree(tmp_path / "tree", "a", "Requires-Dist: b>=2\n"), stack.maker()
    stored = stack.lock()
    target, files = stored.lock.resolutions[0].target, LockedFiles(stored, Settings())
    assert built_metadata(tree, [maker], target, files, Settings()).requires == ("b>=2",)


def test_a_download_installs_with_no_index_cache_or_source(stack, envpin, tmp_path):
    maker, tree = stack.maker(), source_tree(tmp_path / "project", "mine")
    origin = Origin("path", "../project", sha256=folder_digest(tree))
    mine = Package("mine", "1.0", origin=origin, build=(maker,))
    stack.lock(stack.wheel("a"), stack.sdist("b", [maker]), mine)
    envpin("download", "lock", "saved")
    shutil.rmtree(tree)
    stack.index.requests.clear()

    envpin("sync", "lock", "--venv", ENV, "--from", "saved", "--cache-dir", "empty")
    assert held() == ["a-1.0", "b-1.0", "mine-1.0"]
    assert stack.index.requests == []
    (origin,) = ENV.rglob("direct_url.json")
    assert json.loads(origin.read_text())["url"] == tree.as_uri()

    next(Path("saved").glob("mine-*/build.py")).write_text("print('changed')")
    again = ("sync", "lock", "--venv", "other", "--from", "saved", "--cache-dir", "another")
    assert "not the ones that were saved" in envpin(*again, status=3).stderr


def test_a_damaged_or_missing_download_is_named_and_mended(stack, envpin):
    package = stack.wheel("a")
    stack.lock(package)
    saved, install = Path("saved", package.files[0].name), ("sync", "lock", "--venv", ENV)
    saved.parent.mkdir()
    assert f"{saved.name} is not here" in envpin(*install, "--from", "saved", status=3).stderr
    saved.write_text("cut")
    assert "wrong hash" in envpin(*install, "--from", "saved", status=3).stderr
    envpin("download", "lock", "saved")
    envpin(*install, "--from", "saved")
    assert held() == ["a-1.0"]


def test_a_wheel_too_new_for_this_system_is_passed_over(stack, monkeypatch):
    from envpin.environments import supply
    from envpin.model.errors import SurroundingsError
    from tests.outputs.locks import file

    new, old = (
        file(f"a-1-cp36-cp36m-{tag}_x86_64.whl") for tag in ("manylinux_2_28", "manylinux1")
    )
    package = Package("a", "1", (new, old))
    monkeypatch.setattr(supply, "system_version", lambda: (2, 17))
    assert supply.best_file(package) == old
    with pytest.raises(SurroundingsError, match="newer system"):
        supply.best_file(replace(package, files=(new,)))


@pytest.mark.skipif(sys.platform == "win32", reason="runs a script by its name")
@pytest.mark.parametrize("with_layer", [False, True])
@pytest.mark.parametrize("odd", ["a#b%20;'c é", 'x $y"z?'])
def test_any_character_may_be_in_a_path(stack, channel, envpin, monkeypatch, odd, with_layer):
    stack.maker()
    stack.wheel(
        "a",
        files={"a.py": "def main(): print('ran')"},
        entry_points="[console_scripts]\na = a:main",
    )
    stack.sdist("b", [])
    channel.program("tool", "1")
    source_tree(Path(odd, "local"), "local")
    Path(odd, "requirements.txt").write_text("a\nb\n./local\n")
    Path(odd, "mine.py").write_text("import a, b, local")
    Path(odd, "tmp").mkdir()
    monkeypatch.setenv("ENVPIN_CACHE_DIR", str(Path(odd, ".cache").absolute()))
    monkeypatch.setattr("tempfile.tempdir", str(Path(odd, "tmp").absolute()))
    monkeypatch.chdir(odd)
    envpin("lock", ".", "--python", PYTHON, "--out", odd, *(["--conda", "tool"] * with_layer))
    envpin("sync", odd)
    assert subprocess.check_output([".venv/bin/a"], text=True) == "ran\n"
    assert "0 installed" in envpin("sync", odd).stderr
    envpin("download", odd, "saved")
    assert "--no-compile" not in envpin("sync", odd, "--venv=.other", "--from=saved", "-v").stderr
    envpin("verify", odd, "--", "sh", "-c", "a && python -c 'import mine'")


def test_a_failed_build_that_only_a_group_needs_leaves_out_it_and_its_dependants(stack, envpin):
    failing = {"script": "raise OSError('no header')", "groups": ("test",), "via": ("plugin",)}
    stack.lock(
        stack.wheel("a", asked=("a",), modules=("a",)),
        stack.sdist("heavy", [stack.maker()], **failing),
        stack.wheel("plugin", requires=["heavy"], groups=("test",)),
    )
    assert "no header" in envpin("sync", "lock", "--venv", "env").stderr
    assert held() == ["a-1.0"]
    envpin("verify", "lock")


def test_a_declared_package_that_does_not_build_can_be_left_out(stack, envpin):
    stack.lock(stack.sdist("heavy", [stack.maker()], script="raise OSError", asked=("heavy",)))
    assert "--without heavy" in envpin("sync", "lock", "--venv", "env", status=1).stderr


def test_a_cached_listing_serves_until_its_link_is_dead(index, lock, envpin):
    index.ranges = True
    padding = {"a/__init__.py": "", "a/data": random.Random(0).randbytes(300_000)}
    entry = index.wheel("a", "1", files=padding)
    lock("a", "--python", PYTHON, "--platform", host_platform(), "--as-of", "now")
    shutil.copytree(os.environ["ENVPIN_CACHE_DIR"], "other-cache")
    index.requests.clear()
    envpin("sync", "lock", "--venv", "env")
    assert [path for path, _ in index.requests] == [f"/files/{entry['filename']}"]

    index.blobs["moved.whl"] = index.blobs.pop(entry["filename"])
    entry["url"] = "../../files/moved.whl"
    envpin("sync", "lock", "--venv", "second", "--cache-dir", "other-cache")
    assert held("second") == ["a-1"]
