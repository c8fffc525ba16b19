"""A lock's folder. It changes file by file, each whole, with envpin.lock last."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from envpin.base.paths import TEMPORARY_PREFIX, exclusive, temporary_beside
from envpin.lockfile import formats
from envpin.model.errors import InputError, SurroundingsError
from envpin.model.finding import Finding
from envpin.model.lock import Lock, StoredLock

LOCK_NAME = "envpin.lock"
# Lists what a write is about to put in place, so that after a kill those files are known as ours.
_JOURNAL = ".envpin-pending"


def digest(content: bytes) -> str:
    """Of a rendered file. Line ends do not count: git converts them on Windows."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def read(path: Path) -> StoredLock:
    """`path` is a lock's folder or its envpin.lock."""
    file = path / LOCK_NAME if path.is_dir() else path
    try:
        text = file.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            "there is no lock here", where=str(path), hint="run `envpin lock`"
        ) from None
    except UnicodeError:
        raise InputError("not a valid lock: it is not UTF-8 text", where=str(file)) from None
    lock = formats.loads(text, str(file))
    for name in lock.rendered:
        if not _is_inside(name):
            raise InputError(f"not a valid lock: `{name}` is outside its folder", where=str(file))
    return StoredLock(file.parent, lock)


def paths(stored: StoredLock) -> list[Path]:
    return [stored.folder / name for name in (LOCK_NAME, *stored.lock.rendered)]


def altered_files(stored: StoredLock) -> list[str]:
    """The rendered files that are missing, or are not what the lock rendered."""
    rendered = stored.lock.rendered
    return [name for name in rendered if _digest_at(stored.folder / name) != rendered[name]]


def write(
    folder: Path, lock: Lock, rendered: Mapping[str, str], sources: Collection[Path] = ()
) -> tuple[StoredLock, list[Finding]]:
    """Save the lock and its files. One that envpin did not write is kept as a backup."""
    contents = {name: text.encode() for name, text in rendered.items()}
    lock = replace(lock, rendered={name: digest(raw) for name, raw in contents.items()})
    contents[LOCK_NAME] = _text_of(lock, folder)
    protected = {path.resolve() for path in sources}
    for name in contents:
        if (folder / name).exists() and (folder / name).resolve() in protected:
            raise InputError(
                "the lock would overwrite its own source",
                where=str(folder / name),
                hint="give --out another folder",
            )
    try:
        with exclusive(folder):
            return StoredLock(folder, lock), _replace_files(folder, contents)
    except OSError as error:
        raise SurroundingsError(
            f"cannot write the lock: {error.strerror or error}", where=str(folder)
        ) from None


def _text_of(lock: Lock, folder: Path) -> bytes:
    """A lock that has not changed keeps its bytes, and so its format."""
    with suppress(InputError):
        if read(folder / LOCK_NAME).lock == lock:
            return (folder / LOCK_NAME).read_bytes()
    return formats.dumps(lock).encode()


def _replace_files(folder: Path, contents: dict[str, bytes]) -> list[Finding]:
    ours, findings = _files_of_ours(folder), []
    changed = {n: raw for n, raw in contents.items() if _digest_at(folder / n) != digest(raw)}
    coming = {(name, digest(raw)) for name, raw in changed.items()}
    journal = "".join(f"{sha256} {name}\n" for name, sha256 in sorted(ours | coming))
    staged = {_JOURNAL: journal.encode(), **changed} if changed else {}
    parents = {(folder / name).parent for name in (*contents, *(name for name, _ in ours))}
    try:
        # All the bytes reach the disk before any file is replaced, so a full disk changes nothing.
        for name, raw in staged.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            temporary_beside(folder / name).write_bytes(raw)
        for name in staged:
            if name == LOCK_NAME:
                _remove_outdated(folder, ours, contents)
            elif name != _JOURNAL and (found := _digest_at(folder / name)):
                findings += [] if (name, found) in ours else [_back_up(folder / name)]
            temporary_beside(folder / name).replace(folder / name)
        _remove_outdated(folder, ours, contents)
        (folder / _JOURNAL).unlink(missing_ok=True)
    finally:
        for parent in parents:
            for leftover in parent.glob(f"{TEMPORARY_PREFIX}*"):
                leftover.unlink()
    return findings


def _files_of_ours(folder: Path) -> set[tuple[str, str]]:
    ours: set[tuple[str, str]] = set()
    with suppress(InputError):
        ours |= set(read(folder / LOCK_NAME).lock.rendered.items())
    with suppress(FileNotFoundError):
        lines = (folder / _JOURNAL).read_text(errors="replace").splitlines()
        ours |= {(line[65:], line[:64]) for line in lines if _is_inside(line[65:])}
    return {(name, sha256) for name, sha256 in ours if name != LOCK_NAME}


def _remove_outdated(folder: Path, ours: set[tuple[str, str]], wanted: Collection[str]) -> None:
    for name, sha256 in ours:
        path = folder / name
        if name not in wanted and _digest_at(path) == sha256:
            path.unlink()
            if path.parent != folder and not any(path.parent.iterdir()):
                path.parent.rmdir()


def _back_up(path: Path) -> Finding:
    backup, number = path.with_name(f"{path.name}.bak"), 1
    while backup.exists():
        number += 1
        backup = path.with_name(f"{path.name}.{number}.bak")
    backup.write_bytes(path.read_bytes())
    message = f"{path.name} was not as envpin wrote it, so it was kept as {backup.name}"
    return Finding("backup", "note", message)


def _digest_at(path: Path) -> str:
    try:
        return digest(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return ""


def _is_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(name) and not (path.is_absolute() or ".." in path.parts or set(name) & set("\\:"))
