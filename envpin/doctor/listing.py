"""What a paste says is installed: `pip list`, `pip freeze`, `conda list` or pip's own log."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from envpin.knowledge import conda_names
from envpin.model.names import normalise
from envpin.model.pythons import PYTHONS

_VERSION = r"\d+\.\d[\w.+]{0,40}"
_CONDA_BUILD = r"(?:pypi_0|<pip>|py_\d+|\d+|(?=\w*\d)\w+_\w+|py[\w]+\d)(?![\w.=-])"
_ENTRY = re.compile(
    r"(?<![\w./-])(?P<name>[A-Za-z][\w.-]{0,80})"
    rf"(?:[ \t]*={{1,3}}[ \t]*|[ \t|]+\(?)(?P<version>{_VERSION})\)?"
    rf"(?:[ \t=]+(?P<build>{_CONDA_BUILD})(?:[ \t]+[a-z][\w-]*(?![\w.-]|[ \t]+\d+\.))?)?"
)
_INSTALL_LOG = re.compile(rf"Successfully installed((?:\s+[\w.-]{{1,80}}-{_VERSION})+)")
_BORDER = " \t|`*-,"
_PYTHON = re.compile(
    r"/python ?([23])\.?(\d\d?)\b|\bpython(?: version)?[ \t:=]+([23])\.(\d\d?)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class PackageList:
    versions: dict[str, str] = field(default_factory=dict)
    from_conda: frozenset[str] = frozenset()  # installed by conda, not by pip
    python: str = ""  # X.Y
    platform: str = "linux-x86_64"


def read_listing(text: str) -> PackageList:
    """Read the versions in `cleaned` text. A name that is given two is left out."""
    seen: dict[str, set[str]] = defaultdict(set)
    from_conda = set()
    for entry in _listed_entries(text):
        name = normalise(entry["name"])
        if entry["build"] and entry["build"] not in ("pypi_0", "<pip>"):
            name = conda_names.RENAMED.get(name, name)
            from_conda.add(name)
        seen[name].add(entry["version"].rstrip("."))
    for log in _INSTALL_LOG.findall(text):
        for name, _, version in (item.rpartition("-") for item in log.split()):
            seen[normalise(name)] = {version.rstrip(".")}
    seen.pop("python", None)
    versions = {name: min(found) for name, found in sorted(seen.items()) if len(found) == 1}
    pythons = [".".join(filter(None, found)) for found in _PYTHON.findall(text)]
    on_windows = re.search(r"\b[A-Za-z]:/\w", text) or "pywin32" in versions
    return PackageList(
        versions,
        frozenset(from_conda),
        next((python for python in pythons if python in PYTHONS), ""),
        "windows-x86_64" if on_windows else "linux-x86_64",
    )


def _listed_entries(text: str) -> Iterator[re.Match[str]]:
    """Yield entries that fill a line or stand side by side. One in a sentence may be a wish."""
    for line in text.split("\n"):
        runs: list[list[re.Match[str]]] = []
        for entry in _ENTRY.finditer(line):
            if runs and not line[runs[-1][-1].end() : entry.start()].strip(_BORDER):
                runs[-1].append(entry)
            else:
                runs.append([entry])
        for run in runs:
            if len(run) > 1:
                yield from run
            elif len(runs) == 1 and not line[: run[0].start()].strip(_BORDER):
                rest = line[run[0].end() :].strip(_BORDER)
                if not rest or rest[0] in "#;/":
                    yield run[0]
