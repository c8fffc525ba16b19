"""Which distributions may provide a module: the curated map's, else those of a generated table.

Each line of import_table.txt is a top-level module and its providers, likeliest first. `*` stands
for the module's own name, which is the provider where none is given.
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from envpin.knowledge.import_map import look_up, read_map
from envpin.model.names import normalise

TABLE = Path(__file__).with_name("import_table.txt")
OWN_NAME = "*"
DOUBTFUL = "?"  # before a distribution that is little known, or whose module's name is common
LISTED_IN = "<"  # between a distribution and a past year in which it was much downloaded
NOBODY = "-"  # for a name that projects give their own modules, such as `config`

_MOST_GUESSES = 3
_NAMESPACE_MEMBERS = 3
_PIL = "Image ImageChops ImageColor ImageDraw ImageEnhance ImageFile ImageFilter ImageFont ImageOps"
_CORRECTIONS = {
    # These modules have changed hands.
    **dict.fromkeys([*_PIL.split(), "ImageMath", "ImageSequence", "ImageStat"], "pil-compat"),
    "BeautifulSoup": "beautifulsoup",
    "apiclient": "google-api-python-client",
    "memcache": "python-memcached",
    "pyPdf": "pypdf",
    "south": "south",
    # The table's source knows only wheels, of which these have none, or none for Linux.
    "gi": "pygobject",
    "ldif": "python-ldap",
    **dict.fromkeys(("osgeo", "gdal", "gdalconst", "ogr", "osr"), "gdal"),
    **dict.fromkeys(("AppKit", "Foundation", "CoreFoundation"), "pyobjc-framework-cocoa"),
    **dict.fromkeys(("win32api", "win32com", "win32con", "win32gui"), "pywin32"),
}


class Provider(NamedTuple):
    name: str
    module: str  # dotted where the top level is a namespace
    is_trusted: bool = True  # if not, it may be a stranger's, and must prove itself
    listed_in: str = ""  # a year. If it has no release so old, the name has changed hands.


def providers(dotted: str) -> list[Provider]:
    """Return the distributions that may have a dotted import, the likeliest first.

    Beyond the table, that is the module's own name.
    """
    module, curated = look_up(dotted)
    top = dotted.partition(".")[0]
    if known := curated or _CORRECTIONS.get(top):
        return [Provider(known, module)]
    entries = _entries(top)
    past = _of_the_past(dotted)
    if entries == [NOBODY]:
        return [each._replace(is_trusted=False) for each in past]
    listed = _from_table(dotted, module, entries)
    return [*past, *(each for each in listed if each.name not in {p.name for p in past})]


def _of_the_past(dotted: str) -> list[Provider]:
    """Return the providers that were popular once: old code may have meant those."""
    past, parts = read_map("import_past.txt"), dotted.split(".")
    modules = dict.fromkeys((".".join(parts[:2]), parts[0]))
    return [Provider(past[module], module) for module in modules if module in past]


def _from_table(dotted: str, module: str, entries: list[str]) -> list[Provider]:
    top = dotted.partition(".")[0]
    listed = [_provider(entry) for entry in entries]
    names = [each.name for each in listed]
    members = sum(name.startswith(f"{normalise(top)}-") for name in names)
    if "." in module or (members >= _NAMESPACE_MEMBERS and "." in dotted):
        parts = dotted.split(".")
        for inner in (".".join(parts[:length]) for length in range(len(parts), 1, -1)):
            if member := next((each for each in listed if each.name == normalise(inner)), None):
                return [member._replace(module=inner, is_trusted=not member.listed_in)]
        module = max(module, ".".join(parts[:2]), key=len)
    found = [each._replace(module=module) for each in listed]
    namesake = [] if normalise(module) in names else [Provider(normalise(module), module, False)]
    return [*found[:_MOST_GUESSES], *namesake]


def _provider(entry: str) -> Provider:
    name, _, year = entry.lstrip(DOUBTFUL).partition(LISTED_IN)
    return Provider(name, "", entry[0] != DOUBTFUL and not year, year)


def _entries(top: str) -> list[str]:
    line = re.search(rf"\n{re.escape(top)}(?: (.*))?\n", _text())
    return (line[1] or OWN_NAME).replace(OWN_NAME, normalise(top)).split() if line else []


@cache
def _text() -> str:
    return TABLE.read_text(encoding="ascii")
