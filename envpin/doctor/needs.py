"""The requirements of installed distributions, and which of them are not met."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from envpin.checks.nightlies import stable_name
from envpin.distributions.installed import Installed
from envpin.knowledge.rules.book import RuleBook
from envpin.model.finding import Finding
from envpin.model.names import name_of
from envpin.model.requirement import admits, parse
from envpin.model.target import Target


def requirements_on(distribution: Installed, target: Target) -> Iterator[str]:
    """Yield each requirement that applies with no extra, since none is recorded."""
    for requirement in map(parse, distribution.requires):
        if requirement.applies(target):
            yield requirement.name + requirement.specifier


def unmet_finding(
    dependant: Installed,
    requirement: str,
    versions: Mapping[str, str],
    rules: RuleBook,
) -> Finding | None:
    """Report an unmet requirement. It is a note if another build of the project stands in."""
    name = name_of(requirement)
    packages = tuple(sorted({dependant.name, name}))
    needs = f"{dependant.name} {dependant.version} requires {requirement}"
    if name in versions:
        if admits(parse(requirement).specifier, versions[name]):
            return None
        message = f"{needs}, but {versions[name]} is installed."
        return Finding("unmet-requirement", "warning", message, packages)
    project = rules.project_of(stable_name(name))
    for other in versions:
        if other != dependant.name and rules.project_of(stable_name(other)) == project:
            message = f"{needs}; {other} is installed in its place."
            return Finding("unmet-requirement", "note", message, packages)
    if dependant.conda_spec:
        message = f"{needs}, which its conda package leaves out or names otherwise."
        return Finding("unmet-requirement", "note", message, packages)
    return Finding("unmet-requirement", "warning", f"{needs}, which is not installed.", packages)
