"""After an upgrade: why each package that is not at its newest release is held back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from packaging.version import Version

from envpin.model.finding import Finding
from envpin.model.lock import Package, Resolution
from envpin.model.words import counted
from envpin.search import report
from envpin.search.narrow import Mend
from envpin.search.releases import Releases
from envpin.search.trials import Trial


def held_back(best: Trial, mends: Sequence[Mend], releases: Releases) -> Iterator[Finding]:
    """Those that the test holds come first; those that only the Python holds share one note."""
    tested = {m.adjustment.name: m for m in mends if m.bad and not m.adjustment.package}
    for name, mend in tested.items():
        yield Finding("held-by-test", "note", report.reason(mend), (name,))
    at_their_last = []
    for package in best.resolution.packages:
        if package.name in tested or package.origin:
            continue
        project, locked = releases.project(package.name), Version(package.version)
        usable = next(project.usable(project.ordinary), None)
        if usable is not None and Version(project.versions[usable]) > locked:
            message = f"{package.name} stays at {locked}, below {project.versions[usable]}: "
            message += _why(package, best.resolution)
            yield Finding("held-back", "note", message, (package.name,))
        elif project.ordinary and usable != project.ordinary.bit_length() - 1:
            at_their_last.append(package.name)
    if at_their_last:
        python = best.resolution.target.minor
        message = f"{counted(len(at_their_last), 'package')} can go no further on Python {python}"
        names = tuple(at_their_last)
        yield Finding("held-by-python", "note", f"{message}: {', '.join(names)}", names)


def python_held_back(python: str, obstacle: str) -> Finding:
    return Finding("python-held-back", "note", f"Python {python} is out of reach: {obstacle}")


def _why(package: Package, resolution: Resolution) -> str:
    """The lock's own words, and the fault that any rule in them guards against."""
    reasons = (each.reason for each in resolution.rules if f"rule {each.rule}" in package.why)
    return " ".join([f"{package.why}.", *dict.fromkeys(reasons)])
