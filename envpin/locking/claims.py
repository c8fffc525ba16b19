"""Makes claims of a source and its options, and settles those that contradict each other."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from envpin.knowledge.misnomers import only_on
from envpin.model.claim import Claim, Claims, Kind, Strength, strongest_first
from envpin.model.finding import Finding
from envpin.model.lock import Options
from envpin.model.names import name_of
from envpin.model.spec import Import, Need, Spec

_WHO: dict[Strength, str] = {"declaration": "the source", "test": "a search", "user": "--with"}


def claims_of(spec: Spec, options: Options) -> Claims:
    """Return every claim that is known before anything is solved.

    `spec` has the options applied, and `options` names at most one Python.
    """
    return (
        *_of_options(options),
        *(claim_of_need(need, "requirement") for need in spec.requirements),
        *(claim_of_need(need, "constraint") for need in spec.constraints),
        *spec.claims,
        *_of_dates(spec),
    )


def claim_of_need(need: Need, kind: Kind) -> Claim:
    is_named = need.reason and (need.optional or need.strength == "user")
    reason = need.reason if is_named else _WHO[need.strength]
    return Claim(
        kind, need.text, need.strength, reason, need.name, "run", need.optional, need.where
    )


def claim_of_import(imported: Import) -> Claim:
    """Return the claim that brings the distribution of an import, which must be known."""
    name, wanted = name_of(imported.requirement), imported.requirement.partition(";")[0].strip()
    reason = imported.reason or f"the code imports {imported.module}"
    message = f"added {wanted}, because {reason}"
    note = Finding("import", "note", message, (name,), where=imported.where)
    if imported.listed_in or imported.is_doubtful:
        message += (
            f"; it is little known today, but was much downloaded in {imported.listed_in}"
            if imported.listed_in
            else "; it is little known, but years old, and its wheel has the names in use"
        )
        hint = f"make sure that it is the one that you mean, or give --without {name}"
        note = Finding("doubtful-import", "warning", message, (name,), hint, imported.where)
    strength: Strength = "guess" if imported.is_doubtful else "code"
    marker = f'; sys_platform == "{only_on(name)}"' if only_on(name) else ""
    text = imported.requirement if ";" in imported.requirement else wanted + marker
    return Claim("import", text, strength, reason, name, "run", True, imported.where, note)


def _of_options(options: Options) -> Iterator[Claim]:
    changes = options.remedies or ()

    def who(kind: str, flag: str) -> tuple[Strength, str]:
        found = next((change for change in changes if change.kind == kind), None)
        return ("test", found.reason) if found else ("user", f"given with {flag}")

    if options.python:
        yield Claim.of_python(options.python, *who("python", "--python"))
    if options.as_of:
        yield Claim("date", f"=={options.as_of}", *who("date", "--as-of"))
    for change in changes:
        if change.kind in ("cap", "add"):
            yield Claim.of_package("limit", change.requirement, "test", "`envpin repair`")
        if change.kind == "add":
            name = name_of(change.requirement)
            yield Claim.of_package("requirement", name, "test", "`envpin repair`")


def _of_dates(spec: Spec) -> Iterator[Claim]:
    if spec.as_of:
        whose = "the profile's" if spec.builtin else "the source's"
        yield Claim("date", f"=={spec.as_of}", "declaration", f"{whose} date")
    elif spec.committed:
        reason = spec.dated_by or "the source's last commit"
        yield Claim("date", f"=={spec.committed}", "guess", reason)


def overruled(claims: Iterable[Claim], mask_of: Callable[[Claim], int]) -> set[Claim]:
    """Return the claims on one subject that stronger or earlier ones leave no room for.

    `mask_of` gives the choices that a claim allows, as bits.
    """
    lost, room = set(), -1
    for claim in strongest_first(claims):
        mask = mask_of(claim)
        if room & mask:
            room &= mask
        elif mask:
            lost.add(claim)
    return lost
