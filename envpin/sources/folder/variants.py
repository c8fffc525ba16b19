"""Chooses between the Python 2 and the Python 3 copy of a tree or a file."""

import re
from collections.abc import Collection

_TAG = re.compile(r"(?i)(?<![a-z\d])(py(?:thon)?[-_]?)([23])(?:\.?[\dx]\d?)?(?![a-z\d])")


def is_for_python2(text: str) -> bool:
    """Tell whether a command names a Python 2, or a variant for it."""
    return any(match[2] == "2" for match in _TAG.finditer(text))


def paths_for_other_python(paths: Collection[str], major: str) -> set[str]:
    """Return the files under a name such as `py2`, where a like name is for this Python."""
    # A module of a package is imported by its name, whichever Python it is for.
    tagged = [
        (path, match)
        for path in paths
        if (match := _TAG.search(path))
        and f"{path[: path.rfind('/', 0, match.start()) + 1]}__init__.py" not in paths
    ]

    def place(path: str, match: re.Match[str]) -> tuple[str, str]:
        return path[: match.start()], path[match.end() :].partition("/")[0]

    served = {place(path, match) for path, match in tagged if match[2] == major}
    return {path for path, match in tagged if match[2] != major and place(path, match) in served}
