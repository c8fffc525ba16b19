import json

import pytest

from envpin.model.platforms import PLATFORMS, host_platform
from tests.environments.stack import PYPROJECT, PYTHON
from tests.sources.sources import write
from tests.support.reports import found, snapshot

BACKEND = """\
import os

def prepare_metadata_for_build_wheel(output, config_settings=None):
    exec(open("build.py").read())
    os.mkdir(os.path.join(output, "a-1.dist-info"))
    with open(os.path.join(output, "a-1.dist-info", "METADATA"), "w") as file:
        file.write("Metadata-Version: 2.1\\nName: a\\nVersion: 1\\nRequires-Dist: hidden\\n")
    return "a-1.dist-info"
"""
HERE = ("--platform", host_platform())


@pytest.fixture
def publish(index, tmp_path):
    def run(script=f"open({str(tmp_path / 'ran')!r}, 'a').write('x')"):
        index.wheel("maker", "1", files={"maker.py": BACKEND})
        index.wheel("hidden", "1")
        files = {"pyproject.toml": PYPROJECT, "PKG-INFO": "Name: a\nVersion: 1\n"}
        index.sdist("a", "1", files={**files, "build.py": script})

    return run


def test_the_backend_runs_only_when_allowed_and_only_once(publish, lock, tmp_path):
    publish()
    assert found(lock("a", *HERE, python=PYTHON), "uncertain-metadata")
    assert not (tmp_path / "ran").exists()
    for _ in range(2):
        report = lock("a", *HERE, "--allow-build", "--reset", python=PYTHON)
        assert report["packages"] == {"a": "1", "hidden": "1"}
        assert not found(report, "uncertain-metadata")
    assert (tmp_path / "ran").read_text() == "x"


def test_a_build_here_says_nothing_of_another_platform(publish, lock, tmp_path):
    publish()
    other = next(platform for platform in PLATFORMS if platform != host_platform())
    report = lock("a", "--platform", other, "--allow-build", python=PYTHON)
    assert found(report, "uncertain-metadata")
    assert not (tmp_path / "ran").exists()


def test_a_backend_that_fails_leaves_the_static_reading_and_says_why(publish, lock):
    publish("raise SystemExit('needs a licence key')")
    report = lock("a", *HERE, "--allow-build", python=PYTHON)
    assert "backend failed" in found(report, "uncertain-metadata")[0]["message"]


def test_a_recorded_flag_keeps_its_results_and_runs_nothing(publish, lock, index, tmp_path):
    publish()
    lock("a", *HERE, "--allow-build", python=PYTHON)
    before = snapshot()
    lock("a", *HERE, "--cache-dir", "readers-cache", python=PYTHON)
    assert snapshot() == before
    newer = {"pyproject.toml": PYPROJECT, "PKG-INFO": "Name: a\nVersion: 2\n", "build.py": "1/0"}
    index.sdist("a", "2", files=newer)
    report = lock("a==2", *HERE, "--cache-dir", "readers-cache", "--refresh", python=PYTHON)
    assert "backend failed" not in found(report, "uncertain-metadata")[0]["message"]
    assert (tmp_path / "ran").read_text() == "x"


@pytest.mark.parametrize("source", ["r.txt", "a"], ids=["local requirement", "the project"])
def test_a_local_folder_is_asked_too(source, publish, envpin, tmp_path):
    def locked(*flags):
        words = ("lock", source, *HERE, "--python", PYTHON, "--out", "lock", "--json", *flags)
        return json.loads(envpin(*words).stdout)["packages"]

    publish()
    setup = (
        "import os\nfrom setuptools import setup\nsetup(name='a', install_requires=os.popen(''))"
    )
    script = f"open({str(tmp_path / 'ran')!r}, 'a').write('x')"
    write(
        {"r.txt": "./a", "a/pyproject.toml": PYPROJECT, "a/setup.py": setup, "a/build.py": script}
    )
    assert "hidden" not in locked()
    assert "hidden" in locked("--allow-build")
    assert "hidden" in locked("--cache-dir", "readers-cache")
    envpin("check", "lock")
    assert (tmp_path / "ran").read_text() == "x"
