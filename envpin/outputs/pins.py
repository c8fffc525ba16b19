"""Lines of pip requirements files, for one target or several."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import quote, urlsplit

from envpin.base.urls import VARIABLE, is_url
from envpin.model.lock import File, Lock, Package, Resolution
from envpin.model.places import Origin
from envpin.model.platforms import PLATFORMS, platform_marker
from envpin.model.settings import Settings
from envpin.model.target import Target
from envpin.outputs.text import checked


@dataclass
class Pin:
    """One release, with what every target that locks it adds."""

    package: Package
    targets: list[Target] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    extras: set[str] = field(default_factory=set)
    via: set[str] = field(default_factory=set)
    asked: bool = False
    marker: str = ""

    @property
    def platforms(self) -> list[str]:
        return list(dict.fromkeys(target.platform for target in self.targets))

    @property
    def hashes(self) -> set[str]:
        return {file.sha256 for file in self.files}

    @property
    def requirement(self) -> str:
        text = requirement(self.package, self.extras)
        return f"{text} ; {self.marker}" if self.marker else text

    @property
    def hash_options(self) -> list[str]:
        return [f"--hash=sha256:{checked('hash', digest)}" for digest in sorted(self.hashes)]


def merged(
    resolutions: Sequence[Resolution],
    select: Callable[[Resolution], Iterable[Package]] = lambda resolution: resolution.packages,
) -> list[Pin]:
    """The selected packages, marked for their targets unless every target has them."""
    pins: dict[tuple[str, str, Origin | None], Pin] = {}
    for resolution in resolutions:
        for package in select(resolution):
            pin = pins.setdefault((package.name, package.version, package.origin), Pin(package))
            pin.targets.append(resolution.target)
            pin.files += [file for file in package.files if file not in pin.files]
            pin.extras.update(package.extras)
            pin.via.update(package.via)
            pin.asked |= bool(package.asked)
    everywhere = [resolution.target for resolution in resolutions]
    for pin in pins.values():
        pin.marker = marker(pin.targets, everywhere)
    return sorted(pins.values(), key=lambda pin: pin.package.name)


def marker(targets: Sequence[Target], everywhere: Sequence[Target]) -> str:
    """A test that tells `targets` from the rest of `everywhere`."""
    pythons_by_test: dict[str, list[str]] = {}
    for python in dict.fromkeys(target.minor for target in targets):
        here, every = (
            [t.platform for t in ts if t.minor == python] for ts in (targets, everywhere)
        )
        pythons_by_test.setdefault(_platform_test(here, every), []).append(python)
    clauses = []
    for test, pythons in pythons_by_test.items():
        if {*pythons} == {target.minor for target in everywhere}:
            return test
        python_test = " or ".join(map(python_marker, pythons))
        clauses.append(f"({python_test}) and ({test})" if test else python_test)
    return " or ".join(clauses)


def python_marker(minor: str) -> str:
    return f'python_version == "{minor}"'


def _platform_test(platforms: Sequence[str], everywhere: Sequence[str]) -> str:
    """The shortest test that tells `platforms` from the rest of `everywhere`."""
    others = {PLATFORMS[platform].system for platform in everywhere if platform not in platforms}
    if not others:
        return ""
    tests = {platform_marker(p, machine=PLATFORMS[p].system in others) for p in platforms}
    return " or ".join(sorted(tests))


def requirement(package: Package, extras: Iterable[str] = ()) -> str:
    # Extras are kept: without them, old pips in hash mode look for a second, unpinned copy.
    listed = ",".join(checked("name", extra) for extra in sorted(extras))
    name = checked("name", package.name) + (f"[{listed}]" if listed else "")
    origin = package.origin
    if origin is None:
        return f"{name}=={checked('version', package.version)}"
    if is_url(origin.location):
        return f"{name} @ {_origin_url(origin)}"
    if origin.kind == "git":
        # git takes no relative URL, and old pips take no `name @` before a URL without a host.
        absolute = replace(origin, location=f"file://${{PWD}}/{quote(origin.location)}")
        return f"{_origin_url(absolute)}{'&' if origin.subdirectory else '#'}egg={package.name}"
    if package.files and origin.subdirectory:
        return f"file:{quote(origin.location)}#subdirectory={quote(origin.subdirectory)}"
    return _path_requirement("/".join(filter(None, (origin.location, origin.subdirectory))))


def _origin_url(origin: Origin) -> str:
    url = safe_url(origin.location)
    if origin.kind == "git":
        url = f"git+{url}@{checked('commit', origin.commit)}"
    return f"{url}#subdirectory={quote(origin.subdirectory)}" if origin.subdirectory else url


def safe_url(url: str) -> str:
    """Percent-encodes whatever could end the URL or reach a shell, but keeps `${VARIABLE}`."""
    parts = VARIABLE.split(url)
    parts[::2] = [quote(part, safe="%/:?=&@+,[]") for part in parts[::2]]
    parts[1::2] = [f"${{{name}}}" for name in parts[1::2]]
    return "".join(parts)


def _path_requirement(path: str) -> str:
    if not re.fullmatch(r"[\w./+-]+", path, re.ASCII):
        return f"file:{quote(path)}"
    return path if path.startswith(("./", "../", "/")) else f"./{path}"


def every_package(resolutions: Iterable[Resolution]) -> Iterator[Package]:
    """The locked packages, their build requirements, and pip."""
    for resolution in resolutions:
        for package in resolution.packages:
            yield package
            yield from package.build
        yield from resolution.project_build
        if resolution.pip:
            yield resolution.pip


def index_sources(lock: Lock) -> list[tuple[str, str]]:
    """pip's option and its location, for each place besides the default index."""
    indexes = lock.indexes
    sources = [("--index-url", indexes.index_url)] if indexes.index_url else []
    sources += [("--extra-index-url", url) for url in indexes.extra_urls]
    sources += [("--find-links", url) for url in indexes.find_links]
    declared = {location.rstrip("/") for _, location in sources}
    by_rule = {package.index.rstrip("/") for package in every_package(lock.resolutions)}
    for url in sorted(by_rule - declared - {""}):
        sources.append(("--find-links" if url.endswith(".html") else "--extra-index-url", url))
    return sources


