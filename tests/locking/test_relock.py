from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from envpin.locking.request import read_spec
from tests.support.reports import failure, found, locked, snapshot


@pytest.fixture
def aged(index, lock):
    """A lock of a, b and c at version 1, each of which has since had a release."""
    index.wheel("a", "1", ["c"]), index.wheel("b", "1"), index.wheel("c", "1")
    lock("a\nb")
    index.wheel("a", "2", ["c>=2"]), index.wheel("b", "2"), index.wheel("c", "2")


def test_newer_releases_change_nothing(aged, lock):
    before = snapshot()
    assert lock("a\nb", "--refresh")["changed"] is False
    assert snapshot() == before


def test_an_unchanged_lock_makes_no_request(aged, index, lock):
    index.requests.clear()
    assert lock("a\nb")["packages"] == {"a": "1", "b": "1", "c": "1"}
    assert index.requests == []


def test_changes_are_listed_and_other_pins_kept(aged, index, lock, envpin):
    index.wheel("d", "1")
    Path("requirements.in").write_text("a\nd\nc>=2")
    lines = [line.strip() for line in envpin("lock", "lock").stderr.splitlines()]
    assert lines[-3:] == ["removed b 1", "moved c 1 -> 2", "added d 1"]
    assert locked("a").why == "kept from the previous lock"


def test_upgrade_package_moves_only_what_it_must(aged, lock):
    assert lock("a\nb", "--upgrade-package", "A")["packages"] == {"a": "2", "b": "1", "c": "2"}
    assert "not in the lock" in failure(lock("a\nb", "--upgrade-package", "z", status=2))


def test_upgrade_moves_everything(aged, lock):
    assert set(lock("a\nb", "--upgrade")["packages"].values()) == {"2"}


def test_a_yanked_pin_no_longer_fits(aged, index, lock):
    index.projects["b"][0]["yanked"] = True
    assert lock("a\nb", "--refresh")["packages"] == {"a": "1", "b": "2", "c": "1"}


def test_a_new_hash_is_a_warning(aged, index, lock):
    del index.projects["b"][0]
    index.wheel("b", "1", files={"b.py": "changed"})
    assert found(lock("a\nb", "--refresh"), "hash-changed")


def test_options_are_kept_until_overridden_or_reset(aged, lock):
    lock("a\nb", "--without", "c")
    assert lock("a\nb", "--with", "b==2")["packages"] == {"a": "1", "b": "2"}
    assert lock("a\nb", "--with", "c==1")["packages"] == {"a": "1", "b": "2", "c": "1"}
    assert lock("a\nb", "--reset")["packages"] == {"a": "2", "b": "2", "c": "2"}


def test_an_edited_file_is_restored_and_the_edit_kept(aged, lock):
    before = snapshot()
    Path("lock/Dockerfile").write_text("mine")
    assert lock("a\nb")["changed"] is True
    assert snapshot() == {**before, "Dockerfile.bak": b"mine"}


def test_a_newer_format_is_refused_even_by_reset(aged, lock):
    path = Path("lock/envpin.lock")
    path.write_text(path.read_text().replace("format = 3", "format = 4"))
    before = snapshot()
    assert "upgrade envpin" in failure(lock("a\nb", "--reset", status=2))
    assert snapshot() == before


def test_a_damaged_lock_is_replaced_only_by_reset(aged, lock):
    Path("lock/envpin.lock").write_text("format = 1\n<<<<<<< HEAD\n")
    assert lock("a\nb", status=2)["findings"][-1]["where"].endswith("envpin.lock:2")
    assert lock("a\nb", "--reset")["packages"]["a"] == "2"


def test_a_lock_is_found_by_its_name(index, envpin):
    index.wheel("a", "1")
    Path("mine.txt").write_text("a")
    envpin("lock", "mine.txt")
    index.wheel("a", "2")
    assert "moved a 1 -> 2" in envpin("lock", "mine", "--upgrade").stderr


def test_a_dated_source_is_read_once(index, envpin, monkeypatch):
    index.wheel("a", "1")
    Path("r.txt").write_text("a")
    readings = []

    def read_dated(*arguments, **more):
        readings.append(arguments)
        return replace(read_spec(*arguments, **more), committed=date(2021, 1, 1))

    monkeypatch.setattr("envpin.locking.job.read_spec", read_dated)
    envpin("lock", "r.txt", "--no-rules")
    assert len(readings) == 1


@pytest.mark.parametrize("flags", [(), ("--as-of", "now")])
def test_one_package_goes_past_the_date_and_the_rest_stay(index, lock, flags):
    for name in "abc":
        index.wheel(name, "1", date="2019-01-01")
        index.wheel(name, "2", ["c>=2"] * (name == "a"), date="2021-01-01")
    index.wheel("c", "3", date="2022-01-01")
    lock("a\nb\nc", "--as-of", "2020-01-01")
    moved = lock("a\nb\nc", "--upgrade-package", "a", *flags)["packages"]
    assert moved == {"a": "2", "b": "1", "c": "3" if flags else "2"}
    assert not lock("a\nb\nc")["changed"]


def test_one_option_is_taken_back_and_the_others_stay(index, lock):
    for name in "abcd":
        index.wheel(name, "1"), index.wheel(name, "2")
    lock("a\nd", "--with", "a==1", "--with", "b==1", "--with", "c", "--without", "d")
    assert lock("a\nd", "--forget", "A")["packages"] == {"a": "2", "b": "1", "c": "2"}
    report = lock("a\nd", "--forget", "c", "--forget", "d")
    assert report["packages"] == {"a": "2", "b": "1", "d": "2"}
    assert "its options name b" in str(lock("a\nd", "--forget", "c", status=2))


def test_a_package_that_cannot_move_says_why(index, lock):
    index.wheel("a", "1"), index.wheel("a", "2")
    lock("a<2")
    (note,) = found(lock("a<2", "--upgrade-package", "a"), "not-upgraded")
    assert note["message"].startswith("a stays at 1: ")
