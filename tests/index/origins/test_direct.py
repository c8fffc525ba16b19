import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from envpin.environments.venv import Venv
from envpin.model.platforms import host_platform
from tests.environments.stack import BACKEND, PYPROJECT, PYTHON
from tests.sources.sources import commit, git, write
from tests.support.index import build_sdist, core_metadata
from tests.support.programs import needs
from tests.support.reports import failure, found, locked, snapshot


def tree(name="tool", version="1.0", requires=("dep",)):
    return {
        "pyproject.toml": PYPROJECT,
        "PKG-INFO": core_metadata(name, version, requires),
        "build.py": "",
    }


def address(folder="repo"):
    return f"git+{Path(folder).resolve().as_uri()}"


@pytest.fixture(autouse=True)
def releases(index):
    index.wheel("maker", "1", files={"maker.py": f"VERSION = '1'\n{BACKEND}"})
    index.wheel("dep", "1")
    index.wheel("tool", "9")
    index.wheel("app", "1", ["tool>=0.5"])


@pytest.fixture
def server(make_index):
    return make_index()


@pytest.mark.parametrize(
    "line", ["{}", "-e {}@main#egg=tool", "tool @ {}@v1", "{}@{short}", "{}#egg=mistaken"]
)
def test_a_repository_is_pinned_to_a_commit_and_replaces_the_indexs_package(lock, line):
    head = commit("repo", tree())
    git("repo", "tag", "-a", "v1", "-m", "v1")
    report = lock("app\n" + line.format(address(), short=head[:8]))
    assert report["packages"] == {"app": "1", "dep": "1", "tool": "1.0"}
    assert locked("tool").origin.commit == head


def test_the_commit_is_in_every_output_and_no_path_of_this_machine_is(lock, envpin, tmp_path):
    head = commit("repo", tree())
    lock(address())
    files = snapshot()
    assert not any(str(tmp_path).encode() in content for content in files.values())
    # pip refuses a repository among hashed requirements, so it has a file of its own.
    assert not re.search("(?m)^[^#].*git", files["requirements.txt"].decode())
    assert head.encode() in files["requirements-direct.txt"]
    assert head.encode() in files["environment.yml"]
    assert b"-r requirements-direct.txt" in files["Dockerfile"]
    for form in ("pylock", "cyclonedx"):
        assert head in envpin("export", "lock", "--format", form).stdout


def test_a_branch_stays_at_its_commit_until_upgraded(lock):
    first = commit("repo", tree())
    lock(f"{address()}@main")
    second = commit("repo", tree(version="2.0"))
    assert not lock(f"{address()}@main")["changed"]
    assert locked("tool").origin.commit == first
    assert lock(f"{address()}@main", "--upgrade-package=tool")["packages"]["tool"] == "2.0"
    assert locked("tool").origin.commit == second


def test_a_subdirectory_and_a_repository_that_it_requires(lock):
    below = commit("below", tree("below"))
    inner = tree(requires=[f"below @ {address('below')}"])
    commit("repo", {f"py/{name}": text for name, text in inner.items()})
    report = lock(f"tool @ {address()}#subdirectory=py")
    assert set(report["packages"]) == {"tool", "below", "dep"}
    assert (locked("tool").origin.subdirectory, locked("below").origin.commit) == ("py", below)


@pytest.mark.parametrize("kind", ["git", "named git", "url", "folder", "file"])
def test_one_given_by_with_is_kept_when_locking_again_and_installs(lock, envpin, server, kind):
    commit("my repo", tree())
    archive = build_sdist("tool-1.0", tree())
    server.blobs["tool-1.0.tar.gz"] = archive
    write({"tool-1.0.tar.gz": archive})
    requirement = {
        "git": address("my repo"),
        "named git": f"tool @ {address('my repo')}@main",
        "url": f"{server.root}/files/tool-1.0.tar.gz",
        "folder": "./my repo",
        "file": "tool-1.0.tar.gz",
    }[kind]
    flags = ("--platform", host_platform())
    assert lock("app", "--with", requirement, *flags, python=PYTHON)["packages"]["tool"] == "1.0"
    assert not lock("app", *flags, python=PYTHON)["changed"]
    envpin("check", "lock")
    envpin("sync", "lock", "--venv", "venv")
    python = Venv(Path("venv").absolute(), PYTHON).python
    subprocess.run([python, "-I", "-c", "import app, dep, tool; tool.built_by"], check=True)


