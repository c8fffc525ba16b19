"""Commits, pins, hints and abandoned packages each say something of the date."""

from datetime import date

import pytest

from tests.support.index import EXTENSION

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
