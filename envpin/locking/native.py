"""Solves a lock together with its native layer. Wheels and pure sdists never reach the channel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from envpin.base.text import decode
from envpin.distributions.modules import provides
from envpin.index.client import Index
from envpin.index.listing import RemoteFile
from envpin.locking import platforms, stand_ins
from envpin.locking.channels import Channels
from envpin.locking.job import Job
from envpin.locking.native_needs import needs_of
from envpin.locking.solving import Planner
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Package, Resolution
from envpin.model.native import CondaFile, Native, NativeNeed
from envpin.model.release import Contents
from envpin.model.settings import Settings
from envpin.model.target import Target
from envpin.resolver.explain import Unsolvable


def solve_with_layer(job: Job, index: Index, settings: Settings, *, refresh: bool) -> Lock:
    channels = Channels(settings)
    lock, supplied = _solve(job, index, channels)
    resolutions, findings = [], [*lock.findings]
    findings += platforms.host_findings(job.request.options, job.spec)
    variables = (job.spec.conda or CondaFile()).variables
    for resolution in lock.resolutions:
        guessed = list(_named_by_builds(resolution, index))
        needs = [*supplied, *needs_of(resolution, job.spec, job.request.options, guessed)]
        system = replace(resolution.system, needs=(), env={**resolution.system.env, **variables})
        resolution = replace(resolution, system=system, native=Native(tuple(needs)))
        if _wants_layer(needs, job.request.options.native):
            from envpin.locking.layering import with_layer

            contents = partial(_contents, resolution, index)
            resolution, found = with_layer(
                resolution, lock, job.earlier, contents, channels, refresh=refresh
            )
            findings += found
        resolutions.append(resolution)
    return replace(lock, resolutions=tuple(resolutions), findings=tuple(findings))


def _wants_layer(needs: Sequence[NativeNeed], choice: str | None) -> bool:
    return choice == "always" or (choice != "never" and any(n.kind != "apt" for n in needs))


def _solve(job: Job, index: Index, channels: Channels) -> tuple[Lock, list[NativeNeed]]:
    """The index alone is tried first. What it cannot give, the channel may."""
    try:
        first = Planner(job, index, channels).lock()
    except Unsolvable as error:
        if not (supplied := _supplied(job, error.target, None, index, channels)):
            raise
        python, reason = error.target.python, "the first choice for the requirements"
    else:
        solved = first.resolution()
        if not (supplied := _supplied(job, solved.target, solved, index, channels)):
            return first, []
        python, reason = first.python, first.request.python_reason
    lock = Planner(stand_ins.without_stand_ins(job, supplied, python), index, channels).lock()
    options = job.request.options
    reason = lock.request.python_reason if options.python else reason
    notes = [
        Finding("native", "note", f"{name} comes from conda-forge, for {need.by}", (name,))
        for name, need in supplied.items()
    ]
    request = replace(lock.request, options=options, python_reason=reason)
    return replace(lock, request=request, findings=(*lock.findings, *notes)), [*supplied.values()]


def _supplied(
    job: Job, target: Target, solved: Resolution | None, index: Index, channels: Channels
) -> dict[str, NativeNeed]:
    if job.request.options.native == "never":
        return {}
    contents = cache(lambda: _contents(solved, index).values() if solved else ())
    choices = stand_ins.candidates(
        job.spec, target, solved, index, lambda name: any(provides(c, name) for c in contents())
    )
    if not choices:
        return {}
    from envpin.locking.layering import on_channel

    return on_channel(choices, target, job.earlier, channels)


def _named_by_builds(resolution: Resolution, index: Index) -> Iterator[NativeNeed]:
    known = {need.by for need in resolution.system.needs}
    for package in resolution.packages:
        if package.compiles and package.name not in known and (file := _listed(package, index)):
            from envpin.locking.build_clues import needs_named_in

            yield from needs_named_in(decode(index.member(file, "setup.py") or b""), package.name)


def _contents(resolution: Resolution, index: Index) -> dict[str, Contents]:
    """The files of each package from an index. The collision check has just read them."""
    files = {package.name: _listed(package, index) for package in resolution.packages}
    return {name: index.contents(name, file) for name, file in files.items() if file}


def _listed(package: Package, index: Index) -> RemoteFile | None:
    listing = index.listing(package.name) if package.files and not package.origin else None
    if not listing or package.version not in listing.versions:
        return None
    files = listing.files(listing.versions.index(package.version))
    return next((file for file in files if file.name == package.files[0].name), None)
