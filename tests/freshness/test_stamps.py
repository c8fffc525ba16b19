"""A remembered "unchanged" is what a run with no memory would say."""

import json
from pathlib import Path

from envpin.freshness import stale
from envpin.lockfile import store
from tests.sources.sources import write


def test_another_index_is_asked(index, make_index, lock, monkeypatch):
    other = make_index()
    index.wheel("a", "1"), other.wheel("a", "7")
    lock("a")
    monkeypatch.setenv("PIP_INDEX_URL", other.url)
    assert lock("a")["packages"] == {"a": "7"}


def test_a_source_that_is_saved_during_a_lock_is_read_again(index, envpin, monkeypatch):
    index.wheel("a", "1"), index.wheel("b", "1")
    write({"r.txt": "a"})
    original = store.write

    def edit_and_write(*arguments):
        Path("r.txt").write_text("a\nb")
        return original(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(store, "write", edit_and_write)
        envpin("lock", "r.txt", "--python=3.10")
    assert "b" in json.loads(envpin("lock", "r.txt", "--python=3.10", "--json").stdout)["packages"]


def test_settings_that_appear_beside_a_source_are_read(index, envpin):
    index.wheel("a", "1"), index.wheel("a", "2")
    write({"pyproject.toml": '[project]\nname = "p"\ndependencies = ["a"]'})
    words = ("lock", "pyproject.toml", "--python=3.10", "--json")
    envpin(*words)
    write({"uv.toml": 'constraint-dependencies = ["a<2"]'})
    assert json.loads(envpin(*words).stdout)["packages"] == {"a": "1"}


def test_a_project_is_read_again_only_after_an_edit_that_may_matter(index, envpin, monkeypatch):
    index.wheel("numpy", "1"), index.wheel("scipy", "1")
    write({"app.py": "import numpy"})
    envpin("lock", ".", "--python=3.11")
    readings, original = [], stale.read_again
    monkeypatch.setattr(stale, "read_again", lambda *a: readings.append(a) or original(*a))
    for code, count, is_stale in [
        (None, 0, False),
        ("import numpy\nx = 1", 1, False),
        ("import numpy\nx = 22", 1, False),
        ("import scipy\nx = 22", 2, True),
    ]:
        write({"app.py": code} if code else {})
        assert ("is older than" in envpin("sync").stderr) == is_stale
        assert len(readings) == count
