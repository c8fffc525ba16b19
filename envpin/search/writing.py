"""`upgrade --write`: edits the source, so that plain pip chooses what passed the test."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from envpin.base.paths import shown
from envpin.index.client import Index
from envpin.knowledge.misnomers import RENAMED
from envpin.knowledge.testing import is_test_tool
from envpin.locking import pipeline
from envpin.locking.remedies import added_by, group_texts, in_force
from envpin.locking.report import LockReport, Relocking
from envpin.locking.request import read_again, source_of
from envpin.model.errors import InputError, SurroundingsError
from envpin.model.finding import Finding
from envpin.model.lock import Options, Package, StoredLock
from envpin.model.markers import holds
from envpin.model.names import name_of
from envpin.model.requirement import admits, parse
from envpin.model.settings import Settings
from envpin.model.spec import Spec
from envpin.outputs.pins import merged
from envpin.resolver.problem import Problem
from envpin.resolver.project import Project
from envpin.search.drafts import Drafter
from envpin.search.ending import Unrepaired
from envpin.search.trial import Trial
from envpin.sources.editing.files import SourceFile, editable_files
from envpin.sources.editing.lines import Line, capped, moved


class Written(NamedTuple):
    files: Sequence[str] = ()
    locked: LockReport | None = None  # of the edited source; None if nothing was edited
    findings: Sequence[Finding] = ()


def files_to_write(stored: StoredLock, spec: Spec) -> list[SourceFile]:
    """Return the files that can be edited, or raise InputError if there is none."""
    request = stored.lock.request
    is_own = not (request.builtin or request.captured)
    if not (files := is_own and editable_files(spec, Path(source_of(stored)))):
        raise InputError(
            f"{request.source} has no writable requirements file or pyproject.toml",
            where="--write",
            hint="leave --write out, and the lock alone records the new versions",
        )
    return files


def write_source(
    stored: StoredLock, settings: Settings, *, held: Collection[str], unneeded: Collection[str]
) -> Written:
    """Edit the source and lock it again with the same pins. On any failure, the edits are undone.

    The `held` packages get a bound if pip would take a later release. The `unneeded` are not added.
    """
    Drafter.of_lock(stored, settings)  # it refuses a source that changed during the search
    spec = read_again(stored)
    files = files_to_write(stored, spec)
    with closing(Index(settings, spec.indexes)) as index:
        plan = _Plan(stored, spec, files, index, held, unneeded)
        main = next((file for file in files if file.is_read and file.lines), files[0])
        added = list(plan.additions(main))
        texts = {f: f.edited(partial(plan.rewrite, f), added if f is main else ()) for f in files}
        texts = {file: raw for file, raw in texts.items() if raw != file.raw}
    with ExitStack() as undo:
        for file, raw in texts.items():
            try:
                file.write(raw)
            except OSError as error:
                message = f"cannot be written ({error.strerror}), so no dependency file is changed"
                raise SurroundingsError(message, where=shown(file.path)) from None
            undo.callback(file.write, file.raw)
        locked = _locked_again(stored, settings) if texts else None
        undo.pop_all()
    findings = list(_left_over(stored, read_again(stored), added, main))
    return Written([shown(file.path) for file in texts], locked, findings)


class _Plan:
    """Decides what each line should say."""

    def __init__(
        self,
        stored: StoredLock,
        spec: Spec,
        files: Sequence[SourceFile],
        index: Index,
        held: Collection[str],
        unneeded: Collection[str],
    ) -> None:
        self._lock, self._spec, self._index = stored.lock, spec, index
        self._held, self._unneeded = held, unneeded
        self._changes = stored.lock.request.options.remedies or ()
        texts = [*(n.text for n in (*spec.requirements, *spec.constraints)), *group_texts(spec)]
        self._heard = {(each.name, each.specifier) for each in map(parse, texts)}
        lines = [line for file in files if file.is_read for line in file.lines]
        self._has_hashes = any(line.hashes for line in lines)
        # pip stops at a name that the lock passed over or corrected, such as `sklearn`.
        said = {name for name, _ in self._heard}
        wrong = {name for each in spec.findings if each.code == "dropped" for name in each.packages}
        self._dropped = {*wrong, *RENAMED, "python"} - said
        self._dropped |= {each.name for each in self._changes if each.kind == "drop"}
        renamed = {name for f in spec.findings if f.code == "renamed" for name in f.packages}
        self._renamed = renamed - {line.name for line in lines}

    def rewrite(self, file: SourceFile, line: Line) -> Line:
        """Return a line for the tested versions. One that the lock did not follow stays."""
        resolutions = [
            each
            for each in self._lock.resolutions
            if not line.marker or holds(line.marker, each.target)
        ]
        if line.name == "Python":
            pythons = [each.target.full_python for each in resolutions]
            return line._replace(written=moved(line.written, pythons))
        is_listed = file.is_read and file.kind == "requirements"
        if is_listed and line.name in self._dropped:
            return line._replace(is_dropped=True)
        found = (package for each in resolutions for package in each.packages if not package.origin)
        # A substitute, such as tensorflow-gpu, was asked for by the other's name.
        packages = [p for p in found if line.name in (p.name, *map(name_of, p.asked))]
        is_used = is_listed or line.is_main or (line.name, line.specifier) in self._heard
        if not (packages and is_used):
            return line
        new = line._replace(written=moved(line.written, [each.version for each in packages]))
        if line.hashes:
            return line if new == line else new._replace(hashes=self._hashes(packages, file))
        bound = self._bound(packages[0].name, new.specifier or "", packages)
        return new._replace(written=capped(new.written, bound)) if bound else new

    def additions(self, main: SourceFile) -> Iterator[Line]:
        """Yield what the test needs and pip would leave out, or would take too new."""
        declared = {need.name for need in self._spec.requirements} - self._renamed
        limited = {need.name for need in self._spec.constraints}
        roots = self._roots() - declared
        needed = self._with_dependencies(declared | roots)
        pins = [pin for pin in merged(self._lock.resolutions) if not pin.package.origin]
        for name in sorted({pin.package.name for pin in pins} & needed - declared):
            same = [pin for pin in pins if pin.package.name == name]
            if self._has_hashes and name not in limited:  # pip then wants every package listed
                for pin in same:
                    hashes = self._hashes([replace(pin.package, files=tuple(pin.files))], main)
                    extras = tuple(sorted(pin.extras))
                    yield Line(name, f"=={pin.package.version}", pin.marker, hashes, extras=extras)
                continue
            bound = "" if name in limited else self._bound(name, "", [p.package for p in same])
            if bound or name in roots:
                marker = "" if same[1:] else same[0].marker
                extras = tuple(sorted(same[0].extras)) if name in roots else ()
                comment = self._why(same[0].package, is_root=name in roots)
                yield Line(name, f"<{bound}" * bool(bound), marker, extras=extras, comment=comment)

    def _why(self, package: Package, *, is_root: bool) -> str:
        if self._is_held_by_test(package.name):
            return "held back: the test fails with later releases"
        if package.held_by:
            return f"held back by envpin's rule {package.held_by[0]}"
        return "the test ran with it" if is_root else "held back: no later release was tested"

    def _is_held_by_test(self, name: str) -> bool:
        return any(c.name == name and "<" in c.specifier and not c.package for c in self._changes)

    def _roots(self) -> set[str]:
        """Return the program's packages that no dependant's own metadata brings."""
        names = added_by(self._changes)
        for resolution in self._lock.resolutions:
            own = [each for each in resolution.packages if not each.groups]
            names |= {name_of(text) for each in own for text in each.asked}
            names |= {each.name for each in own if not (each.asked or each.via)}
            rules = (rule for rule in resolution.rules if any(p.name == rule.package for p in own))
            effects = (effect for rule in rules for effect in rule.effects)
            names |= {name_of(effect.value) for effect in effects if effect.kind == "add"}
        return {name for name in names if not is_test_tool(name) and name not in self._unneeded}

    def _with_dependencies(self, names: set[str]) -> set[str]:
        packages = (each for r in self._lock.resolutions for each in r.packages)
        more = {each.name for each in packages if names.intersection(each.via)} - names
        return self._with_dependencies(names | more) if more else names

    def _bound(self, name: str, specifier: str, packages: Sequence[Package]) -> str:
        """Return the first release after the locked ones that nothing keeps pip from taking."""
        is_tested = self._is_held_by_test(name)
        if not (is_tested or name in self._held):
            return ""
        newest, later = max(Version(each.version) for each in packages).public, []
        for resolution in (each for each in self._lock.resolutions if each.package(name)):
            project = Project(name, Problem(resolution.target, ()), self._index)
            allowed = (
                project.ordinary & project.matching(specifier) & ~project.matching(f"<={newest}")
            )
            # To get past a dependant's bound, pip may take another release of that dependant.
            needs = (parse(text) for each in resolution.packages for text in each.requires)
            for need in (each for each in needs if each.name == name and not is_tested):
                allowed &= project.matching(need.specifier)
            later += [Version(project.versions[at]) for at in project.usable(allowed)]
        return min(later).public if later else ""

    def _hashes(self, packages: Sequence[Package], file: SourceFile) -> tuple[str, ...]:
        """Return the hashes of all of a release's files, as pip-compile lists them."""
        if len({each.version for each in packages}) > 1:
            raise InputError(
                f"{packages[0].name} now has a version for each target, and one hashed line",
                where=shown(file.path),
                hint="`envpin export --format requirements` gives a file with a line for each",
            )
        listing = self._index.listing(packages[0].name)
        same = (at for at, each in enumerate(listing.versions) if each == packages[0].version)
        listed = {each.sha256 for at in same for each in listing.files(at)}
        return tuple(sorted(listed.union(f.sha256 for p in packages for f in p.files) - {""}))


