"""Mirrors whose upload times are when they copied each file."""

import io
import zipfile

import pytest

from tests.support.index import core_metadata
from tests.support.reports import found


def built_wheel(index, name, version, built, *, date, source=(2015, 3, 4, 5, 6, 8)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        wheel.writestr(zipfile.ZipInfo(f"{name}.py", source), "")
        info = zipfile.ZipInfo(f"{name}-{version}.dist-info/METADATA", built)
        wheel.writestr(info, core_metadata(name, version))
    index.publish(name, f"{name}-{version}-py2.py3-none-any.whl", buffer.getvalue(), date)


def test_a_pin_is_dated_by_its_build(index, lock):
    built_wheel(index, "old", "2.22", (2019, 5, 16, 14, 23, 42), date="2026-09-07")
    index.wheel("lib", "1", date="2019-01-01"), index.wheel("lib", "2", date="2023-01-01")
    report = lock("old==2.22\nlib", python=None)
    assert (report["python"], report["as_of"]) == ("3.7", "2019-05-16")
    assert report["packages"]["lib"] == "1"
    assert "built on 2019-05-16" in found(report, "copied-dates")[0]["message"]
    assert not lock("old==2.22\nlib", "--strict", python=None)["changed"]
    built_wheel(index, "other", "1", (2019, 1, 2, 3, 4, 6), date="2026-09-08")
    assert found(lock("old==2.22\nother", python=None), "copied-dates")[0]["severity"] == "warning"


@pytest.mark.parametrize(
    ("built", "source"),
    [
        ((2020, 2, 2, 0, 0, 0), (1980, 1, 1, 0, 0, 0)),
        ((2006, 7, 24, 1, 21, 28), (1980, 1, 1, 0, 0, 0)),
        ((2019, 5, 16, 14, 23, 42), (2019, 5, 16, 14, 23, 42)),
        ((2019, 0, 0, 14, 23, 42), (1980, 1, 1, 0, 0, 0)),
    ],
    ids=["midnight", "before wheels", "one time for all", "no date"],
)
def test_a_builders_fixed_time_is_no_evidence(index, lock, built, source):
    built_wheel(index, "new", "1", built, date="2026-09-07", source=source)
    assert lock("new==1", "--strict", python=None)["as_of"] == "2026-09-07"


@pytest.mark.parametrize("days", [["2026-09-07"] * 3, ["2022-03-02", "2022-03-01", "2022-03-01"]])
def test_a_whole_history_that_arrived_at_once_is_no_history(index, make_index, lock, days):
    dated = make_index()
    for version, day in enumerate(days, 1):
        index.wheel("old", str(version), date=day)
        dated.wheel("old", str(version), date=f"{2018 + version}-06-01")
    report = lock("old==1", "--strict", python=None, status=1)
    assert "--dates-from" in found(report, "copied-dates")[0]["hint"]
    assert lock("old==1", "--strict", "--dates-from", dated.url, python=None)["python"] == "3.7"


def test_a_young_project_on_an_old_index_is_no_copy(index, lock):
    for version in range(1, 4):
        index.wheel("young", f"0.{version}", date=f"2026-12-0{version}")
        index.wheel("pip", f"{20 + version}", date=f"202{version}-01-01")
    lock("young==0.3", "--strict")


@pytest.mark.parametrize(("text", "flags"), [("lib==2.22.0", []), ("lib", ["--as-of=2019-09-01"])])
def test_one_release_that_was_pulled_through_keeps_its_place(index, lock, text, flags):
    for version, day in {
        "2.21": "2018-12-10",
        "2.22.0": "2026-09-07",
        "2.23": "2019-08-01",
    }.items():
        index.wheel("lib", version, date=day, python=">=4" if version == "2.23" else None)
    report = lock(text, *flags, python=None)
    assert (report["python"], report["packages"]) == ("3.7", {"lib": "2.22.0"})
    assert found(report, "copied-dates")


def test_a_late_fix_for_an_old_series_is_no_copy(index, lock):
    for version, day in {"1.4.0": "2018-01-01", "1.4.1": "2024-01-01", "1.5": "2019-01-01"}.items():
        index.wheel("lib", version, date=day)
    assert lock("lib==1.4.1", "--strict")["as_of"] == "2024-01-01"