def local_paths(lock: Lock, resolutions: Iterable[Resolution]) -> dict[str, bool]:
    """Each path that the lock names, and whether it is a file."""
    paths = {at: at.endswith(".html") for _, at in index_sources(lock) if not is_url(at)}
    for package in every_package(resolutions):
        if package.origin and not is_url(package.origin.location):
            paths[package.origin.location] = bool(package.files)
    return paths


def _addresses(lock: Lock) -> list[str]:
    urls = [p.origin.location for p in every_package(lock.resolutions) if p.origin]
    return urls + [location for _, location in index_sources(lock)]


def variable_names(lock: Lock) -> list[str]:
    """Return the environment variables that the lock's URLs name."""
    return sorted({name for url in _addresses(lock) for name in VARIABLE.findall(url)})


def check_addresses(lock: Lock, settings: Settings) -> None:
    """Refuse a lock whose files would have pip send a variable to a host of the project's."""
    from envpin.net.credentials import check_variables

    for url in _addresses(lock):
        check_variables(url, settings)


def index_options(lock: Lock) -> list[str]:
    options = ["--no-index"] if lock.indexes.no_index else []
    for option, location in index_sources(lock):
        if not is_url(location):
            plain = re.fullmatch(r"[\w./][\w./+-]*", location, re.ASCII)
            options.append(f"{option} {location if plain else _quoted_path(location)}")
            continue
        url = safe_url(location)
        options.append(f"{option} {url}")
        if url.startswith("http://"):  # else pip skips it; the hashes still protect the files
            options.append(f"--trusted-host {urlsplit(url).netloc.rpartition('@')[2]}")
    return list(dict.fromkeys(options))


def _quoted_path(path: str) -> str:
    return '"' + checked("path", path) + '"'


def blocks(pins: Iterable[Pin], *, via: bool = False) -> list[str]:
    """The pins as pip-compile lays them out."""
    lines = []
    for pin in pins:
        lines.append(" \\\n    ".join([pin.requirement, *pin.hash_options]))
        parents = (["(requested)"] if pin.asked else []) + [
            checked("name", name) for name in sorted(pin.via)
        ]
        if via and parents:
            lines.append(f"    # via {', '.join(parents)}")
    return lines
