"""Ranks the Pythons for a source that names none, or only hints at one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import date
from typing import TYPE_CHECKING

from envpin.locking.guesses import all_imports, import_needs
from envpin.locking.lessons import Lessons
from envpin.locking.problems import Problems
from envpin.model.errors import InputError
from envpin.model.pythons import USABLE_PYTHONS
from envpin.model.requirement import Requirement
from envpin.model.spec import SYNTAX
from envpin.model.target import PYTHONS, Target
from envpin.resolver.catalogue import Catalogue
from envpin.resolver.dating import YEAR, default_era, later
from envpin.resolver.problem import Problem, Source
from envpin.resolver.project import NEWEST, NOW, python_fits
from envpin.resolver.search import Search
from envpin.resolver.solve import pins_alone
from envpin.resolver.ties import is_left_behind

if TYPE_CHECKING:
    from envpin.locking.placing import Placer

_PYTHON_3_TOOK_OVER = PYTHONS["3.5"][0].isoformat()
# Where the date is only inferred from what is gone, nothing older than these is risked.
_OLDEST_FOR_NAMES = PYTHONS["3.6"][0].isoformat()
_OLDEST_FOR_ABANDONED = PYTHONS["3.8"][0].isoformat()


def candidates(
    problems: Problems,
    lessons: Lessons,
    target_of: Callable[[str], Target],
    placer: Placer | None,
    source: Source,
) -> Iterator[tuple[str, str]]:
    """Each Python that is worth a try, the likeliest first, with why."""
    spec = problems.spec
    ceiling = f"<{lessons.last_python}.999" if lessons.last_python else ""
    if spec.python and python_fits(ceiling, spec.python):
        yield spec.python, f"named by {spec.python_evidence}"
        if spec.python == "2.7" and lessons.moves:
            return  # no name is worth a Python that cannot parse the code
    pythons = _allowed(spec.requires_python, spec.usage.pythons if spec.usage else "")
    if not (pythons := [p for p in pythons if p != spec.python and python_fits(ceiling, p)]):
        return
    imports = [*all_imports(spec), *lessons.placed]
    if placer and not spec.requirements:
        imports = placer.place(placer.split(imports), target_of(pythons[-1]), doubtful=False)
    guesses = import_needs(spec, imports)

    def ranked(pythons: list[str]) -> tuple[list[str], str]:
        needs = [*spec.requirements, *guesses]
        by_python = {python: problems.of(target_of(python), needs, lessons) for python in pythons}
        return _ranked(by_python, {need.name for need in guesses}, source)

    best, reason = ranked(pythons)
    reason += f", within the source's {spec.requires_python}" if spec.requires_python else ""
    # One stray file may be all that needs the newer syntax, so an older Python gets the last try.
    older = [python for python in _within(ceiling) if python not in pythons]
    is_soft = bool(older) and spec.python_evidence == SYNTAX and not lessons.moves
    if best[0] == lessons.last_python:
        reason = lessons.last_python_reason
    yield from ((python, reason) for python in (best[:2] if is_soft else best))
    if is_soft:
        yield ranked(older)[0][0], reason


def _within(requires_python: str) -> list[str]:
    return [
        python
        for python in USABLE_PYTHONS
        if python_fits(requires_python, Target(python).full_python)
    ]


def _allowed(requires_python: str, of_code: str) -> list[str]:
    """Those of the source's range that suit its code, or all of them if none does."""
    if not (pythons := _within(requires_python)):
        raise InputError(
            f"no Python that envpin knows meets the source's `{requires_python}`",
            hint="name one with --python",
        )
    return [python for python in _within(of_code) if python in pythons] or pythons


