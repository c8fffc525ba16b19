"""The files that a source tree would install."""

from __future__ import annotations

import posixpath
import zlib
from fnmatch import fnmatchcase

from envpin.distributions.files import SourceTree, table
from envpin.distributions.project import SourceProject, strings
from envpin.model.release import Contents

_NOT_INSTALLED = ("test", "tests", "doc", "docs", "example", "examples", "benchmarks", "build")


def source_contents(tree: SourceTree) -> Contents:
    return contents_of(SourceProject(tree))


def contents_of(project: SourceProject) -> Contents:
    """Its Python modules. Data files and extensions are known only after a build."""
    files = {
        installed: zlib.crc32(content)
        for installed, path in sorted(_modules(project).items())
        if (content := project.tree.read(path)) is not None
    }
    return Contents(files, project.egg_file("entry_points.txt") or _entry_points(project))


def _modules(project: SourceProject) -> dict[str, str]:
    """Each module's path in site-packages, to its path in the tree."""
    keywords = project.setup.keywords
    sources = [path for path in project.paths if path.endswith(".py")]
    folders = {
        package: posixpath.normpath(folder)
        for package, folder in table(keywords, "package_dir").items()
        if isinstance(package, str) and isinstance(folder, str)
    }
    root = folders.pop("", None) or _root(project)
    placed = {}
    for path in sources:
        moved = (f"{p.replace('.', '/')}/{r}" for p, f in folders.items() if (r := _below(path, f)))
        if installed := next(moved, _below(path, root)):
            placed[installed] = path
    packages, modules = _declared(project, placed)
    return {
        installed: path
        for installed, path in placed.items()
        if posixpath.dirname(installed).replace("/", ".") in packages
        or installed.removesuffix(".py").replace("/", ".") in modules
    }


def _below(path: str, folder: str) -> str:
    if folder in ("", "."):
        return path
    return path[len(folder) + 1 :] if path.startswith(f"{folder}/") else ""


def _root(project: SourceProject) -> str:
    if project.egg_info:
        return posixpath.dirname(project.egg_info)
    in_src = any(path.startswith("src/") and path.endswith(".py") for path in project.paths)
    named = f"{project.name.replace('-', '_')}/__init__.py" in project.paths
    return "src" if in_src and not named and "src/__init__.py" not in project.paths else ""


def _declared(project: SourceProject, placed: dict[str, str]) -> tuple[set[str], set[str]]:
    """The packages and the single modules."""
    keywords = project.setup.keywords
    packages = keywords.get("packages")
    modules = set(strings(_as_list(keywords.get("py_modules"))))
    listed = strings(_as_list(packages))
    if (listed and len(listed) == len(_as_list(packages))) or (modules and not packages):
        return {package.replace("/", ".") for package in listed}, modules
    found = {posixpath.dirname(path).replace("/", ".") for path in placed} - {""}
    if (recorded := project.egg_file("top_level.txt")) is not None:
        tops = {line.strip().partition("/")[0] for line in recorded.split()}
        sources = set((project.egg_file("SOURCES.txt") or "").split("\n"))
        shipped = {
            posixpath.dirname(i).replace("/", ".") for i, p in placed.items() if p in sources
        }
        found = (found & shipped) or found
    else:
        tops = {package for package in found if f"{package}/__init__.py" in placed}
        tops = {top for top in tops if top not in _NOT_INSTALLED}
        own = project.name.replace("-", "_")
        tops |= {own, own.partition("_")[0]} if not tops else set()
    excluded = strings(_as_list(getattr(packages, "names", {}).get("exclude")))
    return {
        package
        for package in found
        if package.partition(".")[0] in tops and not any(fnmatchcase(package, p) for p in excluded)
    }, modules | tops


def _as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else []


def _entry_points(project: SourceProject) -> str:
    given = project.setup.keywords.get("entry_points")
    if isinstance(given, str):
        return "\n".join(line.strip() for line in given.split("\n"))
    declared = table(project.pyproject, "project")
    groups: dict[str, object] = {
        **project.config.get("options.entry_points", {}),
        **table(given),
        **table(declared, "entry-points"),
    }
    for group, key in (("console_scripts", "scripts"), ("gui_scripts", "gui-scripts")):
        if scripts := table(declared, key) or table(project.pyproject, "tool", "poetry", key):
            groups[group] = scripts
    lines = []
    for group, entries in groups.items():
        if isinstance(entries, dict):
            entries = [f"{name} = {target}" for name, target in entries.items()]
        listed = entries.split("\n") if isinstance(entries, str) else strings(_as_list(entries))
        lines += [f"[{group}]", *(entry.strip() for entry in listed if "=" in entry)]
    return "".join(f"{line}\n" for line in lines if "\0" not in line)
