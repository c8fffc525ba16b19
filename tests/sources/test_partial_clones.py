"""A partial clone gives the lock of a whole one, or the reason why it cannot."""

import json
import shutil
from pathlib import Path

import pytest

from tests.sources.sources import commit, git
from tests.support.reports import failure, found

FILTERS = ["blob:none", "tree:0"]


@pytest.fixture
def clone(index):
    """Clone a project that was declared in 2018, worked on in 2021 and touched in 2025."""

    def make(kind, *more):
        url = Path("origin").resolve().as_uri()
        git(".", "clone", "-q", f"--filter={kind}", *more, url, "partial")

    index.wheel("lib", "1", date="2018-01-01"), index.wheel("lib", "2", date="2021-01-01")
    index.wheel("lib", "3", date="2024-01-01")
    commit("origin", {"requirements.txt": "lib", "run.py": "import lib\n"}, day="2018-06-01")
    code = "import lib\n" + "".join(f"value_{n} = {n}\n" for n in range(200))
    commit("origin", {"run.py": code, "more/a.py": code}, day="2021-06-01")
    commit("origin", {"run.py": code + "# A typo.\n"}, day="2025-06-01")
    git("origin", "config", "uploadpack.allowFilter", "true")
    return make


@pytest.fixture
def locked(envpin):
    def run(source, *flags, status=0):
        words = ("lock", f"./{source}", "--out", "lock", "--reset", "--json", *flags)
        return json.loads(envpin(*words, status=status).stdout)

    return run


@pytest.mark.parametrize("more", [[], ["--sparse"]], ids=["whole", "sparse"])
@pytest.mark.parametrize("kind", FILTERS)
def test_it_has_the_date_of_a_whole_clone_and_is_left_alone(clone, locked, kind, more):
    clone(kind, *more)
    before = sorted(Path("partial/.git/objects").rglob("*"))
    report = locked("partial")
    assert (report["as_of"], report["packages"]) == ("2021-06-01", {"lib": "2"})
    assert locked("partial/requirements.txt")["as_of"] == "2018-06-01"
    assert sorted(Path("partial/.git/objects").rglob("*")) == before


@pytest.mark.parametrize("kind", FILTERS)
def test_a_commit_that_was_never_pushed_counts(clone, locked, kind):
    clone(kind)
    commit("partial", {"more/b.py": "x = 1\n"}, day="2026-06-01")
    assert locked("partial")["as_of"] == "2021-06-01"


@pytest.mark.parametrize("kind", FILTERS)
def test_without_its_origin_the_cause_is_named(clone, locked, kind):
    clone(kind)
    shutil.move("origin", "moved")
    said = failure(locked("partial", status=3))
    assert "partial clone" in said and "--as-of" in said
    assert locked("partial", "--as-of", "2021-06-01")["packages"] == {"lib": "2"}


def test_a_program_that_its_configuration_names_is_not_run(clone, locked):
    clone("tree:0")
    git("partial", "config", "remote.origin.uploadpack", "touch ran; git-upload-pack")
    assert locked("partial")["as_of"] == "2021-06-01" and not list(Path().rglob("ran"))


def test_a_bots_pin_is_still_doubted(clone, locked):
    commit("origin", {"requirements.txt": "lib==9"}, day="2026-01-01", author="dependabot[bot]")
    clone("blob:none")
    assert locked("partial", "--as-of", "2021-06-01")["packages"] == {"lib": "2"}


def lose(name):
    digest = git("origin", "rev-parse", name)
    (path := Path("origin/.git/objects", digest[:2], digest[2:])).chmod(0o644)
    path.unlink()


def test_a_damaged_history_is_not_taken_for_none(clone, locked):
    lose("HEAD~1")
    assert "date cannot be read" in failure(locked("origin", status=3))


def test_lost_data_has_no_bearing_on_the_date(clone, locked):
    commit("origin", {"data.csv": "1,2"}, day="2025-07-01")
    lose("HEAD:data.csv")
    report = locked("origin")
    assert report["as_of"] == "2021-06-01" and not found(report, "history")


def test_a_change_whose_code_is_lost_counts_as_work_with_a_warning(clone, locked):
    lose("HEAD~1:run.py")
    report = locked("origin")
    assert report["as_of"] == "2025-06-01"
    assert [each["severity"] for each in found(report, "history")] == ["warning"]
