"""A lock's folder. It changes file by file, each whole, with envpin.lock last."""

import hashlib
import os
import re
import shlex
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from envpin.base import trust
from envpin.base.backups import back_up
from envpin.base.paths import TEMPORARY_PREFIX, exclusive, remove_tree, temporary_beside
from envpin.lockfile import formats
from envpin.model.errors import InputError, SurroundingsError
from envpin.model.finding import Finding
from envpin.model.lock import Lock, StoredLock

LOCK_NAME = "envpin.lock"
LOCKS = Path("locks")
# Lists what a write is about to put in place, so that after a kill those files are known as ours.
_JOURNAL = ".envpin-pending"
_SMOKE = "smoke.py"
_CONFLICT = re.compile(r"^<{7,} .*?^={7,}\r?$.*?^>{7,} ", re.MULTILINE | re.DOTALL)

Renderer = Callable[[Lock], Mapping[str, str]]  # gives the text of each file beside a lock


class Conflicted(InputError):
    """The lock holds git's conflict markers."""


def only_lock() -> Path | None:
    """Return the one envpin.lock under locks/, or in the current folder. Several are an error."""
    found = sorted(LOCKS.glob(f"*/{LOCK_NAME}")) or sorted(Path().glob(LOCK_NAME))
    if len(found) > 1:
        names = ", ".join(path.parent.name for path in found)
        raise InputError(f"there are several locks under {LOCKS}", hint=f"name one of {names}")
    return found[0] if found else None


