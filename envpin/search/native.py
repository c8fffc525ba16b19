"""Ideas for what wheels do not bring: a program, a library, a header, or a wheel at all."""

from __future__ import annotations

from collections.abc import Iterator

from envpin.doctor.causes import Cause
from envpin.knowledge.conda_names import conda_name_of
from envpin.knowledge.native import COMPILER
from envpin.model.lock import Package
from envpin.model.requirement import parse
from envpin.search.adjustment import Adjustment
from envpin.search.eras import pythons_within
from envpin.search.releases import Releases
from envpin.search.trials import Trial


def from_channel(spec: str, sdist: str) -> Adjustment:
    return Adjustment("native-build", spec, "", sdist) if sdist else Adjustment("native", spec)


def supplying(cause: Cause, sdist: str) -> Iterator[Adjustment]:
    """The conda package that has the missing file."""
    if spec := cause.conda_spec:
        # What a build links to, the program needs as well.
        yield from_channel(spec, sdist if cause.is_about_a_tool else "")


def with_compiler(sdist: Package, trial: Trial) -> Iterator[Adjustment]:
    """The host's compiler may be too new for it, where the lock did not foresee a need for one."""
    assert trial.failure
    has_one = any(n.spec == COMPILER and n.by == sdist.name for n in trial.resolution.native.needs)
    if "gcc" in trial.failure.log and not has_one:
        yield from_channel(COMPILER, sdist.name)


def ready_built(sdist: Package, trial: Trial, releases: Releases) -> Iterator[Adjustment]:
    """A Python for which this very release has a wheel, or else conda-forge's build."""
    if sdist.origin:
        return
    project = releases.project(sdist.name)
    at = project.position_of(sdist.version)
    names = [file.name for file in project.listing.files(at)] if at is not None else []
    for python in pythons_within(">=3", trial):
        if any(f"-cp{python.replace('.', '')}-" in name for name in names):
            yield Adjustment("python", python)
            break
    if sdist.compiles:
        pins = ",".join(filter(None, (parse(text).specifier for text in sdist.asked)))
        yield Adjustment("native", f"{conda_name_of(sdist.name)} {pins}".strip())
