"""Solves one target's native layer: of its era where the channel allows, and beside its wheels."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

from rattler import RepoDataRecord

from envpin.conda.channel import Channel, locked, spec_name
from envpin.knowledge.conda_names import distribution_of, is_cuda
from envpin.knowledge.native import EVERGREEN
from envpin.model.errors import NoSolution, SurroundingsError
from envpin.model.native import CondaPackage

# conda-forge rebuilt itself with new compilers in early 2019, and moved the older builds away.
_EARLIEST = date(2019, 6, 1)
_YEARS_LATER = (0, 1, 2, 4)
_INSTALLER = "pip"  # images start from it


class Wanted(NamedTuple):
    python: str  # a spec
    to_run: Sequence[str] = ()  # the most important first, as in `to_build`
    to_build: Sequence[str] = ()
    day: date | None = None
    wheels: Mapping[str, str] = {}  # the locked distributions, with their versions
    limits: Mapping[str, Sequence[str]] = {}  # the versions of those that the lock can bear
    kept: Sequence[CondaPackage] = ()


class Layer(NamedTuple):
    packages: tuple[CondaPackage, ...]
    loosened: tuple[str, ...]  # specs that were met by name only
    unmet: tuple[str, ...]


def solve_layer(channel: Channel, wanted: Wanted) -> Layer:
    """Solve what runs and what builds together, so that a build links to what it will run with.

    Raises NoSolution only if the channel lacks the Python.
    """
    specs = list(dict.fromkeys([*wanted.to_run, *wanted.to_build]))
    met = _attainable(channel, wanted.python, specs)
    chosen = [wanted.python, *met.values()]
    records = _beside_wheels(channel, chosen, wanted)
    by_name = {each.name: each for each in map(locked, records) if each.sha256}
    to_run = _closure(by_name, ["python", *map(spec_name, wanted.to_run)])
    to_build = _closure(by_name, map(spec_name, wanted.to_build)) | ({_INSTALLER} & by_name.keys())
    return Layer(
        tuple(replace(by_name[n], build_only=n not in to_run) for n in sorted(to_run | to_build)),
        tuple(spec for spec in met if met[spec] != spec),
        tuple(spec for spec in specs if spec not in met),
    )


def python_alone(channel: Channel) -> tuple[CondaPackage, ...]:
    """Solve just a Python, for a lock with no layer on a machine that lacks one."""
    try:
        packages = solve_layer(channel, Wanted(f"python={channel.target.python}")).packages
    except NoSolution:
        python, platform = channel.target.python, channel.target.platform
        raise SurroundingsError(
            f"conda-forge has no Python {python} for {platform}",
            hint=f"install Python {python} another way, and put it on PATH",
        ) from None
    return tuple(package for package in packages if not package.build_only)


def can_solve(channel: Channel, specs: Sequence[str]) -> bool:
    try:
        return bool(channel.solve(specs))
    except NoSolution:
        return False


def _attainable(channel: Channel, python: str, specs: Sequence[str]) -> dict[str, str]:
    """Map each spec that can be met with those before it to itself, or else to its bare name."""
    if can_solve(channel, [python, *specs]):
        return {spec: spec for spec in specs}
    channel.solve([python])
    met: dict[str, str] = {}
    for spec in specs:
        # A framework opens CUDA's libraries by their versions, so no other will do.
        for form in dict.fromkeys((spec, spec if is_cuda(spec) else spec_name(spec))):
            if can_solve(channel, [python, *met.values(), form]):
                met[spec] = form
                break
    return met


def _beside_wheels(channel: Channel, specs: list[str], wanted: Wanted) -> list[RepoDataRecord]:
    """Solve the specs so that a locked distribution serves any conda package that needs it.

    If that version does not suit it, conda's own build stands in, within the lock's limits.
    """
    shared: dict[str, RepoDataRecord] = {}
    records = _of_era(channel, specs, wanted, [], [])
    while fresh := _also_locked(records, wanted, shared):
        for name in fresh:
            shared[name] = channel.placeholder(name, wanted.wheels[distribution_of(name)])
        try:
            records = _of_era(channel, specs, wanted, list(shared.values()), [])
        except NoSolution:
            return _with_stand_ins(channel, specs, wanted, shared) or records
    return records


def _also_locked(
    records: Sequence[RepoDataRecord], wanted: Wanted, known: Iterable[str]
) -> list[str]:
    by_name = {each.name: each for each in map(locked, records)}
    used = _closure(by_name, map(spec_name, (*wanted.to_run, *wanted.to_build))) - set(known)
    return sorted(
        name
        for name in used
        if "python" in by_name[name].depends and distribution_of(name) in wanted.wheels
    )


def _with_stand_ins(
    channel: Channel, specs: list[str], wanted: Wanted, shared: Mapping[str, RepoDataRecord]
) -> list[RepoDataRecord]:
    """Solve with as many of the locked versions as can be kept. Empty if the limits fail."""
    limits = [f"{n} {each}" for n in shared for each in wanted.limits.get(distribution_of(n), ())]
    present: list[RepoDataRecord] = []
    for placeholder in shared.values():
        with suppress(NoSolution):
            channel.solve(specs, present=[*present, placeholder], constraints=limits)
            present.append(placeholder)
    try:
        return _of_era(channel, specs, wanted, present, limits)
    except NoSolution:
        return []


def _of_era(
    channel: Channel,
    specs: list[str],
    wanted: Wanted,
    present: list[RepoDataRecord],
    limits: list[str],
) -> list[RepoDataRecord]:
    """Solve as of the lock's day for what existed then, and fit the rest around that."""
    hashes = {package.sha256 for package in wanted.kept}
    listed = channel.records_of(wanted.kept) if hashes else []
    preferred = [record for record in listed if (record.sha256 or b"").hex() in hashes]
    if wanted.day and not preferred:
        day = max(wanted.day, _EARLIEST)
        early = _earliest(channel, specs, day, present, limits)
        if caps := _as_built(channel, specs, early, present):
            early = _earliest(channel, specs, day, present, limits + caps) or early
        preferred = [
            each
            for each in early
            if each.name.normalized not in EVERGREEN and not _was_mended(channel, each)
        ]
    asked = set(map(spec_name, specs))
    held = [f"{r.name.normalized} =={r.version}" for r in preferred if r.name.normalized in asked]
    installer = [_INSTALLER] if channel.records([_INSTALLER]) else []
    for more in (held + installer, installer):
        with suppress(NoSolution):
            return channel.solve(
                specs + more, preferred=preferred, present=present, constraints=limits
            )
    return channel.solve(specs, preferred=preferred, present=present, constraints=limits)


