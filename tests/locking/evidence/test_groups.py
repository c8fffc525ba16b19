"""What tests, notebooks and examples need is locked around the program, and never blocks it."""

import json
from pathlib import Path

import pytest

from envpin.model.platforms import host_platform
from tests.sources.sources import notebook
from tests.support.index import EXTENSION
from tests.support.reports import found, locked

PROGRAM = {"requirements.txt": "six", "app.py": "import six", "tests/test_app.py": "import app"}
TOOLS = "pytest pytest-cov pytest-mock pytest-xdist mock toolz flake8 twine sphinx nose ipykernel"


@pytest.fixture(autouse=True)
def releases(index):
    for name in ["six", "matplotlib", *TOOLS.split()]:
        index.wheel(name, "1"), index.wheel(name, "2")


@pytest.fixture
def added(lock_project):
    """Lock the program with more files, and return what is locked besides it."""

    def run(files, *flags):
        report = lock_project(PROGRAM | files, "--python=3.11", *flags)
        assert report["packages"]["six"] == "2"
        assert not [each for each in report["findings"] if each["severity"] != "note"]
        return {name: v for name, v in report["packages"].items() if locked(name).groups}

    return run


def setup_py(keywords):
    return f"from setuptools import setup\nsetup(name='app', version='1', {keywords})"


@pytest.mark.parametrize(
    "files",
    [
        {"requirements-test.txt": "toolz==1\nflake8\ntwine"},
        {"requirements/testing.in": "toolz==1"},
        {"tests/requirements.txt": "-r ../requirements.txt\ntoolz==1"},
        {"tests/requirements-py2.txt": "mock", "tests/requirements-py3.txt": "toolz==1"},
        {"setup.py": setup_py("tests_require=['toolz==1', 'sphinx']")},
        {"setup.py": setup_py("extras_require={'tests': ['toolz==1'], 'docs': ['mock']}")},
        {"pyproject.toml": "[project]\nname = 'app'\n[dependency-groups]\ntest = ['toolz==1']"},
        {"tox.ini": "[testenv]\ndeps =\n toolz==1\n py27: mock\n old: nose\n[a]\ndeps=nose"},
        {"tox.ini": "[base]\ndeps = -r{toxinidir}/a.txt\n[testenv]\ndeps = {[base]deps}"}
        | {"a.txt": "toolz==1"},
    ],
)
def test_a_list_for_the_tests_is_taken_less_its_chores(added, files):
    assert added(files) == {"pytest": "2", "toolz": "1"}


@pytest.mark.parametrize(
    "files",
    [
        {"requirements-dev.txt": "toolz==1\npytest-cov\nmock\nflake8"},
        {"noxfile.py": "def tests(session):\n session.install('toolz==1', 'pytest-cov', 'mock')"},
        {".travis.yml": "install:\n  - pip install -U toolz==1 pytest-cov mock"},
        {".github/workflows/ci.yml": "run: |\n python -m pip install toolz==1 \\\n pytest-cov"},
    ],
)
def test_of_a_mixed_list_only_what_the_tests_use_is_taken(added, files):
    test = {"tests/test_b.py": "def test():\n    import toolz"}
    assert added(files | test) == {"pytest": "2", "pytest-cov": "2", "toolz": "1"}


@pytest.mark.parametrize(
    ("files", "more"),
    [
        ({"setup.cfg": "[tool:pytest]\naddopts = -v --cov-report=term"}, ["pytest-cov"]),
        ({"pyproject.toml": '[tool.pytest.ini_options]\naddopts = ["-n", "2"]'}, ["pytest-xdist"]),
        ({"pytest.ini": "[pytest]\nrequired_plugins = pytest-cov>=1"}, ["pytest-cov"]),
        ({"pytest.ini": "[pytest]\n# addopts = --cov\naddopts = --coverage-of-mine"}, []),
        ({"tests/test_b.py": "def test(mocker): pass"}, ["pytest-mock"]),
        ({"tests/test_b.py": "def mocker(): pass\ndef test(mocker): pass"}, []),
        ({"tests/test_b.py": "from .helper import a", "tests/helper.py": "import mock"}, ["mock"]),
        ({"tests/test_b.py": "m = pytest.importorskip('mock')"}, ["mock"]),
        ({"tests/test_b.py": "def test():\n    pytest.importorskip('mock')"}, []),
        ({"tests/test_b.py": "has, needs = _importorskip('mock')"}, []),
        ({"ci/check.py": "import mock, nowhere"}, []),
        ({"tests/data/test_sample.py": "import mock"}, []),
        ({"tests/test_b.py": 'SAMPLE = """\nimport mock\n"""'}, []),
    ],
)
def test_settings_fixtures_and_imports_call_for_packages(added, files, more):
    assert set(added(files)) == {"pytest", *more}


def test_a_project_with_no_tests_gets_no_runner(lock_project):
    assert set(lock_project({"app.py": "import six"})["packages"]) == {"six"}


def test_a_group_moves_no_pin_and_gives_way(index, added):
    index.wheel("wants-old", "1", ["six<2"])
    index.wheel("flexible", "1"), index.wheel("flexible", "2", ["six<2"])
    listed = "six==1\nwants-old\nflexible==2\nghost\ntoolz==9"
    assert added({"requirements-test.txt": listed}) == {
        "pytest": "2",
        "flexible": "1",
        "toolz": "2",
    }


