"""A source tree's metadata, from the most binding of its files that gives it."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

from envpin.distributions.contents import contents_of
from envpin.distributions.core import mended_metadata
from envpin.distributions.declared import (
    config_extras,
    config_list,
    extra_requirements,
    listed_in_files,
    read_requires_txt,
)
from envpin.distributions.files import SourceTree, read_text, table
from envpin.distributions.lenient import mend_requirement, with_marker
from envpin.distributions.poetry import poetry_requires, poetry_specifier
from envpin.distributions.project import SourceProject, strings
from envpin.knowledge.backports import harmful_from
from envpin.model.names import name_of, normalise
from envpin.model.release import Contents, Metadata

_COMPILING_BACKENDS = ("mesonpy", "maturin", "scikit_build_core", "sipbuild", "py_build_cmake")
_CYTHON_SOURCE = re.compile(r"(.+)\.pyx(\.tp|\.in)?")
_NOT_BUILT = re.compile(r"(^|/)(docs?|examples?|demos?|tests?|benchmarks?)/", re.IGNORECASE)
_TESTS_MACHINE = re.compile(
    r"version_info|sys\.version|hexversion|sys\.platform|platform\.\w+\(|os\.name|ImportError"
)


def read_release(tree: SourceTree, name: str = "") -> tuple[Metadata, Contents]:
    """Return the metadata and the contents, from one reading of setup.py."""
    project = SourceProject(tree, name)
    return metadata_of(project), contents_of(project)


def read_source_tree(tree: SourceTree, name: str = "") -> Metadata:
    return metadata_of(SourceProject(tree, name))


def metadata_of(project: SourceProject) -> Metadata:
    tree = project.tree
    requires, doubt = _requires(project)
    metadata = mended_metadata(
        project.name, project.field("version"), requires, _python(project), _extras(project)
    )
    build_system = table(project.pyproject, "build-system")
    setup = project.setup
    build_requires = [
        *strings(build_system.get("requires")),
        *setup.build_requires,
        *(config_list(tree, project.config.get("options", {}).get("setup_requires", "")) or ()),
    ]
    cython = ["Cython"] if "requires" not in build_system and _lacks_c(project.paths) else []
    return replace(
        metadata,
        uncertain=doubt or metadata.uncertain,
        build_requires=tuple(dict.fromkeys(filter(None, map(mend_requirement, build_requires)))),
        declares_backend="requires" in build_system,
        setup_imports=setup.imports,
        setup_needs=tuple(sorted({*setup.needs, *cython})),
        imports_itself=any(_is_package(project, module) for module in setup.local_imports),
        needs_compiler=setup.needs_compiler
        or project.has_pbr_extension
        or project.backend.startswith(_COMPILING_BACKENDS),
    )


def _lacks_c(paths: Collection[str]) -> bool:
    """Tell whether a Cython source comes without the C that is generated from it."""
    sources = (_CYTHON_SOURCE.fullmatch(path) for path in paths if ".pyx" in path)
    stems = (found[1] for found in sources if found and not _NOT_BUILT.search(found[1]))
    return any(
        all(stem + end not in paths for end in (".c", ".cpp", ".cxx", ".cc")) for stem in stems
    )


def _is_package(project: SourceProject, module: str) -> bool:
    """Tell whether a module is the project's own package, and not a helper such as versioneer."""
    if normalise(module) == project.name or module in strings(
        project.setup.keywords.get("py_modules")
    ):
        return True
    is_folder = any(f"{root}{module}/__init__.py" in project.paths for root in ("", "src/"))
    return is_folder and not re.search("setup|build|tools|scripts", module)


def _python(project: SourceProject) -> str:
    poetry = table(project.pyproject, "tool", "poetry", "dependencies").get("python", "")
    return str(
        project.headers.get("requires-python", [""])[0]
        or table(project.pyproject, "project").get("requires-python")
        or poetry_specifier(str(poetry))
        or project.setup.text("python_requires")
        or project.config.get("options", {}).get("python_requires")
        or project.setup.python_floor
    )


def _extras(project: SourceProject) -> list[str]:
    """Return the names of the extras, also of those that require nothing."""
    keys = [
        *project.headers.get("provides-extra", ()),
        *table(project.pyproject, "project", "optional-dependencies"),
        *table(project.setup.keywords, "extras_require"),
    ]
    return [key.partition(":")[0] for key in keys if isinstance(key, str) and "\0" not in key]


