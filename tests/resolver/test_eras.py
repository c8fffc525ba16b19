import pytest

from tests.support.index import EXTENSION
from tests.support.reports import found, locked

NATIVE = "cp37-cp37m-manylinux1_x86_64"


@pytest.fixture
def yearly(index):
    """Publishes NAME 2017, NAME 2018 and so on, each on 1 June of its year."""

    def publish(name, requires=(), years=range(2017, 2025), **more):
        for year in years:
            index.wheel(name, str(year), requires, date=f"{year}-06-01", **more)

    return publish


@pytest.fixture
def pins(lock):
    return lambda text, *flags: lock(text, "--no-rules", *flags, python="3.7")["packages"]


def test_a_pin_dates_its_dependencies_and_the_other_requirements(yearly, pins):
    yearly("app", ["lib"]), yearly("lib"), yearly("tool")
    assert pins("app==2020\ntool") == {"app": "2020", "lib": "2020", "tool": "2020"}
    assert locked("lib").why == "the newest release as of 2020-06-01 (the era of app)"


def test_a_cap_takes_its_newest_match(yearly, pins):
    yearly("app", ["lib"]), yearly("lib")
    assert pins("app<2022") == {"app": "2021", "lib": "2021"}


def test_a_dependency_takes_the_oldest_era_and_a_requirement_the_newest(yearly, pins):
    yearly("old", ["lib"]), yearly("new", ["lib"]), yearly("lib"), yearly("tool")
    packages = pins("old==2020\nnew==2023\ntool")
    assert (packages["lib"], packages["tool"]) == ("2020", "2023")


def test_a_late_workaround_is_no_date_and_passes_the_era_on(yearly, pins):
    yearly("app", ["mid"]), yearly("mid", ["proto"]), yearly("proto", ["leaf"])
    yearly("leaf"), yearly("tool")
    packages = pins("app==2020\nproto<2024\ntool")
    assert (packages["proto"], packages["leaf"], packages["tool"]) == ("2023", "2020", "2020")


def test_a_cap_that_holds_nothing_back_is_no_date(yearly, pins):
    yearly("app"), yearly("http"), yearly("tool")
    assert pins("app==2020\nhttp<3000\ntool")["tool"] == "2020"


def test_two_late_lower_bounds_move_the_date_and_one_does_not(yearly, pins):
    yearly("old"), yearly("a"), yearly("b"), yearly("tool")
    assert pins("old==2019\na>=2023\ntool")["tool"] == "2019"
    assert pins("old==2019\na>=2023\nb>=2022\ntool", "--reset")["tool"] == "2022"


def test_no_era_is_older_than_the_python(yearly, lock):
    yearly("app", ["lib"]), yearly("lib")
    report = lock("app==2017", "--no-rules", python="3.11")
    assert (report["packages"]["lib"], report["as_of"]) == ("2022", "2023-01-22")


def test_a_package_that_moved_hands_its_own_day_down(yearly, lock):
    yearly("app", ["lib"]), yearly("lib", ["leaf"], years=[2022, 2023]), yearly("leaf")
    report = lock("app==2019", "--no-rules", python="3.7")
    assert report["packages"] == {"app": "2019", "lib": "2022", "leaf": "2022"}
    assert found(report, "past-era")[0]["packages"] == ["lib"]


def test_setuptools_is_never_ancient(yearly, lock):
    yearly("app", years=[2011]), yearly("setuptools", years=range(2010, 2020))
    assert lock("app==2011", "--no-rules", python="2.7")["packages"]["setuptools"] == "2016"


def test_nothing_pinned_means_now(yearly, lock):
    yearly("app"), yearly("setuptools")
    report = lock("app")
    assert (report["packages"], report["as_of"]) == ({"app": "2024"}, "now")


def test_a_date_runs_to_the_end_of_its_day_and_covers_everything(yearly, pins):
    yearly("app", ["lib"]), yearly("lib")
    assert pins("app==2023", "--as-of", "2019-06-01") == {"app": "2023", "lib": "2019"}
    assert pins("app==2023", "--as-of", "2019-05-31")["lib"] == "2018"
    assert pins("app==2019", "--as-of", "now")["lib"] == "2024"


def test_setuptools_of_the_oldest_era_joins_unless_left_out(yearly, pins):
    yearly("a"), yearly("b"), yearly("setuptools")
    assert pins("a==2020\nb==2023")["setuptools"] == "2020"
    assert "setuptools" not in pins("a==2020", "--without", "setuptools")


def test_a_wheel_beats_a_compiler_but_not_under_now(index, pins):
    index.wheel("lib", "1", tag=NATIVE, date="2019-01-01")
    index.sdist("lib", "2", files={"setup.py": EXTENSION}, date="2020-01-01")
    index.wheel("setuptools", "41"), index.wheel("wheel", "1")
    assert pins("lib", "--as-of", "2021-01-01")["lib"] == "1"
    assert pins("lib", "--as-of", "now")["lib"] == "2"


def test_a_pure_sdist_keeps_its_era_though_later_releases_are_compiled(index, pins):
    index.sdist("lib", "1", files={"setup.py": "from setuptools import setup\nsetup()"})
    index.wheel("lib", "2", tag=NATIVE, date="2022-01-01")
    index.sdist("lib", "2", date="2022-01-01")
    assert pins("lib", "--as-of", "2021-01-01")["lib"] == "1"


def test_a_wheel_added_later_still_counts_for_its_release(index, pins):
    index.sdist("lib", "1", date="2019-01-01")
    index.wheel("lib", "1", date="2024-01-01")
    index.wheel("lib", "2", date="2021-01-01")
    assert pins("lib", "--as-of", "2020-01-01") == {"lib": "1"}
    assert locked("lib").files[0].is_wheel


def test_anything_beats_a_nightly_but_one_may_be_needed(index, pins):
    index.wheel("utils", "1"), index.wheel("utils", "2", ["tf-nightly"])
    index.wheel("tf-nightly", "3.dev1")
    assert pins("utils", "--as-of", "2021-01-01") == {"utils": "1"}
    assert not any("nightly" in path for path, _ in index.requests)
    assert pins("utils==2") == {"utils": "2", "tf-nightly": "3.dev1"}


def test_an_index_without_dates_says_so(make_index, lock):
    index = make_index(html=True)
    index.wheel("a", "1"), index.wheel("a", "2", date="2024-01-01")
    report = lock("a", "--index-url", index.url, "--as-of", "2021-01-01")
    assert report["packages"] == {"a": "2"}
    assert found(report, "undated")[0]["severity"] == "warning"
