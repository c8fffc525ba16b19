"""Chooses a Python for a source that names none."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, timedelta

from envpin.model.errors import InputError
from envpin.model.target import PYTHONS
from envpin.resolver.catalogue import Catalogue
from envpin.resolver.eras import default_era
from envpin.resolver.problem import Problem, Source
from envpin.resolver.project import NEWEST, NOW, python_fits
from envpin.resolver.search import Search
from envpin.resolver.solve import pins_alone

_FALLBACKS = 2
_NEVER_GUESSED = {"3.4"}  # its tools no longer install
_PYTHON_3_TOOK_OVER = PYTHONS["3.5"][0].isoformat()


def candidates(
    problem_for: Callable[[str], Problem], requires_python: str, source: Source
) -> list[tuple[str, str]]:
    """The best Python, then those to try if it has no solution, each with why."""
    pythons = [
        python
        for python, (_, patch) in PYTHONS.items()
        if python not in _NEVER_GUESSED and python_fits(requires_python, f"{python}.{patch}")
    ]
    if not pythons:
        raise InputError(
            f"no Python that envpin knows meets the source's `{requires_python}`",
            hint="name one with --python",
        )
    searches = {python: Search(Catalogue(problem_for(python), source)) for python in pythons}
    newest = searches[pythons[-1]]
    source.releases_matter_until(newest.problem.dating.day)
    for root in newest.roots:
        newest.lookahead.listing(root.name)
    gaps = {python: _gaps(search.catalogue) for python, search in searches.items()}
    best = [python for python in pythons if gaps[python] == min(gaps.values())]
    era = _era(searches[best[-1]])
    # A Python a few weeks old has few wheels for what lies below the user's own requirements.
    until = (date.today() - timedelta(days=180)).isoformat() if era == NOW else era

    def rank(python: str) -> tuple[object, ...]:
        released = PYTHONS[python][0]
        is_later = released.isoformat() > until
        return (
            gaps[python],
            python == "2.7" and era >= _PYTHON_3_TOOK_OVER,
            is_later,
            _behind(searches[python].catalogue, era),
            released.toordinal() * (1 if is_later else -1),
        )

    first, *others = sorted(pythons, key=rank)
    when = "" if era == NOW else f" of {era}"
    reason = f"the newest Python{when} for which the requirements have wheels"
    if PYTHONS[first][0].isoformat() > until:
        reason = "the oldest Python for which the requirements have wheels"
    if requires_python:
        reason += f", within the source's {requires_python}"
    spare = [python for python in others if gaps[python][0] == 0 and python != "2.7"]
    fallback = f"Python {first}, the first choice, has no solution"
    return [(first, reason), *((python, fallback) for python in spare[:_FALLBACKS])]


def _era(search: Search) -> str:
    dating = search.problem.dating
    if dating.auto:
        return default_era(search.catalogue, pins_alone(search))[0]
    return dating.day.isoformat() if dating.day else NOW


def _gaps(catalogue: Catalogue) -> tuple[int, int, int]:
    """How many requirements have no usable release, need a compiler, and are pins with no wheel.

    An sdist whose extension is optional installs anywhere, so it counts only as a pin.
    """
    missing = to_compile = unbuilt_pins = 0
    for root in catalogue.problem.roots:
        project = catalogue.project(root.name)
        allowed = catalogue.user_mask(root.name) & catalogue.opened_by([root], root.name)
        newest = next(project.usable(allowed), None)
        offers = map(project.offer, project.usable(allowed & project.listing.with_wheels))
        if newest is None:
            missing += 1
        elif allowed & project.listing.compiled and all(offer.is_sdist for offer in offers):
            to_compile += project.needs_compiler(newest, NEWEST)
            unbuilt_pins += root.is_capped
    return missing, to_compile, unbuilt_pins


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