def _ranked(
    problems: Mapping[str, Problem], guessed: Collection[str], source: Source
) -> tuple[list[str], str]:
    """The best Python, then the others that are worth a try; and why the best is.

    `guessed` names the requirements that can be left out.
    """
    pythons = list(problems)
    searches = {python: Search(Catalogue(each, source)) for python, each in problems.items()}
    newest = searches[pythons[-1]]
    source.releases_matter_until(newest.problem.dating.day)
    for root in newest.roots:
        newest.lookahead.listing(root.name)
    gaps = {python: _gaps(search.catalogue, guessed) for python, search in searches.items()}
    best = [python for python in pythons if gaps[python] == min(gaps.values())]
    era, until, prefers_2 = _days(searches[best[-1]])

    def rank(python: str) -> tuple[object, ...]:
        released = PYTHONS[python][0]
        is_later = released.isoformat() > until
        return (
            gaps[python],
            (python == "2.7") != prefers_2,
            is_later,
            _behind(searches[python].catalogue, era),
            released.toordinal() * (1 if is_later else -1),
        )

    first, *others = sorted(pythons, key=rank)
    when = "" if until == _ripe() and era == NOW else f" of {min(era, until)}"
    reason = f"the newest Python{when} for which the requirements have wheels"
    if PYTHONS[first][0].isoformat() > until:
        reason = "the oldest Python for which the requirements have wheels"
    elif first == "2.7" and prefers_2 and era >= _PYTHON_3_TOOK_OVER:
        reason = f"the code uses names that were gone by {era}, and may be Python 2"
    return [first, *(p for p in others if gaps[p][0] == 0 and p != "2.7")], reason


def _ripe() -> str:
    """A Python a few weeks old has few wheels for what lies below the user's own requirements."""
    return later(date.today().isoformat(), -180)


def _days(search: Search) -> tuple[str, str, bool]:
    """The packages' era, the day after which a Python is too new, and whether 2.7 comes first."""
    dating = search.problem.dating
    if not dating.auto:
        era = dating.day.isoformat() if dating.day else NOW
        return era, _ripe() if era == NOW else era, era < _PYTHON_3_TOOK_OVER
    era = default_era(search.catalogue, pins_alone(search))[0]
    if era == NOW:
        return era, min(_ripe(), _abandoned_until(search.catalogue)), False
    if dating.held and not dating.fallback and dating.not_after and dating.not_after[0] == era:
        # Code is written well before the names that it uses go.
        written = later(era, -2 * YEAR)
        return era, max(written, _OLDEST_FOR_NAMES), written < _OLDEST_FOR_NAMES
    return era, min(era, _ripe()), era < _PYTHON_3_TOOK_OVER


def _abandoned_until(catalogue: Catalogue) -> str:
    """An abandoned requirement needs dependencies of its day, and they a Python of theirs."""
    days = [NOW]
    for root in catalogue.problem.roots:
        project = catalogue.project(root.name)
        position = next(project.usable(project.ordinary), None)
        if position is None or max(project.days) > later(_ripe(), -YEAR):
            continue
        needs = catalogue.declared(catalogue.release(root.name, position).metadata, "")
        if any(not n.url and is_left_behind(catalogue, root.name, n.name) for n in needs):
            days.append(max(max(project.days), _OLDEST_FOR_ABANDONED))
    return min(days)


def _gaps(catalogue: Catalogue, guessed: Collection[str]) -> tuple[int, ...]:
    """How many requirements have no usable release, need a compiler, and are pins with no wheel.

    An sdist whose extension is optional installs anywhere, so it counts only as a pin.
    Guesses count after what is declared.
    """
    missing, to_compile, unbuilt_pins = [0, 0], [0, 0], 0
    for root in catalogue.problem.roots:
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


def _came_later(catalogue: Catalogue, root: Requirement) -> bool:
    """The project had it from elsewhere, so its wheels say nothing of the project's Python."""
    dating = catalogue.problem.dating
    day, first = dating.day or dating.fallback, min(catalogue.project(root.name).days, default="")
    return day is not None and first > later(day.isoformat(), 2 * YEAR)


def _behind(catalogue: Catalogue, era: str) -> int:
    """How many requirements cannot have the very release that their era would choose."""
    count = 0
    for root in catalogue.problem.roots:
        project = catalogue.project(root.name)
        allowed = catalogue.user_mask(root.name) & project.ordinary
        if allowed := allowed if root.is_capped else allowed & project.until(era):
            position = allowed.bit_length() - 1
            offer = project.offer(position)
            must_compile = offer.is_sdist and project.listing.compiled >> position & 1
            count += bool(offer.refusal or must_compile)
    return count
