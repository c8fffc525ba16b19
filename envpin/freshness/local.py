"""Are the packages that lie on this machine still as they were locked?"""

import os
from collections.abc import Iterator
from pathlib import Path

from envpin.base.locations import absolute
from envpin.base.urls import is_url
from envpin.distributions.shipped import has_digest
from envpin.model.lock import Package, StoredLock


def changed_packages(stored: StoredLock) -> Iterator[tuple[str, str]]:
    """Yield the name of each local package that has changed, with a message."""
    pins = {
        (package.name, *pin)
        for resolution in stored.lock.resolutions
        for package in resolution.packages
        for pin in _local_pins(package, stored.folder)
    }
    for name, location, sha256 in sorted(pins):
        if not has_digest(Path(absolute(location, stored.folder)), sha256):
            yield name, f"{name} at {location} is not as it was locked"


def _local_pins(package: Package, folder: Path) -> Iterator[tuple[str, str]]:
    """Yield each of a package's places on this machine, with the digest that it had."""
    if package.origin and package.origin.kind == "path":
        yield package.origin.location, package.origin.sha256
    elif package.index and not is_url(package.index):
        # A folder of files, or an index with a folder for each project.
        for place in (package.index, f"{package.index}/{package.name}"):
            for file in package.files:
                if os.path.isfile(absolute(f"{place}/{file.name}", folder)):
                    yield f"{place}/{file.name}", file.sha256
