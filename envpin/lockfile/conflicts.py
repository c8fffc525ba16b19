"""An envpin.lock that git could not merge: its two sides, and their common ancestor if known."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from envpin.base.git import GitFailed, run_git
from envpin.lockfile import formats
from envpin.model.errors import InputError
from envpin.model.lock import Lock

_HUNK = re.compile(
    r"^<{7,}[^\n]*\n(?P<ours>.*?)(?:^\|{7,}[^\n]*\n.*?)?^={7,}\n(?P<theirs>.*?)^>{7,}[^\n]*\n?",
    re.MULTILINE | re.DOTALL,
)


class Sides(NamedTuple):
    ours: Lock
    theirs: Lock
    base: Lock | None = None


def read_sides(file: Path) -> Sides:
    """Read both sides from git while the merge is under way, and afterwards from the markers."""
    ours, theirs = _staged(file, 2), _staged(file, 3)
    if ours and theirs:
        return Sides(ours, theirs, _staged(file, 1))
    text = file.read_text(encoding="utf-8-sig")
    try:
        ours, theirs = (
            formats.loads(_HUNK.sub(rf"\g<{side}>", text), str(file)) for side in Sides._fields[:2]
        )
    except formats.NewerFormat:
        raise
    except InputError:
        raise InputError(
            "the two sides of this merge conflict cannot be told apart",
            where=str(file),
            hint="restore either side's envpin.lock from git, and lock again",
        ) from None
    return Sides(ours, theirs)


def is_plain_merge(file: Path, ours: str, theirs: str, base: str = "") -> bool:
    """Tell whether a file has each line that both sides have, and only lines that one has."""
    lines = file.read_text(encoding="utf-8", errors="replace").splitlines()
    found = {line for line in lines if not re.match(r"[<|=>]{7}", line)}
    one, other, before = (set(text.splitlines()) for text in (ours, theirs, base))
    return one & other <= found <= one | other | before


def _staged(file: Path, stage: int) -> Lock | None:
    with suppress(GitFailed):
        text = run_git(["cat-file", "blob", f":{stage}:./{file.name}"], file.parent)
        try:
            return formats.loads(text, str(file))
        except formats.NewerFormat:
            raise
        except InputError:
            return None
    return None
