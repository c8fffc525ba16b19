"""A profile's lock includes the machine that it is made on, if it can."""

import json
from pathlib import Path

import pytest

PROFILE = """format = 1
python = "{python}"
platforms = ["linux-x86_64"]
[requirements]
a = "Why."
[not-for]
{lacking}
"""
LINUX, APPLE, INTEL = "linux-x86_64", "macos-arm64", "macos-x86_64"


@pytest.fixture
def locked_on(index, envpin, monkeypatch):
    def run(host, python="3.10", lacking=""):
        monkeypatch.setattr("envpin.locking.platforms.host_platform", lambda: host)
        Path("mine.toml").write_text(PROFILE.format(python=python, lacking=lacking))
        report = json.loads(envpin("lock", "mine.toml", "--json", "--refresh").stdout)
        said = [
            f"{f['message']} {f['hint']}" for f in report["findings"] if f["code"] == "platform"
        ]
        return list(report["platforms"]), "\n".join(said)

    for tag in ("manylinux1_x86_64", "win_amd64", "macosx_10_9_x86_64"):
        index.wheel("a", "1", tag=f"py3-none-{tag}")
    return run


def test_the_host_is_added_and_stays(locked_on):
    assert locked_on("windows-x86_64") == ([LINUX, "windows-x86_64"], "")
    assert locked_on(LINUX) == ([LINUX, "windows-x86_64"], "")


@pytest.mark.parametrize(("python", "has_wheel"), [("3.10", False), ("3.7", True)])
def test_apple_silicon_falls_back_on_rosetta(locked_on, index, python, has_wheel):
    if has_wheel:
        index.wheel("a", "1", tag="py3-none-macosx_11_0_arm64")
    platforms, said = locked_on(APPLE, python)
    assert platforms == [LINUX, INTEL] and "under Rosetta" in said


def test_a_host_that_lacks_the_stack_is_sent_to_the_dockerfile(locked_on):
    platforms, said = locked_on("linux-aarch64")
    assert platforms == [LINUX] and "use the Dockerfile" in said


def test_a_profile_says_why_a_platform_is_left_out(locked_on):
    platforms, said = locked_on("windows-x86_64", lacking='windows-x86_64 = "It forks."')
    assert platforms == [LINUX] and "It forks." in said
