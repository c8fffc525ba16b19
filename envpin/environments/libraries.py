"""Finds the shared libraries that installed extensions ask for, and that nothing here has."""

from __future__ import annotations

import re
import shlex
import subprocess
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from envpin.environments.process import isolated_variables
from envpin.environments.venv import Venv
from envpin.knowledge.native import conda_package_for
from envpin.model.finding import Finding

_SHARED_OBJECT = re.compile(r"([^\s:,\"]+\.so(?:\.[\d.]+)?),")
# Loaded only on request, and passed over if they cannot be.
_OPTIONAL = re.compile(r"/(plugins|qml|tests?)/|tbbpool|omppool")
_OF_A_GPU_OR_PYTHON = re.compile(r"lib(cu|nv|nccl|amdhip|hip|roc|python)")
_AT_ONCE = 400  # Linux limits the length of one variable


def missing_libraries(venv: Venv, names: Collection[str]) -> Iterator[Finding]:
    """Yield a finding for each named distribution that lacks a library. It needs glibc."""
    objects = {name: _shared_objects(at / "RECORD") for name, at in venv.metadata_folders().items()}
    bundled = {path.rpartition("/")[2] for paths in objects.values() for path in paths}
    loaded = {
        name: [path for path in objects[name] if not _OPTIONAL.search(path)]
        for name in sorted(objects.keys() & names)
    }
    absent = _not_found([path for paths in loaded.values() for path in paths], venv) - bundled
    for name, paths in loaded.items() if absent else ():
        if missing := sorted(_not_found(paths, venv) & absent):
            yield _finding(name, missing)


def _shared_objects(record: Path) -> list[str]:
    lines = record.read_text("utf-8", errors="replace").splitlines()
    return [found[1] for line in lines if ".so" in line and (found := _SHARED_OBJECT.match(line))]


def _not_found(paths: Sequence[str], venv: Venv) -> set[str]:
    """Return the libraries that glibc's loader cannot find. As under `ldd`, none of them runs."""
    found = set()
    for start in range(0, len(paths), _AT_ONCE):
        preload = ":".join(f"./{path}" for path in paths[start : start + _AT_ONCE])
        listed = subprocess.run(
            [venv.python, "-S", "-c", ""],
            cwd=venv.site_packages,
            env=isolated_variables() | {"LD_TRACE_LOADED_OBJECTS": "1", "LD_PRELOAD": preload},
            capture_output=True,
            text=True,
            errors="replace",
        )
        found |= set(re.findall(r"(\S+) => not found", listed.stdout))
    return {name for name in found if not _OF_A_GPU_OR_PYTHON.match(name)}


def _finding(name: str, missing: Collection[str]) -> Finding:
    """Report missing libraries. One that no table knows is usually optional, and gets a note."""
    message = f"{name} asks for {', '.join(missing)}, which this machine lacks"
    specs = sorted({conda_package_for("library", each) for each in missing} - {""})
    if not specs:
        return Finding("missing-library", "note", message, (name,))
    flags = " ".join(f"--conda {shlex.quote(spec)}" for spec in specs)
    return Finding("missing-library", "warning", message, (name,), f"lock again with {flags}")
