"""Imports that the curated map lacks."""

import pytest

from tests.sources.sources import notebook
from tests.support import TODAY
from tests.support.index import EXTENSION
from tests.support.reports import found, locked

HAS_IT = {"obscure/__init__.py": "def thing(): pass"}


def test_the_table_places_a_popular_module(index, lock_project):
    index.wheel("pyhamcrest", "1", files={"hamcrest/__init__.py": "is_ = 1"})
    report = lock_project({"run.py": "from hamcrest import is_"})
    assert report["packages"] == {"pyhamcrest": "1"}
    assert {finding["severity"] for finding in report["findings"]} == {"note"}


def test_of_two_providers_the_one_with_the_names_is_taken(index, lock_project):
    index.wheel("editor", "1", files={"editor/__init__.py": "editor = 1"})
    index.wheel("python-editor", "1", files={"editor.py": "edit = 1"})
    assert lock_project({"run.py": "from editor import edit"})["packages"] == {"python-editor": "1"}


def test_a_provider_that_came_after_the_code_needs_its_names_and_comes_last(index, lock_project):
    index.wheel("editor", "1", files={"editor.py": "edit = 1"}, date="2020-07-01")
    assert not lock_project({"run.py": "import editor"}, day="2016-01-01")["packages"]
    code = {"run.py": "import editor\neditor.edit"}
    assert lock_project(code, "--reset", day="2016-01-01")["packages"] == {"editor": "1"}
    index.wheel("python-editor", "1", files={"editor.py": "edit = 1"}, date="2015-01-01")
    assert lock_project({}, "--reset", "--refresh")["packages"] == {"python-editor": "1"}


def test_each_member_of_a_namespace_gets_its_own_distribution(index, lock_project):
    for part, module in (("api", "trace"), ("sdk", "sdk")):
        index.wheel(f"opentelemetry-{part}", "1", files={f"opentelemetry/{module}/__init__.py": ""})
    report = lock_project({"run.py": "from opentelemetry import trace\nimport opentelemetry.sdk"})
    assert set(report["packages"]) == {"opentelemetry-api", "opentelemetry-sdk"}


def test_a_module_that_a_distribution_dropped_takes_its_last_release(index, lock_project):
    index.wheel("pypdf", "1.13", files={"pyPdf/__init__.py": ""}, date="2010-01-01")
    index.wheel("pypdf", "3", date="2022-01-01")
    assert lock_project({"run.py": "import pyPdf"})["packages"] == {"pypdf": "1.13"}


def test_a_little_known_wheel_with_the_very_names_is_taken_with_a_warning(index, lock_project):
    index.wheel("obscure", "1", files=HAS_IT)
    index.wheel("obscure", "2", files=HAS_IT, date=str(TODAY))
    report = lock_project({"run.py": "from obscure import thing"})
    assert report["packages"] == {"obscure": "1"}
    assert found(report, "doubtful-import")[0]["severity"] == "warning"


@pytest.mark.parametrize(
    ("publish", "code"),
    [
        (lambda index: index.wheel("obscure", "1"), "from obscure import thing"),
        (lambda index: index.wheel("obscure", "1", files=HAS_IT), "import obscure"),
        (lambda i: i.sdist("obscure", "1", files=HAS_IT), "from obscure import thing"),
        (
            lambda i: i.wheel("obscure", "1", files={"obscure.py": "def __getattr__(n): pass"}),
            "from obscure import thing",
        ),
        (
            lambda i: i.wheel("obscure", "1", files=HAS_IT, date=str(TODAY)),
            "from obscure import thing",
        ),
    ],
    ids=["other names", "no names", "no wheel", "any name", "new"],
)
def test_a_stranger_is_not_taken(index, lock_project, publish, code):
    publish(index)
    report = lock_project({"run.py": code})
    assert not report["packages"] and found(report, "unresolved-import")


def test_a_distribution_that_came_after_the_code_was_not_meant(index, lock_project):
    index.wheel("obscure", "1", files=HAS_IT, date="2020-01-01")
    assert not lock_project({"run.py": "from obscure import thing"}, day="2018-01-01")["packages"]


@pytest.mark.parametrize(
    ("module", "files"),
    [
        ("config", {}),
        ("obscure", {"tools/obscure.py": ""}),
        ("obscure", {"obscure.py.example": ""}),
        ("obscure", {".gitignore": "*.pyc\n/obscure.py\n"}),
    ],
)
def test_what_could_be_the_projects_own_is_never_asked_for(index, lock_project, module, files):
    index.wheel(module, "1", files={f"{module}.py": "thing = 1"})
    assert not lock_project({"run.py": f"from {module} import thing", **files})["packages"]
    assert not any(module in path for path, _ in index.requests)


def test_one_stray_script_does_not_bring_in_a_build(index, lock_project):
    index.sdist("evdev", "1", files={"setup.py": EXTENSION, "evdev/__init__.py": ""})
    index.wheel("setuptools", "41"), index.wheel("wheel", "1")
    files = {f"m{n}.py": "" for n in range(12)} | {"run.py": "import evdev"}
    assert "evdev" not in lock_project(files)["packages"]
    assert "evdev" in lock_project({"m1.py": "import evdev"})["packages"]


def test_an_empty_submodule_hides_no_well_known_package(index, lock_project):
    index.wheel("toolz", "1")
    files = {".gitmodules": "path = toolz\npath = lib/mine", "run.py": "import toolz, mine"}
    report = lock_project(files)
    assert report["packages"] == {"toolz": "1"} and len(found(report, "empty-submodule")) == 2
    assert not lock_project({"toolz/setup.cfg": ""})["packages"]


def test_notebooks_get_a_kernel_and_what_they_import(index, lock_project):
    index.wheel("ipykernel", "1"), index.wheel("six", "1"), index.wheel("toolz", "1")
    files = {"requirements.txt": "six", "a.ipynb": notebook("import toolz"), "helper.py": ""}
    assert set(lock_project(files)["packages"]) == {"ipykernel", "six", "toolz"}
    assert not locked("ipykernel").groups
    lock_project({"b.py": "", "c.py": ""})
    assert locked("ipykernel").groups == locked("toolz").groups == ("notebooks",)


@pytest.mark.parametrize(
    "hook", ["sys.meta_path.append(1)", "def f():\n    hooks.OwnImporter(__name__).install()\nf()"]
)
def test_flask_ext_means_another_distribution(index, lock_project, hook):
    index.wheel("flask", "0.12", files={"flask/__init__.py": "", "flask/ext/__init__.py": hook})
    index.wheel("flask", "1.0"), index.wheel("flask-login", "1")
    report = lock_project({"run.py": "from flask.ext.login import LoginManager"})
    assert report["packages"] == {"flask": "0.12", "flask-login": "1"}


@pytest.mark.parametrize(
    ("first_day", "packages"), [("2012-01-01", {"txamqp": "1"}), ("2021-01-01", {})]
)
def test_a_once_popular_name_is_taken_unless_it_has_changed_hands(
    index, lock_project, first_day, packages
):
    index.wheel("txamqp", "1", date=first_day)
    report = lock_project({"run.py": "import txamqp"})
    assert report["packages"] == packages
    (warning,) = found(report, "doubtful-import" if packages else "unresolved-import")
    assert ("much downloaded in 2018" in warning["message"]) == bool(packages)


def test_a_well_known_module_that_was_dropped_takes_its_last_release(index, lock_project):
    index.wheel("setuptools", "81", files={"pkg_resources/__init__.py": ""})
    index.wheel("setuptools", "82")
    assert lock_project({"run.py": "import pkg_resources"})["packages"] == {"setuptools": "81"}
