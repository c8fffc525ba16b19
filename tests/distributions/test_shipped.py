"""A local package is what its repository would ship."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from envpin.distributions.shipped import copy_shipped, folder_digest, shipped_files
from envpin.lockfile import store
from envpin.model.platforms import host_platform
from envpin.outputs.folder import render
from tests.environments.stack import BACKEND, PYPROJECT, PYTHON
from tests.sources.sources import commit, git, write
from tests.support.index import core_metadata
from tests.support.reports import failure, snapshot

SHIPPED = {
    ".gitignore": "*.so\nkeys.json\ndata/\n",
    "pyproject.toml": '[project]\nname = "tool"\nversion = "1"\n',
    "build/recipe.cmake": "",
    "tool/.gitignore": "/private.py\n",
    "tool/__init__.py": "",
    "tool/camera.so": "old",
    "tool/sub/private.py": "",
}
PRIVATE = dict.fromkeys(["keys.json", "data/a.csv", "tool/private.py", ".env"], "S3CRET")
LEFTOVERS = dict.fromkeys(
    ["build/lib/a.py", "tool.egg-info/PKG-INFO", "locks/a/envpin.lock", "env/pyvenv.cfg"], ""
)


@pytest.mark.parametrize("place", ["top", "subfolder", "submodule", "ignored", "no git"])
def test_the_same_files_are_shipped_wherever_the_package_lies(place):
    write({**SHIPPED, **PRIVATE, **LEFTOVERS}, "p/tool")
    if place != "no git":
        git("p", "init")
    if place in ("top", "submodule"):
        git("p/tool", "init")
    if place == "ignored":
        write({".gitignore": "tool/\n"}, "p")
    elif place != "no git":
        git("p/tool", "add", "--force", "tool/camera.so")
    if place == "submodule":
        listed = {path.removeprefix("tool/") for path in shipped_files(Path("p"))}
        assert listed >= SHIPPED.keys() and not listed & {"keys.json", "data/a.csv", ".git/config"}
    assert sorted(snapshot(copy_shipped(Path("p/tool"), Path("copy")))) == sorted(SHIPPED)
    assert folder_digest(Path("copy")) == folder_digest(Path("p/tool"))


def test_a_file_that_was_added_in_spite_of_gitignore_is_saved_and_built(index, lock, envpin):
    index.wheel("maker", "1", files={"maker.py": f"VERSION = '1'\n{BACKEND}"})
    files = {**SHIPPED, "pyproject.toml": PYPROJECT, "PKG-INFO": core_metadata("tool", "1")}
    commit("tool", {**files, "build.py": "open('keys.json')"})
    write({"keys.json": "public", "data/a.csv": "S3CRET"}, "tool")
    git("tool", "add", "--force", "keys.json")
    git("tool", "remote", "add", "origin", "https://me:S3CRET@example.invalid/tool")
    lock("./tool", "--platform", host_platform(), python=PYTHON)
    envpin("download", "lock", "tool/saved")
    assert not any(b"S3CRET" in content for content in snapshot("tool/saved").values())
    envpin("check", "lock")
    shutil.move("tool/saved", "saved")
    envpin("sync", "lock", "--from", "saved")


@pytest.mark.parametrize("name", ["camera.so", "new.so", "new.pyd", "blob.o"])
def test_a_changed_or_new_binary_makes_the_lock_stale(index, lock, envpin, name):
    write({"pyproject.toml": "[build-system]\nrequires = []\n" + SHIPPED["pyproject.toml"]}, "tool")
    write({"camera.so": "old"} if name == "camera.so" else {}, "tool")
    index.wheel("setuptools", "70"), index.wheel("wheel", "1")
    lock("./tool")
    write({name: "fixed"}, "tool")
    assert "not as it was locked" in envpin("check", "lock", status=1).output


def test_the_pin_of_an_earlier_format_still_holds(index, lock, envpin):
    index.wheel("maker", "1", files={"maker.py": f"VERSION = '1'\n{BACKEND}"})
    files = {"PKG-INFO": core_metadata("tool", "1"), "build.py": "", "pyproject.toml": PYPROJECT}
    write({**files, "camera.so": ""}, "tool")
    lock("./tool", "--platform", host_platform(), python=PYTHON)
    parts = (f"{n}\0".encode() + hashlib.sha256(t.encode()).digest() for n, t in files.items())
    stored = store.read(Path("lock")).lock
    (resolution,) = stored.resolutions
    tool = resolution.package("tool")
    origin = replace(tool.origin, sha256=hashlib.sha256(b"".join(parts)).hexdigest())
    resolution = replace(resolution, packages=(replace(tool, origin=origin),))
    earlier = replace(stored, resolutions=(resolution,))
    store.write(Path("lock"), earlier, render)
    envpin("check", "lock")
    envpin("sync", "lock")
    write({"new.py": ""}, "tool")
    envpin("check", "lock", status=1)


@pytest.mark.parametrize("out", ["tool", "tool/tool"])
def test_a_lock_may_not_lie_among_a_packages_files(index, lock, out):
    write(SHIPPED, "tool")
    assert "among the files" in failure(lock("./tool", "--out", out, status=2))


def test_a_very_deep_folder_is_walked(index, envpin):
    index.wheel("a", "1")
    write({"requirements.txt": "a"}, "p")
    folders = [Path("p", "d/" * depth) for depth in range(1, 1100)]
    for folder in folders:
        folder.mkdir()
    try:
        envpin("lock", "./p", "--python", "3.10")
    finally:
        for folder in reversed(folders):
            folder.rmdir()