def _locked_again(stored: StoredLock, settings: Settings) -> LockReport:
    """Lock the edited source, without the changes that it has taken over."""
    drafter = Drafter.of_source(source_of(stored), Options(), stored.folder, Relocking(), settings)
    spec = read_again(stored)
    changes = [
        each
        for each in in_force(drafter.changes, drafter.declared, group_texts(spec))
        if each.kind not in ("cap", "add") or not drafter.declared_of(each.name)
    ]
    drafter = replace(drafter, changes=tuple(changes), kept=stored.lock, keeps_pins=True)
    made = drafter.draft((), settings)
    if Trial(made.stored).digest != Trial(stored).digest:
        message = "the edited files would not give the lock that passed, so they are as they were"
        raise Unrepaired(message, hint=f"{stored.folder} has the new versions")
    return pipeline.save(made)[0]


def _left_over(
    stored: StoredLock, spec: Spec, added: Sequence[Line], main: SourceFile
) -> Iterator[Finding]:
    """Yield what the edited source still does not say, and what plain pip cannot do."""
    said = [(need.text, need.where) for need in (*spec.requirements, *spec.constraints)]
    said += [(claim.allows, claim.reason) for group in spec.groups for claim in group.claims]
    options, wishes = stored.lock.request.options, dict[str, dict[str, str]]()
    without = {
        *(options.without or ()),
        *(c.name for c in options.remedies or () if c.kind == "drop"),
    }
    for text, where in said:
        need, file = parse(text), where.rpartition(":")[0] or where
        for resolution in (each for each in stored.lock.resolutions if need.applies(each.target)):
            package = resolution.package(need.name)
            if package and not package.origin and not admits(need.specifier, package.version):
                wishes.setdefault(file, {})[need.name] = package.pin
            elif need.name in without:
                wishes.setdefault(file, {})[need.name] = f"no {need.name}"
    declared = {need.name for need in spec.requirements}
    declared |= {line.name for line in main._replace(raw=main.path.read_bytes()).lines}
    for line in (each for each in added if each.name not in declared):
        wishes.setdefault(shown(main.path), {})[line.name] = line.requirement
    for file, pins in wishes.items():
        message = f"{file} could not be made to say what was tested: {', '.join(pins.values())}"
        hint = "change it by hand or with its own tool, and lock again"
        yield Finding("not-written", "warning", message, tuple(pins), hint)
    resolution = Trial(stored).resolution
    if beyond := [*map(str, resolution.departures), *(n.spec for n in resolution.native.needs)]:
        message = f"the test ran with what plain pip does not give: {'; '.join(beyond)}"
        yield Finding("beyond-pip", "note", message, hint="`envpin sync` installs it as tested")
