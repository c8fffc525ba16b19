import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from envpin.base import eviction
from envpin.base.cache_folder import MARKER, cache_folder
from envpin.base.cache_holds import Holds
from envpin.model.platforms import host_platform
from tests.environments.stack import PYTHON
from tests.search.world import World
from tests.sources.sources import write
from tests.support.reports import snapshot

LOOK_ALIKES = dict.fromkeys(
    [f"files/{'0a' * 16}/photo.jpg", f"results-v2/{'1' * 32}", "conda/packages/mine.txt"], "mine"
)


def test_a_folder_with_other_things_in_it_gets_a_cache_of_its_own(index, lock, envpin):
    index.wheel("a", "1")
    write(LOOK_ALIKES, "scratch")
    before = snapshot("scratch")
    envpin("cache", "prune", "--all", "--cache-dir", "scratch")
    assert snapshot("scratch") == before
    lock("a", "--cache-dir", "scratch")
    report = json.loads(envpin("cache", "prune", "--all", "--cache-dir=scratch", "--json").stdout)
    assert report["freed"] > 0 and Path(report["folder"]).name == "envpin-cache"
    assert snapshot("scratch").keys() - before.keys() == {f"envpin-cache/{MARKER}"}
    assert before.items() <= snapshot("scratch").items()


def test_a_cache_from_before_the_marker_is_still_used():
    write({"listings-v2/x": "", "files/y": ""}, "old")
    assert cache_folder(Path("old")) == Path("old").absolute() and Path("old", MARKER).is_file()


def test_an_environment_is_not_pruned_while_a_command_runs_in_it(index, lock, envpin):
    index.wheel("a", "1")
    lock("a", "--platform", host_platform(), python=PYTHON)
    code = "print('up', flush=True); input(); import a"
    command = [sys.executable, "-m", "envpin", "run", "lock", "--", "python", "-c", code]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline().strip() == b"up"
        assert "Kept 1 environment" in envpin("cache", "prune", "--all").stderr
        child.communicate(b"\n")
    assert child.returncode == 0
    envpin("cache", "prune", "--all")
    assert os.listdir(Path(os.environ["ENVPIN_CACHE_DIR"], "envs")) == []


def bytes_in(folder):
    return sum({s.st_ino: s.st_size for s in map(Path.lstat, Path(folder).rglob("*"))}.values())


def test_the_entries_used_longest_ago_go_first_unless_they_are_held():
    root = cache_folder(Path("cache"))
    entries = [root / "files" / (letter * 32) for letter in "abcd"]
    with Holds() as holds:
        holds.add(entries[0])
        for age, entry in enumerate(entries):
            write({"wheel": "x" * 10**6}, entry)
            os.utime(entry, (age, age))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("ENVPIN_CACHE_LIMIT", "3.5MB")
            eviction.trim(root)
    assert [entry.exists() for entry in entries] == [True, False, True, True]


def test_what_is_being_removed_is_out_of_sight_and_goes_first(monkeypatch):
    root = cache_folder(Path("cache"))
    section = root / eviction.WHEEL_STORE / "archive-v0"
    for age, name in enumerate("abc"):
        write({"wheel": "x" * 10**6}, section / name)
        os.utime(section / name, (age, age))
    monkeypatch.setenv("ENVPIN_CACHE_LIMIT", "2.5MB")
    with monkeypatch.context() as patch:  # as while another command is still at it
        patch.setattr(eviction, "remove_tree", lambda _: None)
        eviction.trim(root)
    assert sorted(os.listdir(section)) == ["b", "c"]
    os.utime(next((root / "removed").iterdir()))
    eviction.trim(root)
    assert sorted(os.listdir(section)) == ["b", "c"] and bytes_in(root) < 2_500_000


def test_an_unchanged_cache_is_not_listed_again(monkeypatch):
    root = cache_folder(Path("cache"))
    write({"wheel": "x"}, root / "files" / ("a" * 32))
    eviction.trim(root)
    monkeypatch.setattr(eviction, "_entries", lambda *_: pytest.fail("it was listed"))
    eviction.trim(root)


def test_installing_a_wheel_again_keeps_it_over_a_newer_one(index, lock, envpin, monkeypatch):
    monkeypatch.setenv("ENVPIN_CACHE_LIMIT", "9MB")  # each takes 3.5, packed and unpacked
    for name in "abc":
        index.wheel(name, "1", files={f"{name}.txt": os.urandom(1_750_000)})
    for number, name in enumerate("abac"):
        lock(name, "--platform", host_platform(), python=PYTHON)
        envpin("sync", "lock", "--venv", f"env{number}")
    cache = Path(os.environ["ENVPIN_CACHE_DIR"])
    large = sorted(
        path.name[0] for path in cache.rglob("[abc][.-]*") if path.stat().st_size > 10**6
    )
    assert large.count("a") == large.count("c") == 2 > large.count("b")
    assert bytes_in(cache) < 9 * 10**6


def test_a_fetched_python_stays_while_an_environment_needs_it(monkeypatch):
    root = cache_folder(None)
    python = root / "pythons/3.5-linux-x86_64"
    write({"bin/python": "", eviction.PYTHON_USERS: str(Path("pyvenv.cfg").absolute())}, python)
    monkeypatch.setenv("ENVPIN_CACHE_LIMIT", "0")
    Path("pyvenv.cfg").touch()
    eviction.trim(root)
    assert python.exists()
    Path("pyvenv.cfg").unlink()
    eviction.trim(root)
    assert not python.exists()


def test_a_limit_that_is_no_size_is_refused(envpin, monkeypatch):
    monkeypatch.setenv("ENVPIN_CACHE_LIMIT", "lots")
    assert "ENVPIN_CACHE_LIMIT is not a size: lots" in envpin("cache", "dir", status=2).stderr


def test_eight_searches_share_a_small_cache(index, monkeypatch):
    world, limit = World(index, None, None), 1_000_000
    world.release("app", "1.0", "2020-02-15", "from lib import old", ["lib"])
    ballast = f"# {os.urandom(200_000).hex()}"
    world.series("lib", "1.0 2.0 2.1", "2.0", good=f"old = 1 {ballast}", bad=ballast)
    monkeypatch.setenv("ENVPIN_CACHE_LIMIT", "1MB")
    command = [sys.executable, "-m", "envpin", "revive", "r.txt", "--python", PYTHON, "--no-rules"]
    command += ["--as-of", "now", "--", "python", "-c", "import app"]
    for number in range(8):
        write({"r.txt": "app"}, f"project{number}")
    runs = [subprocess.Popen(command, cwd=f"project{n}", stderr=subprocess.PIPE) for n in range(8)]
    errors = [run.communicate()[1].decode() for run in runs]
    assert [run.returncode for run in runs] == [0] * 8, errors
    assert sum(".whl" in str(request) for request in index.requests) > 4  # some were evicted
    assert bytes_in(os.environ["ENVPIN_CACHE_DIR"]) <= limit
