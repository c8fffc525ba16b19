"""The keys of format 1. It is released, so nothing here may change."""

from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, Struct, field


def matching(pattern: str) -> Meta:
    """Limit a value to a pattern, since it reaches paths and commands."""
    return Meta(pattern=rf"^({pattern})\Z")


Texts = tuple[str, ...]


class Table(Struct, rename="kebab", omit_defaults=True):
    """A key at its default is left out, and an unknown key is passed over."""


class File(Table):
    name: Annotated[str, matching(r"[A-Za-z0-9][A-Za-z0-9._+!-]*")]
    sha256: Annotated[str, matching("[0-9a-f]{64}")]
    size: int = 0


class Origin(Table):
    kind: Literal["git", "url", "path"]
    location: str
    ref: str = ""
    subdirectory: str = ""
    commit: Annotated[str, matching("|[0-9a-f]{40,64}")] = ""
    sha256: Annotated[str, matching("|[0-9a-f]{64}")] = ""


class Package(Table):
    name: Annotated[str, matching("[a-z0-9]([a-z0-9-]*[a-z0-9])?")]
    version: Annotated[str, matching("[0-9][A-Za-z0-9.+!-]*")]
    files: tuple[File, ...] = ()
    released: date | None = None
    requires_python: str = ""
    asked: Texts = ()
    via: Texts = ()
    requires: Texts = ()
    extras: Texts = ()
    why: str = ""
    modules: Texts = ()
    origin: Origin | None = None
    index: str = ""
    repaired: bool = False
    build: "tuple[Package, ...]" = ()


class Target(Table):
    python: Annotated[str, matching(r"[23]\.[0-9]{1,2}(\.[0-9]{1,3})?")]
    platform: Literal[
        "linux-x86_64", "linux-aarch64", "macos-x86_64", "macos-arm64", "windows-x86_64"
    ]
    floor: Annotated[str, matching(r"([0-9]+(\.[0-9]+)?)?")]
    gpu: bool = False


class System(Table):
    apt: Texts = ()
    build_apt: Texts = ()
    conda: Texts = ()
    cuda: Texts = ()
    env: dict[str, str] = {}


class AppliedRule(Table):
    rule: str
    package: str
    effects: Texts
    reason: str


class Resolution(Table):
    target: Target
    packages: tuple[Package, ...] = ()
    pip: Package | None = None
    system: System = field(default_factory=System)
    departures: Texts = ()
    rules: tuple[AppliedRule, ...] = ()


class Remedy(Table):
    kind: Literal["cap", "add", "build"]
    requirement: str
    reason: str
    package: str = ""


class Options(Table):
    python: str | None = None
    platforms: Texts | None = None
    as_of: str | None = None
    add: Texts | None = None
    without: Texts | None = None
    extras: Texts | None = None
    groups: Texts | None = None
    gpu: bool | None = None
    rules: bool | None = None
    rule_files: Texts | None = None
    allow_build: bool | None = None
    base_image: str | None = None
    extra_index_urls: Texts | None = None
    find_links: Texts | None = None
    merge_indexes: bool | None = None
    remedies: tuple[Remedy, ...] | None = None


class Request(Table, kw_only=True):
    source: str
    builtin: bool = False
    digest: str = ""
    own_digest: str = ""
    requirements: Texts = ()
    constraints: Texts = ()
    options: Options = field(default_factory=Options)
    python_reason: str = ""
    as_of: str
    as_of_reason: str = ""
    committed: date | None = None


class Indexes(Table):
    index_url: str = ""
    extra_urls: Texts = ()
    find_links: Texts = ()
    no_index: bool = False
    merge: bool = False


class Finding(Table):
    code: str
    severity: Literal["note", "warning", "error"]
    message: str
    packages: Texts = ()
    hint: str = ""


class Lock(Table):
    name: str
    request: Request
    resolutions: Annotated[tuple[Resolution, ...], Meta(min_length=1)]
    description: str = ""
    indexes: Indexes = field(default_factory=Indexes)
    smoke: str = ""
    findings: tuple[Finding, ...] = ()
    rendered: dict[str, str] = {}
