"""Where a distribution's files land, and which modules they make."""

import re
from collections.abc import Iterable

from envpin.model.release import Contents

# Paths outside site-packages start with one of these, which no module can be named.
SCRIPTS = "<scripts>"
PREFIX = "<prefix>"
_SCHEMES = {"purelib": "", "platlib": "", "scripts": f"{SCRIPTS}/", "data": f"{PREFIX}/"}

_STRAY_FOLDERS = frozenset(
    {
        *("test", "tests", "testing", "unittests", "unit_tests", "e2e_tests", "integration_tests"),
        *("doc", "docs", "example", "examples", "sample", "samples", "demo", "demos"),
        *("benchmark", "benchmarks", "tutorials", "licenses", "__pycache__"),
        "external",  # what Bazel leaves of a build's dependencies
    }
)
_STRAY_MODULES = frozenset({"__init__", "setup", "conftest", "noxfile", "versioneer"})
_PAPERWORK = re.compile(
    r"(licen[sc]e|copying|copyright|notice|readme|authors|changes|changelog|history|news"
    r"|contributing|contributors|code_of_conduct|manifest|requirements|third.?party)"
    r"([-_][\w-]*)?(\.(txt|md|rst|in|apache2?|bsd|mit))?"
    r"|.*\.(md|rst)|pyproject\.toml|setup\.cfg|tox\.ini|py\.typed|\.ds_store|\.gitignore"
)
_MODULE_FILE = re.compile(r"([^\W\d]\w*)(?:\.py|(?:\.[\w-]+)?\.(?:so|pyd))")


def installed_path(path: str) -> str:
    """Return where a wheel's file is installed, or an empty string for a folder or metadata."""
    top, _, rest = path.partition("/")
    if path.endswith("/") or top.endswith((".dist-info", ".egg-info")):
        return ""
    if not (top.endswith(".data") and "-" in top):
        return path
    scheme, _, rest = rest.partition("/")
    return _SCHEMES[scheme] + rest if scheme in _SCHEMES else ""


def is_stray(path: str) -> bool:
    """Tell whether a file was packaged by accident, so that no program misses it."""
    top, slash, rest = path.lower().partition("/")
    if top == SCRIPTS:
        return False
    if top == PREFIX:
        top = rest.partition("/")[0]
        if rest.startswith(("share/doc/", "share/man/")):
            return True
    if not slash and top.removesuffix(".py") in _STRAY_FOLDERS | _STRAY_MODULES:
        return True
    if slash and top in _STRAY_FOLDERS:
        return True
    return path.endswith(".pyc") or bool(_PAPERWORK.fullmatch(path.rpartition("/")[2].lower()))


def module_of(path: str) -> str:
    """Return the dotted module that an installed path defines, or an empty string."""
    *folders, filename = path.split("/")
    match = _MODULE_FILE.fullmatch(filename)
    if not match or not all(folder.isidentifier() for folder in folders):
        return ""
    return ".".join(folders if match[1] == "__init__" else [*folders, match[1]])


def provides(contents: Contents, module: str) -> bool:
    """Tell whether a distribution has this module, or modules below it."""
    stem = module.replace(".", "/")
    found = (module_of(installed_path(path)) for path in contents.files if stem in path)
    return any(name == module or name.startswith(f"{module}.") for name in found)


def importable_modules(contents: Contents) -> tuple[str, ...]:
    """Return what to import to try a distribution: its outermost modules, except stray ones."""
    paths = [path for path in contents.files if path.endswith((".py", ".so", ".pyd"))]
    tops = (path.removesuffix("/__init__.py") for path in paths if path.endswith("/__init__.py"))
    packages = tuple(f"{top}/" for top in tops if top.isidentifier())
    # Nearly all lie inside a top-level package, which speaks for them.
    outer = [path for path in paths if not path.startswith(packages) or "/__init__." in path]
    outermost = _outermost(map(installed_path, outer))
    proper = [name for name, path in outermost.items() if not is_stray(path)]
    public = [name for name in proper if "._" not in f".{name}"]
    # Loose files in a folder with no __init__.py are often vendored data, as in `external/`.
    top_level = [name for name in public if "." not in name]
    return tuple(sorted(top_level or public or proper))


def _outermost(paths: Iterable[str]) -> dict[str, str]:
    """Map each module that lies in no package of this distribution to its path."""
    found: dict[str, str] = {}
    packages: tuple[str, ...] = ()
    for path in sorted(paths, key=lambda path: (path.count("/"), "/__init__." not in path, path)):
        if path.startswith(packages) or not (name := module_of(path)):
            continue
        if path.endswith(".so") and path.count(".") == 1 and "/lib" in f"/{path}":
            continue  # a shared library, not an extension
        found.setdefault(name, path)
        if "/__init__." in path:
            packages += (path.rpartition("/")[0] + "/",)
    return found
