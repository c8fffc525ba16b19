"""Against the real index, with pip-tools as the reference. Run with `pytest -m live`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from envpin.base.pip_config import default_index_url
from envpin.model.names import normalise
from envpin.model.settings import Settings

pytestmark = pytest.mark.live

PYTHON = "{}.{}.{}".format(*sys.version_info)
SETS = {
    "web": "flask\nrequests[socks]\nsqlalchemy[asyncio]",
    "science": "pandas\nscikit-learn\nmatplotlib",
    "jupyter": "jupyter",
    "capped": "django<4\ncelery[redis]<5.3\npydantic<2",
    "backtracking": "fastapi\nstarlette<0.28\nsphinx\ndocutils<0.19",
}


@pytest.fixture(autouse=True)
def one_index(monkeypatch):
    """envpin ignores the host's extra indexes and constraints, so pip must too."""
    monkeypatch.setenv("PIP_INDEX_URL", default_index_url(Settings()))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    for name in ("PIP_FIND_LINKS", "PIP_EXTRA_INDEX_URL", "PIP_CONSTRAINT"):
        monkeypatch.delenv(name, raising=False)


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def pins_in(text):
    return {normalise(n): v for n, v in re.findall(r"(?m)^([\w.-]+)(?:\[.*\])?==(\S+)", text)}


def lock_like_pip(envpin, name):
    Path("requirements.in").write_text(SETS[name])
    flags = ("--python", PYTHON, "--as-of", "now", "--no-rules", "--out", "lock", "--json")
    return json.loads(envpin("lock", "requirements.in", *flags).stdout)["packages"]


@pytest.mark.parametrize("name", SETS)
def test_the_pins_are_pip_compiles(envpin, name):
    ours = lock_like_pip(envpin, name)
    # Without --allow-unsafe, pip-compile would leave setuptools out.
    flags = ("--quiet", "--allow-unsafe", "--strip-extras", "--output-file", "theirs.txt")
    output(sys.executable, "-m", "piptools", "compile", "requirements.in", *flags)
    assert ours == pins_in(Path("theirs.txt").read_text())


def test_pip_sync_installs_our_requirements(envpin):
    ours = lock_like_pip(envpin, "web")
    output(sys.executable, "-m", "venv", "env")
    python = str(Path("env/bin/python").absolute())
    flags = ("--python-executable", python)
    output(sys.executable, "-m", "piptools", "sync", "lock/requirements.txt", *flags)
    assert pins_in(output(python, "-m", "pip", "freeze")) == ours
    shutil.rmtree("env")
