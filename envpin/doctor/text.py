"""`doctor` on text: a traceback, a package list, or a bug report that holds both."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path

from envpin.checks.nightlies import stable_name
from envpin.doctor.advice import InstallCommand
from envpin.doctor.bounds import Bound, bound_on_caller, bound_on_provider
from envpin.doctor.errors import (
    family_finding,
    own_module_finding,
    rule_finding,
    unknown_finding,
)
from envpin.doctor.known import known_issues, rivalry
from envpin.doctor.listing import PackageList, read_listing
from envpin.doctor.managed import lock_behind
from envpin.doctor.report import Report
from envpin.doctor.solving import HintSolver
from envpin.failures.causes import Cause
from envpin.failures.failure import read_failure
from envpin.failures.known_errors import diagnose
from envpin.failures.remedies import remedies
from envpin.failures.text import cleaned, has_only_warnings
from envpin.index.client import Index
from envpin.knowledge.rules.book import RuleBook
from envpin.model.finding import Finding, in_order
from envpin.model.names import is_nightly, name_of
from envpin.model.rule import Subject
from envpin.model.target import Target
from envpin.releases.providers import likely_distribution
from envpin.releases.reader import ReleaseReader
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
    solver = None
    if index:
        passed = (likely_distribution(module, installed) for module in failure.traceback.modules)
        problem, in_use = Problem(target, (), rules=rules), tuple(dict.fromkeys(passed))
        solver = HintSolver(problem, index, ReleaseReader(index), installed, in_use)
        installer = replace(installer, solve=cache(solver))
    diagnoses = diagnose(failure, installed, rules)
    errors = [each for each in diagnoses if not each.is_warning]
    prescribed = {name_of(text) for each in errors for text in (*each.cap, *each.add)}
    findings = [rule_finding(each, installer) for each in diagnoses]
    found, has_error, cause = None, not has_only_warnings(plain), failure.cause
    provided = tuple(c.requirement for c in remedies(cause) if c.kind == "add") if cause else ()
    if has_error and not prescribed:
        found = own_module_finding(failure, installed, here)
        if solver and cause and not found and (bound := bound_on_provider(failure, solver)):
            found, provided = _bound_finding(bound, cause, installer), (bound.requirement,)
    if has_error and not (found or errors):
        found = family_finding(failure, installed, installer, was_searched=bool(index))
    findings += [found] if found else []
    if solver and cause and has_error and (bound := bound_on_caller(failure, solver)):
        # It leads unless another remedy can be had on the reader's own Python.
        offered = [(*each.cap, *each.add) for each in errors] + [provided]
        is_second = any(pins and not installer.solve(pins).python for pins in offered)
        findings.insert(len(findings) * is_second, _bound_finding(bound, cause, installer))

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


def _bound_finding(bound: Bound, cause: Cause, installer: InstallCommand) -> Finding:
    message = f"{bound.evidence}\nRecognised by: {cause.evidence}"
    hint = installer.install([bound.requirement])
    return Finding(cause.family.value, "error", message, (bound.name,), hint)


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
