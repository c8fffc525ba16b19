"""Brings an origin onto this machine, and pins it."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import FOR_COMMAND
from envpin.base.digests import SHA256, digest_of, file_digest
from envpin.base.paths import temporary_beside, write_whole
from envpin.base.urls import without_credentials
from envpin.distributions.shipped import folder_digest, has_digest
from envpin.index.origins.repository import checkout
from envpin.model.errors import Gone, HashMismatch, InputError
from envpin.model.places import Origin
from envpin.model.settings import Settings
from envpin.net.client import Http


def fetch(origin: Origin, settings: Settings) -> tuple[Origin, Path]:
    """Return the origin with its pin, and its archive or folder. An existing pin is checked."""
    if origin.kind == "git":
        commit, path = checkout(origin, settings)
        return replace(origin, commit=commit), path
    if origin.sha256 and not SHA256.fullmatch(origin.sha256):
        raise InputError(f"`{origin.sha256}` is not a sha256")
    sha256, path = _download(origin, settings) if origin.kind == "url" else _local(origin)
    return replace(origin, sha256=sha256), path


def _local(origin: Origin) -> tuple[str, Path]:
    path = Path(origin.location)
    if not path.is_dir() and not path.is_file():
        raise Gone("there is no such file or folder", where=str(path))
    if not origin.sha256:
        return folder_digest(path) if path.is_dir() else file_digest(path), path
    if not has_digest(path, origin.sha256):
        hint = "if that is meant, run `envpin lock` again"
        raise HashMismatch("it has changed since it was pinned", hint=hint, where=str(path))
    return origin.sha256, path


def _filename(url: str) -> str:
    """Return the name in the address, where that is safe as a file's name."""
    name = unquote(urlsplit(url).path.rpartition("/")[2])
    return name if re.fullmatch(r"\w[\w.+!-]{0,200}", name, re.ASCII) else "archive"


def _download(origin: Origin, settings: Settings) -> tuple[str, Path]:
    home = cache_folder(settings.cache_dir) / "archives"
    address = without_credentials(origin.location)
    name = _filename(address)
    last_seen = home / f"{digest_of(address)[:32]}.url"
    known = origin.sha256
    if not known and settings.offline and last_seen.is_file():
        known = last_seen.read_text(errors="replace")
    if SHA256.fullmatch(known) and file_digest(FOR_COMMAND.add(home / known) / name) == known:
        return known, home / known / name
    settings.progress.step(f"Fetching {address}")
    home.mkdir(parents=True, exist_ok=True)
    temporary = FOR_COMMAND.add(temporary_beside(home / name))
    try:
        http = Http(settings)
        sha256 = http.download(http.admit(origin.location), temporary, origin.sha256)
        FOR_COMMAND.add(home / sha256).mkdir(exist_ok=True)
        temporary.replace(home / sha256 / name)
    finally:
        temporary.unlink(missing_ok=True)
    write_whole(last_seen, sha256.encode())
    return sha256, home / sha256 / name
