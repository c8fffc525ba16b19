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
from envpin.knowledge.stdlib import STDLIB
from envpin.model.names import normalise
from envpin.releases.history import History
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
        found = _bound(history, has, installed, what.rstrip("."))
        # A package that is not there at all needs no lower bound.
        if found and (installed or "." in dotted or found.specifier.startswith("<")):
            return found
    return None


def bound_on_caller(failure: Failure, solver: HintSolver) -> Bound | None:
    """Return the later releases of the calling package, if they no longer have the failing line."""
    if failure.family not in _OF_THE_CALLER or not (last := _last_with_line(failure, solver)):
        return None
    history, at = last
    if not (later := [each for each in history.positions if each > at]):
        return None
    evidence = f"{_dated(history, at)} is the last release with the line that failed."
    bound = Bound(history.project.name, f">={history.project.versions[later[0]]}", evidence)
    return None if solver([bound.requirement]).python else bound


def _last_with_line(failure: Failure, solver: HintSolver) -> tuple[History, int] | None:
    """Return the newest release of the calling package that has the line which failed."""
    caller, cause = failure.caller, failure.cause
    if not (cause and caller and caller.module and caller.code):
        return None
    history = solver.history(likely_distribution(caller.module, solver.installed))

    def has_line(at: int) -> bool:
        source = history.exports(at).source_of(caller.module) or ""
        lines = (flattened(line) for line in source.splitlines())
        return cause.name in source and flattened(caller.code) in lines

    found = next(history.around("", has_line), None)
    return (history, found.found) if found else None


def _suspects(failure: Failure, cause: Cause, solver: HintSolver) -> Iterator[tuple[str, str]]:
    """Yield the distributions that may lack something, each with its dotted name."""
    installed = solver.installed
    if lacks_name(cause):
        names = [owner_of(cause, installed, ()), provider_of(cause.module)]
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
    if failure.caller and (last := _last_with_line(failure, solver)):
        exports, module = last[0].exports(last[1]), failure.caller.module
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
