"""How likely a failure is to be the project's own, and so how long it is worth searching."""

from __future__ import annotations

import re

from envpin.knowledge.error_shapes import Family
from envpin.search.clues import Clues
from envpin.search.places import code_at

_FEW, _MANY = 5, 10  # trials for one fault, beyond which no more guesses are made
_STAR_IMPORT = re.compile(r"^from \S+ import \*", re.MULTILINE)
_ABOUT_DATA = ("KeyError", "IndexError", "ZeroDivisionError")


def is_for_the_user(failure: Clues) -> bool:
    """Whether it is plain that no guess at other releases will help."""
    is_beyond = failure.family and failure.family.is_beyond_packages
    return bool(is_beyond or failure.is_overtime or is_surely_own(failure))


def is_surely_own(failure: Clues) -> bool:
    """An undefined name, unless `import *` may once have brought it."""
    if failure.cause or failure.is_raised_by_package or not failure.places:
        return False
    is_undefined = failure.error.startswith("NameError")
    return is_undefined and not _STAR_IMPORT.search(code_at(failure.places[-1].file))


def is_probably_own(failure: Clues) -> bool:
    if failure.sdist or (failure.family not in (None, Family.CALL, Family.NAME, Family.PYTHON)):
        return False
    if failure.cause:
        return not (failure.named or failure.frames)
    return not failure.is_raised_by_package or failure.error.startswith(_ABOUT_DATA)


def patience(failure: Clues) -> int:
    """A bug of the project's often surfaces inside a package, as a bad argument does."""
    is_one_package_deep = len(failure.frames) < 2 and not failure.sdist
    return _FEW if is_probably_own(failure) or is_one_package_deep else _MANY
