"""Capturing what an environment holds."""

import json
import shutil
from pathlib import Path

import pytest

from envpin.model.places import Origin
from envpin.sources.source import read_source
from tests.environments.stack import PYTHON
from tests.sources.sources import messages, texts, write
from tests.support.index import core_metadata

SITE = "env/lib/python3.8/site-packages"


def install(name, version, requires=(), site=SITE, **direct_url):
    folder = f"{site}/{name}-{version}.dist-info"
    write({f"{folder}/METADATA": core_metadata(name, version, requires)})
    write({f"{folder}/direct_url.json": json.dumps(direct_url)} if direct_url else {})


def conda_record(name, version, build, depends=(), files=()):
    record = {"name": name, "version": version, "build": build, "depends": depends, "files": files}
    write({f"env/conda-meta/{name}-{version}-{build}.json": json.dumps(record)})


def test_a_captured_venv_gives_the_same_versions_elsewhere_even_if_they_conflict(index, envpin):
    site = f"env/lib/python{PYTHON}/site-packages"
    write({"env/pyvenv.cfg": f"version = {PYTHON}.1", "env/bin/activate_this.py": "import x"})
    for name, version, requires in [("app", "1", ["lib<2", "gone"]), ("lib", "2", [])]:
        install(name, version, requires, site)
        index.wheel(name, version, requires), index.wheel(name, "3")
    index.wheel("lib", "1"), index.wheel("gone", "1"), index.wheel("setuptools", "1")
    report = json.loads(envpin("lock", "env", "--json").stdout)
    assert (report["python"], report["packages"]) == (PYTHON, {"app": "1", "lib": "2"})
    install("late", "1", site=site)
    assert "added late==1" in envpin("check", status=1).stderr

    shutil.rmtree("env")
    envpin("check")
    envpin("sync", "--venv", "copy")
    assert texts(read_source("copy")) == ["app==1", "lib==2"]


def test_packages_keep_the_place_that_they_came_from(tmp_path):
    write({"env/pyvenv.cfg": "version = 3.8.5", "work/tool/setup.py": ""})
    commit = "c0ffee00" * 5
    install("a", "1", url="https://example.org/a", vcs_info={"vcs": "git", "commit_id": commit})
    install("tool", "1", url=(tmp_path / "work/tool").as_uri(), dir_info={"editable": True})
    install("own", "1", url=tmp_path.as_uri(), dir_info={"editable": True})
    install("built", "1", url="file:///gone/built-1.tar.gz")
    spec = read_source("env")
    assert {need.text: need.origin for need in spec.requirements} == {
        "a": Origin("git", "https://example.org/a", commit, "", commit),
        "built==1": None,
        "tool": Origin("path", str(tmp_path / "work/tool")),
    }
    assert spec.python == "3.8" and "own" in messages(spec, "own-project")


def test_a_conda_environment_gives_its_distributions_and_the_tools_that_were_asked_for():
    conda_record("python", "3.8.5", "h1234567_0", ["zlib"])
    conda_record("zlib", "1.2.11", "h1234567_0")
    conda_record("ffmpeg", "4.3.1", "h1234567_0", ["x264 >=1"])
    conda_record("x264", "1", "h1234567_0")
    files = [f"{SITE[4:]}/tables-3.6.1.dist-info/METADATA"]
    conda_record("pytables", "3.6.1", "py38_0", ["python"], files)
    install("tables", "3.6.1", url="file:///build/work"), install("from_pip", "2")
    spec = read_source("env")
    assert (spec.python, texts(spec)) == ("3.8", ["from-pip==2", "tables==3.6.1"])
    assert {(entry.spec, entry.distribution) for entry in spec.conda.entries} == {
        ("ffmpeg ==4.3.1", ""),
        ("pytables ==3.6.1", "tables"),
    }


@pytest.mark.parametrize("name", ["requirements.txt", "main.py"])
def test_a_project_with_an_environment_at_its_top_is_still_a_project(name):
    write({"env/pyvenv.cfg": "version = 3.8.5", f"env/{name}": "" if ".py" in name else "b"})
    install("a", "1")
    assert Path(SITE).is_dir() and "a==1" not in texts(read_source("env"))
