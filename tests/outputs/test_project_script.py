"""The script with which an image takes in the project, run here as the Dockerfile runs it."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from envpin.model.lock import OwnPackage, OwnProject, RecordedTest
from envpin.outputs.folder import render
from envpin.outputs.project import shipped
from envpin.outputs.scripts.project import select
from tests.environments.stack import committed
from tests.outputs.locks import TOOLS, lock_of, resolution
from tests.sources.sources import write
from tests.support.programs import needs

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it runs in Linux images")
FILES = [
    *("a.log", "keep.log", "#hash", "!bang", "space ", "é.dat", "top", "x1", "xa", "a.b", "aXb"),
    *("d/top", "d/a.log", "d/e/f/deep", "d/e/out/x", "d/local", "out", "data/raw", "data/kept"),
    *("doc/x.txt", "doc/sub/x.txt", "n/build/keep.log", "m/deep"),
]
RULES = [
    "*.log\n!keep.log\nbuild/",
    "/top\nout/\n\\#hash\n\\!bang\nspace\\ \n#a.b",
    "d/**/deep\n**/sub\né.*",
    "data/*\n!data/kept\ndoc/*.txt  \r\na.b",
    "data/\n!data/kept\nx[0-9]\nd/**\n[",
    "*\n!*/\n!*.txt\n!x[![:digit:]]\n!a?b",
]


def git(*words):
    return subprocess.check_output(["git", "-C", "project", *words]).decode()


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("index_version", ["2", "4"])
def test_it_ignores_what_git_ignores(rules, index_version):
    needs("git")
    write({**dict.fromkeys(FILES, ""), ".gitignore": rules, "d/.gitignore": "/local"}, "project")
    git("init", "-q")
    write({".git/info/exclude": "m/"}, "project")
    git("add", "-f", "data/raw", "d/a.log")
    git("add", "-fN", "xa")
    git("update-index", "--index-version", index_version)
    listed = git("ls-files", "-zco", "--exclude-standard").split("\0")[:-1]
    assert select("project")[0] == sorted(listed)


def test_secrets_environments_and_links_that_leave_stay_out_with_no_git():
    key = "-----BEGIN RSA PRIVATE KEY-----\nabc"
    kept = {".env.example": "", "env/__init__.py": "", "tests/server.pem": key, "lib/a.py": ""}
    secret = {".env": "", "a/.env.local": "", "a/prod.env": "", ".netrc": "", "deploy": key}
    secret |= {"credentials.json": "", "sa.json": json.dumps({"private_key": key})}
    litter = [".venv/pyvenv.cfg", "old/bin/activate", "locks/a/envpin.lock", "a.pyc", "a/fast.so"]
    write({**kept, **secret, **dict.fromkeys(litter, ""), "../outside": ""}, "project")
    write({"a/.envpin-built.json": '{"fast.so": []}'}, "project")
    for name, target in {"in": "lib", "out": "../outside", "lib/up": "../.."}.items():
        Path("project", name).symlink_to(target)
    paths, withheld = select("project")
    assert (paths, {*withheld}) == (sorted([*kept, "in"]), {*secret, "out", "lib/up"})


def lock_with(project=None, folder=None, command=("pytest",), packages=(), roots=(".",)):
    lock = lock_of(resolution(project_build=TOOLS))
    test = RecordedTest(command, folder) if folder else None
    request = replace(lock.request, options=replace(lock.request.options, test=test))
    own = OwnProject(project, roots, packages=packages) if project else None
    return replace(lock, request=request, project=own)


def built(lock, home, **variables):
    """Run the build as an image does, and return the files of its copy of the project."""
    write(render(lock), home)
    root = os.path.normpath(Path(home, shipped(lock).root).absolute())
    command = [sys.executable, f"{home}/install/project.py", "build", root, os.path.abspath("out")]
    subprocess.run(command, check=True, env=os.environ | variables)
    tree = Path("out/project")
    return sorted(str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("home", "project", "folder", "files", "start"),
    [
        ("w/p/lock", "..", "..", ["a.py", "t/b.py"], "."),
        ("w/lock", "../p", "../p/t", ["a.py", "t/b.py"], "t"),
        ("w/p/t/lock", "../..", "..", ["a.py", "t/b.py"], "t"),
        ("w/p/lock", "..", "../..", ["helper.py", "p/a.py", "p/t/b.py", "run.py"], "."),
        ("w/p/lock", None, "..", ["a.py", "t/b.py"], "."),
        ("w/lock", None, "..", ["helper.py", "run.py"], "."),
    ],
)
def test_the_lock_and_the_test_may_lie_inside_or_outside(home, project, folder, files, start):
    others = ["run.py", "helper.py", "taxes.pdf", ".bashrc", f"../{home}/envpin.lock"]
    write(dict.fromkeys(["p/a.py", "p/t/b.py", "p/mine é", *others], ""), "w")
    lock = lock_with(project, folder, ("python", "run.py"))
    assert built(lock, home, IGNORED='"mine \\303\\251"\np/mine é') == files
    assert json.loads(Path("out/envpin/project.json").read_text())["folder"] == start


SETUP = """
import subprocess
from setuptools import Extension, setup
setup(name="kit", version=subprocess.getoutput("git describe --tags --dirty"),
      packages=["kit"], package_dir={"kit": "source"}, ext_modules=[Extension("kit.c", ["c.c"])],
      install_requires=["left-out"], entry_points={"console_scripts": ["kit = kit:main"]})
"""
C = """#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "c", NULL, -1, NULL};
PyMODINIT_FUNC PyInit_c(void) { return PyModule_Create(&module); }
"""
MAIN = """
from importlib.metadata import requires, version
from . import c
def main():
    print(version("kit"), requires("kit"))
"""


def test_the_project_is_built_with_its_history_and_linked_with_its_scripts():
    needs("cc")
    files = {"setup.py": SETUP, "c.c": C, "source/__init__.py": MAIN, ".env": "SECRET"}
    write(files, "project")
    committed(Path("project"))
    git("tag", "2.5")
    package = OwnPackage(".", "kit", "required", compiles=True)
    found = built(lock_with("../project", packages=(package,), roots=()), "lock")
    assert [path.split(".")[0] for path in found] == ["c", "setup", "source/__init__", "source/c"]
    assert [path.suffix for path in Path("out/envpin/built/source").iterdir()] == [".so"]
    assert git("status", "--porcelain") == ""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    write({"only-pip/README": ""})
    Path("only-pip/pip").symlink_to(Path(pytest.importorskip("pip").__file__).parent)
    link = ["env/bin/python", "out/envpin/project.py", "link"]
    subprocess.run(link, check=True, env={"PYTHONPATH": os.path.abspath("only-pip")})
    assert subprocess.check_output(["env/bin/kit"], text=True) == "2.5 None\n"


def test_a_needed_build_that_fails_stops_the_image():
    write({"setup.py": "raise SystemExit(1)"}, "project")
    with pytest.raises(subprocess.CalledProcessError):
        built(lock_with("../project", packages=(OwnPackage(".", "kit", "required"),)), "lock")
