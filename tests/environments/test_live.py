"""Real packages, installed by the real tools."""

import base64
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from envpin.distributions.shipped import folder_digest
from envpin.model.lock import Package
from envpin.model.places import Indexes, Origin
from envpin.model.system import System
from tests.environments.stack import PYTHON, Stack, committed, output_of, source_tree

pytestmark = pytest.mark.live

CARTPOLE = "import gym; env = gym.make('CartPole-v0'); env.reset(); print(env.step(0)[1])"
WITH_AN_SDIST = "docopt==0.6.2\nrequests[socks]==2.31.0\n"
IMPORTS = "import docopt, socks; print(docopt.__version__)"


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")


def new_venv():
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)


@pytest.mark.parametrize(
    ("gym", "python"), [("0.21.0", "3.8"), ("0.12.5", "2.7"), ("0.12.5", "3.5")]
)
def test_an_old_gym_steps_cartpole(lock, envpin, gym, python):
    lock(f"gym=={gym}\n", python=python)
    envpin("sync", "lock", "--venv", "env")
    assert output_of(CARTPOLE) == "1.0"


@pytest.mark.parametrize("day", ["2018-10-01", "2020-01-01"])  # setuptools 40 and 44
@pytest.mark.parametrize("config", ["", "[easy_install]\nindex_url = x\n[egg_info]\ntag_date = 0"])
def test_a_build_fetches_nothing_that_is_not_locked(lock, envpin, day, config):
    Path("src").mkdir()
    Path("src/setup.cfg").write_text(config)
    Path("src/setup.py").write_text(
        "import codecs, os, setuptools\n"
        f"assert os.path.expanduser('~') == {str(Path.home())!r}\n"  # where MuJoCo is looked for
        "setuptools.setup(name='a', version='1', setup_requires=[codecs.encode('fvk', 'rot13')])"
    )
    lock("./src\n", "--as-of", day, python="3.6")
    assert "its build asks for six" in envpin("sync", "lock", "--venv", "env", status=1).stderr


@needs("micromamba")
def test_conda_keeps_a_package_left_out(lock, envpin):
    lock(WITH_AN_SDIST, "--without", "pysocks", python=PYTHON)
    Path("smoke.py").write_text(
        "import docopt, importlib.util, requests\nassert not importlib.util.find_spec('socks')"
    )
    envpin("verify", "lock", "--via", "conda", "--smoke", "smoke.py")


def test_pip_sync_accepts_requirements_txt(lock):
    lock(WITH_AN_SDIST, python=PYTHON)
    new_venv()
    subprocess.run([find_uv_bin(), "pip", "install", "-p", "env", "pip-tools"], check=True)
    subprocess.run(["env/bin/pip-sync", "lock/requirements.txt"], check=True)
    assert output_of(IMPORTS) == "0.6.2"


@pytest.mark.parametrize(
    "install", [["env/bin/pip", "install"], [find_uv_bin(), "pip", "install", "-p", "env"]]
)
def test_pip_and_uv_install_the_pylock(lock, envpin, install):
    lock(WITH_AN_SDIST, "--platform", "linux-x86_64", "--platform", "macos-arm64", python=PYTHON)
    envpin("export", "lock", "--format", "pylock", "--out", "pylock.toml")
    new_venv()
    subprocess.run([find_uv_bin(), "pip", "install", "-p", "env", "pip>=26.1"], check=True)
    subprocess.run([*install, "-r", "pylock.toml"], check=True)
    assert output_of(IMPORTS) == "0.6.2"


@needs("unshare")
def test_a_download_installs_with_no_network(lock, envpin):
    apart = ["unshare", "--net", *["--map-root-user"] * bool(os.getuid())]
    if subprocess.run([*apart, "true"]).returncode:
        pytest.skip("cannot make a network namespace")
    lock(WITH_AN_SDIST, python=PYTHON)
    envpin("download", "lock", "saved")
    sync = ["sync", "lock", "--venv", "env", "--from", "saved", "--cache-dir", "empty"]
    subprocess.run([*apart, sys.executable, "-m", "envpin", *sync], check=True)
    assert output_of(IMPORTS) == "0.6.2"


@needs("micromamba")
def test_micromamba_installs_the_explicit_list(lock, envpin):
    lock("six\n", python="3.9")
    envpin("export", "lock", "--format", "conda-explicit", "--out", "explicit.txt")
    create = ["micromamba", "create", "-y", "-p", Path("env").absolute(), "-f", "explicit.txt"]
    subprocess.run(create, check=True)
    assert output_of("import pip, sys; print(sys.version[:3])") == "3.9"


@needs("buildah")
def test_an_image_takes_local_sources_and_keeps_no_secret(
    stack, make_index, envpin, monkeypatch, tmp_path
):
    if subprocess.run(["buildah", "inspect", "python:3.10-slim-bookworm"]).returncode:
        pytest.skip("needs the base image")
    monkeypatch.setenv("BUILDAH_ISOLATION", "chroot")  # so that the build reaches loopback
    monkeypatch.setenv("TOKEN", "hunter2")
    private, login = make_index(), f"Basic {base64.b64encode(b'me:hunter2').decode()}"
    private.fault = lambda asked: (
        asked.headers.get("Authorization") != login and not asked.reply(401)
    )
    url, build = private.url.replace("//", "//me:${TOKEN}@"), (stack.maker(),)
    repository = Origin("git", "../repo", commit=committed(source_tree(tmp_path / "repo", "g")))
    digest = folder_digest(source_tree(tmp_path / "my lib", "m"))
    smoke = """
import g, m, os, secret, shutil, subprocess
assert os.getuid() and not shutil.which("gcc") and os.environ["MODE"] == "$(id) \\\\"
assert subprocess.call(["grep", "-rq", "hunter2", "/opt/venv"]) == 1
"""
    stack.lock(
        Package("g", "1.0", origin=repository, build=build),
        Package("m", "1.0", origin=Origin("path", "../my lib", sha256=digest), build=build),
        Stack(private).wheel("secret", index=url),
        indexes=Indexes(extra_urls=(url,)),
        system=System(env={"MODE": "$(id) \\"}),
        smoke=smoke,
        python="3.10",
    )
    envpin("verify", "lock", "--via", "docker")
