"""The libraries and tools that a build script names, for a package that no rule knows."""

from __future__ import annotations

import re

from envpin.knowledge.native import COMPILER, conda_package_for
from envpin.model.native import NativeNeed

_COMMENT = re.compile(r"(?m)^\s*#.*")
_LIBRARIES = re.compile(r"(?i)(?:libraries|libs)\W{0,3}\s*(?:\+?=|:|\.\w+\()\s*\[?([^\]\n]{0,500})")
_STRING = re.compile(r"""["']([\w.+-]+)["']""")
_HEADER = re.compile(r"""["']([\w/-]+\.h)["']""")
# Run by name. `-config` programs come with a library, which is needed afterwards too.
_TOOL = re.compile(r"""[(\[]\s*["'](swig|cmake|cargo|gfortran|[\w-]+[-_]config)[ "']""")
_MESON = re.compile(r"\bdependency\(\s*'([\w.+-]+)'")
_BY_SUFFIX = {r"\.i": "swig", r"\.f(90)?": "gfortran"}
_WITH_EVERY_PYTHON = ("z", "crypt", "stdc++", "gomp", "ncurses", "omp", "iomp5")


def needs_named_in(script: str, name: str) -> list[NativeNeed]:
    """Return what a build script names, as needs of the package `name`."""
    script = _COMMENT.sub("", script)
    listed = {each for text in _LIBRARIES.findall(script) for each in _STRING.findall(text)}
    libraries = [conda_package_for("library", each) for each in listed - {*_WITH_EVERY_PYTHON}]
    tools = set(_TOOL.findall(script))
    tools |= {tool for end, tool in _BY_SUFFIX.items() if re.search(rf"""\w{end}["']""", script)}
    tools |= {"cargo"} if "RustExtension" in script else set()
    of_libraries = {tool for tool in tools if tool.endswith("config") and tool != "pkg-config"}
    libraries += [conda_package_for("program", tool) for tool in of_libraries]
    libraries += [conda_package_for("header", each) for each in _HEADER.findall(script)]
    if "pkg-config" in tools:
        libraries += [conda_package_for("pkg-config", each) for each in _STRING.findall(script)]
    libraries += [conda_package_for("pkg-config", each) for each in _MESON.findall(script)]
    to_build = [conda_package_for("program", tool) for tool in tools - of_libraries]
    to_build += ["zlib"] if "z" in listed else []
    return [
        *(NativeNeed(spec, name) for spec in sorted(set(libraries) - {""})),
        *(NativeNeed(spec, name, "build") for spec in sorted(set(to_build) - {"", COMPILER})),
    ]
