"""One requirement, as people type it."""

import re
from pathlib import Path

from packaging.specifiers import SpecifierSet

from envpin.base.urls import without_any_credentials
from envpin.distributions.lenient import (
    mend_marker,
    mend_requirement,
    parsed_requirement,
    plain_parts,
)
from envpin.model.errors import InputError
from envpin.model.names import name_of, normalise
from envpin.model.places import Origin
from envpin.model.spec import Need
from envpin.sources.origins import is_direct, parse_direct

# What word processors and web pages put in place of what was typed.
_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u00ad\x1a"),
        **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000\t\f\v", " "),
        **dict.fromkeys("\u2018\u2019", "'"),
        **dict.fromkeys("\u201c\u201d", '"'),
        **dict.fromkeys("\u2010\u2011\u2013\u2212", "-"),
        "\u2014": "--",
        "\u2264": "<=",
        "\u2265": ">=",
        **{chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width ASCII
    }
)
_BINARY = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]|\0\0")
CONDA_SPEC = re.compile(r"\w[\w.*+<>=!,| -]*", re.ASCII)


def plain(text: str) -> str:
    return text.translate(_TYPOGRAPHY)


def is_binary(text: str) -> bool:
    """Tell whether decoded bytes are no text at all. A stray control character is not enough."""
    return len(_BINARY.findall(text[:8192])) > 3


def quoted(text: str) -> str:
    """Quote a user's text for a message: short, printable, and with no credentials."""
    safe = "".join(c if c.isprintable() else "?" for c in without_any_credentials(text[:2000]))
    return f"`{safe if len(safe) <= 120 else safe[:117] + '...'}`"


def canonical(requirement: str) -> str:
    """Respell a requirement in one way, so that a lock does not depend on how it was typed."""
    if parts := plain_parts(requirement):
        return f"{normalise(parts[0])}{SpecifierSet(parts[1])}"
    parsed = parsed_requirement(requirement)
    parsed.name = normalise(parsed.name)
    parsed.extras = {normalise(extra) for extra in parsed.extras}
    return str(parsed)


def mended(text: str, where: str) -> tuple[str, bool]:
    """Return a requirement as canonical PEP 508, and whether it needed a repair."""
    found = mend_requirement(text) if text.isprintable() else None
    if found is None or ("@" in found and parsed_requirement(found).url):
        raise InputError(f"{quoted(text)} is not a requirement", where=where, hint=_advice(text))
    return canonical(found), found != text


def _advice(text: str) -> str:
    if text.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "finish the merge: this is one of git's conflict markers"
    if "\0" in text or not text.isascii():
        return "if the file mixes two encodings, save it as UTF-8"
    if re.search(r"[\w*\]][ ,;]+[A-Za-z]", text) and not re.search("python_|sys_|platform", text):
        return "put each requirement on a line of its own, and `#` before a comment"
    return "write it as `name`, `name==1.2.3` or `name>=1.2,<2`"


def direct_need(requirement: str, origin: Origin, where: str) -> Need:
    """Make the need of an origin. With no name, its text is only extras and a marker."""
    if name_of(requirement):
        text = mended(requirement, where)[0]
        return Need(name_of(text), text, where, origin=origin)
    if mend_marker(requirement.partition(";")[2]) is None:
        raise InputError(f"{quoted(requirement)} is not a marker", where=where)
    return Need("", mended(f"x{requirement}", where)[0][1:], where, origin=origin)


def parse_need(text: str, where: str, folder: Path = Path()) -> Need:
    """Read one requirement as typed on a command line. Relative paths start at `folder`."""
    text = re.sub(r"^(-e|--editable)[ =]*", "", plain(text).strip())
    if not is_direct(text):
        requirement = mended(text, where)[0]
        return Need(name_of(requirement), requirement, where)
    try:
        direct = parse_direct(text, folder)
    except InputError as error:
        raise InputError(f"{quoted(text)}: {error.message}", where=where) from None
    return direct_need(direct.requirement, direct.origin, where)
