"""Puts claims to the resolver as a Problem."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date

from envpin.base.pip_config import pip_setting
from envpin.knowledge.cuda import device_label, maker_of_index, other_maker
from envpin.knowledge.frameworks import FRAMEWORKS, plain_build
from envpin.locking.claims import overruled
from envpin.locking.context import Context
from envpin.model.claim import Claim, Claims, rank, strongest_first
from envpin.model.pythons import END_OF_PYTHON_2
from envpin.model.requirement import Requirement
from envpin.model.target import Target
from envpin.resolver.problem import Dating, Problem
from envpin.resolver.project import NOW, Project

_RECENT_DAYS = 365


def settled(context: Context, target: Target, claims: Claims) -> Claims:
    """Return the claims that apply, less the optional ones that a stronger claim rules out."""
    from_conda = {claim.package for claim in claims if claim.kind == "conda"}
    applying = [
        claim
        for claim in claims
        if not claim.package
        or claim.kind == "conda"
        or (claim.package not in from_conda and claim.requirement.applies(target))
    ]
    ranges: dict[str, list[Claim]] = {}
    for claim in applying:
        if claim.package and claim.kind != "conda" and claim.requirement.specifier:
            ranges.setdefault(claim.package, []).append(claim)

    def mask_of(claim: Claim) -> int:
        project = Project(claim.package, Problem(target, (), rules=context.rules), context.index)
        return project.matching(claim.requirement.specifier)

    lost: set[Claim] = set()
    for rivals in ranges.values():
        # Two requirements that contradict each other are for the resolver to report.
        weak = {claim for claim in rivals if claim.is_optional and not claim.brings_package}
        if weak and len(rivals) > 1:
            lost |= weak & overruled(rivals, mask_of)
    return tuple(claim for claim in applying if claim not in lost)


def problem_of(context: Context, target: Target, claims: Claims) -> Problem:
    """Return the resolver's problem for claims that have been settled."""
    spec, backends, directs = context.spec, context.backends, context.directs

    def of_kind(*kinds: str) -> list[Claim]:
        return [claim for claim in claims if claim.kind in kinds]

    def requirements(chosen: Iterable[Claim]) -> tuple[Requirement, ...]:
        found = {claim.requirement._replace(marker="") for claim in chosen}
        # An address replaces the index's package, whatever version was asked for.
        return tuple(sorted({r._replace(specifier="") if r.name in directs else r for r in found}))

    roots = [c for c in of_kind("requirement", "import") if c.package not in spec.without]
    # A hint on what only a dependency brings must not lift that package out of its era.
    names = {claim.package for claim in roots}
    hints = [claim for claim in of_kind("hint") if claim.package in names]
    limits = [
        c for c in of_kind("limit", "hold", "hint") if c not in hints and c.package not in directs
    ]
    own = set(spec.provides) - names  # the tree has these, whichever package asks for them
    doubtful = {claim.package for claim in of_kind("import") if claim.strength == "guess"}
    # A framework's rewrite is the one hint that dates the whole project, as a pin would.
    hinted = {
        claim.package
        for claim in hints
        if claim.strength != "code" or plain_build(claim.package) not in FRAMEWORKS
    }
    return Problem(
        target,
        roots=requirements([*roots, *hints]),
        constraints=requirements(of_kind("constraint")),
        limits=tuple((claim.requirement._replace(marker=""), claim.reason) for claim in limits),
        dating=_dating(context, target, of_kind("date"))._replace(
            hinted=frozenset(hinted | doubtful),
            held=frozenset(claim.package for claim in of_kind("hold")),
            own_days={claim.package: claim.day for claim in of_kind("era")},
        ),
        without=frozenset([*spec.without, *own, *(claim.package for claim in of_kind("conda"))]),
        overridden=frozenset(spec.overridden),
        makers=_makers(context, claims),
        pre=spec.pre,
        only_binary=frozenset([*spec.only_binary, *doubtful]),
        no_binary=frozenset(spec.no_binary),
        direct={
            name: backends.direct_metadata(target, each) if backends else each.metadata
            for name, each in directs.items()
        },
        rules=context.rules,
        ask_backend=backends.metadata if backends else None,
    )


def _makers(context: Context, claims: Claims) -> frozenset[str]:
    """Return the makers other than NVIDIA whose builds a pin, a file or an index asks for."""
    pins = [claim.allows for claim in claims]
    pins += (each.metadata.version for each in context.directs.values())
    indexes = context.spec.indexes
    main = context.settings.index_url or indexes.index_url or pip_setting("index-url")
    places = map(maker_of_index, (main, *indexes.extra_urls, *indexes.find_links))
    return frozenset([*places, *(other_maker(device_label(pin)) for pin in pins)]) - {""}


def _dating(context: Context, target: Target, claims: list[Claim]) -> Dating:
    """Return the dating for these claims.

    A declared date holds for every package, and weaker claims guide the era rule.
    """
    if claims and rank((first := strongest_first(claims)[0]).strength) >= rank("declaration"):
        day = first.allows[2:]
        return Dating(None if day == NOW else date.fromisoformat(day))

    def bounds(operator: str) -> list[tuple[str, str]]:
        return [(c.allows[2:], c.reason) for c in claims if c.allows.startswith(operator)]

    committed, latest = context.spec.committed, bounds("<=")
    if context.spec.usage and target.minor == "2.7" and not committed:
        # Later releases often need Python 3 without saying so.
        latest.append((str(END_OF_PYTHON_2), "the end of Python 2, for which the code is written"))
    return Dating(
        auto=True,
        fallback=committed,
        fallback_reason="".join(reason for _, reason in bounds("==")),
        is_recent=bool(committed and (context.settings.today - committed).days < _RECENT_DAYS),
        not_before=max(bounds(">="), default=None),
        not_after=min(latest, default=None),
    )
