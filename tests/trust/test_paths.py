"""What a cloned project can make envpin read, write or delete."""

import hashlib
import os
import random
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import ANY

import pytest

from envpin.lockfile import formats, store
from tests.environments.stack import PYTHON
from tests.sources.sources import read, refusal, told, write
from tests.support.reports import snapshot

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")

LOCK = "locks/requirements"
HOME = {"known.txt": "known", "Dockerfile": "the user's", "sub/requirements.txt": "theirs"}
OUTPUTS = (LOCK, "out", "saved")
NAMES = (
    *("Dockerfile", "Dockerfile.bak", "requirements.txt", "envpin.lock", ".envpin-pending"),
    *("install", "notes.txt", "x", "a-1-py2.py3-none-any.whl"),
)
INSIDE = [f"{folder}/{name}" for folder in OUTPUTS for name in NAMES]
TARGETS = ["home", "home/known.txt", "home/new", "home/sub", "home/Dockerfile", "clone/.git"]
CLAIMS = ["notes.txt", "Dockerfile", "x/known.txt", "x/Dockerfile", "../../../home/known.txt"]
COMMANDS = [
    (LOCK, ("lock", "requirements.txt")),
    (LOCK, ("lock", "requirements.txt", "--reset", "--python", PYTHON)),
    ("out", ("lock", "requirements.txt", "--python", PYTHON, "--out", "out")),
    ("out", ("export", LOCK, "--format", "dockerfile", "--out", "out/")),
    ("out", ("export", LOCK, "--format", "requirements", "--out", "out/requirements.txt")),
    ("saved", ("download", LOCK, "saved")),
    ("saved", ("sync", LOCK, "--venv", "saved")),
    ("saved", ("cache", "prune", "--all", "--cache-dir", "saved")),
]


def entries(top):
    """Each file's bytes and each link's target. No link is followed."""
    paths = (Path(at, name) for at, folders, files in os.walk(top) for name in (*folders, *files))
    return {
        path.relative_to(top): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def plant(path, make):
    """Put something at `path`, unless a link or a file is in the way to it."""
    if not any(each.is_symlink() or each.is_file() for each in path.parents):
        path.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(path):
            path.rename(tempfile.mkdtemp(dir="..") + "/moved")
        make(path)


def forge(claims, journal):
    """Have the committed lock, or its journal, claim the user's files as envpin's."""
    folder = Path(LOCK)
    claimed = {
        n: hashlib.sha256((folder / n).read_bytes()).hexdigest()
        for n in claims
        if (folder / n).is_file()
    }
    if journal:
        text = "".join(f"{sha256} {name}\n" for name, sha256 in claimed.items())
        plant(folder / ".envpin-pending", lambda path: path.write_text(text))
    elif (file := folder / "envpin.lock").is_file() and b"format" in file.read_bytes():
        lock = store.read(folder).lock
        file.write_text(formats.dumps(replace(lock, rendered={**lock.rendered, **claimed})))


@pytest.mark.parametrize("seed", range(30))
def test_no_command_writes_outside_its_output_or_loses_a_file_inside_it(
    seed, index, envpin, tmp_path, monkeypatch
):
    rng, top = random.Random(seed), tmp_path
    index.wheel("a", "1")
    write(HOME, top / "home")
    monkeypatch.chdir(write({"requirements.txt": "a"}, top / "clone"))
    write(rng.choice([{".git/config": "[core]"}, {}]))
    envpin("lock", "requirements.txt", "--python", PYTHON)
    for name in rng.sample(INSIDE, 6):
        plant(Path(name), lambda path: path.write_text(f"the user's own {path}"))
    for name in [*rng.sample(INSIDE, 8), *rng.sample(["locks", *OUTPUTS], rng.randint(0, 1))]:
        plant(Path(name), lambda path: path.symlink_to(top / rng.choice(TARGETS)))
    forge(rng.sample(CLAIMS, rng.randint(1, 4)), journal=rng.random() < 0.5)

    for output, words in rng.sample(COMMANDS, len(COMMANDS)):
        before = entries(top)
        result = envpin(*words, status=ANY)
        after = entries(top)
        assert "No such option" not in result.output
        changed = {path for path in {*before, *after} if before.get(path) != after.get(path)}
        assert {path for path in changed if not path.is_relative_to(f"clone/{output}")} == set()
        own = {
            content
            for path, content in before.items()
            if content[:8] == b"the user" and path.name != ".envpin-pending"
        }
        assert own <= set(after.values())


def test_a_link_in_a_lock_is_replaced_and_kept_but_not_followed(index, lock):
    index.wheel("a", "1")
    write({"home/precious": "mine", "lock/keep": ""})
    Path("lock/Dockerfile").symlink_to("../home/precious")
    Path("lock/Dockerfile.bak").symlink_to("../home/planted")
    lock("a")
    assert snapshot("home") == {"precious": b"mine"}
    assert Path("lock/Dockerfile.2.bak").is_symlink() and not Path("lock/Dockerfile").is_symlink()


def test_the_user_can_allow_a_link_that_leaves_the_project(index, envpin, monkeypatch, tmp_path):
    index.wheel("a", "1")
    write({"clone/r.txt": "a", "clone/.git/HEAD": "", "disk/locks/keep": ""})
    monkeypatch.chdir("clone")
    Path("locks").symlink_to("../disk/locks")
    assert "ENVPIN_ALLOW_PATHS" in envpin("lock", "r.txt", status=2).stderr
    monkeypatch.setenv("ENVPIN_ALLOW_PATHS", str(tmp_path / "disk"))
    envpin("lock", "r.txt")
    assert (tmp_path / "disk/locks/r/envpin.lock").is_file()


PROFILE = 'format = 1\n{}\n[requirements]\na = "x"'


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.toml", PROFILE.format('smoke = "../home/key"')),
        ("p.toml", PROFILE.format('smoke = "link.py"')),
        ("p.toml", PROFILE.format('rules = ["../home/key"]')),
        ("r.txt", "-r ../home/key"),
        ("r.txt", "-c link.py"),
        ("environment.yml", "dependencies:\n- pip:\n  - -r ../home/key"),
    ],
)
def test_a_source_cannot_have_the_users_other_files_read(name, text, in_git):
    write({"home/key": "secret", "clone/.git/HEAD" if in_git else "clone/README": ""})
    Path("clone/link.py").symlink_to("../home/key")
    error = refusal(text, f"clone/{name}")
    assert "outside the project" in error.message or "another folder" in error.message


