import json
import os

import pytest
from click.testing import CliRunner
from hypothesis import settings

from envpin.cli import main
from tests.support import TODAY
from tests.support.channel import LoopbackChannel
from tests.support.index import LoopbackIndex

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, tmp_path_factory, monkeypatch, set_today):
    """Each test has its own folder and cache; only live tests know the real index."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ENVPIN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("ENVPIN_DEBUG", "1")
    if not request.node.get_closest_marker("live"):
        set_today(TODAY)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("CONDA_CHANNEL_ALIAS", "file:///no-channel-in-this-test")
        monkeypatch.setenv("PIP_INDEX_URL", "file:///no-index-in-this-test")


@pytest.fixture
def set_today(monkeypatch):
    return lambda day: monkeypatch.setattr("envpin.model.settings.clock", lambda: day)


@pytest.fixture
def make_index():
    made = []

    def make(**options):
        made.append(LoopbackIndex(**options))
        return made[-1]

    yield make
    for index in made:
        index.close()


@pytest.fixture
def index(make_index, monkeypatch):
    """An empty index, which is envpin's default for this test."""
    index = make_index()
    monkeypatch.setenv("PIP_INDEX_URL", index.url)
    return index


@pytest.fixture
def channel(tmp_path_factory, monkeypatch):
    """A conda channel with a Python, which stands in for conda-forge."""
    channel = LoopbackChannel(tmp_path_factory.mktemp("channel"))
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", channel.url)
    yield channel
    channel.close()


@pytest.fixture
def envpin():
    """Run the command in this process, and assert its exit status."""

    def run(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def lock(envpin, tmp_path):
    """Lock `text` as a requirements file into ./lock, and return the JSON report."""

    def run(text, *flags, python="3.10", status=0):
        (tmp_path / "requirements.in").write_text(text)
        flags += ("--python", python) if python else ()
        flags += () if "--platform" in flags else ("--platform", "linux-x86_64")
        result = envpin("lock", "requirements.in", "--out", "lock", "--json", *flags, status=status)
        return json.loads(result.stdout)

    return run
