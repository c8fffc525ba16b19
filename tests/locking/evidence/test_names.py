"""The names that the code uses choose among releases."""

import random
from pathlib import Path

import pytest

from tests.support import TODAY
from tests.support.reports import found, locked


@pytest.fixture(autouse=True)
def releases(index):
    """toolz has `old` up to 2018 and `new` from 2021. six has a release each year too."""
    for year in range(2013, 2025):
        names = ["always", *(["old"] if year <= 2018 else []), *(["new"] if year >= 2021 else [])]
        files = {
            "toolz/__init__.py": "from .core import *",
            "toolz/core.py": "=".join(names) + "=1",
        }
        files |= {"toolz/ancient.py": ""} if year <= 2014 else {}
        index.wheel("toolz", str(year), files=files, date=f"{year}-06-01")
        index.wheel("six", str(year), date=f"{year}-01-01")


def test_a_later_name_moves_its_package_and_the_date(lock_project):
    report = lock_project({"run.py": "import six, toolz\ndef f(): toolz.new()"}, day="2019-07-01")
    assert report["packages"] == {"toolz": "2021", "six": "2019"}
    report = lock_project({"run.py": "import six\nfrom toolz import new"}, "--reset")
    assert (report["packages"], report["as_of"]) == ({"toolz": "2021", "six": "2021"}, "2021-06-01")
    assert found(report, "code-names")[0]["where"] == str(Path("project/run.py:2"))


def test_a_removed_name_dates_an_undated_script_and_its_python(lock_project):
    report = lock_project({"run.py": "import six\nfrom toolz import old\nprint(f'{old}')"})
    assert (report["packages"], report["python"]) == ({"toolz": "2018", "six": "2018"}, "3.6")
    assert "the code's use of toolz.old" in locked("toolz").why


@pytest.mark.parametrize(("code", "python"), [("", "2.7"), ("print(1, end='')", "3.6")])
def test_code_from_before_python_3_took_over_gets_2_if_it_can(lock_project, code, python):
    assert lock_project({"run.py": f"import toolz.ancient\n{code}"})["python"] == python


def test_what_may_be_dead_code_moves_its_package_but_not_a_commits_date(lock_project):
    code = "import six, toolz\ndef f():\n    toolz.old()"
    assert lock_project({"run.py": code}, day="2020-07-01")["packages"] == {
        "toolz": "2018",
        "six": "2020",
    }


def test_a_removed_name_does_not_undo_a_date_that_other_names_confirm(index, lock_project):
    index.wheel("click", "7", date="2018-01-01")
    index.wheel("click", "8", date="2020-01-01", files={"click/__init__.py": "new = 1"})
    code = "import six\nfrom toolz import old\nfrom click import new"
    report = lock_project({"run.py": code}, day="2020-07-01")
    assert report["packages"] == {"toolz": "2018", "click": "8", "six": "2020"}


def test_what_an_old_release_imports_counts_as_the_codes_own(index, lock_project):
    files = {"tqdm/__init__.py": "from . import a", "tqdm/a.py": "from toolz import old"}
    index.wheel("tqdm", "1", files=files, date="2017-01-01")
    report = lock_project({"run.py": "import tqdm"}, "--python=3.7")
    assert report["packages"] == {"tqdm": "1", "toolz": "2018"}
    assert "tqdm/a.py of tqdm 1 uses toolz.old" in found(report, "code-names")[0]["message"]
    assert not lock_project({})["changed"]


def test_a_pin_that_forbids_the_name_draws_a_warning_whose_flag_mends_it(lock_project):
    files = {"requirements.txt": "toolz==2019", "run.py": "\nfrom toolz import new"}
    (warning,) = found(lock_project(files), "missing-name")
    assert (warning["packages"], warning["where"]) == (["toolz"], str(Path("project/run.py:2")))
    assert warning["hint"].endswith("--with toolz==2021")
    assert not found(lock_project(files, "--with", "toolz==2021"), "missing-name")


