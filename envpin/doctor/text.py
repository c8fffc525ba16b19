"""`doctor` on text: a traceback, a package list, or a bug report that holds both."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

from envpin.checks.nightlies import stable_name
from envpin.doctor.advice import InstallCommand
from envpin.doctor.companions import companions
from envpin.doctor.errors import (
    bound_finding,
    family_finding,
    own_module_finding,
    rule_finding,
    unknown_finding,
)
from envpin.doctor.known import known_issues, rivalry
from envpin.doctor.listing import PackageList, read_listing
from envpin.doctor.managed import lock_behind
from envpin.doctor.report import Report
from envpin.failures.failure import read_failure
from envpin.failures.known_errors import diagnose
from envpin.failures.text import cleaned, has_only_warnings
from envpin.index.client import Index
from envpin.knowledge.rules.book import RuleBook
from envpin.model.finding import Finding, in_order
from envpin.model.names import is_nightly, name_of
from envpin.model.rule import Subject
from envpin.model.target import Target
from envpin.resolver.problem import Problem

# For rules' markers when the text names no Python: old stacks and new ones both run on it.
_ASSUMED_PYTHON = "3.10"


def examine_text(text: str, rules: RuleBook, here: Path, index: Index | None = None) -> Report:
    """Diagnose a text that was given in the folder `here`.

    With an `index`, ask it which releases have a name that is missing.
    """
    plain = cleaned(text)
    listing = read_listing(plain)
    installed, failure = listing.versions, read_failure(text)
    target = Target.parse(listing.python or _ASSUMED_PYTHON, listing.platform)
    installer = InstallCommand(lock_behind(plain, here), target.os == "windows")
    if index:
        problem = Problem(target, (), rules=rules)
        installer = replace(installer, companions=partial(companions, problem, index))
    diagnoses = diagnose(failure, installed, rules)
    errors = [each for each in diagnoses if not each.is_warning]
    prescribed = {name_of(text) for each in errors for text in (*each.cap, *each.add)}
    findings = [rule_finding(each, installer) for each in diagnoses]
    found, has_error = None, not has_only_warnings(plain)
    if has_error and not prescribed:
        found = own_module_finding(failure, installed, here)
        if index and not found:
            found = bound_finding(failure, installed, installer, target, index)
    if has_error and not (found or errors):
        found = family_finding(failure, installed, installer, was_searched=bool(index))
    findings += [found] if found else []

    subjects = [Subject(name, version, target) for name, version in installed.items()]
    from_list = [
        issue.finding
        for issue in known_issues(subjects, rules, complete=False)
        if not (issue.wanted and prescribed.issuperset(map(name_of, issue.wanted)))
    ]
    findings += in_order([*_rivals(listing, rules), *from_list])
    traceback = failure.traceback
    if has_error and not (found or errors) and (traceback.error or traceback.frames):
        findings.append(unknown_finding(traceback, installed))
    elif not findings and not installed:
        message = "The text holds no known error, no traceback and no package list."
        findings.append(Finding("undiagnosed", "note", message))
    return Report(listing.python or None, installed, tuple(findings))


def _rivals(listing: PackageList, rules: RuleBook) -> Iterator[Finding]:
    """Yield the collisions that names alone show, since a list shows no files."""
    named = {name for rule in rules.exclusive for name in rule.matches}
    named |= {n for name in listing.versions if is_nightly(name) for n in (name, stable_name(name))}
    for pair in combinations(sorted(named & listing.versions.keys()), 2):
        why = rivalry({name: listing.versions[name] for name in pair}, rules)
        # conda's tensorflow and tensorflow-gpu, for one, are labels for a single build.
        if why and not listing.from_conda.issuperset(pair):
            both = " and ".join(f"{name} {listing.versions[name]}" for name in pair)
            stable = [name for name in pair if not is_nightly(name)]
            keep = stable[0] if len(stable) == 1 else "the one that you need"
            hint = f"run `pip uninstall {' '.join(pair)}`, then install only {keep}"
            yield Finding("clobber", "warning", f"{both} are both installed. {why}", pair, hint)
