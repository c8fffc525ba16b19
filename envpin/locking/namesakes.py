"""Refuses a lock in which the index's package only shares a name with the one that was meant."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

from packaging.utils import canonicalize_version

from envpin.base.pip_config import default_index_url, pip_setting
from envpin.base.threads import concurrently
from envpin.base.urls import without_credentials
from envpin.index.client import Index
from envpin.index.listing import Listing, RemoteFile
from envpin.knowledge.import_map import is_well_known
from envpin.knowledge.pytorch_index import is_pytorch_index
from envpin.model.errors import Refusal, SurroundingsError
from envpin.model.lock import Lock, Package
from envpin.model.names import name_of
from envpin.model.settings import Settings
from envpin.model.spec import Spec

_THREADS = 16


def check_namesakes(spec: Spec, lock: Lock, index: Index, settings: Settings) -> None:
    """Compare each release with the source's hashes, and with pip's indexes that were not asked."""
    given = set(map(name_of, lock.request.options.add or ()))
    expected = {_key(*pin.split("==", 1)): hashes for pin, hashes in spec.hashes.items()}
    asked = {url.rstrip("/") for url in map(without_credentials, spec.indexes.extra_urls)}
    unasked = [
        url
        for url in ([] if settings.index_url else pip_setting("extra-index-url").split())
        if without_credentials(url).rstrip("/") not in asked and not is_pytorch_index(url)
    ]
    packages = {p.pin: p for each in lock.resolutions for p in each.packages if not p.origin}
    for package in packages.values():
        hashes = expected.get(_key(package.name, package.version))
        if hashes and package.name not in given and not _has_any(package, hashes, index):
            raise Refusal(
                f"the index's {package.name} {package.version} is not the one that the source has",
                hint="name the index that has it with --extra-index-url; "
                f"or, to take this one, add --with {package.pin}",
            )
    doubtful = sorted({p.name for p in packages.values() if not (p.index or is_well_known(p.name))})
    for url in unasked:
        with suppress(SurroundingsError):  # as for pip, one that is down does not stop the work
            answers = concurrently(partial(_is_another, index, url), doubtful, _THREADS)
            for name, is_another in zip(doubtful, answers, strict=True):
                if is_another:
                    main = spec.indexes.index_url or default_index_url(settings)
                    raise Refusal(
                        f"{url}, which pip's settings name, has another {name} than {main}",
                        hint=f"choose with --extra-index-url {url}, or with --index-url {main}",
                    )


def _key(name: str, version: str) -> tuple[str, str]:
    return name, canonicalize_version(version.strip())


def _files(version: str, listing: Listing) -> list[RemoteFile]:
    positions = (at for at, text in enumerate(listing.versions) if text == version)
    return [file for position in positions for file in listing.files(position)]


def _has_any(package: Package, hashes: Collection[str], index: Index) -> bool:
    """Tell whether the index's release has a file with one of these digests, or cannot say."""
    if any(f"sha256:{file.sha256}" in hashes for file in package.files):
        return True
    listed = _files(package.version, index.listing(package.name, package.index))
    if any(each.startswith("sha256:") for each in hashes):
        return any(not file.sha256 or f"sha256:{file.sha256}" in hashes for file in listed)
    locked = (file for file in listed if file.name == package.files[0].name)
    crcs = {crc for file in locked for crc in index.contents(package.name, file).files.values()}
    return not crcs or any(f"crc32:{crc}" in hashes for crc in crcs)


def _is_another(index: Index, url: str, name: str) -> bool:
    """Tell whether an index has this name for other software than the main one has.

    A partial mirror shares some file with it, and a folder of built wheels some version.
    """
    theirs = index.listing(name, url)
    if not theirs.versions:
        return False
    ours = index.listing(name)
    for version in set(theirs.versions) & set(ours.versions):
        known = {file.name: file.sha256 for file in _files(version, ours)}
        for file in _files(version, theirs):
            if len({file.sha256, known.get(file.name, "")} - {""}) < 2:
                return False
    return True
