import json
import os
import sys
from pathlib import Path

import pytest

from envpin import api
from envpin.cli.console import Console
from envpin.model.finding import Finding
from tests.support.reports import snapshot


def test_mistyped_names_get_a_suggestion(envpin):
    assert "did you mean `lock`" in envpin("lok", status=2).stderr
    for command in ("lock", "profiles", "check"):
        assert "did you mean `keras-rl2`" in envpin(command, "keras-rl", status=2).stderr


def test_a_fault_of_envpins_own_shows_no_traceback(envpin, monkeypatch):
    monkeypatch.delenv("ENVPIN_DEBUG")
    monkeypatch.setattr("envpin.cli.lock.lock_source", lambda *_, **__: 1 / 0)
    result = envpin("lock", "x", status=3)
    assert "ZeroDivisionError" in result.stderr and "Traceback" not in result.stderr


def test_messages_go_to_stderr_and_cannot_steer_the_terminal(index, envpin):
    index.wheel("a", "1", yanked="\x1b]0;title\x07")
    Path("r.txt").write_text("a==1")
    result = envpin("lock", "r.txt")
    assert result.stdout == "" and "?]0;title?" in result.stderr
    assert envpin("lock", "r.txt", "-q").stderr.startswith("warning: a 1 was yanked")


def test_profiles_are_listed_and_shown_with_reasons(envpin):
    assert "tf-agents-legacy" in envpin("profiles").stdout
    (profile,) = json.loads(envpin("profiles", "keras-rl2", "--json").stdout)["profiles"]
    assert profile["python"] == "3.7" and all(profile["requirements"].values())


def test_why_gives_the_route_and_the_cause(index, lock, envpin):
    index.wheel("app", "1", ["mid"]), index.wheel("mid", "1", ["lib<2"])
    index.wheel("lib", "1"), index.wheel("lib", "2")
    lock("app")
    assert envpin("why", "lock", "LIB").stdout.splitlines() == [
        "lib 1 (2020-01-01)",
        "  version: the newest release that meets lib<2 from mid",
        "  mid 1 requires lib<2 (mid <- app <- you)",
    ]
    assert "did you mean `lib`" in envpin("why", "lock", "libb", status=1).stderr


def test_prune_removes_only_old_entries_of_envpins(index, lock, envpin):
    index.wheel("a", "1")
    lock("a", "--cache-dir", "cache")
    Path("cache/git/my-project").mkdir(parents=True)
    Path("cache/git/my-project/work").write_text("mine")
    assert json.loads(envpin("cache", "dir", "--cache-dir", "cache", "--json").stdout)["bytes"] > 0
    before = set(snapshot("cache"))
    old = {name for name in before if name.startswith(("listings", "git"))}
    for name in old:
        os.utime(Path("cache", name), (0, 0))
        if Path("cache", name).stat().st_atime:
            pytest.skip("an access time cannot be set here, as under Wine")
    envpin("cache", "prune", "--cache-dir", "cache")
    assert set(snapshot("cache")) == before - old | {"git/my-project/work"}
    envpin("cache", "prune", "--all", "--cache-dir", "cache")
    assert set(snapshot("cache")) == {"git/my-project/work", ".envpin-cache"}


def test_the_api_locks_checks_installs_and_verifies(index):
    index.wheel("a", "1")
    Path("r.txt").write_text("a")
    result = api.lock("r.txt", python="{}.{}".format(*sys.version_info))
    assert result.packages == {"a": "1"} and api.check(result.folder).ok
    assert api.sync(result.folder, "env").exists() and api.verify(result.folder).ok
    Path("r.txt").write_text("ghost")
    assert not api.check(result.folder).ok
    with pytest.raises(api.EnvpinError) as caught:
        api.lock("r.txt")
    assert caught.value.exit_status == 1


def test_a_long_run_of_notes_is_folded_unless_verbose(capsys):
    notes = [Finding("dropped", "note", f"line {n}") for n in range(10)]
    warnings = [Finding("clobber", "warning", f"pair {n}") for n in range(10)]
    Console().findings([*warnings, *notes])
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 14
    assert lines[-1] == "note: 7 more like these (-v shows them)"
    Console(verbose=True).findings(notes)
    assert len(capsys.readouterr().err.splitlines()) == 10


def test_downloads_show_their_count_bytes_and_rate(capsys, monkeypatch):
    clock = iter([0, 1, 10, 11])
    monkeypatch.setattr("envpin.cli.meter.monotonic", lambda: next(clock))
    console = Console()
    console.expect(2, 100_000_000)
    console.finished("cached.whl", 30_000_000)
    console.received("large.whl", 20_000_000)
    console.received("large.whl", 1)
    assert capsys.readouterr().err == "1 of 2 files, 50 of 100 MB, 2.0 MB/s\n"
