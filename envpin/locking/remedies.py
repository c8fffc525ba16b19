"""How the remedies that `revive` and `upgrade` recorded change what a source asks for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from envpin.model.change import Change
from envpin.model.lock import Options, Request
from envpin.model.names import name_of
from envpin.model.requirement import parse
from envpin.model.spec import Need, Spec
from envpin.model.system import System
from envpin.model.words import counted

_FEW = 3  # moved pins, to give each a line of the summary


def remedied(spec: Spec, remedies: Sequence[Change]) -> Spec:
    """`spec` with its moved pins, dropped packages and added variables."""
    declared = [need.text for need in (*spec.requirements, *spec.constraints)]
    for remedy in in_force(remedies, declared):
        if remedy.kind == "replace":
            spec = _with_pin(spec, remedy.requirement)
        elif remedy.kind == "drop":
            spec = replace(spec, without=(*spec.without, remedy.requirement))
        elif remedy.kind == "variable":
            name, _, value = remedy.requirement.partition("=")
            spec = replace(spec, system=System(env={name: value}) | spec.system)
    return spec


def said_of(name: str, declared: Iterable[str]) -> str:
    """What a source's requirements and constraints say about one package."""
    return " and ".join(sorted({text for text in declared if name_of(text) == name}))


def in_force(remedies: Iterable[Change], declared: Sequence[str]) -> list[Change]:
    """One that overrules the source lapses when the source says something else."""
    return [
        each
        for each in remedies
        if each.kind not in ("replace", "drop")
        or each.replaces == said_of(name_of(each.requirement), declared)
    ]


def added_by(remedies: Iterable[Change]) -> set[str]:
    """The distributions that a search added to the source's."""
    return {name_of(each.requirement) for each in remedies if each.kind == "add"}


def kept_remedies(recorded: Options, given: Options) -> tuple[Change, ...]:
    """A flag takes the place of the Python or the date that a search had found."""
    if given.remedies is not None:
        return given.remedies
    flags = {"python": given.python, "date": given.as_of}
    return tuple(each for each in recorded.remedies or () if not flags.get(each.kind))


def was_found(options: Options, kind: str) -> bool:
    """Whether a search chose the `python` or the `date` in these options, and not the user."""
    return any(each.kind == kind for each in options.remedies or ())


def option_reason(options: Options, kind: str) -> str:
    """Why the lock has the `python` or the `date` that its options hold."""
    flag = "--python" if kind == "python" else "--as-of"
    found = (each.reason for each in options.remedies or () if each.kind == kind)
    return next(found, f"given with {flag}")


def summary_lines(request: Request) -> list[str]:
    """The Python and the date have their own lines."""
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


def _with_pin(spec: Spec, text: str) -> Spec:
    pin = parse(text)

    def moved(need: Need) -> Need:
        if need.name != pin.name or need.origin:
            return need
        new = parse(need.text)._replace(specifier=pin.specifier)
        return replace(need, text=str(new) + (f"; {new.marker}" if new.marker else ""))

    if all(need.name != pin.name for need in (*spec.requirements, *spec.constraints)):
        return replace(spec, requirements=(*spec.requirements, Need(pin.name, text)))
    requirements, constraints = map(moved, spec.requirements), map(moved, spec.constraints)
    return replace(spec, requirements=tuple(requirements), constraints=tuple(constraints))
