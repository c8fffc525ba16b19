"""The versions that pip reported in a notebook's saved outputs."""

import re
from collections.abc import Iterator
from dataclasses import replace

from envpin.model.claim import Claim
from envpin.model.finding import Finding
from envpin.model.names import normalise
from envpin.sources.folder.evidence.facts import ProjectFacts

_VERSION = r"\d{1,4}(?:\.\d{1,4}){1,3}"
_SATISFIED = re.compile(rf"Requirement already satisfied: ([\w.-]+)[^\n]{{0,400}}?\(({_VERSION})\)")
_INSTALLED = re.compile(r"Successfully installed ([^\n\"\\]{1,5000})")
_RELEASE = re.compile(rf"(?<!\S)([A-Za-z][\w.-]*)-({_VERSION})(?!\S)")


def versions(facts: ProjectFacts) -> Iterator[Claim]:
    """Yield the last version that the notebooks' logs give each package."""
    found: dict[str, tuple[str, str]] = {}
    for path, text in facts.code.notebook_texts.items():
        installed = (each for line in _INSTALLED.findall(text) for each in _RELEASE.findall(line))
        for name, version in (*_SATISFIED.findall(text), *installed):
            found[normalise(name)] = version, path
    for name, (version, path) in found.items():
        claim = Claim.of_package("limit", f"{name}=={version}", "prose", f"the output of {path}")
        message = f"`{claim.allows}` was taken from {claim.reason}"
        yield replace(claim, note=Finding("version-hint", "note", message, (name,)))
