"""Neither the cache nor the number of processes changes what is read of a project's code."""

from pathlib import Path

import pytest

from envpin.base.cache import Cache
from envpin.distributions.files import FolderTree
from envpin.distributions.setup_py.reading import read_setup_py
from envpin.sources.folder import many
from envpin.sources.folder.code import read_code
from tests.sources.sources import write

FILES = {
    "a.py": ["import tensorflow as tf\ntf.Session(config=1)"],
    "b.py": ["import numpy\nprint 'old'"],
    "c.ipynb": ["import yaml", "f'{yaml.load}'", "?"],
}


@pytest.fixture
def parsed_here(monkeypatch):
    paths = []

    def noting(path, sources):
        paths.append(path)
        return read_code(path, sources)

    monkeypatch.setattr(many, "read_code", noting)
    return paths


def as_read(files):
    return {path: read_code(path, sources) for path, sources in files.items()}


def test_only_a_changed_file_is_parsed_again(tmp_path, parsed_here):
    cache, edited = Cache(tmp_path / "cache"), FILES | {"b.py": ["import scipy"]}
    many.read_many(tmp_path, FILES, cache)
    parsed_here.clear()
    assert many.read_many(tmp_path, edited, cache) == as_read(edited)
    assert parsed_here == ["b.py"]


@pytest.mark.parametrize(("python", "count"), [(None, 1), ("/no/python", 3)])
def test_other_processes_share_the_work(tmp_path, parsed_here, monkeypatch, python, count):
    monkeypatch.setattr(many, "_CHARACTERS_A_PROCESS", 1)
    monkeypatch.setattr(many, "cores", lambda: 3)
    monkeypatch.setattr("sys.executable", python or many.sys.executable)
    write(dict.fromkeys(("envpin/__init__.py", "dataclasses.py"), "open('ran', 'w')"))
    assert many.read_many(tmp_path, FILES, None) == as_read(FILES)
    assert len(parsed_here) == count
    assert not Path("ran").exists()


def test_setup_py_is_walked_again_when_a_file_that_it_reads_changes(tmp_path):
    script = "from setuptools import setup\nsetup(install_requires=open('r.txt').read().split())"
    write({"setup.py": script, "r.txt": "a"})
    first = read_setup_py(FolderTree(tmp_path))
    assert read_setup_py(FolderTree(tmp_path)) is first
    write({"r.txt": "b"})
    assert read_setup_py(FolderTree(tmp_path)).requires == ["b"]
