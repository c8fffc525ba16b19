"""What `sync` may take from an environment, and what two environments share."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from envpin.environments import removal
from envpin.environments.installer import Installer
from envpin.environments.seals import is_sealed
from envpin.environments.venv import Venv
from envpin.model.settings import Progress, Settings
from tests.environments.stack import PYTHON, held, output_of
from tests.support.index import build_wheel, core_metadata


def site(venv):
    return next(Path(venv).glob("[lL]ib/**/site-packages"))


def edit(path):
    path.chmod(0o644)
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


@pytest.mark.skipif(sys.platform == "darwin", reason="files are cloned there, not linked")
def test_environments_share_files_and_an_edit_is_noticed(stack, envpin):
    stack.lock(stack.wheel("a", files={"a.py": "x = 1\n"}), stack.wheel("b"))
    for venv in ("one", "two"):
        envpin("sync", "lock", "--venv", venv)
    assert os.path.samefile(site("one") / "a.py", site("two") / "a.py")
    assert os.name == "nt" or not (site("one") / "a.py").stat().st_mode & 0o222
    edit(site("one") / "a.py")
    assert "a were edited" in envpin("sync", "lock", "--venv", "three").stderr
    assert "a were edited" in envpin("sync", "lock", "--venv", "two").stderr
    assert [output_of("import a; print(a.x)", v) for v in ("one", "two", "three")] == [
        "2",
        "1",
        "1",
    ]


@pytest.mark.skipif(sys.platform == "darwin", reason="files are cloned there, not linked")
def test_a_wheel_is_unpacked_while_others_arrive_and_is_trusted_only_until_edited(tmp_path):
    began = threading.Event()

    class Watching(Progress):
        def detail(self, text):
            began.set()

    settings = Settings(cache_dir=tmp_path / "cache", progress=Watching())
    installer, wheel = Installer(lambda: None, settings), tmp_path / "a-1.0-py3-none-any.whl"
    with installer.unpacking_ahead(PYTHON) as arrived:
        wheel.write_bytes(build_wheel("a", "1.0", core_metadata("a", "1.0"), {"a.py": "x = 1\n"}))
        arrived(wheel)
        assert began.wait(60)
    (unpacked,) = (tmp_path / "cache").rglob("a.py")
    assert is_sealed(unpacked)
    os.link(unpacked, "elsewhere.py")
    edit(Path("elsewhere.py"))
    os.utime(unpacked, (time.time() - 1,) * 2)  # a file's dates are coarser than the clock
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    installer.install(Venv(Path("env").absolute(), PYTHON), [wheel])
    assert output_of("import a; print(a.x)") == "1"


def test_an_edit_does_not_reach_another_package_with_the_same_file(stack, envpin):
    stack.lock(stack.wheel("a", files={"a.py": "x = 1\n", "a.bin": "1" * 10**5}))
    envpin("sync", "lock", "--venv", "one")
    edit(site("one") / "a.py")
    edit(site("one") / "a.bin")
    stack.lock(stack.wheel("b", files={"b.py": "x = 1\n", "b.bin": "1" * 10**5}))
    envpin("sync", "lock", "--venv", "two")
    assert output_of("import b; print(b.x)", "two") == "1"
    assert (site("two") / "b.bin").read_text() == "1" * 10**5


@pytest.mark.skipif(sys.platform == "darwin", reason="files are cloned there, not linked")
def test_a_sync_with_no_edit_hashes_no_installed_file(stack, envpin, monkeypatch):
    hashed = []
    monkeypatch.setattr(removal, "recorded_digest", hashed.append)
    stack.lock(*(stack.wheel(n, files={f"{n}.bin": n * 10**5}) for n in "abcdefghijkl"))
    for venv in ("one", "two"):
        envpin("sync", "lock", "--venv", venv)
    assert not hashed and is_sealed(site("two") / "a.bin")


def test_run_restores_a_file_that_was_edited_elsewhere(stack, envpin):
    stack.lock(stack.wheel("a", files={"a.py": "x = 1\n"}))
    run = [
        sys.executable,
        "-m",
        "envpin",
        "run",
        "lock",
        "--",
        "python",
        "-c",
        "import a; print(a.x)",
    ]
    subprocess.check_call(run)
    envpin("sync", "lock", "--venv", "env")
    edit(site("env") / "a.py")
    assert subprocess.check_output(run, text=True).strip() == "1"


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
