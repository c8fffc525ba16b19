"""What the code's own syntax and names say of the Python and of the packages."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from envpin.distributions.syntax import PYTHON_3
from envpin.knowledge.backports import BACKPORTS
from envpin.knowledge.conda_names import PYTHONS_OF_ABANDONED
from envpin.knowledge.import_map import look_up
from envpin.knowledge.stdlib import STDLIB
from envpin.knowledge.stdlib_names import SINCE, added_in, pythons_with
from envpin.model.claim import Claim, Kind, Strength
from envpin.sources.folder.code import Code
from envpin.sources.folder.evidence.facts import ProjectFacts
from envpin.sources.folder.imports import OwnModules

_BACKPORTED = {each.module for each in BACKPORTS.values()}


def removed_names(facts: ProjectFacts) -> Iterator[Claim]:
    """Yield a cap for each release that removed much-used names which the code has."""
    for old in sorted({old for code in facts.code.files for old in code.predates}):
        # A hint takes its newest match, which for code older than that release is too new.
        kind: Kind = "hint" if (facts.committed or date.max) >= old.released else "limit"
        reason = f"the code's use of names that {old.title} {old.version} removed"
        yield Claim.of_package(kind, f"{old.project}<{old.version}", "code", reason)


def pythons(facts: ProjectFacts) -> Iterator[Claim]:
    """Yield the ranges of Pythons that have the code's syntax and the modules that it names."""
    is_python2 = bool(python2_sign(facts))
    found: dict[tuple[str, Strength], str] = {}
    for code in (*facts.code.files, *facts.code.notebooks):
        for allows, is_certain, reason in _ranges(code, facts):
            # In a Python 2 project these matter only if that Python has no solution.
            is_firm = is_certain and not is_python2 and code not in facts.code.notebooks
            found.setdefault((allows, "code" if is_firm else "guess"), reason)
    # Syntax decides whether a file can be read at all, so floors come before ceilings.
    for allows, strength in sorted(found, key=lambda key: not key[0].startswith(">")):
        yield Claim("python", allows, strength, found[allows, strength])


def _ranges(code: Code, facts: ProjectFacts) -> Iterator[tuple[str, bool, str]]:
    """Yield each range of Pythons for a file, whether it surely needs it, and why."""
    syntax = f"the syntax of {code.path}"
    if code.floor > (2, 7):
        yield ">={}.{}".format(*code.floor), True, syntax
    elif code.rules_out_python2:
        yield ">=3", False, syntax
    if code.until not in ("", PYTHON_3):
        yield f"<{code.until}", True, syntax
    for name, sighting in code.uses.items():
        top, allows, is_certain = name.partition(".")[0], "", sighting.is_certain
        if top in STDLIB and top not in _BACKPORTED:
            # A function that calls what an old Python lacks was written for a newer one. But one
            # that calls what was removed may be dead code, and a commit then knows better.
            since = SINCE.get(added_in(name)[1], PYTHON_3)
            if since != PYTHON_3 and not is_certain:
                allows, is_certain = f">={since}", True
            elif is_certain or not facts.committed:
                allows = pythons_with(name)
        elif is_certain:
            allows = PYTHONS_OF_ABANDONED.get(top, "")
        # Whether a project is Python 2 is weighed over all of its files.
        if allows not in ("", "<3") and not facts.own.has(name, code.path, False):
            yield allows, is_certain, f"the code's use of {name}"


def python2_sign(facts: ProjectFacts) -> str:
    """Return what shows that the project is Python 2, if anything. One stray script does not."""
    files = facts.code.files
    has_pandas = any(name.startswith("pandas") for code in files for name in code.always)
    old = sum(code.python2 or (code.has_iteritems and not has_pandas) for code in files)
    new = sum(each.floor > (2, 7) for each in files)
    if facts.code.wants_kernel:
        new += sum(python.startswith("3") for python in facts.code.notebook_pythons)
    if old > new and old * 8 >= len(files):
        return "Python 2 syntax"
    if new or any(each.rules_out_python2 for each in files):
        return ""
    return next((f"the implicit relative import in {p}" for p in _implicit(files, facts.own)), "")


def _implicit(files: list[Code], own: OwnModules) -> Iterator[str]:
    """Yield the files that are imported as part of a package, and import a sibling by bare name."""
    imported = {f".{name}." for code in files for name in code.always}
    for code in files:
        if any(name.startswith("sys.path") and s.is_certain for name, s in code.uses.items()):
            continue  # it may have put its own folder on the path
        tops = {name.partition(".")[0] for name in code.always} - STDLIB
        if any(own.is_sibling(top, code.path) and not look_up(top)[1] for top in tops):
            dotted = ".".join(code.path.removesuffix(".py").split("/")[-2:])
            if any(f".{dotted.removesuffix('.__init__')}." in name for name in imported):
                yield code.path
