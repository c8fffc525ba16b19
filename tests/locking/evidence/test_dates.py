"""Commits, pins, hints and abandoned packages each say something of the date."""

import json
import os
from datetime import date
from pathlib import Path

import pytest

from tests.sources.sources import notebook, write
from tests.support.index import EXTENSION
from tests.support.reports import found, locked

YEARS = range(2015, 2025)


@pytest.fixture(autouse=True)
def yearly(index):
    def publish(name, requires=(), years=YEARS, **more):
        for year in years:
            index.wheel(name, f"{year}.0.0", requires, date=f"{year}-06-01", **more)

    publish("lib"), publish("tool")
    return publish


@pytest.fixture
def years(lock_project):
    def run(requirements, day=None, python="2.7", **files):
        files = {"requirements.txt": requirements, **files}
        report = lock_project(files, "--reset", f"--python={python}", day=day)
        return {name: int(version.split(".")[0]) for name, version in report["packages"].items()}

    return run


def test_a_hint_dates_its_own_package_and_what_builds_on_it(yearly, years):
    yearly("torch", ["lib"]), yearly("torchtext"), yearly("plugin", ["torch; extra == 'torch'"])
    found = years("torch\ntorchtext\nplugin\ntool", "2021-07-01", README="torch==2018.0.0")
    assert found == {"torch": 2018, "lib": 2018, "torchtext": 2018, "plugin": 2018, "tool": 2021}


@pytest.mark.parametrize(("day", "year"), [("2018-07-01", 2018), ("2023-07-01", 2020)])
def test_a_pin_that_stayed_the_newest_is_a_span(yearly, years, day, year):
    yearly("app", ["lib"], years=[2015, 2021])
    assert years("app==2015.0.0\ntool", day) == {"app": 2015, "lib": year, "tool": year}


def test_one_old_pin_among_open_requirements_does_not_date_them(yearly, years):
    yearly("app"), yearly("torch")
    assert years("app==2016.0.0\nlib\ntool", "2020-07-01")["tool"] == 2020
    assert years("torch==2016.0.0\nlib\ntool", "2020-07-01")["tool"] == 2016


def test_with_no_commit_only_a_metapackages_pin_is_a_span(yearly, years):
    yearly("app", ["lib"], years=[2015]), yearly("meta", ["lib"], years=[2015], files={})
    assert years("meta==2015.0.0\ntool==2019.0.0")["lib"] == 2019
    assert years("app==2015.0.0\ntool==2019.0.0")["lib"] == 2015


@pytest.mark.parametrize(
    ("requires", "year"),
    [("lib", 2020), ("lib; extra == 'x'", 2020), ("lib; extra == 'dev'", 2024)],
)
def test_an_abandoned_package_dates_what_it_depends_on(yearly, years, requires, year):
    yearly("app", [requires], years=[2020])
    assert years("app\nlib\ntool", python="3.7") == {"app": 2020, "lib": year, "tool": 2024}


def test_a_later_pin_is_no_proof_that_an_abandoned_package_ran_beside_it(yearly, years):
    yearly("app", ["lib"], years=[2020])
    assert years("app\ntool==2024.0.0", python="3.7")["lib"] == 2020
    assert years("app\ntool==2024.0.0", "2024-07-01")["lib"] == 2024


def test_an_abandoned_package_chooses_a_python_of_its_day(yearly, lock):
    yearly("app", ["lib"], years=[2021])
    assert lock("app", python=None)["python"] == "3.9"


@pytest.mark.parametrize(("bound", "year"), [(">=2016", 2019), ("", 2016)])
def test_what_binds_to_a_package_follows_it_past_its_era(index, yearly, years, bound, year):
    yearly("binding", [f"native{bound}"])
    for version in (2015, 2016):
        index.sdist("native", str(version), files={"setup.py": EXTENSION}, date=f"{version}-01-01")
    index.sdist("native", "2019", files={"setup.py": EXTENSION}, date="2019-05-20")
    index.wheel("native", "2019", tag="cp27-cp27mu-manylinux1_x86_64", date="2019-05-20")
    found = years("binding\ntool", "2016-07-01")
    assert found == {"binding": year, "native": 2019, "tool": 2016}


def test_a_first_guess_that_is_dropped_leads_nothing_past_its_era(index, yearly, years):
    yearly("types")
    for year in range(2016, 2025):
        index.wheel("arrays", str(year), requires=[f"types>={year}"], date=f"{year}-06-02")
    yearly("app", ["arrays; extra == 'fast'"], years=[2020])
    assert years("app\narrays", python="3.7") == {"app": 2020, "arrays": 2019, "types": 2020}


def test_a_cap_among_open_requirements_does_not_date_them(years):
    assert years("lib<2018\ntool", "2023-07-01") == {"lib": 2017, "tool": 2023}
    assert years("lib<2018\ntool<2019") == {"lib": 2017, "tool": 2018}
    assert years("lib==2017.0.0\ntool", "2023-07-01") == {"lib": 2017, "tool": 2017}