def test_a_group_neither_compiles_nor_overwrites_the_program(index, lock_project):
    index.sdist("fast", "1", files={"setup.py": EXTENSION})
    index.wheel("rival", "1", files={"six/__init__.py": "other = 1"})
    report = lock_project(PROGRAM | {"requirements-test.txt": "fast\nrival"}, "--python=3.10")
    assert set(report["packages"]) == {"six", "pytest"}
    (note,) = found(report, "group")
    assert "fast would have to be compiled; rival would overwrite six" in note["message"]


def test_a_groups_pins_do_not_date_the_program(index, lock_project):
    for year in (2018, 2022):
        index.wheel("attrs", str(year), date=f"{year}-01-01")
        index.wheel("nose2", str(year), date=f"{year}-01-01")
    files = {"requirements.txt": "attrs", "requirements-test.txt": "nose2==2018", "test_a.py": ""}
    report = lock_project(files, day="2022-06-01")
    assert (report["as_of"], report["packages"]["attrs"]) == ("2022-06-01", "2022")


def test_a_plugin_gets_the_project_from_the_tree_and_not_a_namesake(index, added):
    index.wheel("app", "9"), index.wheel("pytest-app", "1", ["app"])
    files = {"setup.py": setup_py("install_requires=['six'], tests_require=['pytest-app']")}
    assert set(added(files)) == {"pytest", "pytest-app"}


@pytest.mark.parametrize("text", ["<<<<<<< HEAD\n", "--extra-index-url https://x.test\nprivate"])
def test_a_list_that_is_broken_or_private_adds_nothing(index, added, text):
    index.wheel("private", "1")
    assert set(added({"requirements-test.txt": text})) == {"pytest"}


def test_any_notebook_brings_a_kernel_and_its_magic_matplotlib(added):
    files = {"b.py": "", "c.py": "", "notes/a.ipynb": notebook("%matplotlib inline", python="")}
    assert set(added(files)) == {"pytest", "ipykernel", "matplotlib"}
    assert locked("matplotlib").groups == ("notebooks",)


def test_the_readmes_script_is_read_in_place_of_all_examples(added):
    files = {"examples/a.py": "import toolz", "examples/b.py": "import mock"}
    assert set(added(files)) == {"pytest", "toolz", "mock"}
    assert set(added({"README.md": "Run `python examples/a.py`."})) == {"pytest", "toolz"}


def test_groups_are_installed_by_default_and_left_out_on_request(added, envpin):
    added({"examples/a.py": "import toolz"}, "--platform", host_platform())

    def installed(*flags):
        return set(json.loads(envpin("sync", "lock", "--json", *flags).stdout)["packages"])

    assert installed() == {"six", "pytest", "toolz"}
    assert installed("--group", "test") == {"six", "pytest"}
    assert installed("--required-only") == {"six"}


def test_a_changed_list_makes_the_lock_stale_and_an_import_does_not(added, envpin, lock_project):
    added({"requirements-test.txt": "toolz"})
    assert not lock_project({})["changed"]
    Path("project/tests/test_app.py").write_text("import mock")
    envpin("check", "lock", "--offline")
    Path("project/requirements-test.txt").write_text("toolz==1")
    envpin("check", "lock", "--offline", status=1)


def test_a_file_given_by_hand_is_part_of_the_program(added, envpin, lock_project):
    Path("more.txt").write_text("flake8==1")
    added({}, "-r", "more.txt")
    assert (locked("flake8").version, locked("flake8").groups) == ("1", ())
    assert not lock_project({})["changed"]
    Path("more.txt").write_text("flake8==2")
    envpin("check", "lock", "--offline", status=1)


@pytest.mark.parametrize(
    ("test", "taken"),
    [
        ("sys.version_info >= (3, 3)", "toolz"),
        ("sys.version_info[:2] == (3, 11)", "toolz"),
        ("sys.version_info > (3, 11)", "toolz"),
        ("not six.PY2", "toolz"),
        ("sys.version_info[0] < 3", "mock"),
        ("sys.version_info.major == 2", "mock"),
        ("sys.version_info < (3, 11)", "mock"),
        ("sys.version_info < LATEST", None),
        ("sys.platform == 'java'", None),
    ],
)
def test_an_import_under_a_test_of_the_version_counts_on_those_pythons(added, test, taken):
    code = f"import sys\nif {test}:\n    import toolz\nelse:\n    import mock\n"
    assert set(added({"tests/test_more.py": code})) == {"pytest", taken} - {None}


def test_the_program_gets_such_an_import_too(lock_project):
    code = "import sys\nif sys.version_info < (3, 3):\n    import mock\n"
    for python, expected in (("2.7", True), ("3.11", False)):
        report = lock_project({"app.py": code}, f"--python={python}", "--reset")
        assert ("mock" in report["packages"]) == expected
        assert not found(report, "unresolved-import")


def test_a_named_test_gets_what_its_imports_need_without_saying_so(added, index):
    index.wheel("toolz", "3", files={"toolz/__init__.py": "", "toolz/testing.py": "import nose"})
    files = {"tests/test_more.py": "from toolz.testing import nose"}
    command = ("--", "pytest", "project/tests/test_more.py")
    assert set(added(files, *command)) == {"pytest", "toolz", "nose"}
    assert locked("nose").groups == ("test",)