def test_with_replaces_a_repository_of_the_source_by_the_indexs_release(lock):
    commit("repo", tree())
    assert lock(f"{address()}#egg=tool", "--with", "tool==9")["packages"] == {"tool": "9"}


def test_an_archive_is_pinned_by_its_hash(lock, server):
    name = server.wheel("tool", "2", ["dep"])["filename"]
    url = f"{server.root}/files/{name}"
    assert lock(url)["packages"] == {"dep": "1", "tool": "2"}
    sha256 = hashlib.sha256(server.blobs[name]).hexdigest()
    assert locked("tool").origin.sha256 == sha256
    assert sha256 in Path("lock/requirements.txt").read_text()
    assert "sha256" in failure(lock(f"{url}#sha256={'0' * 64}", status=3))


def test_a_folder_is_pinned_by_its_sources_alone(lock):
    write({**tree(), "tool.py": "x = 1\n"}, "tool")
    lock("./tool")
    write({"tool.py": "x = 1\r\n", "build/lib/tool.py": "", "__pycache__/tool.pyc": ""}, "tool")
    assert not lock("./tool")["changed"]
    write({"tool.py": "x = 2\n"}, "tool")
    assert lock("./tool")["changed"]


@pytest.mark.parametrize(
    "line", ["tool @ {missing}", "{missing}", "tool @ {repo}@gone", "tool @ {root}/files/gone.zip"]
)
def test_what_cannot_be_reached_is_a_warning_and_the_rest_is_locked(lock, server, line):
    commit("repo", tree())
    line = line.format(missing=address("tool"), repo=address(), root=server.root)
    report = lock(f"dep\n{line}")
    assert report["packages"] == {"dep": "1"}
    (finding,) = found(report, "unreachable")
    assert (finding["severity"], finding["where"]) == ("warning", "requirements.in:2")
    assert "tool" in finding["message"] and str(Path.cwd()) not in finding["message"]
    assert re.search("not appear to be a git|no branch or tag|HTTP 404", finding["message"])
    assert failure(lock("dep", "--with", line, status=3)).partition("\n")[0] in finding["message"]


def test_a_failing_host_stops_the_lock_until_it_is_dropped(lock, server, monkeypatch):
    monkeypatch.setattr("envpin.net.client.FIRST_PAUSE", 0.001)
    server.fault = lambda handler: handler.reply(503) or True
    url = f"{server.root}/tool.zip"
    said = failure(lock(f"app\ntool @ {url}", status=3))
    assert "HTTP 503" in said and f"--without-place {url}" in said
    report = lock(f"app\ntool @ {url}", "--without-place", url)
    assert report["packages"] == {"app": "1"} and found(report, "unreachable")


def test_a_missing_git_is_not_taken_for_a_missing_repository(lock, monkeypatch):
    commit("repo", tree())
    monkeypatch.setenv("PATH", "")
    assert "install git" in failure(lock(address(), status=3))


@pytest.mark.parametrize("line", ["hg+https://example.invalid/a#egg=Tool", "tool @ svn+ssh://h/a"])
def test_the_index_does_not_stand_in_for_another_kind_of_repository(lock, line):
    report = lock(f"app\n{line}")
    assert report["packages"] == {"app": "1"} and found(report, "not-locked")
    assert lock(f"app\n{line}", "--with", "tool")["packages"]["tool"] == "9"
    assert "git repositories only" in failure(lock("app", "--with", line, status=2))


def test_the_cache_may_lie_in_a_repository_with_an_origin(lock):
    head = commit("repo", tree())
    commit("project", {"a": ""})
    git("project", "remote", "add", "origin", Path("project").resolve().as_uri())
    lock(address(), "--cache-dir", "project/.cache")
    assert locked("tool").origin.commit == head


