"""Distribution names, without the cost of importing `packaging`."""

import re

_SEPARATORS = re.compile(r"[-_.]+")
_LEADING_NAME = re.compile(r"\s*([A-Za-z0-9][A-Za-z0-9._-]*)")
VALID_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?")


def normalise(name: str) -> str:
    return _SEPARATORS.sub("-", name).lower()


def name_of(requirement: str) -> str:
    """Return the normalised name that a PEP 508 requirement starts with."""
    match = _LEADING_NAME.match(requirement)
    return normalise(match[1]) if match else ""


def is_nightly(name: str) -> bool:
    return "nightly" in name.split("-")
