"""pip's own judgement of the committed locks, for platforms that this machine cannot run."""

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from envpin.lockfile import store
from envpin.model.names import name_of
from envpin.sources.profile import builtin_names

pytestmark = pytest.mark.live

LOCKS = Path(__file__).parents[2] / "locks"
GLIBCS = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(5, 29))]
PIP_PLATFORMS = {
    "linux-x86_64": [f"{glibc}_x86_64" for glibc in GLIBCS],
    "linux-aarch64": [f"{glibc}_aarch64" for glibc in GLIBCS],
    "macos-x86_64": ["macosx_12_0_x86_64"],
    "macos-arm64": ["macosx_12_0_arm64"],
    "windows-x86_64": ["win_amd64"],
}


@pytest.mark.parametrize("name", builtin_names())
def test_pip_fetches_every_wheel_by_hash(name, envpin):
    for resolution in store.read(LOCKS / name).lock.resolutions:
        target = resolution.target
        wheels = {p.name: p for p in resolution.packages if not p.from_source}
        flags = ("--format", "requirements", "--platform", target.platform)
        text = envpin("export", LOCKS / name, *flags).stdout
        entries = re.sub(r"#.*|\\\n", "", text).splitlines()
        Path("pins.txt").write_text("\n".join(e for e in entries if name_of(e) in wheels))
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "--require-hashes"]
        command += ["--no-cache-dir", "--python-version", f"{target.minor}.99", "-r", "pins.txt"]
        command += [f"--platform={tag}" for tag in PIP_PLATFORMS[target.platform]]
        if target.minor in ("3.6", "3.7"):
            command += ["--abi", f"cp{target.minor.replace('.', '')}m"]
        with TemporaryDirectory() as folder:
            subprocess.run([*command, "--dest", folder], check=True)
            arrived = set(os.listdir(folder))
        for package in wheels.values():
            assert arrived & {file.name for file in package.files}, (target, package.name)
