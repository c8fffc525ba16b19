"""The keys that format 3 adds to format 2, and how a format 2 lock gets them."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, convert, field, to_builtins

from envpin.lockfile import format2
from envpin.lockfile.format1 import Table, Texts

Strength = Literal["guess", "prose", "code", "declaration", "test", "user"]


class Claim(Table):
    subject: str
    allows: str
    strength: Strength
    reason: str
    purpose: Literal["run", "test", "notebooks", "examples", "build"] = "run"
    lost: str = ""


class Departure(Table):
    package: str
    requirement: str
    kind: Literal["left-out", "substituted", "version", "other"]
    locked: str = ""


class RuleEffect(Table):
    kind: Literal[
        "cap", "add", "drop", "build", "build-cap", "system", "variable", "substitute", "warn"
    ]
    value: str = ""


class AppliedRule(Table):
    rule: str
    package: str
    effects: tuple[RuleEffect, ...]
    reason: str


class Package(format2.Package):
    build: "tuple[Package, ...]" = ()
    held_by: Texts = ()
    groups: Texts = ()


class CondaPackage(format2.CondaPackage):
    channel: str = ""


class Native(format2.Native):
    packages: tuple[CondaPackage, ...] = ()


class Resolution(format2.Resolution):
    packages: tuple[Package, ...] = ()
    pip: Package | None = None
    departures: tuple[Departure, ...] = ()  # type: ignore[assignment]
    rules: tuple[AppliedRule, ...] = ()  # type: ignore[assignment]
    native: Native = field(default_factory=Native)
    claims: tuple[Claim, ...] = ()
    project_build: tuple[Package, ...] = ()


class Test(Table):
    command: Annotated[Texts, Meta(min_length=1)]
    folder: str
    pass_after: Annotated[float, Meta(gt=0)] | None = None
    variables: Texts = ()


class Options(format2.Options):
    channels: Texts | None = None
    overrides: Texts | None = None
    requirement_files: Texts | None = None
    without_places: Texts | None = None
    test: Test | None = None


class Request(format2.Request, kw_only=True):
    options: Options = field(default_factory=Options)
    groups_digest: str = ""
    dated_by: str = ""


class OwnPackage(Table):
    # It stays inside the project.
    folder: Annotated[str, Meta(pattern=r"^(?!(.*/)?\.\.(/|$))[^/\\:\x00][^\\:\x00]*$")]
    name: str = ""
    build: Literal["", "metadata", "optional", "required"] = ""
    compiles: bool = False
    build_requires: Texts = ()


class OwnProject(format2.OwnProject):
    packages: tuple[OwnPackage, ...] = ()


class Lock(format2.Lock):
    request: Request
    resolutions: Annotated[tuple[Resolution, ...], Meta(min_length=1)]
    project: OwnProject | None = None


# How formats 1 and 2 worded what now has keys.
_DEPARTURE = re.compile(r"(\S+) requires (\S+), which is (left out|locked as|locked at) ?(\S*)")
_DEPARTURE_KINDS = {"left out": "left-out", "locked as": "substituted", "locked at": "version"}
_EFFECT = re.compile(r"(cap in its build|build with|\S*) ?(.*)", re.DOTALL)
_EFFECT_KINDS = {"cap in its build": "build-cap", "build with": "build", "set": "variable"}


def from_format2(old: format2.Lock) -> Lock:
    """Format 2 recorded departures, and what rules did, only as sentences."""
    document: dict[str, Any] = to_builtins(old)
    for resolution in document["resolutions"]:
        resolution["departures"] = list(map(_departure, resolution.get("departures", ())))
        for rule in resolution.get("rules", ()):
            rule["effects"] = list(map(_effect, rule["effects"]))
        for package in resolution.get("packages", ()):
            package["held-by"] = re.findall(r"\bthe rule ([^\s;]+)", package.get("why", ""))
    return convert(document, Lock)


def _departure(text: str) -> dict[str, str]:
    if not (match := _DEPARTURE.fullmatch(text)):
        return {"package": "", "requirement": "", "kind": "other", "locked": text}
    package, requirement, verb, locked = match.groups()
    kind = _DEPARTURE_KINDS[verb]
    return {"package": package, "requirement": requirement, "kind": kind, "locked": locked}


def _effect(text: str) -> dict[str, str]:
    match = _EFFECT.fullmatch(text)
    assert match
    return {"kind": _EFFECT_KINDS.get(match[1], match[1]), "value": match[2]}
