"""Pins git, URL and local requirements, and those that they require in turn."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from envpin.base.locations import dropping_hint, place_key, relative
from envpin.base.secrets import disarmed
from envpin.knowledge.import_map import is_well_known
from envpin.locking.remedies import added_by
from envpin.model.errors import BadArchive, Gone, HashMismatch, InputError, SurroundingsError
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Options
from envpin.model.names import name_of, normalise
from envpin.model.places import Origin
from envpin.model.release import DirectRelease
from envpin.model.requirement import parse
from envpin.model.settings import Settings
from envpin.model.spec import Need, Spec
from envpin.sources.lines import parse_need


@dataclass
class Directs:
    """The git, URL and local requirements, pinned and read."""

    spec: Spec  # with every requirement named, and without those that cannot be reached
    releases: dict[str, DirectRelease] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


def read_directs(
    spec: Spec,
    earlier: Lock | None,
    upgrades: frozenset[str],
    options: Options,
    folder: Path,
    settings: Settings,
) -> Directs:
    """Pin and read each origin. It keeps the commit of `earlier` unless it is in `upgrades`.

    One that is gone is left out, unless the user asked for it or the lock has it. The index's
    release stands in only if a search has added it.
    """
    own = _with_origins(spec.requirements)
    # A constraint's origin is used only if something needs the package.
    pending = [*own, *_with_origins(spec.constraints)]
    if not pending:
        return Directs(spec)
    from envpin.distributions.shipped import has_digest
    from envpin.index.origins.release import read_direct

    commits = {
        _unpinned(package.origin): package.origin.commit
        for resolution in (earlier.resolutions if earlier else ())
        for package in resolution.packages
        if package.origin and package.name not in upgrades
    }
    answered = (
        {each.source.partition(" ")[0] for each in earlier.request.answers} if earlier else ()
    )
    found = Directs(spec)
    needs = [need for need in spec.requirements if not need.origin]
    without = set(spec.without)
    for need in pending:
        assert need.origin
        if need.name in without or (need.name in found.releases and need not in own):
            continue
        stored = _unpinned(replace(need.origin, location=relative(need.origin.location, folder)))
        _check_apart(need, folder)
        is_dropped = place_key(need.origin.location, folder) in (options.without_places or ())
        settings.progress.step(f"Reading {stored.location}")
        try:
            if is_dropped:
                raise Gone("--without-place names it")
            origin = replace(need.origin, commit=need.origin.commit or commits.get(stored, ""))
            if origin.kind == "path":  # a backend's answer is filed under the pin of its format
                pins = (pin for pin in answered if has_digest(Path(origin.location), pin))
                origin = replace(origin, sha256=origin.sha256 or next(pins, ""))
            release = read_direct(origin, settings)
        except SurroundingsError as error:
            if isinstance(error, HashMismatch) or (settings.offline and not is_dropped):
                raise
            # A bad day must not take a package out of a lock that has it.
            is_needed = stored in commits or need.strength == "user"
            if not is_dropped and (is_needed or not isinstance(error, Gone | BadArchive)):
                if need.strength != "user" or need not in own:
                    error.hint = dropping_hint(need.origin.location, error.hint)
                raise
            if need.name in added_by(options.remedies or ()):
                found.findings.append(_stood_in_for(need, stored))
            else:
                found.findings.append(_unreachable(need, stored, error.message))
                without |= {need.name} - {""}
            continue
        name = normalise(release.metadata.name) or need.name
        if not name and need.strength == "user":
            nameless = _nameless(need, stored)
            raise InputError(nameless.message, where=need.where, hint=nameless.hint)
        if not name:
            found.findings.append(_nameless(need, stored))
        if not name or name in without:
            continue
        if found.releases.setdefault(name, release).origin != release.origin:
            raise InputError(f"{name} is required from two places", where=need.where)
        if need in own:
            # What a repository calls itself wins over a mistaken `#egg=`.
            rest = need.text[len(need.name) :] if name_of(need.text) else need.text
            needs.append(replace(need, name=name, text=name + rest))
        pending += (
            replace(each, strength=need.strength) for each in _addresses_in(release, need.where)
        )
    # An address replaces the index's package of that name, whatever version was pinned.
    needs = [need for need in needs if need.name not in without]
    limits = tuple(need for need in spec.constraints if need.name)
    found.spec = replace(
        spec, requirements=tuple(needs), constraints=limits, without=tuple(sorted(without))
    )
    return found


def _check_apart(need: Need, folder: Path) -> None:
    """Refuse a lock's folder that would change a local package's pin, or hide its code from it."""
    assert need.origin
    package, real = Path(need.origin.location).resolve(), folder.resolve()
    if need.origin.kind == "path" and real.is_relative_to(package):
        is_own = real != package and all(each.name == "smoke.py" for each in real.rglob("*.py"))
        if not is_own:
            message = "the lock would lie among the files of this local package"
            raise InputError(message, where=need.where, hint="give --out a folder of its own")


def _with_origins(needs: Iterable[Need]) -> list[Need]:
    return sorted((n for n in needs if n.origin), key=lambda n: (n.text, repr(n.origin)))


def _addresses_in(release: DirectRelease, where: str) -> Iterator[Need]:
    """Yield what a release requires by address. A remote one gets no variable or local file."""
    parent = release.origin
    is_local = parent.kind == "path" or parent.location.startswith("file:")
    folder = Path(parent.location, parent.subdirectory) if parent.kind == "path" else Path()
    for text in release.metadata.requires:
        if not (url := parse(text).url):
            continue
        need = parse_need(text if parent.kind == "path" else disarmed(text), where, folder)
        if not need.origin:
            continue
        if parent.kind == "git" and re.match(r"file:(?!/)", url):  # elsewhere in that repository
            below = posixpath.normpath(posixpath.join(parent.subdirectory, unquote(url[5:])))
            if not below.startswith(".."):
                yield replace(
                    need, origin=replace(parent, subdirectory="" if below == "." else below)
                )
        elif is_local or not (need.origin.kind == "path" or need.origin.location[:5] == "file:"):
            yield need


def _unpinned(origin: Origin) -> Origin:
    return replace(origin, commit="", sha256="")


def _unreachable(need: Need, stored: Origin, cause: str) -> Finding:
    what = f"{need.name} ({stored.location})" if need.name else stored.location
    hint = "lock again where it can be reached, or name a copy with --with"
    if is_well_known(need.name):
        hint += f"; --with {need.name} takes the index's release instead"
    return Finding(
        "unreachable",
        "warning",
        f"{what} cannot be reached, so it and its own dependencies are not locked: {cause}",
        (need.name,) if need.name else (),
        hint,
        need.where,
    )


def _stood_in_for(need: Need, stored: Origin) -> Finding:
    message = f"{need.name} ({stored.location}) cannot be reached, so the index's release is locked"
    hint = "it passed the test, but may differ from the code at that address"
    return Finding("unreachable", "warning", message, (need.name,), hint, need.where)


def _nameless(need: Need, stored: Origin) -> Finding:
    message = f"{stored.location} is not locked: only running its setup.py would tell its name"
    hint = "put `NAME @ ` before its address"
    return Finding("not-locked", "warning", message, (), hint, need.where)
