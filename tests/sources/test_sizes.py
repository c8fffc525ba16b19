"""Large files are read whole or refused, never taken for empty."""

import json
import os
from pathlib import Path

import pytest

from envpin.distributions.syntax import parse_any
from envpin.model.errors import InputError, SurroundingsError
from envpin.sources.source import read_source
from tests.sources.sources import commit, write


def modules(source):
    return {each.module: each.where for each in read_source(source).imports}


def test_a_large_notebook_in_a_folder_is_read_and_a_huge_one_refused():
    cell = {"cell_type": "code", "source": ["import six"], "outputs": ["A" * 70_000_000]}
    write({"main.py": "import yaml", "a.ipynb": json.dumps({"cells": [cell]})}, "p")
    assert modules("p").keys() == {"six", "yaml"}
    os.truncate("p/a.ipynb", 201 * 2**20)
    with pytest.raises(InputError, match=r"a\.ipynb: the file is over the limit"):
        modules("p")
    os.remove("p/a.ipynb")


def test_a_module_of_data_is_not_parsed_and_its_imports_still_count():
    source = f"import six, yaml as y\nx = [{'1,' * 900_000}]\nfrom numpy import array\n"
    assert parse_any(source)[0] is None and parse_any(f"x = '{'1,' * 900_000}'")[0]
    write({"data.py": source}, "p")
    first, last = (f"{Path('p/data.py')}:{line}" for line in (1, 3))
    assert modules("p") == {"six": first, "yaml": first, "numpy": last}


def test_a_history_that_git_refuses_is_not_taken_for_none(monkeypatch):
    commit("p", {"requirements.txt": "a"})
    write({"requirements.txt": "a", ".git": "gitdir: gone"}, "copied")
    assert read_source("copied", needs_date=True).committed is None
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    with pytest.raises(SurroundingsError) as raised:
        read_source("p", needs_date=True)
    assert "safe.directory" in raised.value.hint and "--as-of" in raised.value.hint
    assert read_source("p").committed is None
