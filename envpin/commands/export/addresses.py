"""Where each locked file is today. A lock holds no addresses, so it works behind any mirror."""

from __future__ import annotations

from collections.abc import Sequence

from envpin.base.threads import concurrently
from envpin.environments.supply import DOWNLOADS
from envpin.index.locked_files import LockedFiles
from envpin.model.errors import Refusal
from envpin.model.lock import File, Resolution, StoredLock
from envpin.model.settings import Settings


def addresses(
    stored: StoredLock, resolutions: Sequence[Resolution], settings: Settings
) -> dict[File, str]:
    """Without credentials, and only for files that come from an index."""
    files = LockedFiles(stored, settings)
    owners = {f: p for r in resolutions for p in r.packages if not p.origin for f in p.files}

    def address(file: File) -> str:
        remote = files.locate(owners[file], file)
        return remote.url if remote and remote.sha256 in ("", file.sha256) else ""

    settings.progress.step("Looking up the locked files")
    found = dict(zip(owners, concurrently(address, owners, DOWNLOADS), strict=True))
    if lost := sorted(file.name for file, url in found.items() if not url):
        raise Refusal(
            f"the index no longer has these files with their locked hashes: {', '.join(lost)}",
            hint="`envpin check` says how to mend the lock",
        )
    return found
