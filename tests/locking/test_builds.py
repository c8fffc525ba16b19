import pytest

from tests.support.reports import found, locked

PLAIN = "from setuptools import setup\nsetup()"


@pytest.fixture(autouse=True)
def tools(index):
    for year in range(2018, 2025):
        for name in ("setuptools", "wheel", "cython", "numpy"):
            index.wheel(name, str(year), date=f"{year}-01-01")


def build_of(name):
    return {package.name: package.version for package in locked(name).build}


def test_each_sdist_gets_hashed_tools_of_its_own_day(index, lock):
    index.sdist("old", "1", files={"setup.py": PLAIN}, date="2020-06-01")
    index.sdist("young", "1", files={"setup.py": PLAIN}, date="2023-06-01")
    lock("old\nyoung", "--no-rules", python="3.7")
    assert build_of("old") == {"setuptools": "2020", "wheel": "2020"}
    assert build_of("young") == {"setuptools": "2023", "wheel": "2023"}
    assert all(len(tool.files[0].sha256) == 64 for tool in locked("old").build)


def test_a_tool_that_is_an_sdist_gets_setuptools_beside_another_backend(index, lock):
    index.wheel("mason", "1", date="2020-01-01")
    index.sdist("helper", "1", files={"setup.py": PLAIN}, date="2020-01-01")
    system = '[build-system]\nrequires = ["mason", "helper"]\nbuild-backend = "mason"\n'
    index.sdist("app", "1", files={"pyproject.toml": system}, date="2020-06-01")
    lock("app", "--no-rules", python="3.7")
    assert build_of("app") == {"mason": "1", "setuptools": "2020", "wheel": "2020", "helper": "1"}


def test_pure_sdists_share_tools_within_their_limits_and_between_breaks(index, lock):
    for version, day in (("40", "2019-01-01"), ("42", "2019-11-01"), ("47", "2020-05-01")):
        index.wheel("setuptools", version, date=day)
    sdists = {"a": "2019-06-01", "b": "2019-12-01", "later": "2020-06-01", "held": "2019-06-01"}
    for name, day in sdists.items():
        system = f'[build-system]\nrequires = ["setuptools<{41 if name == "held" else 99}"]\n'
        index.sdist(name, "1", files={"setup.py": PLAIN, "pyproject.toml": system}, date=day)
    lock("a\nb\nlater\nheld", python="3.7")
    tools = [build_of(name)["setuptools"] for name in sdists]
    assert tools == ["42", "42", "47", "40"]


def test_tools_are_never_older_than_the_python(index, lock):
    index.sdist("old", "1", files={"setup.py": PLAIN}, date="2012-01-01")
    lock("old", "--no-rules", python="3.11")
    assert build_of("old")["setuptools"] == "2023"


def test_a_locked_package_that_setup_py_imports_is_built_against(index, lock):
    setup = "from setuptools import setup\ndef include():\n    import numpy\nsetup()"
    index.sdist("lap", "1", files={"setup.py": setup}, date="2020-06-01")
    lock("lap\nnumpy==2022", "--no-rules", python="3.7")
    assert build_of("lap") == {"numpy": "2022", "setuptools": "2020", "wheel": "2020"}


@pytest.mark.parametrize(("python", "is_added"), [("3.11", False), ("3.12", True)])
def test_a_setup_py_that_needs_imp_gets_it_back(index, lock, python, is_added):
    (
        index.wheel("zombie-imp", "1"),
        index.sdist("a", "1", files={"setup.py": f"import imp\n{PLAIN}"}),
    )
    lock("a", "--no-rules", python=python)
    assert ("zombie-imp" in build_of("a")) == is_added


@pytest.mark.parametrize(("python", "is_added"), [("3.8", False), ("3.10", True)])
def test_an_optional_cython_is_added_for_a_later_python(index, lock, python, is_added):
    setup = f"try:\n    import Cython\nexcept ImportError:\n    pass\n{PLAIN}"
    index.sdist("a", "1", files={"setup.py": setup}, date="2020-06-01")
    lock("a", "--no-rules", python=python)
    assert ("cython" in build_of("a")) == is_added


def test_a_declared_backend_replaces_the_default_tools(index, lock):
    pyproject = '[build-system]\nrequires = ["cython>=2022"]\nbuild-backend = "cython"\n'
    index.sdist("a", "1", files={"pyproject.toml": pyproject}, date="2020-06-01")
    lock("a", "--no-rules", python="3.7")
    assert build_of("a") == {"cython": "2022"}


def test_build_requirements_that_cannot_be_met_are_a_warning(index, lock):
    index.sdist("a", "1", files={"pyproject.toml": '[build-system]\nrequires = ["ghost"]\n'})
    assert "ghost is not on the index" in found(lock("a"), "unlocked-build")[0]["message"]


def test_unknown_dependencies_are_reported_and_setup_py_never_runs(index, lock, tmp_path):
    setup = f"import os, setuptools\nos.mkdir({str(tmp_path / 'ran')!r})\n"
    setup += "setuptools.setup(install_requires=os.listdir('.'))"
    info = "Metadata-Version: 1.0\nName: a\nVersion: 1\n"
    index.sdist("a", "1", files={"setup.py": setup, "PKG-INFO": info})
    assert found(lock("a"), "uncertain-metadata")[0]["severity"] == "warning"
    assert not (tmp_path / "ran").exists()
