"""Indexes and pages that have died, or were never there."""

import json
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from envpin.model.platforms import host_platform
from tests.sources.sources import commit
from tests.support.channel import PYTHON, SITE
from tests.support.reports import failure, found, snapshot


@pytest.fixture(autouse=True)
def releases(index, monkeypatch):
    monkeypatch.setattr("envpin.net.client.FIRST_PAUSE", 0.001)
    index.wheel("inner", "1"), index.wheel("six", "1")


@pytest.fixture
def closed():
    """The address of a port that nothing listens on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/simple/"


def flag_in(report):
    return shlex.split(failure(report).partition("lock with ")[2])


@pytest.mark.parametrize("option", ["-f", "--extra-index-url", "-i"])
@pytest.mark.parametrize("death", ["closed", 403, 500, "parked"])
def test_the_flag_that_the_error_gives_drops_it(lock, envpin, make_index, closed, option, death):
    site = make_index()
    page = (200, b"<html>For sale</html>", {"Content-Type": "text/html"})
    site.fault = lambda handler: handler.reply(*page if death == "parked" else [death]) or True
    place = closed if death == "closed" else site.url
    text = f"{option} {place.replace('//', '//me:hunter2@')}\ninner"
    flag = flag_in(lock(text, status=3))
    assert flag == ["--without-place", place]
    for flags in (flag, []):  # it is recorded
        report = lock(text, *flags)
        (finding,) = found(report, "dropped-place")
        assert report["packages"] == {"inner": "1"}
        assert (finding["severity"], finding["packages"]) == ("warning", ["inner"])
    assert f"{option} http" not in Path("lock/requirements.txt").read_text()
    assert b"hunter2" not in b"".join(snapshot().values())
    envpin("check", "lock")


@pytest.mark.live
@pytest.mark.parametrize("option", ["-f", "--extra-index-url"])
def test_the_result_is_pips(lock, index, closed, option):
    text = f"{option} {closed}\ninner"
    assert lock(text, "--without-place", closed)["packages"] == {"inner": "1"}
    command = ["pip", "--isolated", "download", "--retries=0", "--no-cache-dir", "-i", index.url]
    subprocess.run([sys.executable, "-m", *command, "-r", "requirements.in"], check=True)
    assert [path.name for path in Path().glob("*.whl")] == ["inner-1-py2.py3-none-any.whl"]


def test_the_users_folder_of_the_same_name_is_another_place(lock, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_FIND_LINKS", str(Path(tmp_path.anchor, "a/wheels")))
    assert flag_in(lock("-f ./wheels\ninner", status=3)) == ["--without-place", "wheels"]


def test_a_missing_folder_and_a_page_of_dead_links_can_be_dropped(lock, make_index):
    page = make_index(html=True)
    page.wheel("inner", "2"), page.blobs.clear()
    text = f"-f ./wheels\n-f {page.url}/inner/\ninner"
    first = flag_in(lock(text, status=3))
    second = flag_in(lock(text, *first, status=3))
    assert lock(text, *first, *second)["packages"] == {"inner": "1"}


@pytest.mark.parametrize("by", ["flag", "pip"])
def test_the_users_own_place_is_not_offered_for_dropping(lock, closed, monkeypatch, by):
    if by == "pip":
        monkeypatch.setenv("PIP_FIND_LINKS", closed)
    flags = ["--find-links", closed] if by == "flag" else []
    assert "--without-place" not in failure(lock(f"-f {closed}\ninner", *flags, status=3))


def test_naming_a_place_again_brings_it_back(lock, make_index):
    site = make_index()
    site.wheel("inner", "2")
    text = f"--extra-index-url {site.url}\ninner"
    assert lock(text, "--without-place", f"{site.url}/")["packages"] == {"inner": "1"}
    assert lock(text, "--extra-index-url", site.url, "--upgrade")["packages"] == {"inner": "2"}


def test_what_a_hash_or_a_flag_vouches_for_draws_no_warning(lock, index, closed):
    digest = index.projects["inner"][0]["hashes"]["sha256"]
    text = f"-f {closed}\ninner==1 --hash=sha256:{digest}"
    lock(text, "--without-place", closed, "--with", "six", "--strict")


def test_a_name_that_was_tied_to_it_needs_the_users_word(envpin, closed):
    Path("pyproject.toml").write_text(
        '[project]\nname = "p"\nversion = "1"\ndependencies = ["inner"]\n'
        f'[[tool.uv.index]]\nname = "corp"\nurl = "{closed}"\nexplicit = true\n'
        '[tool.uv.sources]\ninner = {index = "corp"}\n'
    )
    words = ("lock", "pyproject.toml", "--out", "lock", "--without-place", closed)
    assert "--with inner" in envpin(*words, status=1).stderr and not Path("lock").exists()
    envpin(*words, "--with", "inner")
    envpin("check", "lock")


def test_a_name_that_came_to_the_index_after_the_project_is_refused(envpin, closed):
    commit("p", {"requirements.txt": f"-f {closed}\ninner\nsix"}, day="2018-01-01")
    said = envpin("lock", "p/requirements.txt", "--without-place", closed, status=1).stderr
    assert "inner came from" in said


def test_an_extra_index_with_nothing_at_all_does_not_give_way_unseen(lock, make_index):
    site = make_index()
    text = f"--extra-index-url {site.url}\ninner\nsix"
    assert found(lock(text), "absent-index")[0]["packages"] == ["inner"]
    site.fault = lambda handler: handler.path == "/simple/" and (handler.reply(200) or True)
    lock(text, "--strict")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.txt", "requests"),
        ("r.txt", "chem"),
        ("environment.yml", "dependencies: [chem]"),
        ("run.py", "import requests"),
    ],
)
def test_conda_does_not_stand_in_for_a_mistyped_index(envpin, index, channel, name, text):
    for each in ("requests", "chem"):
        channel.package(each, "1", ["python"], files={f"{SITE}/{each}/__init__.py": ""})
    Path(name).write_text(text)
    flags = (
        "--index-url",
        f"{index.root}/smple",
        "--python",
        PYTHON,
        "--platform",
        host_platform(),
    )
    said = envpin("lock", name, "--out", "lock", *flags, status=3).stderr
    assert "/smple seems to be no package index" in said and not Path("lock").exists()


def test_a_mistyped_index_is_not_taken_for_a_missing_package(lock, index):
    mistyped = f"{index.root}/smple"
    assert "no package index" in failure(lock("six", "--index-url", mistyped, status=3))
    flag = flag_in(lock(f"-i {mistyped}\nsix", status=3))
    assert lock(f"-i {mistyped}\nsix", *flag)["packages"] == {"six": "1"}
    assert "not on the index" in failure(lock("inner\nrequests", status=1))


def revived(envpin, text, status=0):
    Path("requirements.txt").write_text(text), Path("probe.py").write_text("import inner")
    flags = ("--python", PYTHON, "--smoke", "probe.py", "--out", "lock", "--json")
    return json.loads(envpin("revive", "requirements.txt", *flags, status=status).stdout)


def test_revive_drops_each_and_names_what_they_may_have_served(envpin, closed):
    answer = revived(envpin, f"-f ./wheels\n--extra-index-url {closed}\ninner")
    (said,) = found(answer, "dropped-place")
    assert (answer["packages"], said["packages"]) == ({"inner": "1"}, ["inner"])
    assert said["severity"] == "warning" and closed in said["message"]
    envpin("check", "lock")
    assert "is unchanged" in envpin("lock", "lock").stderr


def test_revive_does_not_take_a_place_that_asks_for_a_login_for_dead(envpin, make_index):
    (private := make_index()).fault = lambda handler: handler.reply(401) or True
    assert "HTTP 401" in failure(revived(envpin, f"--extra-index-url {private.url}\ninner", 3))
