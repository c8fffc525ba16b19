"""Puts an export on the disk, without costing the user a file."""

import os
from contextlib import suppress
from pathlib import Path

from envpin.base import trust
from envpin.base.backups import back_up
from envpin.base.cache import Cache
from envpin.base.cache_folder import cache_folder
from envpin.base.digests import file_digest
from envpin.base.paths import write_whole
from envpin.lockfile import store
from envpin.locking.request import read_again, source_of
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.lock import StoredLock
from envpin.model.settings import Settings


def destination(out: str, filename: str, stored: StoredLock) -> Path:
    """Return the file that `--out` means, unless it is the lock's own or its source."""
    path = Path(out)
    if path.is_dir() or out.endswith(("/", os.sep)):
        path /= filename
    trust.check_output(path)
    real = os.path.realpath(path)
    if real in map(os.path.realpath, store.paths(stored)):
        raise InputError("this is one of the lock's own files", where=out, hint="change --out")
    if path.is_file() and real in map(os.path.realpath, _sources(stored)):
        message = "the export would overwrite the lock's source"
        raise InputError(message, where=str(path), hint="change --out")
    return path


def save(path: Path, text: str, settings: Settings) -> list[Finding]:
    """Write an export. A file that an earlier export did not leave just so is kept as a backup."""
    content = text.encode()
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(content)
        return []
    path, cache = Path(os.path.realpath(path)), Cache(cache_folder(settings.cache_dir))
    is_foreign = os.path.lexists(path) and not (
        path.is_file()
        and (file_digest(path) == cache.load("exports", str(path)) or path.read_bytes() == content)
    )
    findings = [back_up(path)] if is_foreign else []
    write_whole(path, content)
    cache.store("exports", str(path), file_digest(path))
    return findings


def _sources(stored: StoredLock) -> list[Path]:
    files = []
    with suppress(InputError):  # what cannot be read now is still backed up
        files.append(Path(source_of(stored)))
        files += read_again(stored).inputs
    return files
