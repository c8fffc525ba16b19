"""Packs of a loopback lock, whose Python borrows the library of the running one."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.environments.stack import PYTHON, committed
from tests.sources.sources import write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="a pack is for Linux and macOS")
TOOL = {"tool/__init__.py": "def main():\n    import sys\n    print(sys.prefix)\n"}
SCRIPT = '#!python\n"""Old."""\nfrom __future__ import annotations\nimport sys\nprint(sys.argv[1:])'
PROJECT = {
    "pyproject.toml": '[project]\nname = "kit"\nversion = "2"\ndependencies = ["tool"]\n'
    'scripts = {kit = "kit:main"}',
    "src/kit/__init__.py": "def main():\n    print(__file__)\n",
    "check.py": "import kit, os, sys, tool\nprint(os.getcwd(), sys.argv[1:])",
    ".gitignore": "*.csv\n",
}


@pytest.fixture
def pack(index, channel, envpin):
    files = {**TOOL, "tool-1.0.data/scripts/old": SCRIPT}
    index.wheel("tool", "1.0", files=files, entry_points="[console_scripts]\ntool = tool:main")
    write(PROJECT, "my project")

    def make(*command, out="env.sh", lock="my project/lock", flags=()):
        words = ["--", *command] if command else []
        envpin("lock", "./my project", "--python", PYTHON, "--out", lock, *flags, *words)
        return envpin("pack", lock, "--out", out, "--json")

    return make


def sh(*words, status=0, **more):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **more)
    assert done.returncode == status, done.stderr
    return (done.stderr if status else done.stdout).strip()


def listing(folder):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob("*") if not p.is_dir())


def test_it_runs_at_any_path_once_the_project_and_the_cache_are_gone(pack, monkeypatch):
    monkeypatch.setenv("TOKEN", "a b")
    report = json.loads(pack("python", "my project/check.py", "--token", "hunter2").stdout)
    assert (report["file"], report["packages"]["tool"]) == ("env.sh", "1.0")
    for gone in ("my project", os.environ["ENVPIN_CACHE_DIR"]):
        shutil.rmtree(gone)
    for name in ("plain", "a b/it's $é\\", "-" + "long" * 25):
        sh("sh", "env.sh", f"./{name}")
        home = Path(name).resolve()
        project = home / "project/my project"
        assert sh(home / "bin/tool", env={}) == str(home)
        assert sh(home / "bin/kit", env={}) == str(project / "src/kit/__init__.py")
        assert sh(home / "bin/old", "x y", env={}) == "['x y']"
        assert sh(home / "run-test") == f"{home / 'project'} ['--token', 'a b']"
        script = '. "$0/bin/activate"; command -v python'
        assert sh("sh", "-c", script, home) == str(home / "bin/python")
        assert "tool" in (home / "lock/envpin.lock").read_text()
        assert all(path.startswith("my project/") for path in listing(home / "project"))
        assert not [p for p in listing(home / "bin") if b"pack-" in (home / "bin" / p).read_bytes()]


def test_a_binary_keeps_its_length_and_gets_the_new_path(pack, channel, monkeypatch):
    from envpin.export import pack as module

    def sync(stored, prefix, *more, real=module.sync):
        synced = real(stored, prefix, *more)
        (prefix / "lib/libx.so").write_bytes(b"\x7fELF\0%s/share\0end" % os.fsencode(prefix))
        (prefix / "lib/libx.so.1").symlink_to(prefix / "lib/libx.so")
        return synced

    monkeypatch.setattr(module, "sync", sync)
    pack()
    sh("sh", "env.sh", "env")
    path = os.fsencode(Path("env/share").resolve()).ljust(256, b"\0")
    assert Path("env/lib/libx.so.1").read_bytes() == b"\x7fELF\0%s\0end" % path
    assert "longer than" in sh("sh", "env.sh", "x" * 250, status=2)
    assert not Path("x" * 250).exists()


def test_it_holds_nothing_that_git_ignores_and_no_secret(pack, monkeypatch):
    project = Path("my project")
    write({"old.txt": "SECRET", ".env": "SECRET", "forced.csv": ""}, project)
    committed(project)
    sh("git", "-C", project, "rm", "-q", "old.txt")
    sh("git", "-C", project, "add", "-f", "forced.csv")
    planted = ("big.csv", "mine", "everywhere", ".venv/pyvenv.cfg", "../outside")
    write({**dict.fromkeys(planted, "SECRET"), ".git/info/exclude": "mine", "new.py": ""}, project)
    write({"git/ignore": "everywhere"}, "config")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(Path("config").absolute()))
    (project / "out").symlink_to("../outside")
    (project / "in").symlink_to((project / "check.py").absolute())
    pack(out=project / "first.sh")
    report = json.loads(pack(out=project / "second.sh").stdout)
    notes = [
        each["message"].split()[0] for each in report["findings"] if each["code"] == "left-out"
    ]
    assert notes == [".env", "out"]
    sh("sh", project / "second.sh", "env")
    assert listing("env/project") == sorted([*PROJECT, "forced.csv", "in", "new.py"])
    assert os.readlink("env/project/in") == "check.py"


def test_any_changed_byte_is_refused(pack):
    pack()
    whole = Path("env.sh").read_bytes()
    checked = whole.index(b"\nfail()")
    code = (line.span() for line in re.finditer(rb"(?m)^(?!# )(?!envpin).*\n", whole[:checked]))
    places = [at for span in code for at in range(*span)] + [
        10,
        30,
        95,
        checked + 50,
        len(whole) - 1,
    ]
    changes = [(at, whole[at] ^ 1) for at in places]
    changes += [(line.start(), ord("#")) for line in re.finditer(rb"(?m)^\w", whole[:checked])]
    for at, byte in changes:
        Path("bad.sh").write_bytes(whole[:at] + bytes([byte]) + whole[at + 1 :])
        done = subprocess.run(["sh", "bad.sh", "env"], capture_output=True, input=b"")
        assert done.returncode and not Path("env").exists(), whole[: at + 1][-40:]
    Path("bad.sh").write_bytes(whole[:-9])
    assert "damaged" in sh("sh", "bad.sh", "env", status=1)


def test_a_folder_with_other_things_is_left_alone(pack):
    pack()
    write({"dot/.hidden": "mine", "file": "mine"})
    assert ".hidden" in sh("sh", "env.sh", "dot", status=2)
    sh("sh", "env.sh", "file", status=2)
    assert "usage" in sh("sh", "env.sh", status=2)
    assert (listing("dot"), Path("file").read_text()) == ([".hidden"], "mine")
    sh("sh", "env.sh", "env")
    assert "already" in sh("sh", "env.sh", "env")
    Path("env").rename("moved")
    assert "left alone" in sh("sh", "env.sh", "moved", status=2)


@pytest.mark.parametrize(
    ("ending", "status"), [("exit 1", 3), ("kill -TERM", 130), ("kill -9", -9)]
)
def test_a_failed_or_interrupted_unpack_can_be_run_again(pack, ending, status):
    pack()
    stop = f"{ending} ${{PWD##*-}}" if "kill" in ending else ending
    write({"tools/tar": f"#!/bin/sh\nmkdir bin; {stop}; exit 1", "tools/sleep": "#!/bin/sh"})
    for tool in Path("tools").iterdir():
        tool.chmod(0o755)
    path = f"{Path('tools').absolute()}:{os.environ['PATH']}"
    sh("sh", "env.sh", "env", status=status, env={"PATH": path})
    assert Path("env").exists() == (status == -9) and not Path("env/bin").exists()
    sh("sh", "env.sh", "env")
    assert sh("env/bin/tool") and not list(Path("env").glob(".envpin-unpacking*"))


def test_jobs_that_unpack_into_one_folder_at_once_all_succeed(pack):
    pack()
    jobs = [subprocess.Popen(["sh", "env.sh", "env"]) for _ in range(3)]
    assert [job.wait() for job in jobs] == [0, 0, 0]
    assert sh("env/bin/tool") == str(Path("env").resolve())


def test_no_file_of_the_users_is_lost_to_the_output(pack, envpin):
    Path("env.sh").write_text("mine")
    pack(lock="lock")
    pack(lock="lock")
    assert [path.read_text() for path in Path().glob("env.sh*.bak")] == ["mine"]
    assert "own files" in envpin("pack", "lock", "--out", "lock/Dockerfile", status=2).stderr
    shutil.rmtree("my project")
    assert "not here" in envpin("pack", "lock", "--out", "other.sh", status=2).stderr


def test_the_users_own_site_packages_stay_out(pack):
    pack()
    sh("sh", "env.sh", "env")
    Path("env/pyvenv.cfg").write_text(Path("env/pyvenv.cfg").read_text().replace("false", "true"))
    write({f"user/lib/python{PYTHON}/site-packages/tool.py": "raise SystemExit(9)"})
    assert sh("env/bin/tool", env={"PYTHONUSERBASE": os.path.abspath("user")})
