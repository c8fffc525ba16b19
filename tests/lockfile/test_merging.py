"""Locks that two branches changed, merged by real git."""

import json
import subprocess
from pathlib import Path

import pytest

from envpin.lockfile import store
from tests.sources.sources import commit, git
from tests.support.reports import found, snapshot

BASE = "a\n#\n#\nlib\n#\n#\n"
FOLDER = "locks/r"


@pytest.fixture
def merge(index, envpin):
    """Each side is a source's text and flags. Afterwards, every package has a newer release."""
    for name in ("a", "lib", "left", "right", "shared"):
        index.wheel(name, "1", ["shared"] if name in ("left", "right") else [])

    def change(text, *flags):
        Path("r.txt").write_text(text)
        envpin("lock", "r.txt", *flags)
        commit(".", {})

    def run(ours, theirs, between=lambda: None, style="merge"):
        change(BASE, "--python=3.10", "--platform=linux-x86_64", "--platform=windows-x86_64")
        git(".", "checkout", "-qb", "theirs")
        change(*theirs)
        git(".", "checkout", "-q", "main")
        between()
        change(*ours)
        with pytest.raises(subprocess.CalledProcessError):
            git(".", "-c", f"merge.conflictStyle={style}", "merge", "-q", "theirs")
        for name in ("a", "lib", "left", "right", "shared"):
            index.wheel(name, "9")

    return run


def relock(envpin, *words):
    return json.loads(envpin("lock", *words, "--json").stdout)


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("is_committed", [False, True])
def test_two_branches_that_each_add_a_package(merge, envpin, style, is_committed):
    merge([f"left\n{BASE}"], [f"{BASE}right\n"], style=style)
    if is_committed:
        commit(".", {})
    assert f"envpin lock {Path(FOLDER)}" in envpin("check", status=2).stderr
    report = relock(envpin)
    assert report["packages"] == dict.fromkeys(["a", "left", "lib", "right", "shared"], "1")
    assert list(report["platforms"]) == ["linux-x86_64", "windows-x86_64"]
    assert not [n for n, text in snapshot(FOLDER).items() if b"<<<" in text or "bak" in n]
    envpin("check")


def test_both_sides_options_are_kept(merge, envpin):
    merge([BASE, "--with=left", "--without=lib"], [BASE, "--with=right", "--python=3.10,3.11"])
    report = relock(envpin, "r.txt")
    assert report["packages"] == dict.fromkeys(["a", "left", "right", "shared"], "1")
    assert report["pythons"]["3.11"]["linux-x86_64"] == report["packages"]


def test_a_pin_that_one_side_moved_stays_moved_even_down(merge, envpin, index):
    index.wheel("lib", "0.5")
    merge([f"left\n{BASE}"], [BASE.replace("lib", "lib<1")])
    Path("r.txt").write_text(f"left\n{BASE}")
    assert relock(envpin, FOLDER)["packages"]["lib"] == "0.5"


def test_disagreements_are_settled_and_told(merge, envpin, index):
    ours, theirs = [f"left\n{BASE}", "--base-image=x"], [f"{BASE}right\n", "--base-image=y"]
    merge(ours, theirs, between=lambda: index.wheel("shared", "2"))
    report = relock(envpin)
    told = "\n".join(finding["message"] for finding in found(report, "merge"))
    assert report["packages"]["shared"] == "2" and "shared==1 and shared==2" in told
    assert store.read(Path(FOLDER)).lock.request.options.base_image == "x" and "not y" in told


@pytest.mark.parametrize("name", ["Dockerfile", "requirements.txt"])
@pytest.mark.parametrize("edit", ["add", "delete"])
def test_a_file_that_was_edited_is_backed_up(merge, envpin, name, edit):
    merge([f"left\n{BASE}"], [f"{BASE}right\n"])
    path = Path(FOLDER, name)
    lines = path.read_text().splitlines(keepends=True)
    edited = "".join([*lines, "# mine\n"] if edit == "add" else lines[:2] + lines[5:])
    path.write_text(edited)
    relock(envpin)
    assert [each.read_text() for each in Path(FOLDER).rglob("*.bak")] == [edited]


@pytest.mark.parametrize("ours", ["with", "without"])
def test_adding_and_leaving_out_one_package_is_settled_for_the_current_branch(merge, envpin, ours):
    theirs = {"with": "without", "without": "with"}[ours]
    merge([BASE, f"--{ours}=left"], [BASE, f"--{theirs}=left"])
    report = relock(envpin)
    assert ("left" in report["packages"]) == (ours == "with")
    assert [each["packages"] for each in found(report, "merge")].count(["left"]) == 1
