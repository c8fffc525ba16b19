"""`doctor` on an environment. It reads files, and neither runs nor changes anything there."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from envpin.checks.collisions import describe, keep_and_drop, with_examples
from envpin.checks.overlaps import Distribution, Overlap, find_overlaps
from envpin.distributions.installed import Environment, Installed, read_environment
from envpin.distributions.modules import is_stray
from envpin.doctor.disk import Disk
from envpin.doctor.fixes import Fixes, commands, commands_through_lock
from envpin.doctor.known import known_issues
from envpin.doctor.managed import lock_of
from envpin.doctor.needs import requirements_on, unmet_finding
from envpin.doctor.report import Report
from envpin.environments import elf
from envpin.environments.cards import undriven
from envpin.knowledge.cuda import cuda_builds
from envpin.knowledge.rules.book import RuleBook
from envpin.model.finding import Finding, in_order
from envpin.model.names import name_of
from envpin.model.platforms import DEFAULT_PLATFORM, PLATFORMS, host_platform
from envpin.model.rule import Subject
from envpin.model.target import Target


def examine_environment(root: Path, rules: RuleBook, here: Path) -> Report:
    """Diagnose the environment at `root`. A lock that made it is looked for in `here`."""
    return _Examination(read_environment(root), rules).report(lock_of(root, here))


def _target(environment: Environment) -> Target:
    platform = "windows-x86_64" if environment.windows else host_platform() or DEFAULT_PLATFORM
    python = environment.python or "{}.{}".format(*sys.version_info)
    return Target(python, platform, PLATFORMS[platform][3])


class _Examination:
    """Each check yields findings, and notes in `fixes` what would mend them."""

    def __init__(self, environment: Environment, rules: RuleBook) -> None:
        self.environment, self.rules = environment, rules
        self.target = _target(environment)
        self.disk = Disk(environment)
        self.fixes = Fixes()
        self.by_name: dict[str, Installed] = {}
        for name, records in groupby(environment.distributions, key=lambda each: each.name):
            *stale, self.by_name[name] = self._least_intact_first(list(records))
            self.fixes.stale += [
                each for each in stale if each.version != self.by_name[name].version
            ]
        self.versions = {name: each.version for name, each in self.by_name.items()}
        self.needs = {
            name: tuple(requirements_on(each, self.target)) for name, each in self.by_name.items()
        }
        self.damage = {name: self.disk.damage(each) for name, each in self.by_name.items()}

    def _least_intact_first(self, records: list[Installed]) -> list[Installed]:
        def intact(each: Installed) -> float:
            damage = self.disk.damage(each)
            broken = len(damage.missing) + len(damage.overwritten)
            return 1 - broken / len(each.files) if each.files else 0

        return sorted(records, key=intact) if len(records) > 1 else records

    def report(self, lock: str) -> Report:
        findings = in_order(
            [
                *self._collisions(),
                *self._doubles(),
                *self._lost_files(),
                *self._requirements(),
                *self._machine(),
            ]
        )
        if lock:
            steps = commands_through_lock(self.fixes, self.environment, self.needs, lock)
        else:
            steps = commands(self.fixes, self.environment, self.by_name, self.needs)
        return Report(self.environment.python or None, self.versions, findings, steps)

    def _collisions(self) -> Iterator[Finding]:
        required = {name: set(map(name_of, needs)) for name, needs in self.needs.items()}
        distributions = {
            name: Distribution(
                name,
                each.version,
                self.disk.contents(each),
                tuple(other for other, names in required.items() if name in names),
                each.requested,
            )
            for name, each in self.by_name.items()
        }

        def read(name: str, path: str) -> bytes | None:
            each = self.by_name[name]
            return self.disk.stub_source(each, path) if path in each.files else None

        for overlap in find_overlaps(distributions.values(), self.target, read):
            if not overlap.harmful:
                yield Finding(overlap.code, "note", describe(overlap), overlap.names)
                continue
            keep, drop, why = keep_and_drop(overlap, distributions)
            hint = f"keep {keep.name} ({why}) and remove {drop.name}"
            if gone := self.fixes.remove.intersection(overlap.names):
                hint = f"removing {min(gone)} mends this too"
            else:
                self.fixes.remove.add(drop.name)
            if self.damage[keep.name].overwritten:
                self.fixes.restore.add(keep.name)
            message = " ".join([describe(overlap), *self._outcome(overlap)])
            yield Finding(overlap.code, "warning", message, overlap.names, hint)

    def _outcome(self, overlap: Overlap) -> Iterator[str]:
        """Say whose bytes are on disk. After parallel installs, each may have some there."""
        for winner, loser in (overlap.names, overlap.names[::-1]):
            recorded = self.by_name[winner].files
            won = sum(
                path in recorded and recorded[path].sha256 == self.disk.digest(path)
                for path in overlap.files
            )
            if won:
                yield f"On disk, {winner} overwrote {loser} in {won:,} of them."

    def _doubles(self) -> Iterator[Finding]:
        for stale in self.fixes.stale:
            message = (
                f"{stale.name} is installed twice, as {stale.version} and "
                f"{self.versions[stale.name]}. The files on disk are closest to the latter."
            )
            yield Finding("clobber", "warning", message, (stale.name,))

    def _lost_files(self) -> Iterator[Finding]:
        restored: set[str] = set()
        for name in sorted(self.by_name, key=lambda name: len(self.by_name[name].files)):
            release, damage = f"{name} {self.versions[name]}", self.damage[name]
            # Image builders prune tests to save space.
            lost = [path for path in damage.missing if not is_stray(path) and "/tests/" not in path]
            # Nobody wants to download TensorFlow for a script that TensorBoard brings back.
            if not restored.issuperset(lost) and name not in self.fixes.remove:
                self.fixes.restore.add(name)
                restored.update(self.by_name[name].files)
            if lost:
                message = (
                    f"{release} has lost {with_examples(lost, 'file')}, as happens when a "
                    "distribution that shared them is uninstalled."
                )
                yield Finding("missing-files", "warning", message, (name,))
            if damage.edited:
                message = (
                    f"{release} differs from its record in {with_examples(damage.edited, 'file')}."
                )
                yield Finding("edited-files", "note", message, (name,))

    def _requirements(self) -> Iterator[Finding]:
        visible = {**self.environment.inherited, **self.versions}
        subjects = {name: self._subject(name, version) for name, version in visible.items()}
        for name, each in self.by_name.items():
            dropped = {n for effect in self.rules.effects(subjects[name]) for n in effect.drop}
            for requirement in self.needs[name]:
                finding = unmet_finding(each, requirement, visible, self.rules)
                if finding and name_of(requirement) not in dropped:
                    yield finding
                    if finding.severity != "note":
                        self.fixes.wanted.append((name, requirement))
        for issue in known_issues(list(subjects.values()), self.rules, complete=True):
            yield issue.finding
            self.fixes.wanted += [(issue.subject, text) for text in issue.wanted]

    def _machine(self) -> Iterator[Finding]:
        """Yield what this machine's cards and loader cannot do with the environment."""
        site, edits = self.environment.site, [elf.without_executable_stack]
        yield from undriven(cuda_builds(self.versions, self.target.platform, gpu=self._has_cuda()))
        for name, each in self.by_name.items() if elf.refuses_executable_stacks() else ():
            if paths := [p for p in each.files if ".so" in p and elf.changes_to(site / p, edits)]:
                message = (
                    f"{name} {each.version} asks for an executable stack, which this machine's"
                    f" glibc refuses, in {with_examples(paths, 'file')}."
                )
                yield Finding("executable-stack", "warning", message, (name,), elf.STACK_ADVICE)

    def _has_cuda(self) -> bool:
        """Tell whether the environment holds CUDA's libraries, from conda or from the index."""
        in_layer = any(self.environment.root.glob("conda-meta/cudatoolkit-*.json"))
        return in_layer or any(name.startswith("nvidia-cuda-runtime") for name in self.versions)

    def _subject(self, name: str, version: str) -> Subject:
        files = self.by_name[name].files if name in self.by_name else ()
        return Subject(
            name,
            version,
            self.target,
            dependencies=frozenset(map(name_of, self.needs.get(name, ()))),
            compiled=any(path.endswith((".so", ".pyd")) for path in files),
        )
