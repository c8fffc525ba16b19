"""pylock.toml (PEP 751)."""

import posixpath
from collections.abc import Mapping

import tomli_w

from envpin.base.urls import is_url
from envpin.model.lock import File, Lock
from envpin.model.places import Origin
from envpin.model.platforms import platform_marker
from envpin.model.target import Target
from envpin.outputs.pins import Pin, merged, python_marker
from envpin.outputs.text import checked, document, heading

_Table = dict[str, object]


def pylock(lock: Lock, urls: Mapping[File, str], lock_folder: str) -> str:
    """Render pylock.toml, given each file's address and the lock's folder as seen from it."""
    targets = [resolution.target for resolution in lock.resolutions]
    content = {
        "lock-version": "1.0",
        "created-by": "envpin",
        "requires-python": _requires_python(targets),
        "environments": [_environment(target, lock) for target in targets],
        "packages": [_package(pin, urls, lock_folder) for pin in merged(lock.resolutions)],
    }
    return document([*heading(lock)[:-1], "", tomli_w.dumps(content)])


def _requires_python(targets: list[Target]) -> str:
    by_age = sorted(targets, key=lambda target: target.python_info)
    oldest, newest = by_age[0], by_age[-1]
    if oldest.python != newest.python:
        major, minor = newest.python_info
        return f">={oldest.python},<{major}.{minor + 1}"
    return f"=={oldest.minor}.*" if oldest.python == oldest.minor else f"=={oldest.python}"


def _environment(target: Target, lock: Lock) -> str:
    test = platform_marker(target.platform)
    return f"{python_marker(target.minor)} and ({test})" if len(lock.pythons) > 1 else test


def _package(pin: Pin, urls: Mapping[File, str], lock_folder: str) -> _Table:
    package = pin.package
    table: _Table = {"name": checked("name", package.name)}
    if pin.files:  # a source tree may not have a version
        table["version"] = checked("version", package.version)
    if pin.marker:
        table["marker"] = pin.marker
    if package.origin:
        return table | _direct(package.origin, package.files, lock_folder)
    entries = {f: {"name": f.name, "url": urls[f], **_integrity(f)} for f in pin.files}
    if sdists := [entry for file, entry in entries.items() if not file.is_wheel]:
        table["sdist"] = sdists[0]
    if wheels := [entry for file, entry in entries.items() if file.is_wheel]:
        table["wheels"] = wheels
    return table


def _direct(origin: Origin, files: tuple[File, ...], lock_folder: str) -> _Table:
    place: _Table = {"url": origin.location}
    if not is_url(origin.location):
        place = {"path": posixpath.normpath(posixpath.join(lock_folder, origin.location))}
    if origin.subdirectory:
        place["subdirectory"] = origin.subdirectory
    if origin.kind == "git":
        asked = {"requested-revision": origin.ref} if origin.ref else {}
        return {"vcs": {"type": "git", **place, **asked, "commit-id": origin.commit}}
    return {"archive": place | _integrity(files[0])} if files else {"directory": place}


def _integrity(file: File) -> _Table:
    return {**({"size": file.size} if file.size else {}), "hashes": {"sha256": file.sha256}}
