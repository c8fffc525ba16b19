"""A lock: everything that the rendered files and an install are made from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple

from envpin.model.change import Change
from envpin.model.claim import Purpose, Strength
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.names import name_of
from envpin.model.native import Native
from envpin.model.places import Indexes, Origin
from envpin.model.rule import AppliedRule
from envpin.model.system import System
from envpin.model.target import Target


@dataclass(frozen=True)
class File:
    """One wheel or sdist, by name and hash."""

    name: str
    sha256: str
    size: int = 0  # 0 where the index does not say

    @property
    def is_wheel(self) -> bool:
        return self.name.endswith(".whl")


@dataclass(frozen=True)
class Package:
    """One locked distribution."""

    name: str
    version: str
    # Every wheel that the target can install, best first, or else the one sdist.
    # Empty for a git repository or a local folder.
    files: tuple[File, ...] = ()
    released: date | None = None
    requires_python: str = ""
    asked: tuple[str, ...] = ()  # the user's own requirements of it; empty for a dependency
    via: tuple[str, ...] = ()  # the locked packages that require it
    requires: tuple[str, ...] = ()  # its dependencies on this target, with no markers
    extras: tuple[str, ...] = ()  # the extras that someone asked of it
    why: str = ""  # which pin, date or rule chose this version
    modules: tuple[str, ...] = ()  # what to import to try it; only when `asked`
    origin: Origin | None = None
    index: str = ""  # the extra index or find-links that serves it; empty for the main index
    repaired: bool = False  # its metadata is malformed, so uv and pip 24.1+ refuse it
    build: tuple[Package, ...] = ()  # for a source build: the whole build environment
    compiles: bool = False  # its build needs a compiler
    yanked: bool = False  # already when it was locked
    contested: bool = False  # another package writes some of its files, so install order matters
    held_by: tuple[str, ...] = ()  # the rules that keep it from a newer release
    groups: tuple[str, ...] = ()  # if the program does not need it: those that do, such as `test`

    @property
    def from_source(self) -> bool:
        return not (self.files and self.files[0].is_wheel)

    @property
    def pin(self) -> str:
        return f"{self.name}=={self.version}"


@dataclass(frozen=True)
class Departure:
    """A dependency that a package declares, and that the lock does not meet on purpose."""

    package: str  # with the extra that declares it, as in `gym[atari]`
    requirement: str
    kind: Literal["left-out", "substituted", "version", "other"]
    locked: str = ""  # the substitute, or the version; for `other`, an older lock's own words

    @property
    def dependency(self) -> str:
        return name_of(self.requirement)

    def __str__(self) -> str:
        if self.kind == "other":
            return self.locked
        verb = {"left-out": "left out", "substituted": "locked as ", "version": "locked at "}
        fate = verb[self.kind] + self.locked
        return f"{self.package} requires {self.requirement}, which is {fate}"


@dataclass(frozen=True)
class SettledClaim:
    """A claim as a lock records it, with whether it stood."""

    subject: str  # a package's name, `Python` or `Date`
    allows: str
    strength: Strength
    reason: str
    purpose: Purpose = "run"
    lost: str = ""  # why the lock does not meet it; empty if it does


@dataclass(frozen=True)
class Resolution:
    """The lock for one target."""

    target: Target
    packages: tuple[Package, ...] = ()  # sorted by name
    pip: Package | None = None  # a pip that can install all of this; None if the index has none
    system: System = field(default_factory=System)
    # When there is any, an installer that follows dependencies would undo it.
    departures: tuple[Departure, ...] = ()
    rules: tuple[AppliedRule, ...] = ()
    native: Native = field(default_factory=Native)
    claims: tuple[SettledClaim, ...] = ()  # all but the declared requirements that were met
    project_build: tuple[Package, ...] = ()  # the environment in which the project is built

    @property
    def versions(self) -> dict[str, str]:
        wheels = {package.name: package.version for package in self.packages}
        return dict(sorted((wheels | self.native.provided).items()))

    def apt(self, *, to_build: bool) -> list[str]:
        """Return the Debian packages that the host must have, since the native layer does not."""
        names = {*self.system.apt, *(self.system.build_apt if to_build else ())}
        if self.native.packages and not self.native.unmet:
            names &= {need.spec for need in self.native.needs if need.kind == "apt"}
        return sorted(names) if self.target.os == "linux" else []

    @property
    def cuda_outside_layer(self) -> tuple[str, ...]:
        """Return the specs of the CUDA libraries that the native layer does not hold."""
        held = {package.name for package in self.native.packages}
        return tuple(spec for spec in self.system.cuda if name_of(spec) not in held)

    @property
    def groups(self) -> list[str]:
        return sorted({group for package in self.packages for group in package.groups})

    def package(self, name: str) -> Package | None:
        return next((package for package in self.packages if package.name == name), None)


@dataclass(frozen=True)
class RecordedTest:
    """The command that shows whether the lock runs its project."""

    command: tuple[str, ...]
    folder: str  # in which it runs: absolute when it is given, and relative in a lock
    pass_after: float | None = None  # it also passes by still running after so many seconds
    variables: tuple[str, ...] = ()  # each `${NAME}` that stands for a secret or a host's path


@dataclass(frozen=True)
class Options:
    """Options that shape a lock. They are recorded, and kept until overridden or reset.

    None means "not given": the recorded value holds, else the source's, else the default.
    """

    python: str | None = None  # one, or several joined by commas
    platforms: tuple[str, ...] | None = None
    as_of: str | None = None  # auto, now or YYYY-MM-DD
    add: tuple[str, ...] | None = None  # --with
    without: tuple[str, ...] | None = None
    extras: tuple[str, ...] | None = None
    groups: tuple[str, ...] | None = None
    gpu: bool | None = None
    rules: bool | None = None  # False: --no-rules
    rule_files: tuple[str, ...] | None = None
    allow_build: bool | None = None
    base_image: str | None = None
    extra_index_urls: tuple[str, ...] | None = None
    find_links: tuple[str, ...] | None = None
    without_places: tuple[str, ...] | None = None
    merge_indexes: bool | None = None
    remedies: tuple[Change, ...] | None = None
    dates_from: str | None = None
    native: str | None = None  # auto, always or never
    conda: tuple[str, ...] | None = None
    channels: tuple[str, ...] | None = None  # conda channels besides conda-forge
    overrides: tuple[str, ...] | None = None
    requirement_files: tuple[str, ...] | None = None  # -r
    test: RecordedTest | None = None  # the command after `--`

    @property
    def pythons(self) -> list[str]:
        return self.python.split(",") if self.python else []


@dataclass(frozen=True)
class BackendAnswer:
    """What a build backend said under `--allow-build`, kept so that it need not run again."""

    source: str  # the sha256 or commit of what was asked
    target: str = ""  # as in `3.10 linux-x86_64`; empty for the project itself
    version: str = ""
    requires: tuple[str, ...] = ()
    requires_python: str = ""
    extras: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    """What was asked, and what was inferred from it."""

    source: str  # a built-in profile's name, or a path relative to the lock's folder
    builtin: bool = False
    digest: str = ""  # of what the source means, not of its bytes
    own_digest: str = ""  # of the user's own files, when they extend a built-in profile
    requirements: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    options: Options = Options()
    python_reason: str = ""
    as_of: str = "now"  # the date of the user's unpinned requirements, or `now`
    as_of_reason: str = ""
    committed: date | None = None  # kept, so that a shallow clone changes nothing
    dated_by: str = ""  # what gave that date, if git did not
    answers: tuple[BackendAnswer, ...] = ()
    conda: tuple[str, ...] | None = None  # `CondaFile.meaning`; None for another kind of source
    captured: bool = False  # the source is an environment, which other machines will lack
    # The names that only an extra or a group asks for, by `extra NAME` or `group NAME`.
    optional: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    groups_digest: str = ""  # of what the project lists for its tests, notebooks and examples


NAMELESS = "envpin-project"  # stands for a project whose files do not state its name
# What becomes of a package whose build fails: it runs with metadata that was only read, it runs
# without what the build makes, or it cannot run. Empty for one that needs no build.
OwnBuild = Literal["", "metadata", "optional", "required"]


@dataclass(frozen=True)
class OwnPackage:
    """One distribution that lies in the project's folder."""

    folder: str  # below the project's
    name: str = ""  # empty for loose modules
    build: OwnBuild = ""
    compiles: bool = False
    build_requires: tuple[str, ...] = ()  # as it declares them, to tell later if they have changed


