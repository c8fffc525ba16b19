"""Moves to an older Python where an old release needs something that the plan's removed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from envpin import checks, distributions
from envpin.base.paths import code_stamp
from envpin.base.threads import Once
from envpin.distributions.modules import importable_modules, provides
from envpin.index.listing import RemoteFile, address
from envpin.knowledge.build_tools import RESTORED_BY
from envpin.locking.context import Context
from envpin.locking.plan import Assessment, Plan, Proposal
from envpin.model.claim import Claim
from envpin.model.finding import Finding
from envpin.model.names import normalise
from envpin.model.pythons import PYTHONS
from envpin.model.release import Contents
from envpin.model.target import Target
from envpin.resolver.dating import YEAR, later
from envpin.resolver.solve import Solution

_PYTHON_3 = "3.4"
_PORTED = re.compile(rb"2to3|sys\.(hex)?version")  # its build rewrites the code, or picks files
_Removals = list[tuple[str, str, str, bool]]  # as in checks.removals, which is slow to import


class Outdated(NamedTuple):
    """A release uses a name or a syntax that a later Python removed."""

    package: str
    version: str
    removed_in: str
    name: str
    path: str
    is_certain: bool
    is_imported: bool  # by the project's own code

    @property
    def last_python(self) -> str:
        pythons = list(PYTHONS)
        return pythons[pythons.index(self.removed_in) - 1]

    @property
    def cause(self) -> str:
        python = "3" if self.removed_in == _PYTHON_3 else self.removed_in
        return f"{self.package} {self.version} uses {self.name}, which Python {python} removed"

    @property
    def claim(self) -> Claim:
        bound = "3" if self.removed_in == _PYTHON_3 else self.removed_in
        return Claim("python", f"<{bound}", "code", self.cause)

    def finding(self) -> Finding:
        outcome = "cannot be imported" if self.is_certain else "may fail when it is used"
        return Finding(
            "python-too-new",
            "warning" if self.is_certain else "note",
            f"{self.cause}, so {self.path} {outcome}",
            (self.package,),
            f"lock with --python {self.last_python}, or take a later release if there is one",
        )


class Reviewer:
    def __init__(self, context: Context) -> None:
        self._context, self._index = context, context.index
        uses = context.spec.usage.uses if context.spec.usage else ()
        self._imported = sorted({use.name for use in uses if use.is_certain})
        self._read: Once[RemoteFile, _Removals] = Once()

    def __call__(self, plan: Plan) -> Assessment:
        spec = self._context.spec
        # A built-in profile's smoke test has shown that it runs.
        found = [] if spec.builtin else self._outdated(plan.solution)
        certain = [each for each in found if each.is_certain]
        # Only undated code that itself imports the release is taken back to Python 2.
        is_open = not (spec.python or spec.committed)
        claims = [e.claim for e in certain if e.last_python != "2.7" or (e.is_imported and is_open)]
        proposals = [Proposal((claim,)) for claim in claims]
        return Assessment((len(certain),), proposals, [e.finding() for e in found], tuple(claims))

    def _outdated(self, solution: Solution) -> list[Outdated]:
        """Return the gravest thing that each package needs in vain."""
        contents = self._context.contents(solution)
        target = solution.catalogue.problem.target
        files = dict(_much_older(solution, target))
        for name, file in files.items():
            self._index.soon(partial(self._removals, name, file))
        found = []
        for name, file in files.items():
            is_imported = bool(self._used(name, file))
            version, removals = solution.version(name), self._removals(name, file)
            every = (Outdated(name, version, *removal, is_imported) for removal in removals)
            lacking = [each for each in every if _is_lacking(each, target, contents)]
            if not (is_imported or name in solution.catalogue.said):
                lacking = [each for each in lacking if each.is_certain]
            lacking.sort(key=lambda each: (not each.is_certain, PYTHONS[each.removed_in].released))
            found += lacking[:1]
        return found

    def _removals(self, name: str, file: RemoteFile) -> _Removals:
        return self._read.get(file, lambda: self._cached(name, file))

    def _used(self, name: str, file: RemoteFile) -> list[str]:
        tops = importable_modules(self._index.contents(name, file)) if self._imported else ()
        return [dotted for dotted in self._imported if dotted.partition(".")[0] in tops]

    def _cached(self, name: str, file: RemoteFile) -> _Removals:
        tops = importable_modules(self._index.contents(name, file))
        namesakes = [top for top in tops if normalise(top) in name]
        modules = self._used(name, file) or namesakes[:1] or (list(tops) if len(tops) == 1 else [])
        key = f"{file.sha256 or address(file)} {modules} {_stamp()}"
        found: _Removals | None = self._index.cache.load("removals", key)
        if found is None:
            found = self._scan(name, file, modules)
            self._index.cache.store("removals", key, found)
        return found

    def _scan(self, name: str, file: RemoteFile, modules: list[str]) -> _Removals:
        from envpin.checks.removals import removals
        from envpin.releases.reader import ReleaseReader

        exports = ReleaseReader(self._index).exports(name, file)
        found: _Removals = [(*each,) for each in removals(exports, modules)]
        is_python2 = any(python == _PYTHON_3 for python, *_ in found)
        if is_python2 and _PORTED.search(self._index.member(file, "setup.py") or b""):
            return []
        return found


@cache
def _stamp() -> str:
    return "".join(code_stamp(Path(each.__file__ or "").parent) for each in (checks, distributions))


def _much_older(solution: Solution, target: Target) -> Iterator[tuple[str, RemoteFile]]:
    """Yield the files to read. A compiled wheel, built for this very Python, is not one."""
    before = later(target.python_released.isoformat(), -YEAR)
    for name, position in sorted(solution.graph.pins.items()) if target.minor != "2.7" else ():
        project = solution.catalogue.project(name)
        offer = project.offer(position)
        if "" < project.days[position] < before and offer.files and not offer.is_compiled:
            yield name, offer.files[0]


def _is_lacking(found: Outdated, target: Target, contents: Mapping[str, Contents]) -> bool:
    if PYTHONS[found.removed_in].released > target.python_released:
        return False
    if found.name in RESTORED_BY:
        return RESTORED_BY[found.name] not in contents
    return "." in found.name or not any(provides(each, found.name) for each in contents.values())
