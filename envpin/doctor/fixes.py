"""The commands that mend an environment, in an order that leaves it whole."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from envpin.distributions.installed import Environment, Installed
from envpin.doctor.report import command_line
from envpin.knowledge.rules.rule import specifier_of
from envpin.model.names import name_of


@dataclass
class Fixes:
    """What must change in an environment."""

    remove: set[str] = field(default_factory=set)
    restore: set[str] = field(default_factory=set)  # to install again, at the same version
    stale: list[Installed] = field(default_factory=list)  # second records of one name
    wanted: list[tuple[str, str]] = field(default_factory=list)  # who wants it, a requirement


def commands(
    fixes: Fixes,
    environment: Environment,
    by_name: Mapping[str, Installed],
    needs: Mapping[str, Sequence[str]],
) -> tuple[str, ...]:
    """Return the commands to run. Uninstalling comes first, as it deletes shared files too."""
    restore = [by_name[name] for name in sorted(_to_restore(fixes, by_name))]
    remove = [by_name[name] for name in sorted(fixes.remove)]
    changes = _changes(fixes, needs)
    by_pip = [
        # Each uninstall takes away one record of a name.
        ["uninstall", *(each.name for each in group if not each.conda_spec)]
        for group in (remove, *([each] for each in fixes.stale for _ in range(2)))
    ]
    pins = [_pin(each) for each in restore if not each.conda_spec]
    steps = [_pip(environment, by_name, *words) for words in by_pip if words[1:]]
    conda = ["--yes", "--prefix", str(environment.root)]
    if names := [each.conda_spec.partition("=")[0] for each in remove if each.conda_spec]:
        steps.append(["conda", "remove", *conda, "--force", *names])
    if specs := [each.conda_spec for each in restore if each.conda_spec]:
        steps.append(["conda", "install", *conda, "--force-reinstall", "--no-deps", *specs])
    if pins:
        steps.append(_pip(environment, by_name, "install", "--force-reinstall", "--no-deps", *pins))
    if changes:
        steps.append(_pip(environment, by_name, "install", *changes))
    if steps and not _has_pip(environment, by_name) and not environment.made_by_uv:
        steps.insert(0, [str(environment.interpreter), "-m", "ensurepip"])
    return tuple(command_line(step, windows=environment.windows) for step in steps)


def commands_through_lock(
    fixes: Fixes, environment: Environment, needs: Mapping[str, Sequence[str]], lock: str
) -> tuple[str, ...]:
    """Return the commands for an environment of envpin's, where `sync` would undo pip's work."""
    if fixes == Fixes():
        return ()
    flags = [word for name in sorted(fixes.remove) for word in ("--without", name)]
    flags += [word for change in _changes(fixes, needs) for word in ("--with", change)]
    steps = [["envpin", "lock", lock, *flags]] if flags else []
    steps.append(["envpin", "sync", lock, "--venv", str(environment.root)])
    return tuple(command_line(step, windows=environment.windows) for step in steps)


def _to_restore(fixes: Fixes, by_name: Mapping[str, Installed]) -> set[str]:
    """Return the damaged, and an owner for every other file that the removals delete."""
    restore = (fixes.restore | {each.name for each in fixes.stale}) - fixes.remove
    deleted = {path for name in fixes.remove for path in by_name[name].files}
    deleted -= {path for name in restore for path in by_name[name].files}
    for each in sorted(by_name.values(), key=lambda each: len(each.files)):
        if each.name not in fixes.remove and not deleted.isdisjoint(each.files):
            restore.add(each.name)
            deleted -= each.files.keys()
    return restore


def _changes(fixes: Fixes, needs: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the wanted requirements, narrowed by what the other distributions require."""
    ranges: dict[str, set[str]] = defaultdict(set)
    for wanter, requirement in fixes.wanted:
        if fixes.remove.isdisjoint((wanter, name_of(requirement))):
            ranges[name_of(requirement)].update(_clauses(requirement))
    for dependant, requirements in needs.items():
        if dependant not in fixes.remove and dependant not in ranges:
            for requirement in requirements:
                if name_of(requirement) in ranges:
                    ranges[name_of(requirement)].update(_clauses(requirement))
    return [name + ",".join(sorted(clauses)) for name, clauses in sorted(ranges.items())]


def _clauses(requirement: str) -> Iterator[str]:
    return filter(None, specifier_of(requirement).replace(" ", "").split(","))


def _pin(distribution: Installed) -> str:
    if distribution.url:
        return f"{distribution.name} @ {distribution.url}"
    return f"{distribution.name}=={distribution.version}"


def _has_pip(environment: Environment, by_name: Mapping[str, Installed]) -> bool:
    return "pip" in by_name or "pip" in environment.inherited


def _pip(
    environment: Environment, by_name: Mapping[str, Installed], action: str, *words: str
) -> list[str]:
    python = str(environment.interpreter)
    if environment.made_by_uv and not _has_pip(environment, by_name):
        return ["uv", "pip", action, "--python", python, *words]
    return [python, "-m", "pip", action, *(["--yes"] if action == "uninstall" else []), *words]
