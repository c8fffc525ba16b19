"""Edits the text of a requirements file."""

from __future__ import annotations

import re
from collections.abc import Sequence

from envpin.distributions.lenient import mend_marker
from envpin.model.names import normalise
from envpin.sources.editing.lines import Line, Rewrite

_GAP = r"(?:[ \t\xa0]|\\[ \t]*\r?\n)"
_CLAUSE = r"[=<>!~^]+[ \t]*[\w*][\w.*+!-]*"
_LOGICAL_LINE = re.compile(r"[ \t]*#[^\r\n]*|(?:\\[ \t]*\r?\n(?:[ \t]*#.*\n)*|[^\r\n])+")
_REQUIREMENT = re.compile(
    rf"\ufeff?[ \t]*(?P<name>[A-Za-z0-9][\w.-]*+)(?:[ \t]*\[[^\]]*\])?"
    rf"(?:{_GAP}*\(?[ \t]*(?P<range>{_CLAUSE}(?:[ \t]*,[ \t]*{_CLAUSE})*)[ \t,]*?\)?)?"
    rf"(?P<rest>{_GAP}*(?:;(?P<marker>(?:(?!\s(?:#|--))[^\\])*).*|(?:#|(?<=\s)-).*)?)",
    re.DOTALL,
)
_HASH_OR_COMMENT = re.compile(rf"({_GAP}+)--hash[= ]+\w+:(\w+)|#.*")


def edit(text: str, rewrite: Rewrite, added: Sequence[Line] = ()) -> str:
    """Return the text with each requirement rewritten, and with more lines at its end."""
    text = _LOGICAL_LINE.sub(lambda line: edit_requirement(line[0], rewrite, "# "), text)
    if added and text.strip("\ufeff"):
        # A last line that ends in a backslash would swallow the next.
        text += "\n" * (not text.endswith("\n")) + "\n" * text.rstrip().endswith("\\")
    for line in added:
        hashes = "".join(f" \\\n    --hash=sha256:{digest}" for digest in line.hashes)
        text += line.requirement + hashes + (f"  # {line.comment}" if line.comment else "") + "\n"
    return text


def edit_requirement(text: str, rewrite: Rewrite, sign: str = "", *, is_main: bool = False) -> str:
    """Return one requirement as rewritten, behind the comment's `sign` if it is dropped.

    An option, an address or a comment stays as it is.
    """
    if not (found := _REQUIREMENT.fullmatch(text)):
        return text
    marker, rest = mend_marker((found["marker"] or "").strip()), found["rest"]
    if marker is None:
        return text
    hashes = [each for each in _HASH_OR_COMMENT.finditer(rest) if each[2]]
    digests = tuple(each[2] for each in hashes)
    old = Line(normalise(found["name"]), found["range"] or "", marker, digests, is_main)
    if (new := rewrite(old)) == old:
        return text
    if new.is_dropped:
        return re.sub(r"(?m)^\ufeff?", lambda start: start[0] + sign, text)
    if hashes and new.hashes != old.hashes:
        listed = "".join(f"{hashes[-1][1]}--hash=sha256:{digest}" for digest in new.hashes)
        before, after = rest[: hashes[0].start()], rest[hashes[0].start() :]
        rest = before + listed + _HASH_OR_COMMENT.sub(lambda m: "" if m[2] else m[0], after)
    start, end = found.span("range") if found["range"] else (found.start("rest"),) * 2
    return text[:start] + new.written + text[end : found.start("rest")] + rest
