"""Puts a job to the resolver as a Problem."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from envpin.locking.blockers import loosened
from envpin.locking.lessons import Lessons
from envpin.locking.remedies import added_by
from envpin.model.change import Change
from envpin.model.lock import Package
from envpin.model.release import DirectRelease
from envpin.model.requirement import Requirement, parse
from envpin.model.rule import Rules
from envpin.model.spec import Need, Spec
from envpin.model.target import Target
from envpin.resolver.problem import Dating, Problem

if TYPE_CHECKING:
    from envpin.locking.backends import Backends

# Later releases often need Python 3 without saying so.
_END_OF_PYTHON_2 = ("2020-01-01", "the end of Python 2, for which the code is written")


def dating_of(option: str | None, sources_date: date | None, committed: date | None) -> Dating:
    if option:
        return Dating(None if option == "now" else date.fromisoformat(option))
    return Dating(sources_date) if sources_date else Dating(auto=True, fallback=committed)


class Problems(NamedTuple):
    spec: Spec
    dating: Dating
    remedies: Sequence[Change]
    directs: Mapping[str, DirectRelease]
    rules: Rules | None
    backends: Backends | None

    def of(
        self,
        target: Target,
        needs: Sequence[Need],
        lessons: Lessons,
        shared: Mapping[str, str] | None = None,
        kept: Sequence[Package] = (),
    ) -> Problem:
        """`shared` has another platform's versions, and `kept` an earlier lock's."""

        def on_target(texts: list[str]) -> tuple[Requirement, ...]:
            found = {r._replace(marker="") for r in map(parse, texts) if r.applies(target)}
            # An address replaces the index's package, whatever version was asked for.
            return tuple(
                sorted({r._replace(specifier="") if r.name in self.directs else r for r in found})
            )

        spec, backends = self.spec, self.backends
        needs = [loosened(need) if lessons.overrules(need) else need for need in needs]
        remedies = [parse(r.requirement) for r in self.remedies if r.kind in ("cap", "add")]
        added = added_by(self.remedies)
        return Problem(
            target,
            roots=on_target(
                [*(n.text for n in needs), *(n for n in added if n not in spec.without)]
            ),
            constraints=on_target([need.text for need in spec.constraints]),
            limits=(*((each, "`envpin repair`") for each in remedies), *lessons.limits),
            dating=self._dating(target, needs, lessons),
            without=frozenset(spec.without),
            overridden=frozenset(spec.overridden),
            pre=spec.pre,
            only_binary=frozenset([*spec.only_binary, *(n.name for n in needs if n.is_doubtful)]),
            no_binary=frozenset(spec.no_binary),
            preferred={**(shared or {}), **{package.name: package.version for package in kept}},
            were_sdists=frozenset(package.name for package in kept if package.from_source),
            direct={
                name: backends.direct_metadata(target, each) if backends else each.metadata
                for name, each in self.directs.items()
            },
            rules=self.rules,
            ask_backend=backends.metadata if backends else None,
        )

    def _dating(self, target: Target, needs: Sequence[Need], lessons: Lessons) -> Dating:
        dating = lessons.dating(self.dating)
        if self.spec.usage and target.minor == "2.7" and not dating.fallback:
            end = min(_END_OF_PYTHON_2, dating.not_after or _END_OF_PYTHON_2)
            dating = dating._replace(not_after=end)
        return dating._replace(hinted=frozenset(need.name for need in needs if need.is_hint))
