"""Core metadata: a wheel's METADATA and an sdist's PKG-INFO."""

import re
from collections.abc import Iterable

from envpin.distributions.lenient import MAX_LENGTH, mend_requirement, mend_specifier
from envpin.model.names import normalise
from envpin.model.release import Metadata

_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_EXTRA = re.compile(r"""extra\s*==\s*['"]([^'"]+)""")
_ONLY_EXTRA = re.compile(r"""\s*;\s*extra\s*==\s*['"][^'"]+['"]$""")
_LEGACY_BOUND = re.compile(r"(>=?\s*\d+(?:\.\d+)*)[-_.]?[A-Za-z][\w.-]*")


def _without_legacy_bound(text: str) -> str | None:
    """Mend a bound that PEP 440 cannot spell, as in `pytz>=2011k`, by keeping its number."""
    body, semicolon, marker = text[:MAX_LENGTH].partition(";")
    return mend_requirement(_LEGACY_BOUND.sub(r"\1", body) + semicolon + marker)


def read_headers(raw: bytes) -> dict[str, list[str]]:
    """Return each field's values, by its name in lower case.

    The long description is never decoded.
    """
    end = _END_OF_HEADERS.search(raw)
    head = raw[: end.start() if end else None].decode("utf-8-sig", "replace")
    headers: dict[str, list[str]] = {}
    for field in re.split(r"\n(?![ \t])", head):
        key, colon, value = field.partition(":")
        if colon:
            headers.setdefault(key.strip().lower(), []).append(" ".join(value.split()))
    return headers


def read_core_metadata(raw: bytes) -> Metadata:
    headers = read_headers(raw)
    return mended_metadata(
        name=headers.get("name", [""])[0],
        version=headers.get("version", [""])[0],
        requires=headers.get("requires-dist", ()),
        requires_python=headers.get("requires-python", [""])[0],
        extras=headers.get("provides-extra", ()),
    )


def mended_metadata(
    name: str, version: str, requires: Iterable[str], requires_python: str, extras: Iterable[str]
) -> Metadata:
    """Build metadata that holds only valid text, with a record of each repair."""
    kept, repairs, lost = [], [], []
    for text in filter(None, requires):
        mended = mend_requirement(text) or _without_legacy_bound(text)
        if mended is None:
            repairs.append(f"`{text[:200]}` cannot be read and was left out")
            lost += [] if _EXTRA.search(text) else [text[:200]]
            continue
        kept.append(mended)
        if mended != text:
            # The same slip is usually repeated in each extra.
            before, after = (_ONLY_EXTRA.sub("", each) for each in (text, mended))
            repairs.append(f"`{before}` was read as `{after}`")
    # A bare `3.6` means "3.6 or later" to its author, and nothing to pip: never a pin.
    python = mend_specifier(requires_python) if re.search("[<>=~^]", requires_python) else ""
    named = [*extras, *_EXTRA.findall("\n".join(kept))]
    return Metadata(
        name=normalise(name),
        version=version,
        requires=tuple(dict.fromkeys(kept)),
        requires_python=python or "",
        extras=tuple(sorted({normalise(extra) for extra in named if extra})),
        repairs=tuple(dict.fromkeys(repairs)),
        uncertain=f"its requirement `{lost[0]}` cannot be read" if lost else "",
    )
