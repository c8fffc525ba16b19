"""Passes for an sdist that does not build."""

from __future__ import annotations

from collections.abc import Iterator

from packaging.version import Version

from envpin.failures.known_errors import diagnose
from envpin.failures.remedies import from_channel
from envpin.knowledge.conda_names import conda_name_of
from envpin.knowledge.error_shapes import Family
from envpin.knowledge.native import COMPILER
from envpin.knowledge.providers import BUILD_TOOLS
from envpin.model.change import Change
from envpin.model.lock import Package
from envpin.model.requirement import parse
from envpin.search.fault import YEAR, Fault, in_turns
from envpin.search.passes.python import nearest
from envpin.search.pythons import PYTHONS_3
from envpin.search.releases import newest_on


def without_building(fault: Fault) -> Iterator[Change]:
    """Yield ways to need no build, for one that lacks a program, a library or a header."""
    if fault.sdist and fault.cause.family.is_native:
        yield from fault.with_wheels(fault.sdist, or_older=False)
        yield from _ready_built(fault, fault.sdist)


def other_tools(fault: Fault) -> Iterator[Change]:
    """Yield another compiler, other build tools, and ways to need no build."""
    built, failure, family = fault.failure.sdist, fault.failure, fault.cause.family
    if not built or family.is_native or family.is_beyond_packages:
        return
    tools = {tool.name: tool for tool in fault.trial.tools(built)}
    names = dict.fromkeys(failure.named)
    if not _names_its_cause(fault):
        needs = fault.resolution.native.needs
        if "gcc" in failure.log and not any(n.spec == COMPILER and n.by == built for n in needs):
            yield from_channel(COMPILER, built)  # the host's may be too new for it
        names |= dict.fromkeys((*failure.packages, *BUILD_TOOLS, *tools))
    others = [_other_releases(fault, tools[name], built) for name in names if name in tools]
    if not (sdist := fault.sdist):
        yield from in_turns(*others)
    else:
        varied = in_turns(*others, fault.with_wheels(sdist, or_older=True))
        yield from in_turns(varied, _ready_built(fault, sdist))


def _names_its_cause(fault: Fault) -> bool:
    """Tell whether the error blames something, so that only the tools that it names are varied."""
    cause = fault.cause
    # A later Cython writes C for a later Python, but no tool mends Python code.
    is_of_code = cause.family == Family.PYTHON and "gcc" not in fault.failure.log
    is_lacking = cause.family in (Family.MODULE, Family.DEMAND, Family.GPU)
    known = diagnose(fault.failure, fault.resolution.versions, fault.lab.rules)
    is_explained = any(each.advice and not each.is_warning for each in known)
    return (is_of_code and not fault.failure.raiser) or is_lacking or is_explained


def _other_releases(fault: Fault, tool: Package, built: str) -> Iterator[Change]:
    """Yield older and newer releases of a tool, which comes from the sdist's own day."""
    locked = fault.resolution.package(tool.name)
    if locked and locked.version == tool.version:
        yield from fault.older(locked)
    mover = Change("build", tool.name, package=built)
    if (releases := fault.releases.of(mover)) and tool.released:
        days = (tool.released + YEAR * years for years in (2, -2, 100))
        for version in dict.fromkeys(newest_on(day, releases).version for day in days):
            if version != Version(tool.version):
                yield mover.limited(f"=={version}")


def _ready_built(fault: Fault, sdist: Package) -> Iterator[Change]:
    """Yield a Python for which this very release has a wheel, and then conda-forge's build."""
    if sdist.origin:
        return
    project = fault.releases.project(sdist.name)
    at = project.position_of(sdist.version)
    names = " ".join(file.name for file in project.listing.files(at)) if at is not None else ""
    served = (each for each in PYTHONS_3 if f"-cp{each.replace('.', '')}-" in names)
    yield from (Change("python", python) for python in nearest(fault, served)[:1])
    if sdist.compiles:
        pins = ",".join(filter(None, (parse(text).specifier for text in sdist.asked)))
        yield from_channel(f"{conda_name_of(sdist.name)} {pins}".strip())
