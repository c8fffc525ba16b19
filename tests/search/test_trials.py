"""Trials run in a copy: none sees what another left, and none harms the user's files."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from envpin.environments import workspace
from envpin.model.platforms import host_platform
from tests.environments.stack import PYTHON
from tests.search.world import finding, remedies, snapshot
from tests.support.programs import needs, needs_links

with_accents = pytest.mark.skipif(os.name == "nt", reason="Wine needs a locale for such a name")

# It keeps one backup of the file that it is given, and then needs the older lib.
ROTATE = """
import os
def rotate(path):
    assert open(path).read() == 'precious'
    os.replace(os.path.realpath(path), os.path.realpath(path) + '.old')
    open(path, 'w').write('junk')
    from lib import old
"""


def write(files):
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)


def git(*words, cwd):
    needs("git")
    who = ("-c", "user.name=a", "-c", "user.email=a@example.invalid")
    done = subprocess.run(["git", *who, *words], cwd=cwd, check=True, capture_output=True)
    return done.stdout


@pytest.fixture
def revive(world, envpin, tmp_path, monkeypatch):
    """Revive the project `p` from the folder `cwd`, with its lock in ./lock."""
    world.series("lib", "1.0 2.0", "2.0", good="old = 1")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    write({"p/requirements.txt": "lib", "p/rotating.py": ROTATE, "p/model": "precious"})

    def run(*words, cwd="p", status=0):
        flags = ["--python", PYTHON, "--platform", host_platform(), "--as-of", "now"]
        with monkeypatch.context() as patch:
            patch.chdir(cwd)
            arguments = (tmp_path / "p", "--out", tmp_path / "lock", *flags, *words)
            return envpin("revive", *arguments, status=status)

    return run


@pytest.mark.parametrize(
    ("cwd", "argument", "path"),
    [
        ("p", "", "'model'"),
        (".", "", "'p/model'"),
        ("p/deep", "", "'../model'"),
        ("p", "", "rotating.__file__.replace('rotating.py', 'model')"),
        ("elsewhere", "", "rotating.__file__.replace('rotating.py', 'model')"),
        ("p", "{top}/p/model", "sys.argv[1]"),
        pytest.param("p", "--model={top}/alias/model", "sys.argv[1][8:]", marks=needs_links),
        ("p", "../disk/model", "sys.argv[1]"),
        ("p", "{top}/disk/model", "sys.argv[1]"),
        ("p", "", "os.environ['MODEL']"),
        ("p", "", "__import__('json').load(open('where.json'))"),
        ("p", "", "open('where.txt').read()"),
        ("p", "", "os.path.join(os.path.expanduser('~'), 'p', 'model')"),
        pytest.param("p", "", "'inward'", marks=needs_links),
        pytest.param("p", "", "'outward/model'", marks=needs_links),
    ],
)
def test_a_checkpoint_survives_however_the_test_reaches_it(
    revive, tmp_path, monkeypatch, cwd, argument, path
):
    write({"disk/model": "precious", "p/deep/a": "", "elsewhere/a": ""})
    where = str(tmp_path / "p/model")
    write({"p/where.txt": where, "p/where.json": json.dumps(where)})
    if os.name != "nt":
        Path("p/inward").symlink_to(tmp_path / "p/model")
        Path("p/outward").symlink_to("../disk")
        Path("alias").symlink_to("p")
    monkeypatch.setenv("MODEL", str(tmp_path / "p/model"))
    code = f"import os, sys, rotating; rotating.rotate({path})"
    revive("--", "python", "-c", code, argument.format(top=tmp_path), cwd=cwd)
    assert [Path(each).read_text() for each in ("p/model", "disk/model")] == ["precious"] * 2
    assert not list(tmp_path.rglob("*.old"))
    assert remedies() == ["cap lib<=1.0"]


@pytest.mark.parametrize(
    "where",
    ["'done'", "'../done'", "tempfile.gettempdir() + '/done'", "os.path.expanduser('~/done')"],
)
def test_what_one_trial_left_does_not_make_the_next_pass(world, revive, where):
    for name in ("six", "toml"):
        world.series(name, "1.0")
    code = f"if not os.path.exists({where}):\n import toml; os.mkdir({where}, 0o500)\n"
    code += "exec('import six')"  # out of sight of `lock`, which reads the command
    revive("--", "python", "-c", f"import os, tempfile\n{code}")
    assert remedies() == ["add six", "add toml"]


@pytest.mark.parametrize("is_work_tree", [False, True])
def test_git_works_in_the_copy_and_the_real_history_stays(revive, is_work_tree):
    for words in ("init -q", "add .", "commit -qm one", "tag v1"):
        git(*words.split(), cwd="p")
    if is_work_tree:
        Path("p").rename("main")
        git("worktree", "add", "../p", cwd="main")
    command = "git describe --tags | grep v1 && git tag -d v1 && python -c 'from lib import old'"
    revive("--", "sh", "-c", command)
    assert git("tag", cwd="p") == b"v1\n"


@needs_links
def test_a_large_folder_is_refused_at_once_and_can_be_shared(world, revive, monkeypatch):
    monkeypatch.setattr(workspace, "MOST_BYTES", 10_000)
    write({"p/data/big": "x" * 20_000, "p/.venv/pyvenv.cfg": "", "p/.venv/big": "x" * 20_000})
    test = ("--", "python", "-c", "open('data/seen', 'w'); open('unseen', 'w')")
    error = revive(*test, status=2).stderr
    assert "--share data, or" in error
    assert not world.index.requests
    revive("--share", "data", *test)
    assert (Path("p/data/seen").exists(), Path("p/unseen").exists()) == (True, False)
    revive("--in-place", *test)
    assert Path("p/unseen").exists()


@needs_links
def test_data_beside_the_project_is_named_as_what_to_share(revive):
    write({"data/x.csv": ""})
    test = ("--", "python", "-c", "open('../data/x.csv')")
    assert "--share ../data/x.csv" in revive(*test, status=1).stderr
    revive("--share", "../data", *test)


@needs_links
def test_what_the_home_folder_holds_can_be_read(revive):
    write({".keras/weights": ""})
    revive("--", "python", "-c", "import os; open(os.path.expanduser('~/.keras/weights'))")


@pytest.mark.parametrize("folder", ["p", pytest.param("données", marks=with_accents)])
@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_notebook_runs_in_the_copy_of_its_folder(revive, tmp_path, folder, is_absolute):
    model = str(tmp_path / folder / "model") if is_absolute else "model"
    cell = {"cell_type": "code", "source": f"import rotating; rotating.rotate({model!r})"}
    write({f"{folder}/run.ipynb": json.dumps({"nbformat": 4, "cells": [cell]}), "elsewhere/a": ""})
    write({f"{folder}/model": "precious", f"{folder}/rotating.py": ROTATE})
    revive("--smoke", f"../{folder}/run.ipynb", cwd="elsewhere")
    assert Path(folder, "model").read_text() == "precious"


def test_a_link_that_cannot_be_made_is_an_error_with_a_way_out(revive, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(1, "a privilege is not held")

    write({"data/x.csv": ""})
    monkeypatch.setattr(Path, "symlink_to", refuse)
    error = revive("--share", "../data", "--", "python", "-c", "", status=3).stderr
    assert "a privilege is not held" in error and "--in-place" in error


def test_errors_name_the_real_files(revive):
    write({"p/bug.py": "print(lbi)"})
    error = revive("--", "python", "bug.py", status=1).stderr
    assert "own code at bug.py:1" in error
    assert "envpin-search" not in error


def test_with_no_command_only_imports_are_said_to_be_tested(revive):
    assert "only imports were tested (importing lib" in revive().stderr
    assert "only imports" not in revive("--", "python", "-c", "").stderr


@pytest.mark.parametrize(
    "files",
    [{".gitignore": "args.py"}, {"args.py.example": ""}, {"a/b/c/d/args.py": ""}],
    ids=["ignored", "template", "deep"],
)
@pytest.mark.parametrize("importer", ["import args", "import loader"])
def test_a_stranger_never_stands_in_for_the_projects_module(world, revive, files, importer):
    world.series("args", "1.0")
    world.series("loader", "1.0", good="__import__('args')")
    write({f"p/{path}": text for path, text in files.items()} | {"p/bot.py": importer})
    error = revive("--with", "loader", "--", "python", "bot.py", status=1).stderr
    assert "args is the project's" in error
    assert not any("args" in path for path, _ in world.index.requests)


@pytest.mark.parametrize("secret", ["os.environ['SERVICE_KEY']", "open('key.txt').read()"])
def test_no_secret_in_an_error_reaches_the_lock_or_the_rules(world, monkeypatch, secret):
    monkeypatch.setenv("SERVICE_KEY", "swordfish")
    write({"key.txt": "swordfish"})
    bad = "def login(key): raise ValueError('bad key ' + key)"
    world.series("lib", "1.0 2.0", "2.0", good="def login(key): pass", bad=bad)
    world.lock("lib==1.0")
    answer = world.upgrade(f"import os, lib; lib.login({secret})")
    stored = b"".join(snapshot().values()) + answer["rules"].encode()
    assert b"ValueError in lib" in stored
    assert b"swordfish" not in stored


def test_upgrade_tests_every_python_that_it_moves(world, envpin, older_python):
    newer = tuple(map(int, PYTHON.split(".")))
    world.series("lib", "1.0 1.1 2.0", "2.0", bad=f"import sys; assert sys.version_info >= {newer}")
    world.lock("lib==1.0")
    envpin("lock", "lock", "--python", f"{PYTHON},{older_python}")
    answer = world.upgrade("import lib")
    assert answer["pythons"][older_python][host_platform()] == {"lib": "1.1"}
    envpin("verify", "lock", "--python", older_python)


def test_platforms_that_were_not_tested_are_named(world):
    world.series("lib", "1.0")
    other = "windows-x86_64" if os.name != "nt" else "linux-x86_64"
    answer = world.revive("lib", "import lib", "--platform", other)
    assert other in finding(answer, "untested-platforms")["message"]


def test_revive_is_not_misled_by_a_flaky_test(world):
    world.series("lib", "1.0 2.0", year=2026)
    script = "import os, lib\nif not os.path.exists('ran'): open('ran', 'w'); assert False"
    answer = world.revive("lib", script, "--in-place", "--python", PYTHON, status=1)
    assert "flaky" in finding(answer, "flaky")["message"]
