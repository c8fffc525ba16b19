"""Projects with a build of their own, made by the real tools and conda-forge's compilers."""

from pathlib import Path

import pytest

from tests.environments.stack import committed, output_of
from tests.environments.test_project_build import git
from tests.sources.sources import write

pytestmark = pytest.mark.live

TOTAL = "import tally; print(tally.total(4))"
INNER = "def total(int n):\n    return sum(range(n)) + %d\n"
CYTHON = {
    "setup.py": "from setuptools import setup\nfrom Cython.Build import cythonize\n"
    'setup(name="tally", version="1", package_dir={"tally": "code"}, packages=["tally"],\n'
    '      ext_modules=cythonize([__import__("setuptools").Extension("tally." + name,\n'
    '                             ["code/%s.pyx" % name]) for name in ("inner", "outer")]))',
    ".gitignore": "*.pyc",
    "code/__init__.py": "from .inner import total\nfrom . import outer\n",
    "code/inner.pyx": INNER % 0,
    "code/outer.pyx": "",
}
MESON = {
    "pyproject.toml": '[build-system]\nrequires = ["meson-python", "cython"]\n'
    'build-backend = "mesonpy"\n[project]\nname = "tally"\ndynamic = ["version"]\n',
    "meson.build": """
project('tally', 'cpp', 'cython', version: '3.1')
py = import('python').find_installation(pure: false)
py.install_sources('python/tally/__init__.py', subdir: 'tally')
py.extension_module('inner', 'inner.pyx', subdir: 'tally', install: true,
                    override_options: ['cython_language=cpp'])
""",
    "python/tally/__init__.py": "from .inner import total\n",
    "inner.pyx": "from libcpp.string cimport string\n"
    "def total(int n):\n    cdef string text = b'ab'\n    return text.size() + n\n",
}


def test_edit_test_commit_clone_and_test_again(envpin):
    write(CYTHON, "project")
    envpin("lock", "./project", "--as-of", "2020-08-01", "--out", "project/lock")
    committed(Path("project"))
    envpin("sync", "project/lock", "--venv", "env")
    assert (output_of(TOTAL), git("status", "--porcelain")) == ("6", "")
    Path("project/code/inner.pyx").write_text(INNER % 10)
    envpin("sync", "project/lock", "--venv", "env")
    assert output_of(TOTAL) == "16"
    git("commit", "-qam", "more")
    git("clone", "-q", "project", "clone", folder=".")
    envpin("sync", "clone/lock", "--venv", "env", "--cache-dir", "empty")
    assert (output_of(TOTAL), git("status", "--porcelain", folder="clone")) == ("16", "")


def test_python_2_and_3_share_a_checkout(envpin):
    write(CYTHON, "project")
    envpin("lock", "./project", "--python", "2.7,3.8", "--as-of", "2019-12-01", "--out", "lock")
    envpin("sync", "lock", "--python", "2.7", "--venv", "two")
    assert output_of(TOTAL, "two") == "6"
    envpin("sync", "lock", "--python", "3.8", "--venv", "three")
    assert not Path("project/code/inner.so").exists()
    assert [output_of(TOTAL, venv) for venv in ("two", "three")] == ["6", "6"]
    envpin("sync", "lock", "--python", "2.7", "--venv", "two")
    assert [output_of(TOTAL, venv) for venv in ("two", "three")] == ["6", "6"]


def test_meson(envpin):
    write(MESON, "project")
    envpin("lock", "./project", "--as-of", "2023-12-01", "--out", "lock")
    envpin("sync", "lock", "--venv", "env")
    Path("project/python/tally/__init__.py").write_text("from .inner import total\nnew = 1\n")
    code = (
        "import importlib.metadata as m, tally as t; print(m.version('tally'), t.total(4), t.new)"
    )
    assert output_of(code) == "3.1 6 1"
