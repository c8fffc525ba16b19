"""A stranger's package never stands in for the user's own."""

import json
from pathlib import Path

import pytest

from envpin.distributions.files import FolderTree
from envpin.model.platforms import host_platform
from envpin.sources.folder.own import own_modules
from tests.environments.stack import PYTHON
from tests.sources.sources import commit, write
from tests.support.programs import needs_links
from tests.support.reports import failure

UP = "import sys\nsys.path.append('..')\n"


@pytest.fixture
def packages(index, envpin):
    for name in ("args", "datasets", "parse", "setuptools"):
        index.wheel(name, "1", files={f"{name}.py": "def load(): pass\ndef rows(): pass\n"})

    def run(source, python="3.10"):
        result = envpin("lock", source, "--python", python, "--out", "lock", "--reset", "--json")
        return json.loads(result.stdout)["packages"].keys() - {"setuptools"}

    return run


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("p/exp", {"args.py": "", "exp/main.py": f"{UP}from args import *"}),
        ("p/exp", {"datasets.py": "def load(): 0", "exp/a.py": f"{UP}from datasets import load"}),
        ("p", {"lib2/datasets.py": "load = 1", "a.py": f"{UP}import datasets\ndatasets.load"}),
        ("p", {"app/.gitignore": "args.py\n", "app/main.py": "import args"}),
        ("p", {".gitignore": "/parse.py\n", "main.py": "import parse"}),
        ("p/main.py", {"args/train.py": "", "main.py": "import args"}),
        ("p/main.py", {".gitignore": "args.py", "main.py": "import args"}),
    ],
)
def test_a_module_of_the_project_is_not_fetched(packages, source, files, in_git):
    commit("p", files) if in_git else write(files, "p")
    assert not packages(source)


def test_nor_is_one_elsewhere_in_its_repository(packages):
    commit("p", {"common/args.py": "", "exp/main.py": "import args"})
    assert not packages("p/exp")


@needs_links
@pytest.mark.parametrize("target", [".shared/params", "/gone"])
def test_nor_is_a_linked_one(packages, target):
    write({".shared/params/__init__.py": "", "main.py": "import args"}, "p")
    Path("p/args").symlink_to(target)
    assert not packages("p")
    assert own_modules(FolderTree(Path("p"))).may_be("args.parser")


def test_a_well_known_module_is_fetched_where_no_namesake_serves(packages):
    files = {"tools/datasets.py": "def other(): 0", ".gitignore": "datasets/\nparse/"}
    write({**files, "main.py": f"{UP}import parse, args\nfrom datasets import load"}, "p")
    assert packages("p") == {"args", "datasets", "parse"}


def test_python_2_takes_a_sibling_before_a_well_known_package(packages):
    files = {"pkg/__init__.py": "", "pkg/parse.py": "", "pkg/stats.py": "import parse as reader"}
    write(files, "p")
    assert (packages("p", "2.7"), packages("p", "3.10")) == (set(), {"parse"})
    write({"pkg/stats.py": "from __future__ import absolute_import\nimport parse"}, "p")
    assert packages("p", "2.7") == {"parse"}


def test_a_capture_leaves_out_the_project_that_sync_linked(index, envpin):
    index.wheel("acme", "1"), index.wheel("a", "1")
    project = '[project]\nname = "acme"\nversion = "1"\ndependencies = ["a"]'
    write({"pyproject.toml": project, "src/acme/__init__.py": ""})
    envpin("lock", ".", "--python", PYTHON, "--platform", host_platform())
    envpin("sync")
    assert json.loads(envpin("lock", ".venv", "--json").stdout)["packages"] == {"a": "1"}


@pytest.mark.parametrize("code", ["mine = 1\n", "__version__ = '1'\n"])
def test_a_capture_takes_the_indexs_release_only_if_it_is_the_installed_one(index, envpin, code):
    index.wheel("acme", "1")
    info = {"METADATA": "Name: acme\nVersion: 1\n", "RECORD": "acme/__init__.py,,\n"}
    write({"pyvenv.cfg": "version = 3.10.1"}, "env")
    write({"acme/__init__.py": code}, "env/lib/python3.10/site-packages")
    write(info, "env/lib/python3.10/site-packages/acme-1.dist-info")
    said = envpin("lock", "env", status=int("mine" in code)).output
    assert ("--with acme==1" in said) == ("mine" in code)


SOURCES = {
    "requirements.txt": "acme==1.0 --hash=sha256:HASH",
    "Pipfile.lock": '{"default": {"acme": {"version": "==1", "hashes": ["sha256:HASH"]}}}',
    "uv.lock": '[[package]]\nname = "acme"\nversion = "1"\nwheels = [{hash = "sha256:HASH"}]',
    "poetry.lock": '[[package]]\nname = "acme"\nversion = "1"\n'
    '[metadata.files]\nacme = [{hash = "sha256:HASH"}]',
    "pylock.toml": 'lock-version = "1.0"\n[[packages]]\nname = "acme"\nversion = "1"\n'
    'wheels = [{hashes = {sha256 = "HASH"}}]',
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_release_must_have_a_file_that_the_source_hashes(index, envpin, name):
    index.wheel("acme", "1")
    for_windows = index.wheel("acme", "1", tag="py3-none-win_amd64")["hashes"]["sha256"]
    words = ("lock", name, "--python", "3.10", "--platform", "linux-x86_64")
    write({name: SOURCES[name].replace("HASH", for_windows)})
    envpin(*words)
    write({name: SOURCES[name].replace("HASH", "0" * 64)})
    assert "not the one that the source has" in envpin(*words, status=1).output
    envpin(*words, "--with", "acme==1")


def test_pips_extra_index_is_not_passed_over_for_a_namesake(index, make_index, lock, monkeypatch):
    private = make_index()
    index.wheel("acme", "9"), index.wheel("mirrored", "1"), index.wheel("public", "1")
    private.wheel("acme", "1"), private.wheel("mirrored", "1"), index.wheel("mirrored", "2")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", private.url)
    lock("mirrored\npublic")
    assert f"--extra-index-url {private.url}" in failure(lock("acme", status=1))
    assert lock("acme", "--extra-index-url", private.url)["packages"] == {"acme": "1"}
    private.fault = lambda handler: handler.reply(403) or True
    lock("public", "--reset", "--refresh")
