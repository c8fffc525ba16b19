"""The findings about the error in a text: by a rule, or by its family."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from envpin.doctor.advice import OWN_MODULE, InstallCommand, advice, meaning
from envpin.failures.causes import Cause
from envpin.failures.failure import Failure
from envpin.failures.known_errors import Diagnosis
from envpin.failures.remedies import is_own_module
from envpin.failures.text import cleaned
from envpin.failures.tracebacks import Traceback
from envpin.knowledge.error_shapes import Family
from envpin.model.finding import Finding, Severity
from envpin.model.names import name_of
from envpin.releases.providers import likely_distribution, provider_of

_IN_BUILD = re.compile(
    r"setup\.py (?:egg_info|bdist_wheel|install)|build_meta\.py|pip-(?:install|build|req-build)-"
    "|Getting requirements to build|Preparing metadata|Failed building wheel"
)


def rule_finding(diagnosis: Diagnosis, installer: InstallCommand) -> Finding:
    """Return the finding for an error or a warning that a rule knows."""
    remedies = []
    if pins := (*diagnosis.cap, *diagnosis.add):
        remedies.append(installer.install(pins))
    if pins := (*diagnosis.build, *diagnosis.build_cap):
        remedies.append(f"build it with {' and '.join(pins)}, as `envpin lock` arranges")
    specs = (*diagnosis.conda, *diagnosis.build_conda)
    if specs and (installer.lock or not diagnosis.apt):
        remedies.append(f"run `{installer.install_native(specs)}`")
    elif diagnosis.apt:
        remedies.append(f"on Debian or Ubuntu, run `apt-get install {' '.join(diagnosis.apt)}`")
    if diagnosis.advice:
        remedies.append(diagnosis.advice)
    if diagnosis.profile:
        remedies.append(f"`envpin lock {diagnosis.profile}` gives a stack that works")
    severity: Severity = "note" if diagnosis.is_warning else "error"
    seen = "Only a warning so far" if diagnosis.is_warning else "Recognised by"
    lines = [diagnosis.reason, f"{seen}: {diagnosis.evidence}"]
    lines.append(f"Rule: {diagnosis.rule}" + (f" ({diagnosis.source})" if diagnosis.source else ""))
    hint = "\n".join(remedies)
    return Finding("known-issue", severity, "\n".join(lines), diagnosis.packages, hint)


def own_module_finding(
    failure: Failure, installed: Mapping[str, str], here: Path
) -> Finding | None:
    """Return a note if the traceback's files are here, and the missing module may be theirs."""
    cause = failure.cause
    if not (cause and cause.family == Family.MODULE) or provider_of(cause.module) in installed:
        return None
    files = (here / frame.path for frame in failure.own_frames[:1] + failure.own_frames[-1:])
    present = (file for file in files if os.path.isfile(file))
    folders = {here if file.is_relative_to(here) else file.parent for file in present}
    if not is_own_module(failure, folders):
        return None
    message = f"{cause.module} seems to be the project's own.\nRecognised by: {cause.evidence}"
    return Finding(cause.family.value, "note", message, hint=OWN_MODULE)


def family_finding(
    failure: Failure, installed: Mapping[str, str], installer: InstallCommand, *, was_searched: bool
) -> Finding | None:
    """Return the finding for an error of a known family, unless it is about the user's names."""
    if (cause := failure.cause) is None:
        return None
    passed = [likely_distribution(module, installed) for module in failure.traceback.modules]
    owner = owner_of(cause, installed, passed)
    in_build = bool(_IN_BUILD.search(cleaned(failure.log)))
    if (cause.family == Family.NAME and not owner) or (cause.family == Family.CALL and not passed):
        return None
    hint = advice(cause, owner, installer, in_build=in_build)
    if was_searched and owner and lacks_name(cause):
        hint = f"no release of {owner} shows it: check its spelling, unless it is compiled"
    wanted = name_of(cause.name) if cause.family == Family.DEMAND else provider_of(cause.module)
    packages = tuple(sorted(set(filter(None, (owner or wanted, *passed[:1])))))
    message = f"{meaning(cause, owner, in_build=in_build)}\nRecognised by: {cause.evidence}"
    return Finding(cause.family.value, _severity(cause), message, packages, hint)


def unknown_finding(traceback: Traceback, installed: Mapping[str, str]) -> Finding:
    """Return the finding for an error that nothing knows, which names who raised it."""
    message = f"No rule knows this error{f' ({traceback.error})' if traceback.error else ''}."
    if not traceback.raised_by:
        message += " It was not raised in an installed package." if traceback.frames else ""
        return Finding("undiagnosed", "note", message)
    name = likely_distribution(traceback.raised_by, installed)
    version = installed.get(name, "")
    message += f" It was raised in {f'{name} {version}'.strip()} (module {traceback.raised_by})."
    hint = "if this code once worked, `envpin revive` can search for the release that broke it"
    return Finding("undiagnosed", "note", message, (name,), hint)


def lacks_name(cause: Cause) -> bool:
    is_own_file = cause.path and not cause.is_in_package
    return cause.family in (Family.MODULE, Family.NAME) and bool(cause.module) and not is_own_file


def owner_of(cause: Cause, installed: Mapping[str, str], passed: Sequence[str]) -> str:
    """Return the distribution that is installed, and yet lacks the module or the name."""
    if not (lacks_name(cause) or (cause.family == Family.ABI and cause.module)):
        return ""
    likely, known = likely_distribution(cause.module, installed), provider_of(cause.module)
    if cause.family == Family.MODULE and "." not in cause.module:
        return known if known in installed else ""
    if likely in installed or likely in passed:
        return likely
    return known or (likely if cause.is_in_package else "")


def _severity(cause: Cause) -> Severity:
    """Return `error` only for a fault of the environment. Unparsed code may have a typo."""
    is_elsewhere = cause.family.is_beyond_packages and cause.family != Family.DISPLAY
    is_unsure = cause.family == Family.PYTHON and not cause.pythons
    return "note" if is_elsewhere or is_unsure else "error"