def _requires(project: SourceProject) -> tuple[list[str], str]:
    """Return the requirements, and why they may be wrong."""
    if _pkg_info_binds(project):
        return project.headers.get("requires-dist", []), ""
    declared = _from_pyproject(project)
    if declared is not None:
        return declared, ""
    read, doubt = _from_setuptools(project)
    recorded = _recorded(project)
    if recorded is None:
        return read, doubt
    recorded = list(map(_where_needed, recorded))
    script = read_text(project.tree, "setup.py") or ""
    if doubt:
        # The record is of the author's machine, which matters only if the script looks at it.
        marked = [line for line in read if ";" in line and "extra ==" not in line]
        decided = set(map(name_of, marked))
        kept = [line for line in recorded if "extra ==" in line or name_of(line) not in decided]
        kept += [line for line in read if name_of(line) in decided and "extra ==" not in line]
        risky = _TESTS_MACHINE.search(script)
        return kept, f"{doubt}, so they were taken from its author's machine" if risky else ""
    if project.setup.extras_in_doubt:
        read = [line for line in read if "extra ==" not in line]
        read += [line for line in recorded if "extra ==" in line]
    # A name that the script holds was left out for a reason, such as the author's Python 2.6.
    explained = {*map(name_of, read), *map(normalise, re.findall(r"[\w.-]+", script))}
    missed = [r for r in recorded if "extra ==" not in r and name_of(r) not in explained]
    if missed:
        # The reading is shown to be incomplete, so its silence explains nothing any more.
        known = set(map(name_of, read))
        rest = [r for r in recorded if "extra ==" not in r and name_of(r) not in known]
        return read + rest, f"only its author's record lists {name_of(missed[0])}"
    return read, ""


def _where_needed(line: str) -> str:
    """Limit a recorded backport to the old Pythons, since it would break a newer one."""
    until = harmful_from(name_of(line))
    return with_marker(line, f'python_version < "{until}"') if until and ";" not in line else line


def _pkg_info_binds(project: SourceProject) -> bool:
    headers = project.headers
    version = re.match(r"(\d{1,3})\.(\d{1,3})", headers.get("metadata-version", [""])[0])
    if version and (int(version[1]), int(version[2])) >= (2, 2):
        return "requires-dist" not in (field.lower() for field in headers.get("dynamic", ()))
    # These backends run no code of the project's, so their record is the same everywhere.
    return "requires-dist" in headers and project.backend.startswith(("flit", "poetry"))


def _from_pyproject(project: SourceProject) -> list[str] | None:
    declared = table(project.pyproject, "project")
    dynamic = strings(declared.get("dynamic"))
    files = table(project.pyproject, "tool", "setuptools", "dynamic")
    poetry = table(project.pyproject, "tool", "poetry")
    flit = table(project.pyproject, "tool", "flit", "metadata")
    extras = dict(table(declared, "optional-dependencies") or table(flit, "requires-extra"))
    requires: list[str] | None = None
    # Before setuptools 61 a [project] table beside setup.py was ignored, and often half filled.
    binds = "dependencies" in declared or not project.setup.requires
    if declared and "dependencies" not in dynamic and binds:
        requires = strings(declared.get("dependencies"))
    elif declared and "dependencies" in files:
        requires = _listed(project, files["dependencies"])
    elif poetry and (project.backend.startswith("poetry") or "setup.py" not in project.paths):
        requires = poetry_requires(poetry)
    elif flit:
        requires = strings(flit.get("requires"))
    if requires is None:
        return None
    for extra, entry in table(files, "optional-dependencies").items():
        extras[extra] = _listed(project, entry)
    if "optional-dependencies" in dynamic and not extras:
        requires += [line for line in _recorded(project) or () if "extra ==" in line]
    for extra, lines in extras.items():
        requires += extra_requirements(extra, strings(lines))
    return requires


def _listed(project: SourceProject, entry: object) -> list[str] | None:
    files = table(entry).get("file", [])
    return listed_in_files(project.tree, files if isinstance(files, list) else [files])


def _from_setuptools(project: SourceProject) -> tuple[list[str], str]:
    setup, tree = project.setup, project.tree
    if not project.backend.startswith("setuptools") and "setup.py" not in project.paths:
        return [], "its build backend computes its requirements"
    if not {"setup.py", "setup.cfg"} & project.paths:
        return [], "it has no file that declares its requirements"
    requires = list(setup.requires)
    if not setup.keywords.get("extras_require"):
        requires += config_extras(tree, project.config)
    if setup.keywords.get("install_requires"):
        return requires, setup.doubt
    configured = config_list(tree, project.config.get("options", {}).get("install_requires", ""))
    if configured is None:
        return requires, "setup.cfg names a requirements file that is missing"
    if setup.keywords.get("pbr") or setup.keywords.get("d2to1"):
        configured += listed_in_files(tree, ["requirements.txt"]) or ()
    return configured + requires, setup.doubt


def _recorded(project: SourceProject) -> list[str] | None:
    """Return the requirements of when the sdist was made, or None if it kept no record."""
    if (text := project.egg_file("requires.txt")) is not None:
        return read_requires_txt(text)
    if "requires-dist" in project.headers:
        return project.headers["requires-dist"]
    return [] if project.egg_info else None
