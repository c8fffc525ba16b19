"""What `sync` may take from an environment, and what it must leave alone."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from envpin.base.paths import remove_tree
from envpin.environments.installer import Installer
from envpin.environments.sync import sync
from envpin.environments.venv import Venv
from envpin.environments.workshop import Workshop
from envpin.model.settings import Progress, Settings
from tests.environments.stack import PYTHON, held, output_of
from tests.sources.sources import write
from tests.support.channel import SITE
from tests.support.index import build_wheel, core_metadata
from tests.support.programs import needs_links
from tests.support.reports import snapshot


def site(venv):
    return next(Path(venv).glob("[lL]ib/**/site-packages"))


def edit(path):
    with path.open("a") as file:
        file.write("x = 2\n")


def test_a_users_venv_loses_only_its_packages(stack, envpin):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    (site("env") / "old-1.dist-info").mkdir()
    (site("env") / "old-1.dist-info/RECORD").write_text("old.py,,\n")
    (site("env") / "old.py").touch()
    mine = [Path("env/bin/train.sh"), Path("env/Scripts/a.py"), site("env") / "mine.pth"]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("# mine")
    stack.lock(stack.wheel("a"))
    assert "1 removed: old" in envpin("sync", "lock", "--venv", "env").stderr
    assert held() == ["a-1.0"] and not (site("env") / "old.py").exists()
    state = Path("env/.envpin-state.json")
    state.write_text(json.dumps(json.loads(state.read_text()) | {"digest": ""}))  # interrupted
    envpin("sync", "lock", "--venv", "env")
    assert [path.read_text() for path in mine] == ["# mine"] * 3


def test_an_edit_stays_in_its_environment_until_sync_keeps_it_aside(stack, envpin):
    files = {"a.py": "x = 1\n", "a-1.0.data/data/etc/a.json": "{}"}
    stack.lock(stack.wheel("a", files=files), stack.wheel("b"))
    for venv in ("one", "two"):
        envpin("sync", "lock", "--venv", venv)
    for path in (site("one") / "a.py", Path("one/etc/a.json")):
        assert (path.stat().st_nlink, bool(path.stat().st_mode & 0o200)) == (1, True)
        edit(path)
    envpin("sync", "lock", "--venv", "three")
    seen = [output_of("import a; print(a.x)", venv) for venv in ("one", "two", "three")]
    assert (seen, Path("three/etc/a.json").read_text()) == (["2", "1", "1"], "{}")
    assert "a were edited" in envpin("sync", "lock", "--venv", "one").stderr
    assert output_of("import a; print(a.x)", "one") == "1"
    assert next(Path("one").glob(".envpin-backup-*/*a.py")).read_text() == "x = 1\nx = 2\n"


def test_an_edit_that_keeps_the_size_and_the_date_is_noticed(stack, envpin):
    stack.lock(stack.wheel("a", files={"a.py": "x = 1\n"}))
    envpin("sync", "lock", "--venv", "env")
    before = (path := site("env") / "a.py").stat()
    path.write_text("x = 2\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    envpin("sync", "lock", "--venv", "env")
    assert path.read_text() == "x = 1\n"


@needs_links
def test_an_environment_restored_in_place_from_an_archive_is_not_installed_again(stack, envpin):
    stack.lock(stack.wheel("a"))
    envpin("sync", "lock", "--venv", "env")
    subprocess.run("tar cf env.tar env && mv env old && tar xf env.tar", shell=True, check=True)
    assert "0 installed" in envpin("sync", "lock", "--venv", "env").stderr


def test_a_wheels_empty_folders_and_bytecode_are_no_damage_and_go_with_it(stack, envpin):
    files = dict.fromkeys(["a/__init__.py", "a/__init__.pyc", "a/empty/", "A.libs/"], "")
    stack.lock(stack.wheel("a", files=files))
    envpin("sync", "lock", "--venv", "env")
    (site("env") / "a/__init__.pyc").write_text("as Python 2 would")
    assert envpin("sync", "lock", "--venv", "env").stderr.startswith("env holds")
    stack.lock()
    assert "note" not in envpin("sync", "lock", "--venv", "env").stderr
    assert set(os.listdir(site("env"))) <= {"envpin-variables.pth"}


def test_a_packages_data_stays_while_the_package_does(stack, envpin):
    stack.lock(stack.wheel("a"))
    envpin("sync", "lock", "--venv", "env")
    (site("env") / "a/game.rom").write_text("data")
    (site("env") / "a/patch.py").write_text("code")
    stack.lock(stack.wheel("a", "2.0"))
    envpin("sync", "lock", "--venv", "env")
    assert sorted(os.listdir(site("env") / "a")) == ["__init__.py", "game.rom"]
    stack.lock()
    envpin("sync", "lock", "--venv", "env")
    assert "No module named 'a'" in output_of("import a")
    kept = [path.read_text() for path in Path("env").glob(".envpin-backup-*/**/*.*[ym]")]
    assert sorted(kept) == ["code", "data"]


def test_a_new_release_does_not_run_the_old_ones_bytecode(stack, monkeypatch):
    locks = [stack.lock(stack.wheel("a", version)) for version in ("1.0", "1.1", "1.2", "1.3")]
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(Path("bytecode").absolute()))
    for number, stored in enumerate(locks):
        sync(stored, Path("env"), Settings())
        assert output_of("import a; print(a.__version__)") == f"1.{number}"


@needs_links
@pytest.mark.parametrize("is_adopted", [False, True])
@pytest.mark.parametrize("place", ["SITE/a", "SITE/b", "SITE/c.py", "SITE", "etc", "bin/tool"])
def test_nothing_is_deleted_or_written_through_a_link(stack, envpin, place, is_adopted):
    if is_adopted:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    stack.lock(stack.wheel("a"))
    envpin("sync", "lock", "--venv", "env")
    write(dict.fromkeys(["__init__.py", "a/__init__.py", "b.json", "file"], "# mine"), "mine")
    before, link = snapshot("mine"), Path("env", place.replace("SITE", SITE))
    remove_tree(link)
    link.symlink_to(Path("mine/file" if place.endswith((".py", "tool")) else "mine").absolute())
    files = {"b/__init__.py": "x = 1", "c.py": "", "b-1.0.data/data/etc/b.json": "{}"}
    stack.lock(stack.wheel("b", files=files, entry_points="[console_scripts]\ntool = b:x"))
    envpin("sync", "lock", "--venv", "env")
    assert snapshot("mine") == before
    assert (held(), output_of("import b; print(b.x)")) == (["b-1.0"], "1")


@needs_links
def test_an_earlier_releases_hard_links_are_replaced_and_left_as_they_are(stack, envpin):
    stack.lock(stack.wheel("a", files={"a.py": "x = 1\n"}))
    envpin("sync", "lock", "--venv", "env")
    Path("env/.envpin-inventory").unlink()
    state = Path("env/.envpin-state.json")
    state.write_text(json.dumps(json.loads(state.read_text()) | {"conda_entries": []}))
    os.link(site("env") / "a.py", "shared.py")
    os.chmod("shared.py", 0o444)
    with Path("env/bin/activate").open("a") as file:
        file.write("export MINE=1\n")
    envpin("sync", "lock", "--venv", "env")
    shared = os.stat("shared.py")
    assert (shared.st_nlink, shared.st_mode & 0o777, held()) == (1, 0o444, ["a-1.0"])
    assert "export MINE=1" in Path("env/bin/activate").read_text()


def test_a_wheel_is_unpacked_while_others_arrive_and_again_if_the_cache_is_edited(tmp_path):
    began = threading.Event()

    class Watching(Progress):
        def detail(self, text):
            began.set()

    settings = Settings(cache_dir=tmp_path / "cache", progress=Watching())
    installer, wheel = (
        Installer(lambda: None, settings, Workshop(tmp_path)),
        tmp_path / "a-1.0-py3-none-any.whl",
    )
    with installer.unpacking_ahead(PYTHON) as arrived:
        wheel.write_bytes(build_wheel("a", "1.0", core_metadata("a", "1.0"), {"a.py": "x = 1\n"}))
        arrived(wheel)
        assert began.wait(60)
    (unpacked,) = (tmp_path / "cache").rglob("a.py")
    edit(unpacked)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    installer.install(Venv(Path("env").absolute(), PYTHON), [wheel])
    assert output_of("import a; print(a.x)") == "1"


def test_pip_in_an_environment_is_never_the_hosts(stack, envpin):
    stack.lock(stack.wheel("a"))
    envpin("sync", "lock", "--venv", "env")
    (pip,) = Path("env").glob("*/pip3*")
    done = subprocess.run([pip, "install", "x"], capture_output=True, text=True)
    assert done.returncode and "--with NAME" in done.stderr
    files, points = {"pip.py": "def main(): print('real')"}, "[console_scripts]\npip3 = pip:main"
    stack.lock(stack.wheel("pip", files=files, entry_points=points))
    envpin("sync", "lock", "--venv", "env")
    assert subprocess.check_output([*Path("env").glob("*/pip3*")], text=True).strip() == "real"
