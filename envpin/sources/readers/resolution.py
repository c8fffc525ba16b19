"""The settings by which uv and PDM steer a resolution: overrides, exclusions and dates."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import date
from itertools import product
from pathlib import Path

from envpin.base.document import Document
from envpin.model.names import name_of, normalise
from envpin.model.platforms import PLATFORMS
from envpin.model.requirement import parse
from envpin.model.target import Target
from envpin.sources.draft import Draft
from envpin.sources.entries import add_entry
from envpin.sources.lines import canonical, quoted

_PYTHONS = ("3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14")


def override(draft: Draft, text: str, where: str, folder: Path) -> None:
    """Let `text` replace what anyone requires of its package, without bringing that in."""
    before = len(draft.constraints)
    add_entry(draft, text, where, folder, constraint=True)
    for added in draft.constraints[before:]:
        wanted = parse(added.text)
        targets = (Target(python, platform) for python, platform in product(_PYTHONS, PLATFORMS))
        if not any(map(wanted.applies, targets)):  # the usual way to drop a dependency
            exclude(draft, [wanted.name])
            continue
        if wanted.marker:
            message = f"where the marker of {quoted(text)} is false, {wanted.name} is still locked"
            draft.tell("note", "ignored", message, where, wanted.name)
        draft.set(overridden=tuple(sorted({*draft.spec.overridden, wanted.name})))
        for position, need in enumerate(draft.requirements):
            if need.name == wanted.name and not need.origin:
                own = parse(need.text)
                opened = f"{own._replace(specifier='')}; {own.marker}".removesuffix("; ")
                draft.requirements[position] = replace(
                    need, text=canonical(opened), origin=added.origin
                )


def exclude(draft: Draft, names: Iterable[str]) -> None:
    left_out = {name_of(name) or normalise(name) for name in names}
    draft.set(without=tuple(sorted({*draft.spec.without, *left_out})))


def take_cut_off(draft: Draft, value: object, where: str) -> None:
    """Take `exclude-newer` as the lock's date."""
    try:
        draft.set(as_of=date.fromisoformat(str(value)[:10]))
    except ValueError:
        message = f"`exclude-newer` is not a date, so {quoted(str(value))} was ignored"
        draft.tell("warning", "ignored", message, where, hint="give a date with --as-of")


def report_unread(draft: Draft, document: Document, unread: Collection[str], *trail: str) -> None:
    for key in sorted(unread):
        message = f"{quoted(key)} may change what is installed, and envpin does not follow it"
        draft.tell("warning", "ignored", message, document.where(*trail, key))
