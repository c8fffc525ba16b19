import os
import platform
import shutil
import sys
from pathlib import Path

import pytest

from envpin.environments import interpreters
from envpin.environments.sync import sync
from envpin.model.errors import SurroundingsError
from envpin.model.lock import Package
from envpin.model.platforms import host_platform
from envpin.model.settings import Settings
from envpin.model.target import Target
from tests.environments.stack import PYTHON, held, output_of

OFFLINE = Settings(offline=True)
posix_only = pytest.mark.skipif(os.name == "nt", reason="uses shell scripts")


@pytest.fixture
def bare_machine(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "shims"))
    for name in ("HOME", "USERPROFILE", "PYENV_ROOT", "UV_PYTHON_INSTALL_DIR", "MAMBA_ROOT_PREFIX"):
        monkeypatch.setenv(name, str(tmp_path))


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def target(python):
    return Target.parse(python, host_platform())


@posix_only
def test_an_environment_changes_between_python_2_and_3(stack, monkeypatch):
    if not interpreters.on_this_machine(target("2.7"), (), OFFLINE):
        pytest.skip("needs Python 2.7")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    package = stack.wheel("a")
    for python in ("2.7", PYTHON, "2.7"):
        stored = stack.lock(package, python=python)
        assert "backup" not in [
            each.code for each in sync(stored, Path("env"), Settings()).findings
        ]
        assert output_of("import a, ssl, sys; print(sys.version[:6])").startswith(python)
        assert sync(stored, Path("env"), Settings()).installed == ()
    assert os.listdir("env/lib").count(f"python{PYTHON}") == 0


@posix_only
def test_an_environment_of_another_python_gains_a_layer(stack, index, channel, lock, envpin):
    if not interpreters.on_this_machine(target("3.9"), (), OFFLINE):
        pytest.skip("needs Python 3.9")
    stack.lock(stack.wheel("a", entry_points="[console_scripts]\na = a:main"), python="3.9")
    envpin("sync", "lock", "--venv", "env")
    Path("env/bin/tool").write_text("mine")
    channel.program("tool", "1")
    shutil.rmtree("lock")
    lock("a", "--conda", "tool", python=PYTHON)
    envpin("sync", "lock", "--venv", "env")
    assert output_of("import a, os; os.system('tool')") == "tool 1"
    assert next(Path("env").glob(".envpin-backup-*/*tool")).read_text() == "mine"


@posix_only
def test_a_shim_that_fails_or_runs_another_version_is_passed_over(bare_machine, tmp_path):
    script(tmp_path / "shims/python3.6", "echo 'pyenv: command not found' >&2; exit 127")
    script(tmp_path / "versions/3.6.15/bin/python3.6", f'exec "{sys.executable}" "$@"')
    with pytest.raises(SurroundingsError, match=r"no suitable Python 3\.6 was found"):
        interpreters.find(target("3.6"), (), OFFLINE)


@posix_only
def test_a_version_that_pyenv_has_not_selected_is_found(bare_machine, tmp_path, monkeypatch):
    script(tmp_path / f"shims/python{PYTHON}", "exit 127")
    script(tmp_path / f"versions/{PYTHON}.1/bin/python{PYTHON}", f'exec "{sys.executable}" "$@"')
    monkeypatch.setattr(sys, "executable", "/missing")
    found = interpreters.find(target(PYTHON), (), OFFLINE)
    assert found.version == platform.python_version()
    assert tmp_path not in Path(found.path).parents


@posix_only
@pytest.mark.parametrize("has_prefix", [True, False])
def test_a_shim_is_run_only_if_no_prefix_has_the_python(
    bare_machine, tmp_path, monkeypatch, has_prefix
):
    real = f'exec "{sys.executable}" "$@"'
    script(tmp_path / f"shims/python{PYTHON}", f': > "{tmp_path}/ran"; {real}')
    if has_prefix:
        script(tmp_path / f"versions/{PYTHON}.1/bin/python{PYTHON}", real)
    monkeypatch.setattr(sys, "executable", "/missing")
    assert interpreters.find(target(PYTHON), (), OFFLINE).minor == PYTHON
    assert (tmp_path / "ran").exists() != has_prefix


def test_the_patch_release_must_suit_the_lock_and_its_packages(bare_machine):
    assert interpreters.find(target(platform.python_version()), (), OFFLINE).minor == PYTHON
    picky = Package("a", "1", requires_python=f">={PYTHON}.99")
    for python, packages in ((f"{PYTHON}.99", ()), (PYTHON, (picky,))):
        with pytest.raises(SurroundingsError, match="no suitable Python"):
            interpreters.find(target(python), packages, OFFLINE)


def holds_and_updates(stack, python):
    maker = stack.maker()
    sync(stack.lock(stack.wheel("a"), python=python), Path("env"), Settings())
    assert output_of("import a, sqlite3, ssl, sys; print(sys.version[:3])") == python
    stored = stack.lock(stack.sdist("b", [maker]), python=python)
    venv = sync(stored, Path("env"), Settings()).venv
    assert "No module named" in output_of("import a")
    venv.state_file.unlink()
    sync(stored, Path("env"), Settings())
    assert held() == ["b-1.0"]
    assert output_of("import b, sys; print(sys.prefix)") == str(venv.root)


def test_python_2_gets_an_environment(stack):
    try:
        interpreters.find(target("2.7"), (), OFFLINE)
    except SurroundingsError:
        pytest.skip("needs Python 2.7")
    holds_and_updates(stack, "2.7")


@pytest.mark.live
@pytest.mark.parametrize("python", ["2.7", "3.5"])
def test_a_missing_python_is_fetched(stack, bare_machine, python):
    holds_and_updates(stack, python)
