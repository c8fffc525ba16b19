"""Indexes whose upload times are missing, or are not release dates."""

from pathlib import Path

import pytest

from tests.support.reports import failure, found, locked


def publish(index):
    index.wheel("old", "1", date="2021-06-01")
    index.wheel("lib", "1.0", date="2021-01-01"), index.wheel("lib", "2", date="2023-01-01")
    return index


@pytest.fixture
def dated(index, make_index):
    """The main index has the same files, but no dates."""
    publish(index).html = True
    return publish(make_index())


def test_an_undated_index_draws_a_warning_only_if_a_date_had_a_choice(dated, lock):
    report = lock("old==1\nlib", "--strict", python="3.8", status=1)
    assert "--dates-from" in found(report, "undated")[0]["hint"]
    lock("old==1\nlib==2", "--strict", python="3.8")


def test_dates_come_from_another_index_and_files_do_not(dated, lock):
    report = lock("old==1\nlib", "--dates-from", dated.url, "--strict", python="3.8")
    assert report["packages"] == {"old": "1", "lib": "1.0"}
    assert not any(path.startswith("/files") for path, _ in dated.requests)


def test_dates_can_be_saved_and_the_file_is_recorded(dated, lock, envpin):
    lock("old==1\nlib", python="3.8")
    envpin("export", "lock", "--format", "dates", "--index-url", dated.url, "--out", "dates.json")
    lock("old==1\nlib", "--dates-from", "dates.json", "--upgrade", python="3.8")
    assert lock("old==1\nlib", "--upgrade", "--strict", python="3.8")["packages"]["lib"] == "1.0"
    Path("dates.json").write_text('{"lib": {\n"2": "soon"}}')
    assert "date of lib 2" in failure(lock("old==1\nlib", python="3.8", status=2))


@pytest.mark.parametrize("option", ["--index-url", "--extra-index-url"])
def test_pytorchs_index_serves_only_its_own_with_the_main_indexs_dates(
    option, index, make_index, lock
):
    site = make_index()
    site.wheel("torch", "2.0+cu118", ["numpy"], date="2025-05-05"), site.wheel("numpy", "1")
    index.wheel("torch", "2.0", date="2023-03-15"), index.wheel("numpy", "1.24")

    def as_a_mirror(handler):
        handler.path = handler.path.replace("/whl/cu118/", "/simple/").replace("/whl/", "/")

    site.fault = as_a_mirror
    report = lock(f"{option} {site.root}/whl/cu118\ntorch", "--no-rules")
    assert report["packages"] == {"torch": "2.0+cu118", "numpy": "1.24"}
    assert str(locked("torch").released) == "2023-03-15"
    assert "--index-url" not in Path("lock/requirements.txt").read_text().split()
