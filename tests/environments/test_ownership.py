"""What `sync` may take from an environment, and what two environments share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.environments.stack import held, output_of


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
