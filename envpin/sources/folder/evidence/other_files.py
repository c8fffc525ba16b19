"""The pins of the dependency files that were passed over."""

from __future__ import annotations

from collections.abc import Iterator

from packaging.requirements import Requirement

from envpin.model.claim import Claim
from envpin.sources.folder.evidence.facts import ProjectFacts


def versions(facts: ProjectFacts) -> Iterator[Claim]:
    """Yield the first version that those files give each package, as a guess."""
    seen = set()
    for path, other in facts.passed_over.items():
        for need in other.requirements:
            is_new = need.name and not need.origin and need.name not in seen
            if is_new and (specifier := Requirement(need.text).specifier):
                seen.add(need.name)
                yield Claim.of_package("hint", f"{need.name}{specifier}", "guess", path)
