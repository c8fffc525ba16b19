"""Locks of packages on the loopback index, for the running Python and this machine."""

import subprocess
import sys
from pathlib import Path

from envpin.lockfile import store
from envpin.model.lock import File, Package
from envpin.model.places import Indexes
from envpin.model.platforms import host_platform
from envpin.outputs.folder import render
from tests.outputs.locks import lock_of, resolution
from tests.support.programs import needs

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

# A whole build backend, so that no test needs setuptools. It records its version in the wheel.
BACKEND = """\
import os, zipfile

def build_wheel(output, config_settings=None, metadata_directory=None):
    exec(open("build.py").read())
    metadata = open("PKG-INFO").read()
    fields = dict(line.split(": ", 1) for line in metadata.splitlines())
    stem = fields["Name"] + "-" + fields["Version"]
    files = {fields["Name"] + ".py": "built_by = %r" % VERSION}
    files[stem + ".dist-info/METADATA"] = metadata
    files[stem + ".dist-info/WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n"
    files[stem + ".dist-info/RECORD"] = ""
    files[stem + ".dist-info/RECORD"] = "".join(path + ",,\\n" for path in files)
    name = stem + "-py2.py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(output, name), "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    return name
"""
PYPROJECT = '[build-system]\nrequires = ["maker"]\nbuild-backend = "maker"\n'


class Stack:
    def __init__(self, index):
        self.index = index

    def wheel(self, name, version="1.0", requires=(), files=None, entry_points="", **fields):
        entry = self.index.wheel(name, version, requires, files=files, entry_points=entry_points)
        return Package(name, version, (locked_file(entry),), **fields)

    def maker(self, version="1.0"):
        return self.wheel("maker", version, files={"maker.py": f"VERSION = {version!r}\n{BACKEND}"})

    def sdist(self, name, build, requires=(), script="", **fields):
        files = {"pyproject.toml": PYPROJECT, "build.py": script}
        entry = self.index.sdist(name, "1.0", requires, files=files)
        return Package(name, "1.0", (locked_file(entry),), build=tuple(build), **fields)

    def lock(self, *packages, smoke="", findings=(), indexes=None, **more):
        more = {"python": PYTHON, "platform": host_platform(), "pip": None, **more}
        lock = lock_of(
            resolution(*packages, **more),
            smoke=smoke,
            findings=findings,
            indexes=indexes or Indexes(),
        )
        return store.write(Path("lock").absolute(), lock, render)[0]


def locked_file(entry):
    return File(entry["filename"], entry["hashes"]["sha256"], entry["size"])


def source_tree(folder, name, requires=""):
    folder.mkdir(parents=True)
    (folder / "pyproject.toml").write_text(PYPROJECT)
    (folder / "build.py").write_text("")
    (folder / "PKG-INFO").write_text(
        f"Metadata-Version: 2.2\nName: {name}\nVersion: 1.0\n{requires}"
    )
    return folder


def committed(folder):
    """Makes the folder a git repository, and returns its commit."""
    needs("git")
    git = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@t.test"]
    for arguments in ("init -q", "add .", "commit -qm first"):
        subprocess.run([*git, *arguments.split()], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def output_of(code, venv="env"):
    python = Path(venv, "Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    done = subprocess.run([python, "-c", code], capture_output=True, text=True)
    assert "Error processing line" not in done.stderr  # of a .pth file
    return (done.stdout or done.stderr).strip().splitlines()[-1]


def held(venv="env"):
    return sorted(path.stem for path in Path(venv).glob("[lL]ib/**/site-packages/*.dist-info"))
