"""`--channel`, against channels on loopback."""

import json
import shutil
from pathlib import Path

import pytest

from envpin.model.platforms import host_platform
from tests.sources.sources import write
from tests.support.channel import PYTHON
from tests.support.reports import found, snapshot

ENVIRONMENT = f"channels: [conda-forge, seqtools]\ndependencies:\n- python={PYTHON}\n- {{}}\n"


@pytest.fixture
def run(envpin, index, channel):
    channel.package("libalign", "1.0")
    channel.program("aligner", "2.0", ["libalign"], on="seqtools")
    channel.program("sorter", "1.0", on="seqtools")
    index.wheel("aligner", "9.0")  # a namesake

    def run(*flags, entry="aligner", status=0):
        write({"environment.yml": ENVIRONMENT.format(entry)})
        flags += ("--platform", host_platform())
        done = envpin("lock", "environment.yml", "--out", "lock", "--json", *flags, status=status)
        return json.loads(done.stdout)

    return run


def asked(channel):
    return [path for path in channel.requests if "seqtools" in path]


def test_a_files_channel_draws_a_hint_and_is_never_asked(run, channel):
    report = run(entry="seqtools::aligner")
    assert found(report, "channels")[0]["hint"].endswith("add --channel seqtools")
    assert "aligner" not in report["packages"]
    assert asked(channel) == []


@pytest.mark.parametrize("entry", ["aligner", "seqtools::aligner=2"])
def test_the_flag_takes_the_channels_package_and_not_its_namesake(run, envpin, channel, entry):
    report = run("--channel", "seqtools", entry=entry)
    assert "aligner" not in report["packages"]
    assert not found(report, "channels")
    assert '- "seqtools"' in Path("lock/environment.yml").read_text()
    assert "from seqtools" in envpin("why", "lock", "aligner").stdout
    explicit = envpin("export", "lock", "--format", "conda-explicit").stdout
    assert f"/seqtools/{channel.subdir}/aligner-2.0" in explicit
    assert f"/conda-forge/{channel.subdir}/libalign-1.0" in explicit


def test_its_files_are_installed_saved_and_checked(run, envpin, channel, tmp_path):
    run("--channel", "seqtools")
    envpin("check", "lock")
    envpin("download", "lock", "saved")
    assert list(Path("saved").rglob("aligner-2.0-0.tar.bz2"))
    envpin("sync", "lock", "--venv", "env", "--cache-dir", tmp_path / "empty")
    assert shutil.which("aligner", path="env/bin") or Path("env/Library/bin/aligner.bat").exists()
    for listing in Path("lock/install").glob("conda-run-*.txt"):
        assert f"\n../seqtools/{channel.subdir}/aligner-2.0" in listing.read_text()
    channel.others["seqtools"].clear()
    assert "is no longer on seqtools" in envpin("check", "lock", status=1).output


def test_a_recorded_channel_keeps_its_files_and_gives_nothing_new(run):
    run("--channel", "seqtools")
    before = snapshot()
    assert "--channel seqtools" in found(run("--refresh"), "channels")[0]["hint"]
    assert snapshot() == before
    assert "has no sorter" in found(run("--conda", "sorter", status=1), "no-solution")[0]["message"]
    run("--conda", "libalign")
    assert "aligner-2.0" in Path("lock/envpin.lock").read_text()
    run("--channel", "seqtools", "--conda", "sorter")
    assert "sorter-1.0" in Path("lock/envpin.lock").read_text()


def test_conda_forge_comes_first(run, channel):
    channel.package("libalign", "5.0", on="seqtools")
    run("--channel", "seqtools")
    assert "libalign-1.0" in Path("lock/envpin.lock").read_text()


def test_a_channel_is_only_a_name(run, envpin, channel):
    run("--channel", "seqtools")
    for name in (f"{channel.url}/seqtools", "../seqtools", "a b"):
        assert "not a channel's name" in envpin("lock", "lock", "--channel", name, status=2).output
    file = Path("lock/envpin.lock")
    file.write_text(file.read_text().replace('channel = "seqtools"', 'channel = "../seqtools"'))
    assert "not a valid lock" in envpin("sync", "lock", "--venv", "env", status=2).output
