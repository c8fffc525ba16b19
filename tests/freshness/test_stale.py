"""No answer outlives what it rests on."""

import json
from pathlib import Path

import pytest

from envpin.model.platforms import host_platform
from tests.environments.stack import PYTHON
from tests.sources.sources import write
from tests.support.reports import found


@pytest.mark.parametrize(("text", "variable"), [("a", "PIP_INDEX_URL"), ("-i ${AT}\na", "AT")])
def test_a_repeated_lock_notices_another_index(text, variable, make_index, lock, monkeypatch):
    for version in "12":
        index = make_index()
        index.wheel("a", version)
        monkeypatch.setenv(variable, index.url)
        assert lock(text)["packages"] == {"a": version}


@pytest.mark.parametrize("flags", [[], ["--offline"]])
def test_check_notices_a_rebuilt_local_wheel(flags, index, make_index, lock, envpin):
    def build(code):
        shelf = make_index()
        name = shelf.wheel("mine", "1", files={"mine.py": code})["filename"]
        Path("wheels", name).write_bytes(shelf.blobs[name])

    Path("wheels").mkdir()
    build("x = 1")
    lock("-f wheels\nmine")
    envpin("check", "lock", *flags)
    build("x = 2")
    assert "is not as it was locked" in envpin("check", "lock", *flags, status=1).stderr


def test_run_and_sync_warn_of_a_changed_source_but_not_of_a_missing_one(
    index, lock, envpin, monkeypatch
):
    monkeypatch.setattr("os.execve", lambda *_: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def warnings():
        report = json.loads(envpin("sync", "lock", "--venv", "env", "--json").stdout)
        said = envpin("run", "lock", "--", "python", "-V").stderr
        messages = [each["message"] for each in found(report, "stale")]
        assert ("warning:" in said) == bool(messages) and all(text in said for text in messages)
        return messages

    index.wheel("a", "1")
    lock("a", "--platform", host_platform(), python=PYTHON)
    assert warnings() == []
    Path("requirements.in").write_text("a\nb")
    assert warnings() == ["lock is older than requirements.in: the source has changed: added b"]
    Path("requirements.in").unlink()
    assert warnings() == []


def test_a_requirement_that_leaves_an_extra_makes_the_lock_stale(index, envpin):
    index.wheel("a", "1"), index.wheel("b", "1")
    text = "[project]\nname = 'p'\nversion = '1'\ndependencies = {}\noptional-dependencies.x = {}"
    Path("pyproject.toml").write_text(text.format(["a"], ["b"]))
    envpin("lock", "pyproject.toml", "--extra=x", "--out=lock")
    Path("pyproject.toml").write_text(text.format(["a", "b"], []))
    assert "out of its extras" in envpin("check", "lock", "--offline", status=1).stderr
    envpin("lock", "lock")
    envpin("check", "lock", "--offline")


def test_check_notices_a_change_to_what_the_tests_need(index, envpin):
    index.wheel("a", "1"), index.wheel("b", "1"), index.wheel("c", "1")
    write({"requirements.txt": "a", "requirements-test.txt": "b", "tests/test_a.py": "import b"})
    envpin("lock", ".", "--python=3.10")
    envpin("check")
    write({"requirements-test.txt": "b\nc"})
    assert "for its tests" in envpin("check", status=1).output