@dataclass(frozen=True)
class OwnProject:
    """The folder that was locked. It is installed as an editable, and is never pinned."""

    path: str  # relative to the lock's folder
    roots: tuple[str, ...] = ()  # the folders below it that its modules are imported from
    modules: tuple[str, ...] = ()  # what to import to try it
    packages: tuple[OwnPackage, ...] = ()  # empty before format 3


@dataclass(frozen=True)
class Lock:
    """Everything that `envpin.lock` holds."""

    name: str
    request: Request
    resolutions: tuple[Resolution, ...]  # by Python, then platform; the first of each leads
    description: str = ""
    indexes: Indexes = field(default_factory=Indexes)
    smoke: str = ""  # source code; empty means "import the top-level requirements"
    findings: tuple[Finding, ...] = ()
    rendered: Mapping[str, str] = field(default_factory=dict)  # file beside the lock: sha256
    project: OwnProject | None = None

    @property
    def python(self) -> str:
        return self.resolution().target.python

    @property
    def pythons(self) -> list[str]:
        return list(dict.fromkeys(each.target.python for each in self.resolutions))

    @property
    def platforms(self) -> list[str]:
        return list(dict.fromkeys(each.target.platform for each in self.resolutions))

    @property
    def has_first_python(self) -> bool:
        """Tell whether this part of a lock is for its first Python."""
        return self.python not in self.request.options.pythons[1:]

    def for_python(self, python: str | None) -> Lock:
        """Return the part of the lock for one Python, or for its first."""
        wanted = python or self.python
        kept = tuple(r for r in self.resolutions if wanted in (r.target.python, r.target.minor))
        if not kept:
            raise InputError(
                f"{self.name} is locked for Python {', '.join(self.pythons)}, not for {python}",
                hint=f"lock it again with --python {','.join([*self.pythons, wanted])}",
            )
        return replace(self, resolutions=kept)

    def resolution(self, platform: str | None = None) -> Resolution:
        """Return the lock for `platform`, or for the target that it was first solved for."""
        for each in self.resolutions:
            if platform in (None, each.target.platform):
                return each
        locked = dict.fromkeys(each.target.platform_option for each in self.resolutions)
        flags = " ".join(f"--platform {option}" for option in (*locked, platform))
        raise InputError(
            f"{self.name} is locked for {', '.join(locked)}, not for {platform}",
            hint=f"lock it again with {flags}, or use its Dockerfile",
        )

    def for_platform(self, platform: str | None) -> Resolution | None:
        return next((r for r in self.resolutions if r.target.platform == platform), None)


class StoredLock(NamedTuple):
    folder: Path
    lock: Lock