def test_a_python_that_forbids_the_name_is_in_the_hint(index, lock_project):
    tag = "cp37-cp37m-manylinux1_x86_64"
    index.wheel("scipy", "1.2", files={"scipy/__init__.py": "imread = 1"}, tag=tag)
    index.wheel("scipy", "1.9")
    report = lock_project({"run.py": "from scipy import imread"}, "--python=3.10")
    assert found(report, "missing-name")[0]["hint"].endswith("--with scipy==1.2 --python 3.7")


def test_a_dependants_bound_forbids_it_too(index, lock_project):
    index.wheel("app", "1", ["toolz<2020"])
    report = lock_project({"requirements.txt": "app", "run.py": "from toolz import new"})
    assert report["packages"]["toolz"] == "2019" and found(report, "missing-name")


def test_a_hint_gives_way_to_the_code(lock_project, index):
    index.wheel("toolz", "2019.1.0", date="2019-07-01", files={"toolz/__init__.py": ""})
    files = {"README.md": "pip install toolz==2019.1.0", "run.py": "from toolz import new"}
    report = lock_project(files, day="2021-07-01")
    assert report["packages"]["toolz"] == "2021" and not found(report, "missing-name")


def test_an_import_that_no_release_has_is_a_warning_and_a_mere_attribute_is_not(lock_project):
    assert not found(lock_project({"run.py": "import toolz\ndef f(): toolz.x"}), "missing-name")
    report = lock_project({"run.py": "from toolz import never"})
    assert report["packages"]["toolz"] == "2024"
    assert "no release" in found(report, "missing-name")[0]["hint"]


def test_of_names_that_no_release_shares_those_needed_on_import_win(lock_project):
    report = lock_project({"run.py": "import toolz\ntoolz.old\ndef f(): toolz.new"})
    assert report["packages"]["toolz"] == "2018"
    assert "toolz.new" in found(report, "missing-name")[0]["message"]


def test_an_unknown_name_is_not_missing(index, lock_project):
    index.wheel("toolz", "2025", files={"toolz/__init__.py": "def __getattr__(name): pass"})
    report = lock_project({"run.py": "from toolz import old"})
    assert report["packages"]["toolz"] == "2025" and not found(report, "missing-name")


def test_as_of_now_only_warns(lock_project):
    report = lock_project({"run.py": "from toolz import old"}, "--as-of=now")
    assert report["packages"]["toolz"] == "2024" and found(report, "missing-name")


def test_locking_again_changes_nothing_until_the_code_needs_another_name(lock_project):
    files = {"run.py": "import six\nfrom toolz import old\nprint(f'{old}')"}
    lock_project(files)
    assert not lock_project(files)["changed"]
    report = lock_project({"run.py": files["run.py"].replace("old", "new")})
    assert report["packages"]["six"] == "2018" and report["packages"]["toolz"] >= "2021"


def test_a_name_that_lived_for_one_series_is_found_if_the_import_needs_it(index, lock_project):
    for series in range(1, 21):
        files = {"tqdm/__init__.py": "brief = 1" if series == 14 else ""}
        index.wheel("tqdm", str(series), files=files)
    assert lock_project({"run.py": "from tqdm import brief"})["packages"] == {"tqdm": "14"}


@pytest.mark.parametrize(
    ("code", "source", "added"),
    [
        ("import tqdm.hamcrest", "import hamcrest", {"pyhamcrest"}),
        ("from tqdm.hamcrest import six", "six = __import__('six')", {"six"}),
        ("import tqdm.hamcrest", "try:\n  import six\nexcept ImportError:\n  raise Oops", {"six"}),
        ("import tqdm.hamcrest", "try:\n  import six\nexcept ImportError:\n  pass", set()),
        ("import tqdm.hamcrest", "import dropbox, obscure", set()),
        ("import tqdm", "import six", set()),
    ],
    ids=["listed", "called", "insisted on", "optional", "own or unknown", "not imported"],
)
def test_what_an_imported_submodule_needs_is_added(index, lock_project, code, source, added):
    files = {"tqdm/__init__.py": "", "tqdm/hamcrest.py": source, "tqdm/vendor/dropbox.py": ""}
    index.wheel("tqdm", "1", files=files, date=str(TODAY))
    index.wheel("pyhamcrest", "1", files={"hamcrest/__init__.py": ""})
    index.wheel("dropbox", "1")
    report = lock_project({"run.py": code})
    assert set(report["packages"]) == {"tqdm", *added}
    assert not found(report, "unresolved-import")


