"""Tells from a project's files whether it must be built before it can be imported in place."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from envpin.distributions.files import read_text, table
from envpin.distributions.layout import PACKAGING, Layout
from envpin.distributions.project import SourceProject, strings
from envpin.distributions.setup_py.values import UNKNOWN, Namespace, is_unknown
from envpin.distributions.shipped import shipped_files
from envpin.distributions.syntax import parse
from envpin.model.lock import OwnBuild
from envpin.model.release import Metadata

_NATIVE = re.compile(r"\.(c|cc|cpp|cxx|pyx|pyx\.\w+|f|for|f\d\d|rs|cu)$", re.IGNORECASE)
_FORTRAN = re.compile(r"\.(f|for|f\d\d|pyf)$", re.IGNORECASE)
_ASIDE = re.compile(r"(^|/)(docs?|examples?|demos?|tests?|benchmarks?)/", re.IGNORECASE)
_EXTENSIONS = ("ext_modules", "rust_extensions", "cffi_modules", "libraries", "configuration")
_RUNS_COMPILER = re.compile(
    r"""["'](c?make|gcc|g\+\+|gfortran|meson|cargo)[ "']|build_(ext|clib)"""
)
_VERSION_FILE = re.compile(r"\b(\w*version\w*)\.py\b", re.IGNORECASE)
_ASKS_GIT = re.compile(
    r"use_scm_version|setuptools[_-]scm|versioneer|\bpbr\b|-versioning|\bdescribe\b.*--"
)


class BuildNeed(NamedTuple):
    build: OwnBuild = ""
    compiles: bool = False
    has_fortran: bool = False
    has_cython: bool = False


def build_need(
    project: SourceProject, folder: Path, metadata: Metadata, layout: Layout
) -> BuildNeed:
    """Say what building would add to a package's own files, and whether it runs without that."""
    if "setup.py" not in project.paths and "build-system" not in project.pyproject:
        return BuildNeed()
    text = "\n".join(read_text(project.tree, name) or "" for name in PACKAGING)
    keywords = project.setup.keywords
    native = [path for path in project.paths if _NATIVE.search(path) and not _ASIDE.search(path)]
    is_declared = any(keywords.get(key) for key in _EXTENSIONS) or project.has_pbr_extension
    is_certain = (
        (metadata.needs_compiler and (is_declared or "setup.py" not in project.paths))
        or "skbuild" in metadata.setup_needs
        or "ext-modules" in table(project.pyproject, "tool", "setuptools")
    )
    has_hook = _has_hook(project)
    may_compile = is_declared or has_hook or _RUNS_COMPILER.search(text)
    compiles = is_certain or metadata.needs_compiler or bool(native and may_compile)
    versions = _version_modules(text, folder, layout)
    if compiles:
        stems = (path.rpartition("/")[2].partition(".")[0] for path in native if ".pyx" in path)
        guarded = _guards(project, layout, {*stems, *_extension_names(project)})
        # No lock has a CUDA compiler, and such a project often runs on a CPU without it.
        has_gpu_code = any(path.endswith(".cu") for path in native)
        is_needed = is_certain and guarded != {True} and not has_gpu_code
    else:
        is_needed = False
    build: OwnBuild = ""
    if is_needed or False in _guards(project, layout, versions):
        build = "required"
    elif compiles or versions or has_hook or layout.missing:
        build = "optional"
    elif layout.modules and (_ASKS_GIT.search(text) or _computes_metadata(project)):
        build = "metadata"
    has_fortran = compiles and any(map(_FORTRAN.search, native))
    return BuildNeed(build, compiles, has_fortran, compiles and any(".pyx" in p for p in native))


def untranslated(project: SourceProject) -> list[tuple[str, str]]:
    """Return each Cython source with the C file that the packaging names, but does not make."""
    text = "\n".join(read_text(project.tree, name) or "" for name in PACKAGING)
    stems = sorted(path.removesuffix(".pyx") for path in project.paths if path.endswith(".pyx"))
    return [
        (f"{stem}.pyx", stem + suffix)
        for stem in (() if "cython" in text.lower() else stems)
        for suffix in (".c", ".cpp")
        if stem + suffix not in project.paths
        and re.search(rf"\b{re.escape(stem.rpartition('/')[2] + suffix)}\b", text)
    ]


def _has_hook(project: SourceProject) -> bool:
    """Tell whether a backend other than setuptools is told to run code of the project's."""
    tool = table(project.pyproject, "tool")
    hatch = table(tool, "hatch", "build")
    hooks = {*table(hatch, "hooks"), *table(hatch, "targets", "wheel", "hooks")}
    return bool(hooks - {"vcs"} or table(tool, "poetry").get("build")) or (
        "pdm_build.py" in project.paths
    )


def _version_modules(text: str, folder: Path, layout: Layout) -> set[str]:
    """Return the version modules that the packaging names, and that a clone does not have."""
    if not (named := set(_VERSION_FILE.findall(text)) - {"versioneer"}):
        return set()
    tops = tuple({path.rpartition("/")[0] for path in layout.modules.values()})
    shipped = (path.rpartition("/") for path in shipped_files(folder))
    return named - {name.removesuffix(".py") for home, _, name in shipped if home in (*tops, "")}


def _computes_metadata(project: SourceProject) -> bool:
    """Tell whether the version or the entry points are known only to code that runs."""
    keywords, declared = project.setup.keywords, table(project.pyproject, "project")
    is_stated = (
        "version" in keywords
        or "version" in strings(declared.get("dynamic"))
        or "version" in project.config.get("metadata", {})
        or ("setup.py" in project.paths and not project.name)
        or UNKNOWN in keywords
    )
    return (is_stated and not project.field("version")) or _has_unknown(
        keywords.get("entry_points")
    )


def _has_unknown(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_has_unknown, value.items() if isinstance(value, dict) else value))
    return is_unknown(value)


def _extension_names(project: SourceProject) -> Iterator[str]:
    extensions = project.setup.keywords.get("ext_modules")
    for each in extensions if isinstance(extensions, list) else ():
        if isinstance(each, Namespace):
            names = strings([each.names.get("name"), *each.names.get("<arguments>", ())[:1]])
            yield from (re.split(r"[./]", name)[-1] for name in names)


def _guards(project: SourceProject, layout: Layout, names: Collection[str]) -> set[bool]:
    """Return, of the package's imports of these modules, whether each is under a `try`."""
    found: set[bool] = set()
    if not names:
        return found
    mention = re.compile(rf"(?m)^\s*(from|import) .*\b({'|'.join(map(re.escape, names))})\b")
    for path in (path for path in layout.modules.values() if not _ASIDE.search(path)):
        text = read_text(project.tree, path) or ""
        if mention.search(text) and (tree := parse(text)[0]):
            tried = {
                n for each in ast.walk(tree) if isinstance(each, ast.Try) for n in ast.walk(each)
            }
            for node in ast.walk(tree):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    dotted = [getattr(node, "module", "") or "", *(a.name for a in node.names)]
                    if any(each.rpartition(".")[2] in names for each in dotted):
                        found.add(node in tried)
        if False in found:
            break
    return found
