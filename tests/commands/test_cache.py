import json
import os
import subprocess
import sys
from pathlib import Path

from envpin.base.cache_folder import MARKER, cache_folder
from envpin.model.platforms import host_platform
from tests.environments.stack import PYTHON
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
