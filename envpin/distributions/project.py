"""A source tree's declaration files, each read once."""

from __future__ import annotations

import configparser
import re
import tomllib
from functools import cached_property
from typing import Any

from envpin.distributions.core import read_headers
from envpin.distributions.declared import Config, parse_config
from envpin.distributions.files import SourceTree, read_text, table
from envpin.distributions.setup_py.reading import SetupReading, read_setup_py
from envpin.model.names import normalise


def strings(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


class SourceProject:
    def __init__(self, tree: SourceTree, name: str = "") -> None:
        self.tree = tree
        self.paths = frozenset(tree.paths)
        self._given_name = name

    @cached_property
    def headers(self) -> dict[str, list[str]]:
        return read_headers(self.tree.read("PKG-INFO") or b"")

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        try:
            return tomllib.loads(read_text(self.tree, "pyproject.toml") or "")
        except (ValueError, RecursionError):
            return {}

    @cached_property
    def config(self) -> Config:
        try:
            return parse_config(read_text(self.tree, "setup.cfg") or "")
        except configparser.Error:
            return {}

    @cached_property
    def setup(self) -> SetupReading:
        return read_setup_py(self.tree) if "setup.py" in self.paths else SetupReading()

    @property
    def backend(self) -> str:
        return str(table(self.pyproject, "build-system").get("build-backend", "setuptools"))

    @property
    def has_pbr_extension(self) -> bool:
        return any(section.startswith("extension=") for section in self.config)

    def field(self, key: str) -> str:
        """Return the `name` or the `version`, from the most binding file that has it."""
        flit = table(self.pyproject, "tool", "flit", "metadata")
        stated = (
            self.headers.get(key, [""])[0],
            table(self.pyproject, "project").get(key),
            table(self.pyproject, "tool", "poetry").get(key),
            (flit.get("dist-name") or flit.get("module")) if key == "name" else None,
        )
        for value in stated:
            if value and isinstance(value, str) and value != "UNKNOWN":
                return value
        return self.setup.text(key) or self._configured(key)

    def _configured(self, key: str) -> str:
        value = self.config.get("metadata", {}).get(key, "")
        dynamic = table(self.pyproject, "tool", "setuptools", "dynamic", key)
        if value.startswith("file:") or isinstance(dynamic.get("file"), str):
            return (read_text(self.tree, dynamic.get("file") or value[5:].strip()) or "").strip()
        if value.startswith("attr:") or "attr" in dynamic:
            return self._attribute(str(dynamic.get("attr") or value[5:]).strip())
        return value or (self._version_in_code() if key == "version" else "")

    def _version_in_code(self) -> str:
        """Return the version that flit, Hatch or PDM is told to read from a module."""
        tool = table(self.pyproject, "tool")
        path = table(tool, "hatch", "version").get("path") or table(tool, "pdm", "version").get(
            "path"
        )
        if isinstance(path, str):
            return self._assigned([path], "(?:__version__|VERSION)")
        if not self.backend.startswith("flit"):
            return ""
        module = table(tool, "flit", "module").get("name") or table(tool, "flit", "metadata").get(
            "module"
        )
        return self._attribute(f"{module or self.name.replace('-', '_')}.__version__")

    def _attribute(self, dotted: str) -> str:
        *modules, name = dotted.split(".")
        stems = [prefix + "/".join(modules) for prefix in ("", "src/")]
        paths = [stem + end for stem in stems for end in (".py", "/__init__.py")]
        return self._assigned(paths, re.escape(name))

    def _assigned(self, paths: list[str], name: str) -> str:
        """Return the first text that is assigned to a name, which is a pattern, in these files."""
        pattern = rf"""^{name}\b[^=\n]*= *['"]([^'"\n]+)"""
        for path in paths:
            if found := re.search(pattern, read_text(self.tree, path) or "", re.MULTILINE):
                return found[1]
        return ""

    @cached_property
    def name(self) -> str:
        return normalise(self._given_name or self.field("name"))

    @cached_property
    def egg_info(self) -> str:
        """Return the project's own egg-info folder; vendored projects may have others."""
        folders = {path.rpartition("/")[0] for path in self.paths if ".egg-info/" in path}
        own = [
            folder
            for folder in folders
            if normalise(folder.rpartition("/")[2].removesuffix(".egg-info")) == self.name
        ]
        return min(own, key=lambda folder: (folder.count("/"), folder), default="")

    def egg_file(self, name: str) -> str | None:
        return read_text(self.tree, f"{self.egg_info}/{name}") if self.egg_info else None
