"""A conda package's file: fetched like any other, checked against its hash, and looked into."""

from __future__ import annotations

import re
import tarfile
from pathlib import Path

from rattler import PathsJson
from rattler.exceptions import ExtractError

from envpin.base.cache import Cache
from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import FOR_COMMAND
from envpin.base.digests import file_digest
from envpin.conda.channel import address, channel_client
from envpin.model.native import CondaPackage
from envpin.model.release import Contents
from envpin.model.settings import Settings

_IN_SITE_PACKAGES = re.compile(r"(?:[Ll]ib/(?:python[\d.]+/)?)?site-packages/(.+)")


class Archives:
    """Fetches and reads conda packages. Several threads may use it, for different packages."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._http = settings, channel_client(settings)
        self._cache = Cache(cache_folder(settings.cache_dir))

    def fetch(self, package: CondaPackage) -> Path:
        path = self._cache.file_path(package.sha256, package.filename)
        if file_digest(path) != package.sha256:
            self._settings.progress.tick(package.filename)
            self._http.download(address(package), path, package.sha256)
        return path

    def contents(self, package: CondaPackage) -> Contents:
        """Return the files that a package puts into site-packages."""
        files = self._cache.load("conda-contents", package.sha256)
        if files is None:
            FOR_COMMAND.add(self._cache.file_path(package.sha256, package.filename).parent)
            listed = files_in(self.fetch(package))
            matches = map(_IN_SITE_PACKAGES.match, listed)
            files = {match[1]: listed[match.string] for match in matches if match}
            self._cache.store("conda-contents", package.sha256, files)
        return Contents(files)


def files_in(archive: Path) -> dict[str, str]:
    """Return the paths of a package's files, each with its sha256 if the package gives one."""
    try:
        entries = PathsJson.from_package_archive(archive).paths
    except ExtractError:  # packages from before 2017 have no paths.json
        with tarfile.open(archive) as opened:
            return {member.name: "" for member in opened if not member.isdir()}
    return {Path(e.relative_path).as_posix(): (e.sha256 or b"").hex() for e in entries}
