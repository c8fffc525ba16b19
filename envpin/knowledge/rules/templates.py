"""`{version}`, `{major}`, `{minor+1}`: the matched version, inside a rule's requirements."""

from __future__ import annotations

import re

_FIELD = re.compile(r"\{(?:version|(major|minor|patch)([+-]\d+)?)\}")
_PARTS = ("major", "minor", "patch")


def is_template(text: str) -> bool:
    return bool(_FIELD.search(text))


def fill(text: str, version: str) -> str:
    if "{" not in text:
        return text
    public = version.partition("+")[0]
    release = re.match(r"(?:\d+!)?v?(\d+(?:\.\d+)*)", public)
    numbers = [*map(int, release[1].split(".") if release else ()), 0, 0, 0]

    def value(field: re.Match[str]) -> str:
        if not field[1]:
            return public
        return str(max(0, numbers[_PARTS.index(field[1])] + int(field[2] or 0)))

    return _FIELD.sub(value, text)
