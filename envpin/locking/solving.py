"""Chooses a Python, solves for each platform, and puts the Lock together."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from envpin.base.locations import relative_indexes
from envpin.index.client import Index
from envpin.knowledge.rules.loading import load_rules
from envpin.locking import platforms
from envpin.locking.assemble import Assembler
from envpin.locking.builds import Builds
from envpin.locking.channels import Channels
from envpin.locking.direct import read_directs
from envpin.locking.guesses import Settled
from envpin.locking.inquiry import Inquiry, Means, Python
from envpin.locking.job import Job
from envpin.locking.lessons import Lessons
from envpin.locking.problems import Problems, dating_of
from envpin.locking.remedies import added_by, option_reason
from envpin.locking.weighing import Outcome
from envpin.model.errors import NoSolution
from envpin.model.finding import Finding, Severity, in_order
from envpin.model.lock import Lock, Package, Resolution
from envpin.model.target import Target
from envpin.resolver.project import python_fits

if TYPE_CHECKING:
    from envpin.locking.backends import Backends


class Planner:
    def __init__(self, job: Job, index: Index, channels: Channels) -> None:
        settings = channels.settings
        spec, request, folder, earlier = job.spec, job.request, job.folder, job.earlier
        self._request, self._options, self._folder = request, request.options, folder
        self._earlier, self._index = earlier, index
        pinned = earlier.lock if earlier.keeps_pins else None
        added = added_by(request.options.remedies or ())
        self._directs = read_directs(spec, pinned, earlier.upgrades, added, folder, settings)
        self._spec = spec = self._directs.spec
        plain = {need.name for need in spec.requirements if ";" not in need.text}
        index.expect(sorted(plain - {*self._directs.releases, *spec.without}))
        is_builtin = self._options.rules is not False
        rules = load_rules(spec.rule_files, builtin=is_builtin, cache=index.cache)
        self._rules = rules if is_builtin or spec.rule_files else None
        self._builds = Builds(index, self._rules)
        self._remedies = self._options.remedies or ()
        self._assembler = Assembler(
            spec, folder, index, self._builds, self._directs.releases, self._remedies
        )
        self._committed = earlier.lock.request.committed if earlier.lock else spec.committed
        self._backends: Backends | None = None
        if self._options.allow_build:
            from envpin.locking.backends import Backends

            self._backends = Backends(job, index, self._builds, settings)
        self._dating = dating_of(self._options.as_of, spec.as_of, self._committed)
        problems = Problems(
            spec, self._dating, self._remedies, self._directs.releases, self._rules, self._backends
        )
        means = Means(index, self._assembler.contents, self._kept_pins, settings.progress.step)
        # An earlier lock's layer may still fit, and then the channel is not asked.
        if not (earlier.lock or self._options.native == "never"):
            means = means._replace(foresee=channels.foresee)
        self._inquiry = Inquiry(problems, means)

    def lock(self) -> Lock:
        wanted, optional = platforms.choose(self._options, self._spec, self._earlier.lock)
        self._index.soon(partial(self._index.listing, "pip"))
        first = self._first(wanted[0])
        targets = [self._target(first.python, platform) for platform in wanted[1:]]
        settle_other = partial(self._inquiry.settle, lessons=first.lessons)
        settled, findings = platforms.share(
            first.settled, targets, optional, settle_other, first_stays=self._spec.builtin
        )
        resolutions, found = [], []
        for each in settled:
            resolution, notices = self._resolution(each)
            resolutions.append(resolution)
            reviewed = self._inquiry.review.findings(each, first.lessons)
            found.append([*each.findings, *notices, *reviewed])
        findings += platforms.pooled(resolutions, found)
        findings += [*self._spec.findings, *self._directs.findings]
        findings += self._about_options(first)
        eras = settled[0].solution.eras
        return Lock(
            self._spec.name,
            replace(
                self._request,
                python_reason=first.python_reason,
                answers=self._backends.answers(resolutions) if self._backends else (),
                as_of=eras.default,
                as_of_reason=eras.reason or self._date_reason(),
                committed=self._committed if self._dating.auto else None,
            ),
            tuple(resolutions),
            self._spec.description,
            relative_indexes(self._spec.indexes, self._folder),
            self._spec.smoke,
            in_order(findings),
        )

    def _date_reason(self) -> str:
        if self._options.as_of:
            return option_reason(self._options, "date")
        return "the profile's date" if self._spec.builtin else "the source's date"

    def _target(self, python: str, platform: str) -> Target:
        return Target.parse(python, platform, bool(self._options.gpu))

    def _first(self, platform: str) -> Outcome:
        """The first platform's solution, which decides the Python."""
        spec, earlier = self._spec, self._earlier.lock
        fixed, lessons = self._fixed_python(), Lessons()
        target_of = partial(self._target, platform=platform)
        try:
            if not earlier or spec.usage:
                # The evidence is weighed without the old pins, which would hide what it asks for.
                afresh = self._inquiry.weigh(target_of, fixed, lessons, keeps_pins=False)
                if wider := self._inquiry.widened(afresh.settled.solution):
                    self._inquiry = wider
                    afresh = wider.weigh(target_of, fixed, afresh.lessons, keeps_pins=False)
                if not earlier:
                    return afresh
                is_kept = not (fixed or spec.python)
                fixed = self._earlier_python() if is_kept else fixed
                fixed = fixed or (afresh.python, afresh.python_reason)
                lessons = afresh.lessons if fixed[0] == afresh.python else lessons
            return self._inquiry.weigh(target_of, fixed, lessons, keeps_pins=True)
        except NoSolution as error:
            error.findings += tuple(self._directs.findings)
            raise

    def _fixed_python(self) -> Python | None:
        spec, earlier = self._spec, self._earlier.lock
        if self._options.python:
            return self._options.python, option_reason(self._options, "python")
        if spec.python and not spec.python_is_guess:
            return spec.python, f"named by {spec.python_evidence or 'the source'}"
        if earlier and not (spec.python or spec.usage):
            return self._earlier_python()
        return None

    def _earlier_python(self) -> Python | None:
        earlier = self._earlier.lock
        if earlier and python_fits(
            self._spec.requires_python, earlier.resolution().target.full_python
        ):
            return earlier.python, earlier.request.python_reason
        return None

    def _kept_pins(self, target: Target) -> list[Package]:
        before, upgrades = self._kept(target), self._earlier.upgrades
        return [each for each in before.packages if each.name not in upgrades] if before else []

    def _kept(self, target: Target) -> Resolution | None:
        earlier = self._earlier
        return (
            earlier.lock.for_platform(target.platform)
            if earlier.lock and earlier.keeps_pins
            else None
        )

    def _resolution(self, settled: Settled) -> tuple[Resolution, list[Finding]]:
        before = self._kept(settled.solution.catalogue.problem.target)
        kept = "kept from the previous lock" if before else "shared with another platform"
        resolution, findings = self._assembler.resolution(settled.solution, settled.needs, kept)
        asked = self._earlier.lock and self._earlier.lock.request
        is_same = asked and (asked.digest, asked.options) == (self._request.digest, self._options)
        if not (before and is_same and resolution.versions == before.versions):
            return resolution, findings
        # A newer release on the index is no reason to reword a choice that stands.
        pairs = zip(resolution.packages, before.packages, strict=True)
        packages = tuple(replace(package, why=was.why) for package, was in pairs)
        return replace(resolution, packages=packages), findings

    def _about_options(self, first: Outcome) -> list[Finding]:
        spec, target, findings = self._spec, first.settled.solution.catalogue.problem.target, []
        if spec.python_is_guess and not self._options.python and spec.python != target.python:
            message = f"{spec.python_evidence} points to Python {spec.python}, but the lock has "
            message += f"{target.python}: {first.python_reason}"
            severity: Severity = "warning" if spec.python == "2.7" else "note"
            findings.append(Finding("python", severity, message, hint="--python changes it"))
        if not python_fits(self._spec.requires_python, target.full_python):
            message = f"the source wants Python {self._spec.requires_python}, not {target.python}"
            findings.append(Finding("python", "warning", message))
        if self._options.gpu and self._options.rules is False:
            message = "the rules supply the CUDA libraries, so --gpu adds none under --no-rules"
            findings.append(Finding("gpu", "warning", message))
        return findings
