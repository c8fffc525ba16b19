"""What `--search` learns from the index: which releases have a name, or no longer use it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from envpin.distributions.bindings import bindings_of
from envpin.distributions.syntax import parse
from envpin.doctor.errors import lacks_name, owner_of
from envpin.doctor.solving import HintSolver
from envpin.failures.causes import Cause
from envpin.failures.failure import Failure
from envpin.failures.text import cleaned, flattened
from envpin.knowledge.error_shapes import Family
from envpin.knowledge.import_map import look_up
from envpin.knowledge.stdlib import STDLIB
from envpin.model.names import normalise
from envpin.releases.history import Boundary, History
from envpin.releases.providers import likely_distribution, provider_of

_IMPORT = re.compile(r"\b(?:from [\w.]+ )?import [\w.]+(?: as \w+|(?:, \w+)*)")
_OF_THE_CALLER = (Family.MODULE, Family.NAME, Family.CALL, Family.PYTHON)


class Bound(NamedTuple):
    name: str
    specifier: str
    evidence: str

    @property
    def requirement(self) -> str:
        return self.name + self.specifier


def bound_on_provider(failure: Failure, solver: HintSolver) -> Bound | None:
    """Return the releases that have a missing module, name, keyword or attribute."""
    if not (cause := failure.cause):
        return None
    for name, dotted in dict.fromkeys(_suspects(failure, cause, solver)):
        history, installed = solver.history(name), solver.installed.get(name, "")
        has = history.test_for(dotted, cause.member, cause.family == Family.MODULE)
        what = f"{dotted}({cause.member})" if "=" in cause.member else f"{dotted}.{cause.member}"
        if found := _bound(history, has, installed, what.rstrip(".")):
            return found
    return None


def bound_on_caller(failure: Failure, solver: HintSolver) -> Bound | None:
    """Return the calling package's releases after those with the failing line, or else before."""
    if failure.family not in _OF_THE_CALLER or not (caller := _caller(failure, solver)):
        return None
    history, has_line, last = caller
    name, versions = history.project.name, history.project.versions
    # A call that was only rewritten still passes its keyword.
    keyword = failure.cause.member if failure.cause and "=" in failure.cause.member else ""
    module = failure.caller.module if failure.caller else ""

    def is_free(at: int) -> bool:
        return not (
            keyword in (history.exports(at).source_of(module) or "") if keyword else has_line(at)
        )

    if is_free(history.positions[-1]):
        later = [at for at in history.positions if at > last]
        first = (history.boundary(later, is_free) or Boundary(later[-1], None)).found
        evidence = f"{_dated(history, first)} is the first release without the line that failed."
        bound = Bound(name, f">={versions[first]}", evidence)
    elif keyword and (before := next(history.around(versions[last], is_free), None)):
        evidence = f"{_dated(history, before.found)} is the last release that passes no {keyword}."
        bound = Bound(name, f"<={versions[before.found]}", evidence)
    else:
        return None
    return None if solver([bound.requirement]).python else bound


def _caller(
    failure: Failure, solver: HintSolver
) -> tuple[History, Callable[[int], bool], int] | None:
    """Return the calling package, a test for the line that failed, and its last release with it."""
    caller, cause = failure.caller, failure.cause
    if not (cause and caller and caller.module and caller.code):
        return None
    history = solver.history(likely_distribution(caller.module, solver.installed))

    def has_line(at: int) -> bool:
        source = history.exports(at).source_of(caller.module) or ""
        lines = (flattened(line) for line in source.splitlines())
        return cause.name in source and flattened(caller.code) in lines

    found = next(history.around("", has_line), None)
    return (history, has_line, found.found) if found else None


def _suspects(failure: Failure, cause: Cause, solver: HintSolver) -> Iterator[tuple[str, str]]:
    """Yield the distributions that may lack something, each with its dotted name."""
    installed = solver.installed
    if lacks_name(cause):
        names = [owner_of(cause, installed, ())]
        # A little-known name may be the project's own, which the plain advice allows for.
        names += [provider_of(cause.module)] if look_up(cause.module)[1] else []
        if "." in cause.dotted:  # its package is there, whatever that is called on the index
            names.append(normalise(cause.module.partition(".")[0]))
        yield from ((name, cause.dotted) for name in names if name)
    for dotted in _holders(failure, cause, solver) if cause.member else ():
        name = likely_distribution(dotted.rpartition(".")[0], installed)
        is_known = provider_of(dotted) or name in installed or name in solver.in_use
        if is_known and "." in dotted and dotted.partition(".")[0] not in STDLIB:
            yield name, dotted


def _holders(failure: Failure, cause: Cause, solver: HintSolver) -> Iterator[str]:
    """Yield the full names that the class or function at fault may have, the likeliest first."""
    yield from [cause.dotted] if cause.module else ()
    if failure.caller and (caller := _caller(failure, solver)):
        exports, module = caller[0].exports(caller[2]), failure.caller.module
        yield from (exports.origin_of(f"{module}.{each}") for each in failure.holders)
    # A report often quotes the code, and so its imports.
    trees = (parse(line)[0] for line in dict.fromkeys(_IMPORT.findall(cleaned(failure.log))))
    imported = {k: v for tree in trees if tree for k, v in bindings_of(tree, "").names.items()}
    for holder in failure.holders:
        first, dot, rest = holder.partition(".")
        yield imported.get(first, first) + dot + rest
    homes = (*failure.traceback.modules, *imported.values())
    for home in dict.fromkeys((*homes[:1], *(each.partition(".")[0] for each in homes))):
        yield f"{home}.{failure.holders[-1]}"


def _bound(history: History, has: Callable[[int], bool], installed: str, what: str) -> Bound | None:
    project = history.project
    found, before = next(history.around(installed, has), (None, None))
    if found is not None and before is None and not installed:
        # The newest release has it, so it is taken to be new.
        before, found = next(history.around("", lambda at: not has(at)), (None, None))
    elif found is not None and before is None:
        before = project.position_of(installed)
    if found is None or before is None:
        return None
    release = _dated(history, found)
    if found > before:
        evidence = f"{release} is the first release with {what}."
        return Bound(project.name, f">={project.versions[found]}", evidence)
    lacking = _dated(history, before).partition(" ")[2]
    evidence = f"{release} is the last release with {what}; {lacking} lacks it."
    return Bound(project.name, f"<{project.versions[before]}", evidence)


def _dated(history: History, at: int) -> str:
    project = history.project
    day = f" ({project.days[at]})" if project.days[at] else ""
    return f"{project.name} {project.versions[at]}{day}"
