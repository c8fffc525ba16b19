"""The keys that format 2 adds, and the migration to it. It is released, so no key may change."""

from typing import Annotated, Literal

from msgspec import Meta, convert, field

from envpin.lockfile import format1
from envpin.lockfile.format1 import Table, Texts, matching

CondaWord = Annotated[str, matching(r"[A-Za-z0-9_][A-Za-z0-9._+!-]*")]


class Package(format1.Package):
    build: "tuple[Package, ...]" = ()
    compiles: bool = False
    yanked: bool = False
    contested: bool = False


class NativeNeed(Table):
    spec: str
    by: str
    kind: Literal["run", "build", "apt"] = "run"


class CondaPackage(Table):
    name: CondaWord
    version: CondaWord
    build: CondaWord
    subdir: CondaWord
    filename: CondaWord
    sha256: Annotated[str, matching("[0-9a-f]{64}")]
    size: int = 0
    depends: tuple[CondaWord, ...] = ()
    noarch: Literal["", "python", "generic"] = ""
    build_only: bool = False
    provides: str = ""


class Native(Table):
    needs: tuple[NativeNeed, ...] = ()
    packages: tuple[CondaPackage, ...] = ()
    unmet: Texts = ()


class System(format1.System):
    build_conda: Texts = ()


class Resolution(format1.Resolution):
    packages: tuple[Package, ...] = ()
    pip: Package | None = None
    system: System = field(default_factory=System)
    native: Native = field(default_factory=Native)


class Remedy(Table):
    kind: Literal[
        "cap", "add", "build", "native", "native-build",
        "replace", "drop", "variable", "python", "date",
    ]  # fmt: skip
    requirement: str
    reason: str
    package: str = ""
    replaces: str = ""


class Options(format1.Options):
    remedies: tuple[Remedy, ...] | None = None  # type: ignore[assignment]
    dates_from: str | None = None
    native: Literal["always", "never"] | None = None
    conda: Texts | None = None


class BackendAnswer(Table):
    source: str
    target: str = ""
    version: str = ""
    requires: Texts = ()
    requires_python: str = ""
    extras: Texts = ()
    repairs: Texts = ()


class Request(format1.Request, kw_only=True):
    options: Options = field(default_factory=Options)
    answers: tuple[BackendAnswer, ...] = ()
    captured: bool = False
    optional: dict[str, Texts] = field(default_factory=dict)
    conda: Texts | None = None


class Indexes(format1.Indexes):
    tied: tuple[tuple[str, str], ...] = ()
    barred: tuple[tuple[str, str], ...] = ()
    after_main: Texts = ()
    dates: str = ""


class OwnProject(Table):
    path: str
    roots: Texts = ()
    modules: Texts = ()


class Lock(format1.Lock):
    request: Request
    resolutions: Annotated[tuple[Resolution, ...], Meta(min_length=1)]
    indexes: Indexes = field(default_factory=Indexes)
    project: OwnProject | None = None


def from_format1(old: format1.Lock) -> Lock:
    """Migrate a lock of format 1, which had yanks, collisions and answers only as findings."""

    def named_by(code: str) -> set[str]:
        return {name for each in old.findings if each.code == code for name in each.packages}

    lock = convert(old, Lock, from_attributes=True)
    yanked, contested, uncertain = map(named_by, ("yanked", "clobber", "uncertain-metadata"))
    for resolution in lock.resolutions:
        for package in resolution.packages:
            package.yanked, package.contested = package.name in yanked, package.name in contested
            # Format 1 does not say, and its images had a compiler for every build.
            package.compiles = not (package.files and package.files[0].name.endswith(".whl"))
            is_sdist = package.files and not package.files[0].name.endswith(".whl")
            if old.request.options.allow_build and is_sdist and package.name not in uncertain:
                lock.request.answers += (_answer(package, resolution.target),)
    return lock


def _answer(sdist: Package, target: format1.Target) -> BackendAnswer:
    asked_on = f"{'.'.join(target.python.split('.')[:2])} {target.platform}"
    facts = (sdist.version, sdist.requires, sdist.requires_python, sdist.extras)
    return BackendAnswer(sdist.files[0].sha256, asked_on, *facts)