def digest(content: bytes) -> str:
    """Hash a rendered file, whatever its line ends: git converts them on Windows."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def read(path: Path) -> StoredLock:
    """Read a lock, given its folder or its envpin.lock."""
    file = path / LOCK_NAME if path.is_dir() else path
    if not os.path.isfile(file):
        raise InputError("there is no lock here", where=str(path), hint="run `envpin lock`")
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError("not a valid lock: it is not UTF-8 text", where=str(file)) from None
    try:
        lock = formats.loads(text, str(file))
    except InputError:
        if not _CONFLICT.search(text):
            raise
        hint = f"`envpin lock {shlex.quote(str(file.parent))}` joins the two sides"
        raise Conflicted("the lock has a merge conflict", where=str(file), hint=hint) from None
    for name in lock.rendered:
        if not _is_inside(name):
            raise InputError(f"not a valid lock: `{name}` is outside its folder", where=str(file))
    return StoredLock(file.parent, lock)


def read_to_replace(path: Path) -> tuple[StoredLock, list[Finding]]:
    """Read a lock, and join the sides of a merge conflict, with findings that say how."""
    try:
        return read(path), []
    except Conflicted:
        from envpin.lockfile.conflicts import read_sides
        from envpin.lockfile.merging import joined

        file = path / LOCK_NAME if path.is_dir() else path
        lock, findings = joined(read_sides(file))
        return StoredLock(file.parent, lock), findings


def paths(stored: StoredLock) -> list[Path]:
    return [stored.folder / name for name in (LOCK_NAME, *stored.lock.rendered)]


def altered_files(stored: StoredLock) -> list[str]:
    """Return the rendered files that are missing, or are not what the lock rendered."""
    rendered = stored.lock.rendered
    return [name for name in rendered if _digest_at(stored.folder / name) != rendered[name]]


def write(
    folder: Path, lock: Lock, render: Renderer, sources: Collection[Path] = ()
) -> tuple[StoredLock, list[Finding]]:
    """Save the lock and its files. One that envpin did not write is kept as a backup."""
    contents = {name: text.encode() for name, text in render(lock).items()}
    lock = replace(lock, rendered={name: digest(raw) for name, raw in contents.items()})
    contents[LOCK_NAME] = _text_of(lock, folder)
    protected = set(map(os.path.realpath, sources))
    trust.check_output(folder)
    for name in contents:
        trust.check_below(folder, folder / name)
        if os.path.realpath(folder / name) in protected:
            raise InputError(
                "the lock would overwrite its own source",
                where=str(folder / name),
                hint="give --out another folder",
            )
    try:
        with exclusive(folder):
            return StoredLock(folder, lock), _replace_files(folder, contents, render)
    except OSError as error:
        raise SurroundingsError(
            f"cannot write the lock: {error.strerror or error}", where=str(folder)
        ) from None


def _text_of(lock: Lock, folder: Path) -> bytes:
    """Serialise a lock. One that has not changed keeps its bytes, and so its format."""
    with suppress(InputError):
        if read(folder / LOCK_NAME).lock == lock:
            return (folder / LOCK_NAME).read_bytes()
    return formats.dumps(lock).encode()


def _replace_files(folder: Path, contents: dict[str, bytes], render: Renderer) -> list[Finding]:
    claimed, findings = _claimed_files(folder), []
    changed = {n: raw for n, raw in contents.items() if not _holds(folder / n, digest(raw))}
    coming = {(name, digest(raw)) for name, raw in changed.items()}
    journal = "".join(f"{sha256} {name}\n" for name, sha256 in sorted(claimed | coming))
    staged = {_JOURNAL: journal.encode(), **changed} if changed else {}
    ours = {name for name, sha256 in claimed if _is_ours(folder, name, sha256)}
    ours |= _lock_and_merged_files(folder, render)
    parents = {(folder / name).parent for name in (*contents, *ours)}
    try:
        # All the bytes reach the disk before any file is replaced, so a full disk changes nothing.
        for name, raw in staged.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            temporary_beside(folder / name).unlink(missing_ok=True)
            temporary_beside(folder / name).write_bytes(raw)
        for name in staged:
            if name == LOCK_NAME:
                _remove(folder, ours - contents.keys())
            if name not in (*ours, _JOURNAL) and os.path.lexists(folder / name):
                findings.append(back_up(folder / name))
            temporary_beside(folder / name).replace(folder / name)
        _remove(folder, ours - contents.keys())
        (folder / _JOURNAL).unlink(missing_ok=True)
    finally:
        for parent in parents:
            for leftover in parent.glob(f"{TEMPORARY_PREFIX}*"):
                remove_tree(leftover)
    return findings


def _claimed_files(folder: Path) -> set[tuple[str, str]]:
    """Return the files that the lock and the journal claim. Both may have come with a clone."""
    claimed: set[tuple[str, str]] = set()
    with suppress(InputError):
        claimed |= set(read(folder / LOCK_NAME).lock.rendered.items())
    if (folder / _JOURNAL).is_file() and not (folder / _JOURNAL).is_symlink():
        lines = (folder / _JOURNAL).read_text(errors="replace").splitlines()
        claimed |= {(line[65:], line[:64]) for line in lines if _is_inside(line[65:])}
    return {(name, sha256) for name, sha256 in claimed if name != LOCK_NAME}


def _is_ours(folder: Path, name: str, sha256: str) -> bool:
    """Tell whether a file bears out the claim that envpin wrote it."""
    return _has_our_heading(folder, name) and _holds(folder / name, sha256)


def _has_our_heading(folder: Path, name: str) -> bool:
    """Tell whether a plain file starts as envpin's do. A smoke test is a copy, and need not."""
    path = folder / name
    if path.is_symlink() or not (path.is_file() and trust.is_plainly_below(folder, path)):
        return False
    return name == _SMOKE or b"envpin" in b"".join(path.read_bytes().splitlines()[:3])


def _lock_and_merged_files(folder: Path, render: Renderer) -> set[str]:
    """Name envpin.lock if it can be read, and in a merge the files that only git has changed."""
    file, names = folder / LOCK_NAME, set[str]()
    try:
        read(file)
    except Conflicted:
        from envpin.lockfile.conflicts import is_plain_merge, read_sides

        try:
            texts = [render(side) for side in read_sides(file) if side]
        except InputError:
            return names
        for name in filter(partial(_has_our_heading, folder), {*texts[0], *texts[1]}):
            if is_plain_merge(folder / name, *(each.get(name, "") for each in texts)):
                names.add(name)
    except InputError:
        return names
    return names if file.is_symlink() else {LOCK_NAME, *names}


def _remove(folder: Path, names: Collection[str]) -> None:
    for path in (folder / name for name in names):
        path.unlink(missing_ok=True)
        if path.parent != folder:
            with suppress(OSError):
                path.parent.rmdir()  # only if it is empty


def _holds(path: Path, sha256: str) -> bool:
    return not path.is_symlink() and _digest_at(path) == sha256


def _digest_at(path: Path) -> str:
    return digest(path.read_bytes()) if os.path.isfile(path) else ""


def _is_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(name) and not (path.is_absolute() or ".." in path.parts or set(name) & set("\\:\0"))