@pytest.mark.parametrize(("theirs", "default"), [("sha1", "sha256"), ("sha256", "sha1")])
@pytest.mark.parametrize("length", [0, 8, 64])
def test_gits_default_hash_need_not_be_the_repositorys(lock, monkeypatch, theirs, default, length):
    git(".", "init", "-q", f"--object-format={theirs}", "repo")
    head = commit("repo", tree())
    monkeypatch.setenv("GIT_DEFAULT_HASH", default)
    lock(f"{address()}@{head[:length]}".rstrip("@"))
    assert locked("tool").origin.commit == head


def test_an_old_git_fetches_a_repository_with_its_submodules(lock, monkeypatch):
    needs("sh")
    commit("inner", {"PKG-INFO": core_metadata("tool", "3", ["dep"])} | {"setup.py": ""})
    for outer, inner in (("middle", "inner"), ("outer", "middle")):
        commit(outer, {"a": ""})
        git(outer, "-c", "protocol.file.allow=always", "submodule", "-q", "add", f"../{inner}")
        commit(outer, {})
    script = f"""#!/bin/sh
        case "$*" in *--config-env*|*--object-format*) exit 129;; esac
        unset GIT_CONFIG_COUNT
        exec {shutil.which("git")} "$@"
    """
    write({"old/git": script}).joinpath("old/git").chmod(0o755)
    monkeypatch.setenv("PATH", os.path.abspath("old"), prepend=os.pathsep)
    assert lock(address("outer") + "#subdirectory=middle/inner")["packages"]["tool"] == "3"


def test_a_bad_day_does_not_take_a_package_out_of_its_lock(lock, server):
    name = server.wheel("tool", "2")["filename"]
    lock(f"{server.root}/files/{name}")
    before = snapshot()
    del server.blobs[name]
    lock(f"{server.root}/files/{name}", "--cache-dir=empty", status=3)
    assert snapshot() == before


def test_a_password_in_an_address_is_used_and_not_stored(lock, server):
    name = server.wheel("tool", "2")["filename"]
    report = lock(f"{server.root.replace('://', '://me:hunter2@')}/files/{name}")
    assert server.requests[0][1]["Authorization"].startswith("Basic ")
    assert b"hunter2" not in b"".join(snapshot().values()) + json.dumps(report).encode()


def test_one_name_from_two_places_is_refused(lock):
    write(tree(), "one")
    write(tree(version="2.0"), "two")
    assert "two places" in failure(lock("./one\n./two", status=2))


def test_a_repository_whose_name_is_computed_needs_one_from_the_user(lock):
    commit("repo", {"setup.py": "import setuptools, x\nsetuptools.setup(name=x.name())"})
    assert "NAME @" in found(lock(f"dep\n{address()}"), "not-locked")[0]["hint"]
    assert "NAME @" in failure(lock("dep", "--with", address(), status=2))
    assert lock(f"odd @ {address()}")["packages"] == {"odd": "0"}


@pytest.mark.parametrize("flags", [["--with", "http://["], ["--with", "git+http://[/a"]])
def test_an_address_with_no_host_is_bad_input(lock, flags):
    assert "no valid host" in failure(lock("dep", *flags, status=2))


def test_an_empty_place_for_links_is_bad_input(lock):
    lock("dep", "--find-links", "", status=2)


@pytest.mark.parametrize("folder", ["a#%;'b/tool", "a; b #c", "tool@2", "x %41"])
def test_a_path_with_odd_characters_is_a_path(lock, envpin, folder):
    write(tree(), folder)
    flags = ("--with", f"./{folder}", "--platform", host_platform())
    if "'" in folder:  # Docker would read it as a quote
        assert "rename it" in failure(lock("dep", *flags[:2], status=2))
        return
    assert lock("dep", *flags, python=PYTHON)["packages"]["tool"] == "1.0"
    for words in ("check lock", "lock lock", "download lock saved", "export lock --format pylock"):
        envpin(*words.split())


def test_a_conda_spec_that_conda_cannot_read_is_bad_input(lock, channel):
    flags = ("--conda", "a==1.", "--platform", host_platform())
    assert "not a conda spec" in failure(lock("dep", *flags, python=PYTHON, status=2))
