"""The finding for an error that is known by its family, and not by a rule."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from envpin.doctor.advice import Installer, explained
from envpin.doctor.bounds import bound_of
from envpin.doctor.causes import Cause
from envpin.doctor.diagnosis import Failure
from envpin.doctor.owners import likely_distribution
from envpin.doctor.providers import provider_of
from envpin.index.client import Index
from envpin.knowledge.error_shapes import Family
from envpin.model.finding import Finding, Severity
from envpin.model.names import name_of, normalise
from envpin.model.target import Target


def family_finding(
    failure: Failure, installed: Mapping[str, str], installer: Installer, *, was_searched: bool
) -> Finding | None:
    """None where the error is about the user's own modules and classes."""
    if (cause := failure.cause) is None:
        return None
    passed = [likely_distribution(module, installed) for module in failure.traceback.modules]
    owner = _owner(cause, installed, passed)
    if (cause.family == Family.NAME and not owner) or (cause.family == Family.CALL and not passed):
        return None
    meaning, hint = explained(cause, owner, installer, in_build=failure.in_build)
    if was_searched and owner and _lacks_name(cause):
        hint = f"no release of {owner} shows it: check its spelling, unless it is compiled"
    wanted = name_of(cause.name) if cause.family == Family.DEMAND else provider_of(cause.module)
    packages = tuple(sorted(set(filter(None, (owner or wanted, *passed[:1])))))
    message = f"{meaning}\nRecognised by: {cause.evidence}"
    return Finding(cause.family.value, _severity(cause), message, packages, hint)


def searched_finding(
    failure: Failure,
    installed: Mapping[str, str],
    installer: Installer,
    target: Target,
    index: Index,
) -> Finding | None:
    """The bound within which a missing name exists, if the index shows one."""
    cause = failure.cause
    if not (cause and _lacks_name(cause)):
        return None
    names = [_owner(cause, installed, ()), provider_of(cause.module)]
    if "." in cause.dotted:  # its package is there, whatever that is called on the index
        names.append(normalise(cause.module.partition(".")[0]))
    for name in filter(None, dict.fromkeys(names)):
        if bound := bound_of(name, cause, installed.get(name, ""), target, index):
            message = f"{bound.story}\nRecognised by: {cause.evidence}"
            hint = f"run `{installer.install([bound.requirement])}`"
            return Finding(cause.family.value, "error", message, (name,), hint)
    return None


def _lacks_name(cause: Cause) -> bool:
    is_own_file = cause.path and not cause.is_in_package
    return cause.family in (Family.MODULE, Family.NAME) and bool(cause.module) and not is_own_file


def _owner(cause: Cause, installed: Mapping[str, str], passed: Sequence[str]) -> str:
    """The distribution that is installed, and yet lacks the module or the name."""
    if not (_lacks_name(cause) or (cause.family == Family.ABI and cause.module)):
        return ""
    likely, known = likely_distribution(cause.module, installed), provider_of(cause.module)
    if cause.family == Family.MODULE and "." not in cause.module:
        return known if known in installed else ""
    if likely in installed or likely in passed:
        return likely
    return known or (likely if cause.is_in_package else "")


def _severity(cause: Cause) -> Severity:
    """Only a fault of the environment is an error. Code that does not parse may have a typo."""
    is_elsewhere = cause.family.is_beyond_packages and cause.family != Family.DISPLAY
    is_unsure = cause.family == Family.PYTHON and not cause.pythons
    return "note" if is_elsewhere or is_unsure else "error"
