"""The files that a source tree would install."""

from __future__ import annotations

import posixpath
import re
import zlib
from fnmatch import fnmatchcase

from envpin.distributions.files import table
from envpin.distributions.project import SourceProject, strings
from envpin.distributions.setup_py.values import UNKNOWN, is_unknown
from envpin.model.release import Contents

_NOT_INSTALLED = ("test", "tests", "doc", "docs", "example", "examples", "benchmarks", "build")


def contents_of(project: SourceProject) -> Contents:
    """Return its Python modules. Data files and extensions are known only after a build."""
    files = {
        installed: zlib.crc32(content)
        for installed, path in sorted(installed_modules(project).items())
        if (content := project.tree.read(path)) is not None
    }
    return Contents(files, project.egg_file("entry_points.txt") or _entry_points(project))


def installed_modules(project: SourceProject) -> dict[str, str]:
    """Map each module's path in site-packages to its path in the tree."""
    sources = sorted(path for path in project.paths if path.endswith(".py"))
    folders = dict(sorted(package_folders(project).items(), key=lambda each: -len(each[1])))
    root = folders.pop("", None) or _root(project)
    placed = {}
    for path in sources:
        moved = (f"{p.replace('.', '/')}/{r}" for p, f in folders.items() if (r := _below(path, f)))
        if installed := next(moved, ""):
            placed[installed] = path
        elif installed := _below(path, root):
            placed.setdefault(installed, path)
    packages, modules = _declared(project, placed)
    return {
        installed: path
        for installed, path in placed.items()
        if posixpath.dirname(installed).replace("/", ".") in packages
        or installed.removesuffix(".py").replace("/", ".") in modules
    }


def package_folders(project: SourceProject) -> dict[str, str]:
    """Return the folder that the packaging gives each package. The key of all others is empty."""
    tool, options = table(project.pyproject, "tool"), project.config.get("options", {})
    hatch = table(tool, "hatch", "build") | table(tool, "hatch", "build", "targets", "wheel")
    poetry = _as_list(table(tool, "poetry").get("packages"))
    paths = [
        *strings(hatch.get("packages")),
        *strings(table(tool, "scikit-build", "wheel").get("packages")),
    ]
    roots = (
        *strings(table(tool, "setuptools", "packages", "find").get("where")),
        *strings(hatch.get("sources")),
        table(tool, "pdm", "build").get("package-dir"),
        table(tool, "maturin").get("python-source"),
        project.config.get("options.packages.find", {}).get("where"),
        project.config.get("files", {}).get("packages_root"),
    )
    configured = (line.rpartition("=") for line in _config_lines(options.get("package_dir", "")))
    found: dict[str, object] = {
        "": next(filter(None, roots), None),
        **{posixpath.basename(path.rstrip("/")): path for path in paths},
        **{
            str(each.get("include")).replace("/", "."): f"{each['from']}/{each.get('include')}"
            for each in map(table, poetry)
            if "from" in each
        },
        **{package.strip(): folder.strip() for package, _, folder in configured},
        **table(tool, "setuptools", "package-dir"),
        **table(project.setup.keywords, "package_dir"),
    }
    return {
        package: posixpath.normpath(folder)
        for package, folder in found.items()
        if isinstance(package, str) and isinstance(folder, str) and not is_unknown(folder)
    }


def declared_packages(project: SourceProject) -> list[str]:
    """Return the packages that the packaging lists, or nothing unless it lists them all."""
    tool = table(project.pyproject, "tool")
    configured = project.config.get("options", {}).get("packages", "")
    given = _as_list(
        project.setup.keywords.get("packages")
        or table(tool, "setuptools").get("packages")
        or ([] if "find" in configured and ":" in configured else _config_lines(configured))
    )
    is_whole = len(strings(given)) == len(given) and not any(map(is_unknown, given))
    return [package.replace("/", ".") for package in strings(given)] if is_whole else []


def ships_nothing(project: SourceProject) -> bool:
    """Tell whether it is a package only in order to require others."""
    keywords, options = project.setup.keywords, project.config.get("options", {})
    if "setup.py" not in project.paths or not keywords or UNKNOWN in keywords or "pbr" in keywords:
        return not installed_modules(project)
    keys = ("packages", "py_modules", "ext_modules", "package_dir")
    return not (
        project.pyproject.get("project") or any(keywords.get(k) or k in options for k in keys)
    )


def _config_lines(value: str) -> list[str]:
    return [each.strip() for each in re.split(r"[,\n]", value) if each.strip()]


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
    """Return the packages and the single modules."""
    keywords, tool = project.setup.keywords, table(project.pyproject, "tool")
    options = project.config.get("options", {})
    packages = keywords.get("packages") or options.get("packages")
    modules = {
        *strings(_as_list(keywords.get("py_modules"))),
        *_config_lines(options.get("py_modules", "")),
        *strings(table(tool, "setuptools").get("py-modules")),
    }
    if (listed := declared_packages(project)) or (modules and not packages):
        return set(listed), modules
    found = {posixpath.dirname(path).replace("/", ".") for path in placed} - {""}
    if (recorded := project.egg_file("top_level.txt")) is not None:
        tops = {line.strip().partition("/")[0] for line in recorded.split()}
        sources = set((project.egg_file("SOURCES.txt") or "").split("\n"))
        shipped = {
            posixpath.dirname(i).replace("/", ".") for i, p in placed.items() if p in sources
        }
        found = (found & shipped) or found
    else:
        regular = {package for package in found if f"{package}/__init__.py" in placed}
        tops = regular - set(_NOT_INSTALLED)
        own = project.name.replace("-", "_")
        named = table(tool, "flit", "module").get("name") or table(tool, "flit", "metadata").get(
            "module"
        )
        tops |= {own, own.partition("_")[0]} if not tops else set()
        tops |= {name.partition(".")[0] for name in (*package_folders(project), str(named or ""))}
        # A namespace has no __init__.py, and neither has a folder of scripts.
        nested = (
            package for package in found if f"{package.replace('.', '/')}/__init__.py" in placed
        )
        spaces = {package.partition(".")[0] for package in nested} - set(_NOT_INSTALLED)
        finds_all = "find_namespace" in str(getattr(packages, "names", packages))
        tops |= spaces if finds_all or not tops & regular else spaces & {own.partition("_")[0]}
    excluded = strings(_as_list(getattr(packages, "names", {}).get("exclude")))
    finder = project.config.get("options.packages.find", {})
    settings = table(tool, "setuptools", "packages", "find")
    excluded += [*_config_lines(finder.get("exclude", "")), *strings(settings.get("exclude"))]
    included = [*_config_lines(finder.get("include", "")), *strings(settings.get("include"))]
    found = {name for name in found if any(fnmatchcase(name, each) for each in included or ["*"])}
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
