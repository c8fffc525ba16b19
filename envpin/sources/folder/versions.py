"""Narrows open requirements to the versions that the project's notes and code point to."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from itertools import product

from packaging.requirements import Requirement

from envpin.knowledge.frameworks import FRAMEWORKS, plain_build
from envpin.model.requirement import admits
from envpin.model.spec import Need
from envpin.sources.draft import Draft
from envpin.sources.folder.code import Code
from envpin.sources.folder.hints import Hint


def code_hints(draft: Draft, files: list[Code]) -> dict[str, Hint]:
    """A cap takes its newest match, so it is set only where the date would give too new a one."""
    return {
        old.project: Hint(
            f"<{old.version}",
            f"the code's use of names that {old.title} {old.version} removed",
            dates_the_code=old.project in FRAMEWORKS,
        )
        for code in files
        for old in code.predates
        if (draft.spec.committed or date.max) >= old.released
    }


def check_rewrites(draft: Draft, files: list[Code]) -> None:
    """Security bots move pins past a rewrite, and nobody runs the code again."""
    users = {old: code.path for code in reversed(files) for old in code.predates}
    for need, (old, path) in product(draft.requirements, users.items()):
        floors = re.findall(r"[=>~]=(\d+(?:\.\d+)*)", need.text.partition(";")[0])
        is_past = any(admits(f">={old.version}", floor) for floor in floors)
        if plain_build(need.name) == old.project and is_past:
            removed = f"names that {old.title} {old.version} removed"
            message = f"{path} uses {removed}, but `{need.text}` is asked for"
            hint = f"if it fails, add --with '{need.name}<{old.version}'"
            draft.tell("warning", "version-hint", message, need.where, need.name, hint=hint)


def pins_of(others: Mapping[str, Draft]) -> dict[str, Hint]:
    hints: dict[str, Hint] = {}
    for path, other in others.items():
        for need in other.requirements:
            if need.name and not need.origin and not hints.get(need.name, ("",))[0]:
                hints[need.name] = Hint(str(Requirement(need.text).specifier), path)
    return hints


def apply_hints(draft: Draft, hints: Mapping[str, Hint]) -> None:
    """Narrow each requirement that has no upper bound to the version that the project mentions."""
    for name in sorted({n.name for n in draft.requirements if plain_build(n.name) in hints}):
        needs = [n for n in (*draft.requirements, *draft.constraints) if n.name == name]
        hint = hints[plain_build(name)]
        if hint.specifier.startswith(">") or not all(_is_open(n, hint) for n in needs):
            continue
        text = name + hint.specifier
        need = Need(name, text, needs[0].where, f"from {hint.evidence}", optional=True)
        draft.add(replace(need, is_hint=not hint.dates_the_code))
        message = (
            f"`{text}` was taken from {hint.evidence}, since the declaration has no upper bound"
        )
        advice = f"to overrule it, add --with '{name}==VERSION'"
        draft.tell("note", "version-hint", message, needs[0].where, name, hint=advice)


def _is_open(need: Need, hint: Hint) -> bool:
    """Whether a need has only a floor, which the hint clears."""
    parsed = Requirement(need.text)
    version = hint.specifier[2:].replace("*", "99")
    if below := re.fullmatch(r"<((?:\d+\.)*)(\d+)", hint.specifier):
        version = f"{below[1]}{int(below[2]) - 1}.99"
    only_floors = all(clause.operator in (">", ">=", "!=") for clause in parsed.specifier)
    return only_floors and not (need.origin or parsed.marker) and parsed.specifier.contains(version)
