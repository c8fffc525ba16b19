"""Finds the shared libraries that installed extensions ask for, and that nothing here has."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from envpin.base.cache import Cache
from envpin.environments.venv import Venv
from envpin.knowledge.native import conda_package_for
from envpin.model.finding import Finding

_SHARED_OBJECT = re.compile(r"\.so(\.[\d.]+)?$")
# Loaded only on request, and passed over if they cannot be.
_OPTIONAL = re.compile(r"/(plugins|qml|tests?)/|tbbpool|omppool")
_OF_A_GPU_OR_PYTHON = re.compile(r"lib(cu|nv|nccl|amdhip|hip|roc|python)")


def missing_libraries(
    venv: Venv, wheels: Mapping[str, Path], recipes: Mapping[str, str], cache: Cache
) -> Iterator[Finding]:
    """`wheels` were just installed, and `recipes` has all that are. Linux only."""
    lists = {}
    for name, recipe in recipes.items():
        lists[name] = cache.load("libraries", recipe)
        if lists[name] is None and name in wheels:
            lists[name] = _read(wheels[name], venv)
            cache.store("libraries", recipe, lists[name])
    bundled = {library for found in lists.values() if found for library in found[1]}
    if not (host := _on_this_machine(venv)):
        return
    for name in sorted(wheels):
        absent = set(lists[name][0]) - bundled - host
        if missing := sorted(each for each in absent if not _OF_A_GPU_OR_PYTHON.match(each)):
            yield _finding(name, missing)


def _read(wheel: Path, venv: Venv) -> tuple[list[str], list[str]]:
    """The libraries that its files ask for, and those that they are."""
    import zipfile

    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    with zipfile.ZipFile(wheel) as archive:
        paths = list(filter(_SHARED_OBJECT.search, archive.namelist()))
    needed, own = set(), {path.rpartition("/")[2] for path in paths}
    for path in (each for each in paths if not _OPTIONAL.search(each)):
        try:
            with open(venv.site_packages / re.sub(r"^[^/]+\.data/\w+/", "", path), "rb") as file:
                for segment in ELFFile(file).iter_segments("PT_DYNAMIC"):
                    dynamic: Any = segment
                    needed |= {tag.needed for tag in dynamic.iter_tags("DT_NEEDED")}
                    own |= {tag.soname for tag in dynamic.iter_tags("DT_SONAME")}
        except (OSError, ELFError):
            continue  # it lies outside site-packages, or is for another system
    return sorted(needed), sorted(own)


def _on_this_machine(venv: Venv) -> set[str]:
    """Empty if the loader has no list of its own to show."""
    ldconfig = shutil.which("ldconfig", path=f"/sbin:/usr/sbin:{os.environ.get('PATH', '')}")
    listed = subprocess.run([ldconfig, "-p"], capture_output=True, text=True) if ldconfig else None
    found = set(re.findall(r"(?m)^\s+(\S+)", listed.stdout if listed else ""))
    folders = [f"{venv.root}/lib", *os.environ.get("LD_LIBRARY_PATH", "").split(":")]
    return found and found.union(*(os.listdir(f) for f in folders if os.path.isdir(f)))


def _finding(name: str, missing: Collection[str]) -> Finding:
    """A library that no table knows is usually for one optional part."""
    message = f"{name} asks for {', '.join(missing)}, which this machine lacks"
    specs = sorted({conda_package_for("library", each) for each in missing} - {""})
    if not specs:
        return Finding("missing-library", "note", message, (name,))
    flags = " ".join(f"--conda {shlex.quote(spec)}" for spec in specs)
    return Finding("missing-library", "warning", message, (name,), f"lock again with {flags}")
