"""Runs the readers of evidence, and keeps the claims that concern the project."""

import re
from dataclasses import replace

from packaging.requirements import Requirement

from envpin.knowledge.frameworks import plain_build
from envpin.model.claim import Claim
from envpin.model.names import name_of
from envpin.model.spec import Need
from envpin.sources.draft import Draft
from envpin.sources.folder.evidence import code, models, notebook_outputs, other_files, readme
from envpin.sources.folder.evidence.facts import ProjectFacts

# Of two claims that are equally strong, the one from the earlier reader stands.
EVIDENCE = (
    readme.versions,
    notebook_outputs.versions,
    code.removed_names,
    code.pythons,
    models.versions,
    other_files.versions,
)


def add_claims(draft: Draft, facts: ProjectFacts) -> None:
    """Add the claims on the Python, and on the packages that the project declares or imports."""
    for read in EVIDENCE:
        for claim in read(facts):
            if claim.package:
                _add_if_used(draft, claim)
            else:
                draft.claim(claim)


def _add_if_used(draft: Draft, claim: Claim) -> None:
    """Add the claim for each build of its package that is declared, and for its import."""
    name, specifier = claim.package, claim.allows.removeprefix(claim.package)
    declared = sorted({n.name for n in draft.requirements if plain_build(n.name) == name})
    for build in declared:
        needs = [n for n in (*draft.requirements, *draft.constraints) if n.name == build]
        is_open = not specifier.startswith(">") and all(_is_open(n, specifier) for n in needs)
        kind, where = claim.kind if is_open else "limit", needs[0].where
        moved = replace(claim, kind=kind, allows=build + specifier, package=build, where=where)
        if claim.strength == "guess":  # the declaration was chosen over the file that says so
            draft.set(overruled=(*draft.spec.overruled, moved))
        else:
            draft.claim(moved)
    imports = (*draft.spec.imports, *(draft.spec.usage.implied if draft.spec.usage else ()))
    for each in imports if name not in declared else ():
        if name_of(each.requirement) == name and ";" not in each.requirement:
            draft.claim(replace(claim, where=each.where))
            break


def _is_open(need: Need, specifier: str) -> bool:
    """Tell whether a requirement has at most a floor, which the specifier clears."""
    parsed = Requirement(need.text)
    version = specifier[2:].replace("*", "99")
    if below := re.fullmatch(r"<((?:\d+\.)*)(\d+)", specifier):
        version = f"{below[1]}{int(below[2]) - 1}.99"
    only_floors = all(clause.operator in (">", ">=", "!=") for clause in parsed.specifier)
    return only_floors and not (need.origin or parsed.marker) and parsed.specifier.contains(version)
