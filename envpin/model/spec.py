"""What a source asks for, whatever kind of file it was read from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple

from envpin.model.claim import Claims, Purpose, Strength
from envpin.model.finding import Finding
from envpin.model.native import CondaFile
from envpin.model.places import Indexes, Origin
from envpin.model.system import System


@dataclass(frozen=True)
class Need:
    """One line of a dependency file, or one `--with`. The planner makes a claim of it."""

    name: str  # normalised; empty for an origin that names no distribution
    text: str  # valid PEP 508 without a URL: name, extras, specifier, marker
    where: str = ""  # file:line
    reason: str = ""
    origin: Origin | None = None
    # If the index has nothing that fits, as for a conda package or a bot's pin, its version is
    # loosened or it is dropped, with a warning. It never blocks the lock.
    optional: bool = False
    strength: Strength = "declaration"


@dataclass(frozen=True)
class Import:
    """A third-party module that the project's code imports."""

    module: str  # dotted where the top level is a namespace, as in `google.protobuf`
    where: str
    requirement: str = ""  # of the distribution that has it; empty if unknown
    reason: str = ""  # why it is needed, if no code imports it
    is_doubtful: bool = False  # it may be a stranger's, so only this release's wheel will do
    listed_in: str = ""  # the year in which it was much downloaded, if it no longer is


class Use(NamedTuple):
    """A name that the code takes from a third party's module."""

    name: str  # dotted, from the top-level module on
    modules: int  # how many leading parts are imported as modules
    is_certain: bool  # it is reached whenever its file is imported
    path: str  # of one file that uses it, below the project's root
    where: str


class Usage(NamedTuple):
    """What the code shows of its needs. Editing it makes no lock stale."""

    uses: tuple[Use, ...] = ()
    implied: tuple[Import, ...] = ()  # needed too, such as a notebook's kernel
    declined: frozenset[str] = frozenset()  # distributions that the project deals with itself
    maybe_own: frozenset[str] = frozenset()  # modules that the project may make or keep private
    rare: frozenset[str] = frozenset()  # modules that few files import
    # The dotted imports that no entry point reaches; or with none known, that few files have.
    aside: frozenset[str] = frozenset()

    def is_aside(self, dotted: str) -> bool:
        """Tell whether a name comes only through such an import."""
        parts = dotted.split(".")
        return any(".".join(parts[:length]) in self.aside for length in range(1, len(parts) + 1))


@dataclass(frozen=True)
class Group:
    """What the project's tests, notebooks or examples need. It never moves the program's pins."""

    name: Purpose
    claims: Claims = ()
    imports: tuple[Import, ...] = ()
    rare: frozenset[str] = frozenset()  # the modules that few of its files import
    uses: tuple[Use, ...] = ()  # the dotted imports of the files that the command names


class Member(NamedTuple):
    """A package in a subfolder that belongs to the project."""

    name: str
    folder: str
    is_required: bool  # the declaration names it, so the project cannot do without it


class AcceptedOverlap(NamedTuple):
    packages: tuple[str, ...]  # two normalised names, sorted
    reason: str


@dataclass(frozen=True)
class Spec:
    """What a source asks for."""

    # A safe slug from the content (a profile's or project's name) or the file's stem. Never
    # from the folders above it: the same files give the same lock wherever they lie.
    name: str
    requirements: tuple[Need, ...] = ()
    constraints: tuple[Need, ...] = ()
    imports: tuple[Import, ...] = ()  # added when the lock would not provide them
    usage: Usage | None = None  # None for a source that is not code
    groups: tuple[Group, ...] = ()
    commands: tuple[tuple[str, ...], ...] = ()  # the user's, or else those that the README shows
    suggested: tuple[str, ...] = ()  # a command that would test the project
    provides: tuple[str, ...] = ()  # the distributions that the source itself is
    description: str = ""
    builtin: bool = False  # a profile that ships with envpin

    # All that is said of the Python, and what evidence besides the declaration says of packages.
    claims: Claims = ()
    overruled: Claims = ()  # what an option has taken the place of
    # The source's own Python, or else its range. A lock is stale once they change.
    python: str = ""
    requires_python: str = ""
    platforms: tuple[str, ...] = ()
    as_of: date | None = None  # a profile's date: it applies to every package
    committed: date | None = None  # the last commit to the dependency file, or to much of the code
    dated_by: str = ""  # what gave that date, if git did not

    root: Path | None = None  # the project's folder, if that is the source
    members: tuple[Member, ...] = ()

    pre: bool = False
    only_binary: tuple[str, ...] = ()  # names, or `:all:`
    no_binary: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()  # the source has them from a place that envpin cannot pin
    overridden: tuple[str, ...] = ()  # other packages' limits on these do not count
    indexes: Indexes = field(default_factory=Indexes)
    dropped: Indexes = field(default_factory=Indexes)  # by --without-place

    system: System = field(default_factory=System)
    conda: CondaFile | None = None  # what a conda file asks for besides distributions
    # For a profile: each platform that lacks its stack, and why.
    not_for: Mapping[str, str] | None = None
    smoke: str = ""  # the smoke test's source code
    accepted: tuple[AcceptedOverlap, ...] = ()
    rule_files: tuple[Path, ...] = ()
    hashes: Mapping[str, frozenset[str]] = field(default_factory=dict)  # sha256, by name==version

    # Every file whose bytes decided this Spec. `exhaustive` promises that nothing else did
    # (no folder scan, no environment variable), so an unchanged lock need not read them again.
    files: tuple[Path, ...] = ()
    exhaustive: bool = False
    findings: tuple[Finding, ...] = ()
    # About this copy of the source, such as its clone's depth. Shown, but no part of the lock.
    remarks: tuple[Finding, ...] = ()

    @property
    def hints(self) -> dict[str, str]:
        """Return the first hint on each package. A lock is stale once that changes."""
        return {c.package: c.allows for c in reversed(self.claims) if c.kind == "hint"}

    @property
    def declared_hints(self) -> list[str]:
        """Return the hints that a lock records as if they were among the requirements."""
        declared = {need.name for need in self.requirements}
        return [text for name, text in self.hints.items() if name in declared]

    @property
    def inputs(self) -> tuple[Path, ...]:
        return (*self.files, *self.rule_files)
