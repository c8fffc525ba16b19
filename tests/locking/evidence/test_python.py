"""The Python is weighed, and gives way where it was only inferred."""

import pytest

from tests.sources.sources import notebook
from tests.support.index import EXTENSION
from tests.support.reports import found

README = {"README.md": "Tested on Python 3.9."}
ABSTRACT = {"old/__init__.py": "from .a import b", "old/a.py": "from collections import Mapping"}


def test_a_guess_with_no_solution_gives_way_and_a_version_file_does_not(index, lock_project):
    index.wheel("a", "1", tag="cp37-cp37m-manylinux1_x86_64")
    report = lock_project({"requirements.txt": "a", **README})
    assert report["python"] == "3.7" and "README.md" in found(report, "python")[0]["message"]
    assert not lock_project({})["changed"]
    lock_project({".python-version": "3.9"}, status=1)


def test_a_notebooks_metadata_is_a_guess(index, lock_project):
    index.wheel("a", "1", tag="cp38-cp38-manylinux1_x86_64")
    assert lock_project({"a.ipynb": notebook("!pip install a", python="3.6.9")})["python"] == "3.8"


def test_a_guess_that_would_compile_gives_way(index, lock_project):
    index.wheel("app", "1", ["arrays==1"]), index.wheel("setuptools", "41")
    index.wheel("arrays", "1", tag="cp37-cp37m-manylinux1_x86_64")
    index.sdist("arrays", "1", files={"setup.py": EXTENSION})
    assert lock_project({"requirements.txt": "app", **README})["python"] == "3.7"


def test_one_stray_file_with_new_syntax_does_not_block_the_lock(index, lock_project):
    index.wheel("a", "1", tag="cp36-cp36m-manylinux1_x86_64")
    report = lock_project({"requirements.txt": "a", "stray.py": "(x := 1)"})
    assert report["python"] == "3.6" and found(report, "python")[0]["severity"] == "warning"


def test_a_guessed_import_does_not_outvote_a_declared_pin(index, lock_project):
    index.wheel("a", "1", tag="cp36-cp36m-manylinux1_x86_64")
    index.sdist("a", "1", files={"setup.py": EXTENSION})
    index.wheel("rdkit", "1", tag="cp38-cp38-manylinux1_x86_64")
    report = lock_project({"requirements.txt": "a==1", "run.py": "import rdkit"})
    assert report["python"] == "3.6" and found(report, "guess")[0]["packages"] == ["rdkit"]


def test_an_old_release_that_needs_a_removed_name_chooses_or_warns(index, lock):
    index.wheel("old", "1", files=ABSTRACT, date="2015-01-01")
    assert lock("old", python=None)["python"] == "3.9"
    (warning,) = found(lock("old", "--reset", python="3.10"), "python-too-new")
    assert (warning["severity"], warning["packages"]) == ("warning", ["old"])
    assert "collections.Mapping" in warning["message"] and "--python 3.9" in warning["hint"]


@pytest.mark.parametrize(
    ("source", "severities"),
    [
        ("def f(async=1): pass", ["warning"]),
        ("print 'hello'", ["warning"]),
        ("import imp", ["warning"]),
        ("import time\ndef f(): time.clock()", ["note"]),
        ("try:\n  import imp\nexcept ImportError:\n  pass", []),
        ("import sys\nif sys.version_info < (3,):\n  import urllib2", []),
        ("import distutils.version", []),  # setuptools has it
    ],
)
def test_what_an_old_release_is_read_for(index, lock, source, severities):
    index.wheel("old", "1", files={"old.py": source}, date="2015-01-01")
    index.wheel("setuptools", "69")
    report = lock("old==1", python="3.12")
    assert [each["severity"] for each in found(report, "python-too-new")] == severities


@pytest.mark.parametrize(
    ("code", "python"),
    [
        ("from collections import Mapping", "3.9"),
        ("import time\ndef f(): time.clock()", "3.7"),
        ("def f(async=1): pass", "3.6"),
        ("from urllib import urlencode", "2.7"),
        ("def f((a, b)): pass", "2.7"),
        ("if 1:\n\tx = 1\n        y = 2", "2.7"),
    ],
)
def test_the_codes_own_standard_names_and_syntax_count(index, lock_project, code, python):
    index.wheel("six", "1")
    assert lock_project({"run.py": f"import six\n{code}"})["python"] == python


