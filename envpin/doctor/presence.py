"""Whether a release has a name, when a yes or a no is needed and its exports leave doubt."""

from __future__ import annotations

import re

from envpin.distributions.exports import Exports
from envpin.doctor.causes import Cause
from envpin.knowledge.error_shapes import Family

_GONE = re.compile(r"(?:has been|have been|was|were|is) removed|no longer|expired", re.IGNORECASE)
_REACH = 300  # characters from a name to the message about it


def has_name(exports: Exports, cause: Cause) -> bool:
    """A deprecated name often lives on as a string that `__getattr__` looks for.

    So does a removed one, but then the message beside it says that it has gone.
    """
    dotted = cause.dotted
    if cause.family == Family.MODULE and exports.missing_part(dotted, dotted.count(".") + 1):
        return False  # `import` needs a module, and an attribute of that name will not do
    if (answer := exports.has(dotted, wholly=True)) is not None:
        return answer
    module, _, name = dotted.rpartition(".")
    source = exports.source_of(module) or ""
    mentions = [match.end() for match in re.finditer(f"['\"]{re.escape(name)}['\"]", source)]
    return bool(mentions) and not any(_GONE.search(source, at, at + _REACH) for at in mentions)