def test_members_of_a_large_wheel_are_read_by_ranges(index, lock_project):
    noise, files = random.Random(0), {"tqdm/__init__.py": ""}
    for name in "abcdefgh":
        files[f"tqdm/{name}.py"] = f"# {noise.randbytes(60_000).hex()}\n{name} = 1"
    index.wheel("tqdm", "1", files=files, date=str(TODAY))
    report = lock_project({"run.py": "from tqdm.a import a\nfrom tqdm.d import d, lost"})
    assert ["tqdm.d.lost" in each["message"] for each in found(report, "missing-name")] == [True]
    ranges = [headers["Range"] for path, headers in index.requests if "tqdm-1" in path]
    assert all(ranges) and len(ranges) == len(set(ranges)) == 4  # the directory, and three files


@pytest.mark.parametrize(("name", "added"), [("imread", {"pillow"}), ("comb", set())])
def test_a_function_brings_the_package_that_it_needs(index, lock_project, name, added):
    index.wheel("scipy", "1", files={"scipy/__init__.py": "", "scipy/misc.py": "imread = comb = 1"})
    index.wheel("pillow", "1", files={"PIL/__init__.py": ""})
    report = lock_project({"run.py": f"import scipy.misc\ndef f(): scipy.misc.{name}()"})
    assert set(report["packages"]) == {"scipy", *added}


def test_a_release_that_trades_one_name_for_another_is_passed_over(index, lock_project):
    for version, names in enumerate(["old = kept = 1", "old = 1", "kept = 1"], 1):
        index.wheel("tqdm", str(version), files={"tqdm/__init__.py": names})
    assert lock_project({"run.py": "from tqdm import old, kept"})["packages"] == {"tqdm": "1"}


@pytest.mark.parametrize(
    ("old", "version"),
    [
        ("def table(rows): pass", "2"),
        ("class table:\n def __init__(self, rows): pass", "2"),
        ("def table(rows, **more): pass", "1"),
        ("@wraps\ndef table(rows): pass", "1"),
        ("def table(rows): pass\ntable = wrap(table)", "1"),
        ("class table(Base): pass", "1"),
    ],
)
def test_a_keyword_counts_where_the_signature_can_be_read(index, lock_project, old, version):
    for year, code in enumerate([old, "def table(rows, *, width=1): pass"], 1):
        files = {"tqdm/__init__.py": "from .core import table", "tqdm/core.py": code}
        index.wheel("tqdm", str(year), files=files, date=f"{2018 + year}-01-01")
    report = lock_project({"run.py": "import tqdm\ntqdm.table([], width=4)"}, day="2019-06-01")
    assert report["packages"]["tqdm"] == version
    assert all("tqdm.table(width=)" in note["message"] for note in found(report, "code-names"))


@pytest.mark.parametrize(
    ("beside", "version"),
    [({"pyx": "def other(): pass"}, "1"), ({"pyx": 'include "a.pxi"'}, "2"), ({"pyi": ""}, "2")],
)
def test_a_compiled_modules_source_shows_its_names(index, lock_project, beside, version):
    for number, texts in enumerate([{"pyi": "def gone(): ..."}, beside], 1):
        files = {f"tqdm/fast.{suffix}": text for suffix, text in {"so": "", **texts}.items()}
        index.wheel("tqdm", str(number), files={"tqdm/__init__.py": "", **files})
    assert lock_project({"run.py": "from tqdm.fast import gone"})["packages"]["tqdm"] == version


def test_a_keyword_is_no_attribute_of_a_module_with_its_functions_name(index, lock_project):
    files = {"tqdm/__init__.py": "from .legacy import *", "tqdm/merge.py": ""}
    index.wheel("tqdm", "1", files=files | {"tqdm/legacy.py": "def merge(mode): pass"})
    report = lock_project({"run.py": "from tqdm import merge\nmerge(mode=1)"})
    assert not found(report, "missing-name")