def test_the_edge_of_a_project_is_its_repository():
    write({"base.txt": "a", "clone/base.txt": "a"})
    assert told(read("-r ../base.txt", "clone/dev/r.txt")) == [
        ("note", "outside-project", f"{Path('clone/dev/r.txt')}:1")
    ]
    write({"clone/.git/config": "a"})
    assert told(read("-r ../base.txt", "clone/dev/r.txt")) == []
    for name in ("../base.txt", ".git/config"):
        assert "outside the project" in refusal(f"-r {name}", "clone/r.txt").message


def test_a_committed_lock_cannot_name_any_file_as_its_source(index, lock, envpin, monkeypatch):
    index.wheel("a", "1")
    write({"home/key": "secret", "clone/r.txt": "a"})
    monkeypatch.chdir("clone")
    envpin("lock", "r.txt")
    file = Path("locks/r/envpin.lock")
    file.write_text(file.read_text().replace("../../r.txt", "../../../home/key"))
    for command in ("lock", "check"):
        assert "outside the project" in envpin(command, "locks/r", status=2).stderr


@pytest.mark.parametrize("out", [".", "src"])
def test_a_lock_may_not_hide_the_projects_files(out, envpin):
    write({"setup.py": "setup(install_requires=['a'])", "src/app.py": ""})
    assert "folder of its own" in envpin("lock", ".", "--out", out, status=2).stderr


def test_export_keeps_the_users_file_and_never_replaces_a_source(index, envpin):
    index.wheel("a", "1"), index.wheel("b", "1")
    write({"requirements.txt": "-r constraints.txt", "constraints.txt": "a", "Dockerfile": "mine"})
    envpin("lock", "requirements.txt", "--out", "lock")
    for name in ("requirements", "constraints"):
        result = envpin("export", "lock", "--format", name, "--out", ".", status=2)
        assert "the lock's source" in result.stderr
    assert "Dockerfile.bak" in envpin("export", "lock", "--format=dockerfile", "--out=.").stderr
    envpin("lock", "lock", "--python", "3.9")
    envpin("export", "lock", "--format", "dockerfile", "--out", ".")
    assert [path.read_text() for path in Path().glob("*.bak")] == ["mine"]


def test_without_git_a_distant_text_file_must_be_named_as_requirements(monkeypatch):
    write({"token.txt": "secret", "requirements.txt": "a", "clone/README": ""})
    monkeypatch.chdir("clone")
    assert "outside the project" in refusal("-r ../token.txt", "r.txt").message
    assert [need.name for need in read("-r ../requirements.txt", "r.txt").requirements] == ["a"]
