"""Ranks the Pythons: first by the claims that each meets, then by the wheels that it has."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from envpin.base.threads import Once
from envpin.index.listing import mask_of
from envpin.locking.claims import claim_of_import, overruled
from envpin.locking.context import Context
from envpin.locking.problem import problem_of, settled
from envpin.model.claim import Claim, Claims, rank, strongest_first
from envpin.model.errors import InputError
from envpin.model.names import name_of
from envpin.model.pythons import PYTHONS, USABLE_PYTHONS
from envpin.model.requirement import Requirement
from envpin.model.target import Target
from envpin.resolver.catalogue import Catalogue
from envpin.resolver.dating import YEAR, default_era, later
from envpin.resolver.problem import Problem, Source
from envpin.resolver.project import NEWEST, NOW
from envpin.resolver.search import Search
from envpin.resolver.solve import pins_alone
from envpin.resolver.ties import is_left_behind

_TRIES = 3  # of the Pythons that meet the same claims
_MATURE_DAYS = 180  # a younger Python has few wheels for what lies below the requirements
_PYTHON_3_TOOK_OVER = str(PYTHONS["3.5"].released)
# Where the date is only inferred from what is gone, nothing older than these is risked.
_OLDEST_FOR_NAMES = str(PYTHONS["3.6"].released)
_OLDEST_FOR_ABANDONED = str(PYTHONS["3.8"].released)


class PythonChoice:
    """Chooses the Pythons to try on one platform."""

    def __init__(self, context: Context, target_of: Callable[[str], Target]) -> None:
        self._context, self._target_of = context, target_of
        self._rankings: Once[tuple[object, ...], tuple[list[str], str]] = Once()

    def candidates(self, claims: Claims) -> Iterator[Claim]:
        """Yield a claim for each Python that is worth a try, the likeliest first.

        Those that meet every claim come first. Then the weakest claims give way in turn, as long
        as they are weaker than the packages that found no solution.
        """
        wanted = strongest_first(claim for claim in claims if claim.kind == "python")
        firm = [claim for claim in wanted if rank(claim.strength) >= rank("declaration")]
        if firm and firm[0].named_python:
            yield self._with_reason(firm[0])
            return
        if impossible := next((claim for claim in firm if not _mask(claim)), None):
            message = f"no Python that envpin knows meets the source's `{impossible.allows}`"
            raise InputError(message, hint="name one with --python")
        lost = overruled(wanted, _mask)
        standing = [claim for claim in wanted if _mask(claim) and claim not in lost]
        needed = (rank(c.strength) for c in claims if c.package and not c.is_optional)
        limit, tried = min([rank("declaration"), *needed]), set[str]()
        while True:
            allowed = [
                p for p in USABLE_PYTHONS if all(c.allows_python(Target(p)) for c in standing)
            ]
            pythons = [python for python in allowed if python not in tried]
            if named := next((claim for claim in standing if claim.named_python), None):
                yield from [self._with_reason(named)] if pythons else ()
            elif pythons:
                yield from self._ranked(pythons, claims, standing)
            tried.update(pythons)
            if not standing or rank(weakest := standing[-1].strength) >= limit:
                return
            standing = [claim for claim in standing if claim.strength != weakest]

    def _with_reason(self, claim: Claim) -> Claim:
        is_sources = claim in self._context.spec.claims
        return replace(claim, reason=f"named by {claim.reason}") if is_sources else claim

    def _ranked(self, pythons: list[str], claims: Claims, standing: list[Claim]) -> Iterator[Claim]:
        context = self._context
        declared = tuple(claim for claim in claims if claim.kind not in ("python", "import"))
        imports = dict.fromkeys([*self._likely_imports, *(c for c in claims if c.kind == "import")])

        def ranking() -> tuple[list[str], str]:
            context.announce("Choosing a Python")
            targets = map(self._target_of, pythons)
            problems = {
                t.python: problem_of(context, t, settled(context, t, (*declared, *imports)))
                for t in targets
            }
            mature = later(str(context.settings.today), -_MATURE_DAYS)
            return _by_wheels(problems, {c.package for c in imports}, mature, context.index)

        key = (*pythons, declared, frozenset(claim.allows for claim in imports))
        best, reason = self._rankings.get(key, ranking)
        if context.spec.requires_python:
            reason += f", within the source's {context.spec.requires_python}"
        # A review's claim is why the first choice was left.
        reason = next((c.reason for c in standing[::-1] if c not in context.spec.claims), reason)
        yield from (Claim.of_python(python, "guess", reason) for python in best[:_TRIES])

    @cached_property
    def _likely_imports(self) -> Claims:
        """Return the claims that the imports will bring, unless the declaration provides them."""
        context, imports = self._context, list(self._context.imports)
        if imports and not context.spec.requirements:
            target, finder = self._target_of(USABLE_PYTHONS[-1]), context.finder
            imports = finder.place(finder.split(imports), target, doubtful=False)
        return tuple(claim_of_import(i) for i in imports if context.may_add(name_of(i.requirement)))


def _mask(claim: Claim) -> int:
    return mask_of(claim.allows_python(Target(python)) for python in USABLE_PYTHONS)


def _by_wheels(
    problems: Mapping[str, Problem], guessed: Collection[str], mature: str, source: Source
) -> tuple[list[str], str]:
    """Return the best Python and then the others that are worth a try, and why the best is.

    `guessed` names the requirements that can be left out. A Python is too new after `mature`.
    """
    pythons = list(problems)
    searches = {python: Search(Catalogue(each, source)) for python, each in problems.items()}
    newest = searches[pythons[-1]]
    source.releases_matter_until(newest.problem.dating.day)
    for root in newest.roots:
        newest.lookahead.listing(root.name)
    gaps = {python: _gaps(search.catalogue, guessed) for python, search in searches.items()}
    best = [python for python in pythons if gaps[python] == min(gaps.values())]
    era, until, prefers_2 = _days(searches[best[-1]], mature)

    def sort_key(python: str) -> tuple[object, ...]:
        released = PYTHONS[python].released
        is_later = released.isoformat() > until
        return (
            gaps[python],
            (python == "2.7") != prefers_2,
            is_later,
            _behind(searches[python].catalogue, era),
            released.toordinal() * (1 if is_later else -1),
        )

    first, *others = sorted(pythons, key=sort_key)
    when = "" if until == mature and era == NOW else f" of {min(era, until)}"
    reason = f"the newest Python{when} for which the requirements have wheels"
    if PYTHONS[first].released.isoformat() > until:
        reason = "the oldest Python for which the requirements have wheels"
    elif first == "2.7" and prefers_2 and era >= _PYTHON_3_TOOK_OVER:
        reason = f"the code uses names that were gone by {era}, and may be Python 2"
    return [first, *(p for p in others if gaps[p][0] == 0 and p != "2.7")], reason


def _days(search: Search, mature: str) -> tuple[str, str, bool]:
    """Return the era, the day after which a Python is too new, and whether 2.7 comes first."""
    dating = search.problem.dating
    if not dating.auto:
        era = dating.day.isoformat() if dating.day else NOW
        return era, mature if era == NOW else era, era < _PYTHON_3_TOOK_OVER
    era = default_era(search.catalogue, pins_alone(search))[0]
    if era == NOW:
        return era, min(mature, _abandoned_until(search.catalogue, mature)), False
    if dating.held and not dating.fallback and dating.not_after and dating.not_after[0] == era:
        # Code is written well before the names that it uses go.
        written = later(era, -2 * YEAR)
        return era, max(written, _OLDEST_FOR_NAMES), written < _OLDEST_FOR_NAMES
    return era, min(era, mature), era < _PYTHON_3_TOOK_OVER


def _abandoned_until(catalogue: Catalogue, mature: str) -> str:
    """Return the last day of the oldest abandoned requirement, which needs a Python of its time."""
    days = [NOW]
    for root in catalogue.problem.roots:
        project = catalogue.project(root.name)
        position = next(project.usable(project.ordinary), None)
        if position is None or max(project.days) > later(mature, -YEAR):
            continue
        needs = catalogue.declared(catalogue.release(root.name, position).metadata, "")
        if any(not n.url and is_left_behind(catalogue, root.name, n.name) for n in needs):
            days.append(max(max(project.days), _OLDEST_FOR_ABANDONED))
    return min(days)


def _gaps(catalogue: Catalogue, guessed: Collection[str]) -> tuple[int, ...]:
    """Count the requirements with no usable release, those to compile, and pins with no wheel.

    An sdist whose extension is optional installs anywhere, so it counts only as a pin.
    Guesses count after what is declared.
    """
    missing, to_compile, unbuilt_pins = [0, 0], [0, 0], 0
    for root in _distinct_roots(catalogue):
        is_guess, project = root.name in guessed, catalogue.project(root.name)
        if is_guess and _came_later(catalogue, root):
            continue
        allowed = catalogue.user_mask(root.name) & catalogue.opened_by([root], root.name)
        newest = next(project.usable(allowed), None)
        offers = map(project.offer, project.usable(allowed & project.listing.with_wheels))
        if newest is None:
            missing[is_guess] += 1
        elif allowed & project.listing.compiled and all(offer.is_sdist for offer in offers):
            to_compile[is_guess] += project.needs_compiler(newest, NEWEST)
            unbuilt_pins += root.is_capped
    return missing[False], to_compile[False], missing[True], to_compile[True], unbuilt_pins


def _distinct_roots(catalogue: Catalogue) -> Collection[Requirement]:
    """Return one requirement for each package, with a version if any has one."""
    roots = sorted(catalogue.problem.roots, key=lambda root: (root.is_capped, root.specifier))
    return {root.name: root for root in roots}.values()


def _came_later(catalogue: Catalogue, root: Requirement) -> bool:
    """Tell whether it reached the index years after the project, which had it from elsewhere."""
    dating = catalogue.problem.dating
    day, first = dating.day or dating.fallback, min(catalogue.project(root.name).days, default="")
    return day is not None and first > later(day.isoformat(), 2 * YEAR)


def _behind(catalogue: Catalogue, era: str) -> int:
    """Count the requirements that cannot have the very release that their era would choose."""
    count = 0
    for root in _distinct_roots(catalogue):
        project = catalogue.project(root.name)
        allowed = catalogue.user_mask(root.name) & project.ordinary
        if allowed := allowed if root.is_capped else allowed & project.until(era):
            position = allowed.bit_length() - 1
            offer = project.offer(position)
            must_compile = offer.is_sdist and project.listing.compiled >> position & 1
            count += bool(offer.refusal or must_compile)
    return count
