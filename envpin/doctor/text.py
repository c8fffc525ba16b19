"""`doctor` on text: a traceback, a package list, or a bug report that holds both."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from envpin.checks.nightlies import stable_name
from envpin.doctor.advice import Installer
from envpin.doctor.diagnosis import Diagnosis, diagnose
from envpin.doctor.families import family_finding, searched_finding
from envpin.doctor.frames import Traceback
from envpin.doctor.known import known_issues, rivalry
from envpin.doctor.listing import PackageList, read_listing
from envpin.doctor.managed import lock_behind
from envpin.doctor.owners import likely_distribution
from envpin.doctor.paste import cleaned
from envpin.doctor.report import Report
from envpin.index.client import Index
from envpin.knowledge.rules.book import RuleBook
from envpin.model.finding import Finding, Severity, in_order
from envpin.model.names import is_nightly, name_of
from envpin.model.rule import Subject
from envpin.model.target import Target

# For rules' markers when the text names no Python: old stacks and new ones both run on it.
_ASSUMED_PYTHON = "3.10"


def examine_text(text: str, rules: RuleBook, index: Index | None = None) -> Report:
    """With an `index`, it is asked which releases have a name that is missing."""
    plain = cleaned(text)
    listing = read_listing(plain)
    target = Target.parse(listing.python or _ASSUMED_PYTHON, listing.platform)
    installer = Installer(lock_behind(plain), target.os == "windows")
    failure = diagnose(text, listing.versions, rules)
    findings = [_explained(each, installer) for each in failure.diagnoses]
    findings += [_explained(each, installer, "note") for each in failure.warnings]
    prescribed = {name_of(text) for each in failure.diagnoses for text in (*each.cap, *each.add)}
    more = None
    if index and not prescribed:
        more = searched_finding(failure, listing.versions, installer, target, index)
    if not (more or failure.diagnoses):
        more = family_finding(failure, listing.versions, installer, was_searched=bool(index))
    findings += [more] if more else []
    is_explained = failure.diagnoses or more
    subjects = [Subject(name, version, target) for name, version in listing.versions.items()]
    from_list = [
        issue.finding
        for issue in known_issues(subjects, rules, complete=False)
        if not (issue.wanted and prescribed.issuperset(map(name_of, issue.wanted)))
    ]
    findings += in_order([*_rivals(listing, rules), *from_list])
    if not is_explained and (failure.traceback.error or failure.traceback.has_frames):
        findings.append(_undiagnosed(failure.traceback, listing))
    elif not findings and not listing.versions:
        message = "The text holds no known error, no traceback and no package list."
        findings.append(Finding("undiagnosed", "note", message))
    return Report(listing.python or None, listing.versions, tuple(findings))


def _explained(diagnosis: Diagnosis, installer: Installer, severity: Severity = "error") -> Finding:
    remedies = []
    if pins := (*diagnosis.cap, *diagnosis.add):
        remedies.append(f"run `{installer.install(pins)}`")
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
    seen = "Recognised by" if severity == "error" else "Only a warning so far"
    lines = [diagnosis.reason, f"{seen}: {diagnosis.evidence}"]
    lines.append(f"Rule: {diagnosis.rule}" + (f" ({diagnosis.source})" if diagnosis.source else ""))
    hint = "\n".join(remedies)
    return Finding("known-issue", severity, "\n".join(lines), diagnosis.packages, hint)


def _rivals(listing: PackageList, rules: RuleBook) -> Iterator[Finding]:
    """A list shows no files, so here, and only here, a collision is judged by name."""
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


def _undiagnosed(traceback: Traceback, listing: PackageList) -> Finding:
    message = f"No rule knows this error{f' ({traceback.error})' if traceback.error else ''}."
    if not traceback.raised_by:
        message += " It was not raised in an installed package." if traceback.has_frames else ""
        return Finding("undiagnosed", "note", message)
    name = likely_distribution(traceback.raised_by, listing.versions)
    version = listing.versions.get(name, "")
    message += f" It was raised in {f'{name} {version}'.strip()} (module {traceback.raised_by})."
    hint = "if this code once worked, `envpin revive` can search for the release that broke it"
    return Finding("undiagnosed", "note", message, (name,), hint)
