"""Naming the conda package for what a build or an extension does not find."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from envpin.failures.logs import missing_in


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="builds an ELF file")
def test_a_library_that_an_extension_asks_for_is_named(stack, envpin):
    Path("empty.c").touch()
    names = ["libgfortran.so.3", "libbundled.so.1", "libodd.so.9"]
    for name in names:
        subprocess.check_call(["cc", "-shared", f"-Wl,-soname,{name}", "empty.c", "-o", name])
    subprocess.check_call(["cc", "-shared", "-Wl,--no-as-needed", *names, "-o", "fast.so"])
    files = {f"a/{name}": Path(name).read_bytes() for name in ("fast.so", "libbundled.so.1")}
    stack.lock(stack.wheel("a", files=files))
    (finding,) = json.loads(envpin("sync", "lock", "--venv", "env", "--json").stdout)["findings"]
    assert (
        finding["message"] == "a asks for libgfortran.so.3, libodd.so.9, which this machine lacks"
    )
    assert finding["hint"] == "lock again with --conda libgfortran=3"


@pytest.mark.parametrize(
    ("log", "flags"),
    [
        ("a.c:1:10: fatal error: gmp.h: No such file or directory", "--conda gmp"),
        ("ld: cannot find -lsndfile: No such file or directory", "--conda libsndfile"),
        ("error: command 'swig' failed: No such file or directory", "--conda 'swig<4.2'"),
        ("unable to execute 'gcc': No such file or directory", "--native always"),
        ("Error: pg_config executable not found.", "--conda libpq"),
        ("No package 'cairo' found", "--conda cairo"),
        ("Package 'cairo', required by 'virtual:world', not found", "--conda cairo"),
        ("/bin/sh: 1: swig: not found", "--conda 'swig<4.2'"),
        ("a.c:1:10: fatal error: mine.h: No such file or directory", ""),
    ],
)
def test_what_a_failed_build_lacks(log, flags):
    assert missing_in(log) == flags
