"""How the remedies that `revive` and `upgrade` recorded change what a source asks for."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from envpin.locking.claims import claim_of_need
from envpin.model.change import Change
from envpin.model.claim import Claim
from envpin.model.lock import Options, Request
from envpin.model.names import name_of
from envpin.model.requirement import parse
from envpin.model.spec import Need, Spec
from envpin.model.system import System
from envpin.model.words import counted

_FEW = 3  # moved pins, to give each a line of the summary


def remedied(spec: Spec, remedies: Sequence[Change]) -> Spec:
    """Return `spec` with its moved pins, dropped packages and added variables."""
    declared = [*(n.text for n in (*spec.requirements, *spec.constraints)), *spec.declared_hints]
    for remedy in in_force(remedies, declared, group_texts(spec)):
        if remedy.kind == "replace" and remedy.replaces and not said_of(remedy.name, declared):
            spec = _with_pin_in_groups(spec, remedy.requirement)
        elif remedy.kind == "replace":
            spec = _with_pin(spec, remedy.requirement)
        elif remedy.kind == "drop":
            spec = replace(spec, without=(*spec.without, remedy.requirement))
        elif remedy.kind == "variable":
            name, _, value = remedy.requirement.partition("=")
            spec = replace(spec, system=System(env={name: value}) | spec.system)
    return spec


def said_of(name: str, declared: Iterable[str]) -> str:
    """Return what a source's requirements and constraints say about one package."""
    return " and ".join(sorted({text for text in declared if name_of(text) == name}))


def group_texts(spec: Spec) -> list[str]:
    """Return the requirements that a project lists for its tests, notebooks and examples."""
    return [c.allows for group in spec.groups for c in group.claims if c.strength == "declaration"]


def in_force(
    remedies: Iterable[Change], declared: Sequence[str], of_groups: Sequence[str] = ()
) -> list[Change]:
    """Return the changes that still apply. One that overrules the source lapses if that changes."""
    return [
        each
        for each in remedies
        if each.kind not in ("replace", "drop")
        or each.replaces == (said := said_of(name_of(each.requirement), declared))
        or (not said and each.replaces == said_of(name_of(each.requirement), of_groups))
    ]


def added_by(remedies: Iterable[Change]) -> set[str]:
    """Return the distributions that a search added to the source's."""
    return {name_of(each.requirement) for each in remedies if each.kind == "add"}


def kept_remedies(recorded: Options, given: Options) -> tuple[Change, ...]:
    """Return the changes to record. A flag replaces the Python or date that a search found."""
    if given.remedies is not None:
        return given.remedies
    flags = {"python": given.python, "date": given.as_of}
    return tuple(each for each in recorded.remedies or () if not flags.get(each.kind))


def was_found(options: Options, kind: str) -> bool:
    """Tell whether a search chose the `python` or the `date` in these options, and not the user."""
    return any(each.kind == kind for each in options.remedies or ())


def summary_lines(request: Request) -> list[str]:
    """Describe the changes, but for the Python and the date, which have lines of their own."""
    declared = (*request.requirements, *request.constraints)
    remedies = in_force(request.options.remedies or (), declared)
    moved = [each for each in remedies if each.kind == "replace"]
    lines = [
        f"{each.requirement} in place of {each.replaces or 'a guess'}: {each.reason}"
        for each in moved
    ]
    if len(moved) > _FEW:
        names = ", ".join(name_of(each.requirement) for each in moved)
        lines = [f"{counted(len(moved), 'pin')} of the source moved: {names}"]
    for each in remedies:
        if each.kind == "drop":
            lines.append(f"without {each.requirement}: {each.reason}")
        elif each.kind not in ("replace", "python", "date"):
            lines.append(f"repaired by {each.requirement}: {each.reason}")
    return lines


def overruling(spec: Spec, names: Collection[str]) -> Spec:
    """Set aside what the source and its evidence say of these packages, but keep it on record."""
    needs = (n for n in (*spec.requirements, *spec.constraints) if n.name in names and not n.origin)
    said = [claim_of_need(need, "constraint") for need in needs]
    said += [claim for claim in spec.claims if claim.package in names]
    claims = tuple(claim for claim in spec.claims if claim.package not in names)
    return replace(spec, claims=claims, overruled=(*spec.overruled, *said))


def _with_pin_in_groups(spec: Spec, text: str) -> Spec:
    pin = parse(text)

    def moved(claim: Claim) -> Claim:
        allows = claim.requirement.respecified(pin.specifier)
        return replace(claim, allows=allows) if claim.package == pin.name else claim

    groups = (replace(group, claims=tuple(map(moved, group.claims))) for group in spec.groups)
    return replace(spec, groups=tuple(groups))


def _with_pin(spec: Spec, text: str) -> Spec:
    pin = parse(text)
    spec = overruling(spec, {pin.name})

    def moved(need: Need) -> Need:
        if need.name != pin.name or need.origin:
            return need
        return replace(need, text=parse(need.text).respecified(pin.specifier), strength="test")

    if all(need.name != pin.name for need in (*spec.requirements, *spec.constraints)):
        return replace(
            spec, requirements=(*spec.requirements, Need(pin.name, text, strength="test"))
        )
    requirements, constraints = map(moved, spec.requirements), map(moved, spec.constraints)
    return replace(spec, requirements=tuple(requirements), constraints=tuple(constraints))