@pytest.mark.parametrize("operator", ["<=", "=="])
def test_the_day_on_which_a_commit_turns_a_year_old_changes_nothing(
    yearly, lock_project, set_today, operator
):
    yearly("click"), yearly("idna")
    files = {"requirements.txt": f"click{operator}2020.0.0\nlib\nidna{operator}2020.0.0\ntool"}
    set_today(date(2027, 2, 27))
    before = lock_project(files, day="2026-03-01")
    set_today(date(2027, 3, 2))
    after = lock_project({}, "--reset")
    assert (after["python"], after["packages"]) == (before["python"], before["packages"])
    assert after["python"] == {"<=": "3.14", "==": "3.8"}[operator]


@pytest.mark.parametrize(
    ("moment", "year"),
    [(1_500_000_000, 2017), (1_500_000_000.5, 2024), (315_532_800, 2024)],
    ids=["unpacked", "written here", "reproducible archive"],
)
def test_an_unpacked_download_is_dated_by_its_files(lock_project, moment, year):
    for path in write({"requirements.txt": "tool", "a.py": ""}, "project").iterdir():
        os.utime(path, (moment, moment))
    report = lock_project({}, "--python=3.5")
    assert report["packages"] == {"tool": f"{year}.0.0"}
    assert bool(found(report, "no-date")) == (year == 2024)
    Path("project/a.py").write_text("")
    assert not lock_project({})["changed"]


@pytest.mark.parametrize(
    "metadata",
    [
        {"execution": {"iopub.execute_input": "2019-07-01T10:00:00Z"}},
        {"executionInfo": {"timestamp": 1_561_975_200_000}},
    ],
)
def test_a_notebooks_last_run_dates_it(lock_project, metadata):
    cell = {"cell_type": "code", "source": "!pip install tool", "metadata": metadata}
    report = lock_project({"a.ipynb": json.dumps({"cells": [cell]})}, "--python=2.7")
    assert report["as_of"] == "2019-07-01"


def test_condas_build_stamp_dates_its_package(yearly, years):
    yearly("app", ["lib"])
    stamped = "lib @ file:///opt/conda-bld/lib_1643950000000/work"
    assert years(f"app==2016.0.0\n{stamped}")["lib"] == 2021


def test_a_dependant_does_not_follow_a_package_whose_old_releases_are_gone(index, yearly, years):
    yearly("runner", ["atomic>=1.0"])
    index.wheel("atomic", "0.1", date="2022-07-01"), index.wheel("atomic", "1.4", date="2022-07-01")
    assert years("runner", "2018-07-01")["runner"] == 2018


def test_past_a_lower_bound_the_first_series_gives_its_last_patch(index, lock_project):
    for month, version in enumerate(["1.15.0", "1.16.0", "1.16.1", "1.17.0", "1.16.2"], 1):
        index.wheel("arrays", version, date=f"2019-0{month}-01")
    report = lock_project({"requirements.txt": "arrays>=1.16"}, "--as-of=2019-01-15")
    assert report["packages"] == {"arrays": "1.16.2"}


@pytest.mark.parametrize(("needs", "suffix"), [("lib>=2024", ".tar.gz"), ("lib", ".whl")])
def test_a_wheel_that_came_years_later_does_not_speak_for_its_release(index, lock, needs, suffix):
    index.sdist("app", "1", ["lib"], date="2020-01-01")
    index.wheel("app", "1", [needs], date="2024-07-01")
    index.wheel("setuptools", "41"), index.wheel("wheel", "1")
    lock("app==1\nlib==2019.0.0")
    assert locked("app").files[0].name.endswith(suffix)


def test_a_python_that_lifts_the_date_across_a_major_release_is_a_warning(index, lock_project):
    (
        index.wheel("frames", "0.25", date="2019-01-01"),
        index.wheel("frames", "1.3", date="2021-01-01"),
    )
    report = lock_project({"requirements.txt": "frames\ntool"}, "--python=3.10", day="2019-07-01")
    (warning,) = found(report, "era-lifted")
    assert warning["packages"] == ["frames"] and "from 0.25 to 1.3" in warning["message"]
    assert not found(lock_project({}, "--reset"), "era-lifted")


def test_a_notebooks_saved_log_gives_versions(lock_project):
    log = ["Requirement already satisfied: lib in /usr/lib (from tool) (2017.0.0)\n"]
    outputs = [{"output_type": "stream", "text": [*log, "Successfully installed tool-2018.0.0\n"]}]
    report = lock_project({"a.ipynb": notebook("!pip install tool lib", outputs=outputs)})
    assert (report["packages"]["lib"], report["packages"]["tool"]) == ("2017.0.0", "2018.0.0")
