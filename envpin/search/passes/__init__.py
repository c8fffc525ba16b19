"""The passes of each command, in the order in which they are tried on a fault.

A pass is a function from a `Fault` to the changes worth trying. The driver drops those that the
command may not make, so a pass need not know who runs it.
"""

from __future__ import annotations

from envpin.model.requirement import parse
from envpin.search import budgets
from envpin.search.driver import Pass
from envpin.search.fault import Fault
from envpin.search.passes import builds, dates, guesses, missing, pins, python, rules, versions

_REMEDIES = (
    Pass(rules.known_errors),
    Pass(rules.set_aside),
    Pass(missing.packages),
    Pass(missing.surroundings),
    Pass(versions.with_name),
    Pass(versions.with_member),
    Pass(versions.of_one_day),
    Pass(python.other_python),
    Pass(builds.without_building),
)
WITHOUT_BISECTING = (
    *_REMEDIES,
    Pass(builds.other_tools, budgets.BUILDS, "guess"),
    Pass(guesses.suspects, budgets.SUSPECTS, "guess"),
)
REPAIR = (*WITHOUT_BISECTING, Pass(dates.bisection, budgets.UNLIMITED, "bisection"))


def _is_open(fault: Fault) -> bool:
    return fault.is_worth_guessing


def _is_deep(fault: Fault) -> bool:
    """Tell whether a fault lies deeper than one package down, where a bad argument surfaces."""
    failure = fault.failure
    is_deep = bool(failure.sdist or failure.packages[1:])
    return is_deep and not failure.is_probably_own and fault.is_worth_guessing


def _points_to_a_package(fault: Fault) -> bool:
    failure = fault.failure
    is_pointed = failure.sdist or (failure.cause and (failure.named or failure.packages))
    return bool(is_pointed) and fault.is_worth_guessing


def _is_worth_bisecting(fault: Fault) -> bool:
    """Tell whether to go on. For the user's own bug, the dates among the guesses are enough."""
    is_own = fault.failure.is_probably_own and "date" in fault.scope.kinds
    return fault.is_worth_guessing and not is_own


def _is_declared(fault: Fault) -> bool:
    """Tell whether what failed to build is declared, or is of an extra, and may never be used."""
    if not fault.sdist or fault.lab.tester.only_imports:
        return False
    wanted = (text for package in fault.locked(fault.sdist.via) for text in package.asked)
    return bool(fault.sdist.asked) or any(parse(text).extras for text in wanted)


REVIVE = (
    Pass(pins.leaving_out, when=_is_declared, overrules=True),
    *_REMEDIES,
    Pass(pins.making_room, overrules=True),
    Pass(guesses.anything, budgets.FIRST_GUESSES, "guess", _is_open),
    Pass(guesses.anything, budgets.DEEP_GUESSES, "guess", _is_deep),
    *(each._replace(overrules=True) for each in _REMEDIES),
    Pass(guesses.suspects, budgets.PINS, "guess", _points_to_a_package, overrules=True),
    Pass(builds.other_tools, budgets.PINS, "guess", _is_open, overrules=True),
    Pass(pins.leaving_out, when=_is_open, overrules=True),
    Pass(guesses.anything, budgets.LAST_GUESSES, "guess", _is_open),
    Pass(pins.after_guesses, budgets.PINS, "guess", _is_open, overrules=True),
    Pass(dates.bisection, budgets.UNLIMITED, "bisection", _is_worth_bisecting),
)
