"""Makes a folder hold exact conda packages, with no solving, and tells how to activate it."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import rattler

from envpin.conda.waiting import wait_for
from envpin.model.errors import SurroundingsError
from envpin.model.native import CondaPackage

# The shell's own, and conda's. Not every Python has the sysconfig that the last one names.
_NOT_KEPT = ("_", "SHLVL", "PWD", "OLDPWD", "CONDA_", "PROMPT")


def install(archives: Mapping[CondaPackage, Path], prefix: Path, store: Path) -> None:
    """Unpack the archives in `store`, and clone or copy their files from there."""
    subdir = next((each.subdir for each in archives if each.subdir != "noarch"), None)
    installing = rattler.install(
        [_record(package, path) for package, path in archives.items()],
        prefix,
        cache_dir=store,
        platform=rattler.Subdir(subdir) if subdir else None,  # not this Mac's, under Rosetta
        execute_link_scripts=True,  # Graphviz, for one, finds no plugin without its own
        show_progress=False,
        config=rattler.Config.from_toml("allow-hard-links = false"),
    )
    try:
        wait_for(installing)
    except Exception as error:  # rattler's errors share no base class
        message = f"cannot install the conda packages: {error}"
        raise SurroundingsError(message, where=str(prefix)) from None


def _record(package: CondaPackage, archive: Path) -> rattler.RepoDataRecord:
    record = rattler.PackageRecord(
        package.name,
        package.version,
        rattler.BuildString(package.build),
        0,
        package.subdir,
        noarch=package.noarch or None,
        depends=list(package.depends),
        sha256=bytes.fromhex(package.sha256),
    )
    channel = rattler.Channel(package.channel_name).base_url  # a mirror's may hold a login
    return rattler.RepoDataRecord(record, package.filename, archive.as_uri(), channel)


def activation(prefix: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """Run the packages' activation scripts, and return the variables that they set."""
    folder = prefix / "etc/conda/activate.d"
    scripts = sorted(map(str, folder.glob("*.bat" if os.name == "nt" else "*.sh")))
    before = {**variables, "CONDA_PREFIX": str(prefix)}
    after = _after(scripts, before) if scripts else {}
    if shutil.which("gcc", path=prefix / "bin"):
        # An old Python's own link command is for the host's compiler. Without libm, the
        # `__log_finite` that -ffast-math calls has no version, and glibc 2.31 no longer offers it.
        for name, compiler in (("LDSHARED", "CC"), ("LDCXXSHARED", "CXX")):
            after[name] = f"{after.get(compiler, 'gcc')} -pthread -shared -lm"
        after["NPY_DISTUTILS_APPEND_FLAGS"] = "1"  # or LDFLAGS would displace its own
        # For builds that ignore CFLAGS. Python.h itself may need a header of the prefix.
        places = {"CPATH": "include", "LIBRARY_PATH": "lib", "PKG_CONFIG_PATH": "lib/pkgconfig"}
        for name, place in places.items():
            after[name] = os.pathsep.join(filter(None, [str(prefix / place), before.get(name)]))
    return {
        name: value
        for name, value in sorted(after.items())
        if value != before.get(name) and name != "PATH" and not name.startswith(_NOT_KEPT)
    }


def _after(scripts: list[str], variables: Mapping[str, str]) -> dict[str, str]:
    if sys.platform == "win32":
        calls = " & ".join(f'call "{script}" >nul' for script in scripts)
        command, end = f'cmd /d /s /c "{calls} & set"', "\n"
    else:
        program = 'for script; do . "$script" >&2; done; exec env -0'
        command, end = [shutil.which("bash") or "sh", "-c", program, "activate", *scripts], "\0"
    done = subprocess.run(
        command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    return dict(line.split("=", 1) for line in done.stdout.split(end) if "=" in line[1:])
