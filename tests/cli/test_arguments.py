"""LOCK and SOURCE left out, and completed."""

import json
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

from envpin.cli import main
from tests.environments.stack import PYTHON


@pytest.fixture
def project(index, envpin):
    index.wheel("app", "1", ["lib", "mid"]), index.wheel("mid", "1", ["lib"])
    index.wheel("lib", "1", ["leaf"]), index.wheel("leaf", "1")
    Path("requirements.txt").write_text("app")
    assert "envpin lock" in envpin("check", status=2).stderr
    return Path(json.loads(envpin("lock", "--python", PYTHON, "--json").stdout)["folder"])


def test_every_command_takes_the_only_lock(project, envpin, monkeypatch):
    ran = []
    monkeypatch.setattr("os.execve", lambda program, words, _: ran.append(words[1:]))
    monkeypatch.setattr("subprocess.call", lambda words, **_: ran.append(words[1:]) or 0)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    for line in ("lock", "check", "sync", "export --format constraints", "download saved"):
        envpin(*line.split())
    assert "lib 1" in envpin("why", "lib").stdout and Path(".venv").is_dir()
    envpin("verify", "--", "python", "-c", "import app")
    for before in (["-q", "--"], [project, "--"], ["--", project.as_posix()]):
        envpin("run", *before, "python", "--", "-x")
    assert ran == [["--", "-x"]] * 3
    assert "Missing argument 'DIR'" in envpin("download", project, status=2).stderr


def test_several_locks_are_never_guessed_between(project, envpin):
    envpin("lock"), envpin("check", "--offline")
    envpin("lock", "requirements.txt", "--out", "locks/other")
    for line in ("lock", "check --offline"):
        assert f"one of other, {project.name}" in envpin(*line.split(), status=2).stderr


def test_why_with_no_package_shows_the_tree(project, envpin):
    tree = "app 1\n  lib 1\n    leaf 1\n  mid 1\n    lib 1 (*)\n"
    assert envpin("why").stdout == envpin("why", project.name).stdout == tree


@pytest.mark.parametrize(
    ("words", "typed", "offered"),
    [
        (["lock"], "keras-", "keras-rl2"),
        (["run"], "proj", "project"),
        (["lock", "--platform"], "win", "windows-x86_64"),
        (["export", "--platform"], "macos-a", "macos-arm64"),
    ],
)
def test_completion(project, words, typed, offered):
    items = ShellComplete(main, {}, "envpin", "").get_completions(words, typed)
    assert offered in [item.value for item in items]