@pytest.mark.parametrize(
    ("files", "python"),
    [
        ({"run.py": "d.iteritems()"}, "2.7"),
        ({"run.py": "d.iteritems()", "data.py": "import pandas"}, "3.7"),
        ({"run.py": "print 'old'", "a.ipynb": notebook("1", python="3.6.1")}, "3.6"),
        ({"run.py": "import p.a", "p/__init__.py": "", "p/a.py": "import b", "p/b.py": ""}, "2.7"),
        ({"run.py": "", "p/__init__.py": "", "p/a.py": "import b", "p/b.py": ""}, "3.7"),
    ],
    ids=["dictionary", "pandas", "stray script", "implicit import", "script in a package"],
)
def test_what_shows_python_2(index, lock_project, files, python):
    index.wheel("six", "1", date="2018-01-01")
    report = lock_project({"requirements.txt": "six", **files}, day="2019-01-01")
    assert report["python"] == python


def test_clues_that_agree_outweigh_a_stronger_one_and_the_loser_is_named(index, lock_project):
    index.wheel("six", "1")
    files = {"requirements.txt": "six", "Dockerfile": "FROM python:3.7", **README}
    assert lock_project(files)["python"] == "3.7"
    classifiers = "[metadata]\nclassifiers = Programming Language :: Python :: 3.9"
    report = lock_project({"a.ipynb": notebook("1", python="3.9.1"), "setup.cfg": classifiers})
    assert report["python"] == "3.9"
    assert "outweighs 3.7 (Dockerfile)" in found(report, "python")[0]["message"]


@pytest.mark.parametrize(
    ("code", "is_held"),
    [("import PyQt4", True), ("try:\n import PyQt4\nexcept ImportError:\n pass", False)],
)
def test_an_abandoned_module_holds_the_python_if_it_is_needed(index, lock_project, code, is_held):
    assert (lock_project({"run.py": code}, "--native", "never")["python"] == "3.6") == is_held


def test_setuptools_joins_an_undated_lock_only_on_an_old_python(index, lock):
    index.wheel("a", "1")
    index.wheel("setuptools", "59")
    assert set(lock("a", python="3.6")["packages"]) == {"a", "setuptools"}
    assert set(lock("a", "--reset", python="3.8")["packages"]) == {"a"}
    assert set(lock("a", "--reset", "--as-of=now", python="3.6")["packages"]) == {"a"}


def test_a_standard_name_that_came_later_outweighs_prose(index, lock_project):
    code = "import asyncio\ndef f(): asyncio.create_task(g())"
    files = {"run.py": code, "Dockerfile": "FROM python:3.6"}
    assert lock_project(files, day="2019-07-01")["python"] == "3.7"


@pytest.mark.parametrize(
    ("more", "flags", "python"),
    [({}, [], "3.7"), ({}, ["--python=2.7"], "2.7"), ({"runtime.txt": "python-2.7"}, [], "2.7")],
)
def test_of_two_variants_one_python_gets_its_own_files(index, lock_project, more, flags, python):
    for name in ("six", "toolz", "mock", "idna"):
        index.wheel(name, "1", date="2018-01-01")
    files = {"requirements-py2.txt": "mock", "python2/run.py": "import six\nprint 'old'"}
    files |= {"requirements-py3.txt": "idna", "python3/run.py": "import toolz"}
    report = lock_project(files | more, *flags, day="2019-07-01")
    expected = {"2.7": {"mock", "six"}, "3.7": {"idna", "toolz"}}[python]
    assert (report["python"], set(report["packages"])) == (python, expected)


def test_a_named_python_that_compiles_what_an_older_one_need_not_is_a_warning(index, lock):
    index.wheel("setuptools", "41"), index.wheel("wheel", "1")
    index.wheel("arrays", "1", tag="cp37-cp37m-manylinux1_x86_64")
    index.sdist("arrays", "1", files={"setup.py": EXTENSION})
    (warning,) = found(lock("arrays==1", "--native=never"), "needless-build")
    assert (warning["severity"], warning["hint"]) == ("warning", "try --python 3.7")