def _earliest(
    channel: Channel,
    specs: list[str],
    era: date,
    present: list[RepoDataRecord],
    limits: list[str],
) -> list[RepoDataRecord]:
    first_days = {spec: _first_day(channel, spec) for spec in specs}
    start = max(era, first_days[specs[0]])  # the Python's
    for day in (start + timedelta(days=365 * years) for years in _YEARS_LATER):
        existing = [spec for spec in specs if first_days[spec] <= day]
        with suppress(NoSolution):
            return channel.solve(existing, until=day, present=present, constraints=limits)
    return []


def _was_mended(channel: Channel, record: RepoDataRecord) -> bool:
    """Tell whether a build declares nothing, though a rebuild shows what it loads."""
    if record.depends:
        return False
    builds = channel.records([f"{record.name.normalized} =={record.version}"])
    return any(set(locked(each).depends) - EVERGREEN for each in builds)


def _as_built(
    channel: Channel, specs: list[str], records: list[RepoDataRecord], present: list[RepoDataRecord]
) -> list[str]:
    """Return caps that hold each library at the version that an extension was built against."""
    asked, caps = set(map(spec_name, specs)), []
    chosen = {record.name.normalized: record for record in records if record not in present}
    for record in (chosen[name] for name in sorted(asked & chosen.keys())):
        if record.timestamp and record.subdir != "noarch" and "python" in locked(record).depends:
            for name in sorted(chosen.keys() & {*record.depends} - {*EVERGREEN}):
                builds = channel.records([name])
                then = [
                    r.version
                    for r in builds
                    if (r.timestamp or record.timestamp) <= record.timestamp
                ]
                if then and max(then) < chosen[name].version:
                    caps.append(f"{name} <={max(then)}")
    return caps


def _first_day(channel: Channel, spec: str) -> date:
    days = (r.timestamp.date() if r.timestamp else date.min for r in channel.records([spec]))
    return min(days, default=date.max)


def _closure(by_name: Mapping[str, CondaPackage], roots: Iterable[str]) -> set[str]:
    """Return the roots with all that they depend on, except pip, which no lock holds unasked."""
    found = [name for name in dict.fromkeys(roots) if name in by_name]
    for name in found:
        found += sorted((by_name.keys() & by_name[name].depends) - {*found, _INSTALLER})
    return set(found)
