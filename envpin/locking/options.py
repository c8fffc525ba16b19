"""Options that shape a lock: checked, merged with the recorded ones, and applied to a Spec."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from envpin.base.locations import absolute, place_key, relative
from envpin.base.paths import shown
from envpin.base.urls import is_url
from envpin.knowledge.pytorch_index import is_pytorch_index
from envpin.locking.places import without_places
from envpin.locking.remedies import added_by, kept_remedies, overruling, remedied
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.lock import Options
from envpin.model.names import VALID_NAME, name_of, normalise
from envpin.model.native import CHANNEL, CHANNEL_NAME
from envpin.model.platforms import split_platform
from envpin.model.requirement import parse
from envpin.model.spec import Need, Spec
from envpin.model.target import Target
from envpin.sources.lines import CONDA_SPEC, parse_need, quoted

_IMAGE = re.compile(r"[A-Za-z0-9][\w./:-]*(@sha256:[0-9a-f]{64})?", re.ASCII)
_FILE_SUFFIXES = (".txt", ".in", ".yml", ".cfg", ".ipynb")  # whether or not the file is there
_LOCATIONS = ("rule_files", "extra_index_urls", "find_links")
_PATHS = (*_LOCATIONS, "requirement_files", "dates_from")


def checked(given: Options, today: date) -> Options:
    """Return the options in their usual spelling, or raise InputError."""
    if given.python is not None:
        given = replace(given, python=_checked_pythons(given.python, today))
    names = [split_platform(platform)[0] for platform in dict.fromkeys(given.platforms or ())]
    if len(set(names)) < len(names):
        raise InputError("--platform gives one platform with two floors")
    if given.as_of not in (None, "auto", "now"):
        try:
            given = replace(given, as_of=date.fromisoformat(str(given.as_of)).isoformat())
        except ValueError:
            raise InputError(
                f"`{given.as_of}` is not a date", hint="--as-of takes auto, now or YYYY-MM-DD"
            ) from None
    if given.base_image is not None and not _IMAGE.fullmatch(given.base_image):
        raise InputError(f"{given.base_image!r} is not an image reference", where="--base-image")
    for name in given.without or ():
        if not VALID_NAME.fullmatch(name):
            raise InputError(f"{name!r} is not a distribution's name", where="--without")
    if not all(place.strip("/") and place.isprintable() for place in given.without_places or ()):
        raise InputError("this is not an address or a path", where="--without-place")
    for spec in given.conda or ():
        if not CONDA_SPEC.fullmatch(spec):
            raise InputError(f"{spec!r} is not a conda spec", where="--conda")
    for name in given.channels or ():
        if not re.fullmatch(CHANNEL_NAME, name):
            hint = "give a name such as bioconda; CONDA_CHANNEL_ALIAS says where channels lie"
            raise InputError(
                f"{quoted(name)} is not a channel's name", where="--channel", hint=hint
            )
    if given.channels:
        others = tuple(name for name in dict.fromkeys(given.channels) if name != CHANNEL)
        given = replace(given, channels=others)
    if given.overrides:
        given = replace(given, overrides=tuple(map(_checked_override, given.overrides)))
    for text in given.add or ():
        _refuse_own_file(text.strip())
    both = {*map(normalise, given.without or ())} & {_need(t).name for t in given.add or ()}
    if both:
        raise InputError(f"--with and --without both name {min(both)}")
    if both := {*map(normalise, given.without or ())} & {*map(name_of, given.overrides or ())}:
        raise InputError(f"--override and --without both name {min(both)}")
    return given


def _checked_override(text: str) -> str:
    need = parse_need(text, "--override")
    if need.origin or re.search(r"[\[;]", need.text):
        hint = "give a name and versions, as in 'numpy>=2'; --with takes the rest"
        raise InputError(f"{quoted(text)} is more than a bound", where="--override", hint=hint)
    return need.text


def unconfirmed(options: Options, given: Options) -> Iterator[Finding]:
    """Yield a note for each channel that only the earlier lock names."""
    for name in options.channels or ():
        if name not in (given.channels or ()):
            message = f"the lock keeps what it has from {name}, and takes nothing new from there"
            yield Finding("channels", "note", message, hint=f"to do so, add --channel {name}")


def _refuse_own_file(text: str) -> None:
    """Refuse a file's name, which may be valid on the index too, and a stranger's there."""
    path = Path(text)
    if not VALID_NAME.fullmatch(text) or _need(text).origin:
        return
    is_package = any((path / name).is_file() for name in ("setup.py", "pyproject.toml"))
    is_file = path.suffix.lower() in _FILE_SUFFIXES or (bool(path.suffix) and path.is_file())
    if is_package or is_file or (path.is_file() and path.name == "Pipfile"):
        hint = f"write ./{path} for this folder" if is_package else "lock that file as the source"
        raise InputError(
            f"`{path}` is the name of a {'folder here' if is_package else 'file'}",
            where="--with",
            hint=f"{hint}, or '{path}>=0' for the index's package",
        )


def _checked_pythons(text: str, today: date) -> str:
    targets = [Target.parse(python) for python in dict.fromkeys(map(str.strip, text.split(",")))]
    for target in targets:
        # Next year's Python has alphas. A later one is a slip, such as 3.70 for 3.7.
        if target.python_released.year > today.year + 1:
            raise InputError(f"there is no Python {target.python} yet", where="--python")
    if len({target.minor for target in targets}) < len(targets):
        raise InputError("a lock holds only one release of each X.Y", where="--python")
    return ",".join(target.python for target in targets)


def forgotten(recorded: Options, names: frozenset[str]) -> Options:
    """Take back what `--with`, `--without`, `--override` and `--conda` said of these packages."""
    said = {key: getattr(recorded, key) or () for key in ("add", "without", "overrides", "conda")}
    known = {name_of(text) for texts in said.values() for text in texts}
    if unknown := sorted(names - known):
        listed = f"its options name {', '.join(sorted(known))}" if known else ""
        message = f"the lock records no --with, --without, --override or --conda for {unknown[0]}"
        raise InputError(message, where="--forget", hint=listed)
    kept: dict[str, Any] = {
        key: tuple(text for text in texts if name_of(text) not in names)
        for key, texts in said.items()
    }
    return replace(recorded, **kept)


def merged(recorded: Options, given: Options, folder: Path) -> Options:
    """Return what to record. `--with` and `--without` add up, and the later word on a name wins."""
    changes = {key: value for key, value in vars(given).items() if value is not None}
    for key in (*_LOCATIONS, "requirement_files"):
        if key in changes:
            changes[key] = tuple(dict.fromkeys(relative(at, folder) for at in changes[key]))
    if given.dates_from:
        changes["dates_from"] = relative(given.dates_from, folder)
    if given.platforms:
        changes["platforms"] = tuple(dict.fromkeys(given.platforms))
    added = [_need(text) for text in given.add or ()]
    left_out = {normalise(name) for name in given.without or ()}
    named = left_out | {need.name for need in added if need.name}
    kept = [text for text in recorded.add or () if _stored_need(text, folder).name not in named]
    changes["add"] = tuple(sorted({*kept, *(stored_text(need, folder) for need in added)}))
    changes["without"] = tuple(sorted(set(recorded.without or ()) - named | left_out))
    for key in ("extras", "groups"):
        if key in changes:
            changes[key] = tuple(sorted(set(map(normalise, changes[key]))))
    named = left_out | set(map(name_of, given.conda or ()))
    kept = [spec for spec in recorded.conda or () if name_of(spec) not in named]
    changes["conda"] = tuple(sorted({*kept, *(given.conda or ())}))
    changes["channels"] = tuple(
        dict.fromkeys((*(recorded.channels or ()), *(given.channels or ())))
    )
    named = left_out | set(map(name_of, given.overrides or ()))
    kept = [text for text in recorded.overrides or () if name_of(text) not in named]
    changes["overrides"] = tuple(sorted({*kept, *(given.overrides or ())}))
    named = {
        place_key(at, folder) for at in (*(given.extra_index_urls or ()), *(given.find_links or ()))
    }
    dropped = {place_key(at.removeprefix("git+"), folder) for at in given.without_places or ()}
    changes["without_places"] = tuple(sorted({*(recorded.without_places or ())} - named | dropped))
    changes["remedies"] = kept_remedies(recorded, given)
    options = replace(recorded, **changes)
    # A default is not recorded, so that naming it gives the same bytes as leaving it out.
    defaults = {"as_of": "auto", "native": "auto", "rules": True}
    unset = {
        key: None
        for key, value in vars(options).items()
        if value == defaults.get(key) or (not value and key != "rules")
    }
    return replace(options, **unset)


def as_typed(recorded: Options, typed: Options, folder: Path) -> Options:
    """Return the options to show: this run's as they were typed, and earlier paths from here."""
    overrides = tuple(map(_checked_override, typed.overrides or ()))
    respelt = merged(Options(), replace(typed, overrides=overrides), folder)

    def from_here(key: str, text: str) -> str:
        if key == "add":
            return stored_text(_stored_need(text, folder), Path.cwd()) if "@" in text else text
        is_path = key in _PATHS and not is_url(text)
        return shown(Path(absolute(text, folder))) if is_path else text

    changes: dict[str, Any] = {}
    for key in (*_PATHS, "add", "without", "overrides", "extras", "groups", "without_places"):
        earlier = getattr(recorded, key) or ()
        if "://" in str(getattr(typed, key)):  # an address may have been typed with a secret
            continue
        if isinstance(earlier, str):
            changes[key] = getattr(typed, key) or from_here(key, earlier)
        else:
            kept = (from_here(key, e) for e in earlier if e not in (getattr(respelt, key) or ()))
            changes[key] = (*kept, *(getattr(typed, key) or ()))
    return replace(recorded, **changes)


def applied(spec: Spec, options: Options, folder: Path) -> Spec:
    """Return the source as the options change it."""
    spec = _overridden(remedied(spec, options.remedies or ()), options.overrides or ())
    added = [replace(_stored_need(text, folder), strength="user") for text in options.add or ()]
    replaced = {need.name for need in added if need.name}
    spec = overruling(spec, replaced)
    withheld = {*spec.withheld} - added_by(options.remedies or ())
    without = {*spec.without, *withheld} - replaced | set(options.without or ())
    kept = [need for need in spec.requirements if need.name not in replaced | without]
    rule_files, extra_urls, find_links = (
        tuple(absolute(each, folder) for each in getattr(options, key) or ()) for key in _LOCATIONS
    )
    index_url = spec.indexes.index_url
    if is_pytorch_index(index_url):  # it cannot stand in for the main index
        index_url, extra_urls = "", (*extra_urls, index_url)
    spec = replace(
        spec,
        requirements=(*kept, *added),
        constraints=tuple(
            need
            for need in spec.constraints
            if need.name not in replaced or need.strength == "user"
        ),
        findings=(*spec.findings, *_unused_channels(spec, options)),
        without=tuple(sorted(without)),
        rule_files=(*spec.rule_files, *map(Path, rule_files)),
        indexes=replace(
            spec.indexes,
            index_url=index_url,
            dates=absolute(options.dates_from or "", folder),
            extra_urls=tuple(dict.fromkeys((*extra_urls, *spec.indexes.extra_urls))),
            find_links=tuple(dict.fromkeys((*find_links, *spec.indexes.find_links))),
            merge=bool(options.merge_indexes) or spec.indexes.merge,
        ),
    )
    return without_places(spec, options, folder)


def _overridden(spec: Spec, texts: Sequence[str]) -> Spec:
    """Put each bound in place of all others on its package, without bringing that package in."""
    bounds = [Need(name_of(text), text, reason="--override", strength="user") for text in texts]
    names = {bound.name for bound in bounds}
    if not names:
        return spec

    def opened(need: Need) -> Need:
        is_bounded = need.name in names and not need.origin
        return replace(need, text=parse(need.text).respecified("")) if is_bounded else need

    return replace(
        overruling(spec, names),
        requirements=tuple(map(opened, spec.requirements)),
        constraints=(*(n for n in spec.constraints if n.name not in names or n.origin), *bounds),
        overridden=tuple(sorted({*spec.overridden, *names})),
    )


def _unused_channels(spec: Spec, options: Options) -> Iterator[Finding]:
    """Yield a note for each channel that the source names and the options do not."""
    for name, where in spec.conda.channels.items() if spec.conda else ():
        if name not in (options.channels or ()):
            message = f"packages come from the index and {CHANNEL}, not {quoted(name)}"
            is_name = re.fullmatch(CHANNEL_NAME, name)
            hint = f"if you trust that channel, add --channel {name}" if is_name else ""
            yield Finding("channels", "note", message, hint=hint, where=where)


def stored_text(need: Need, folder: Path) -> str:
    """Write a requirement as a lock holds it: no credential, and no path of the host."""
    if not (origin := need.origin):
        return need.text
    location = relative(origin.location, folder)
    if origin.kind == "git":
        location = f"git+{location}" + (f"@{origin.ref}" if origin.ref else "")
    fragments = {"sha256": origin.sha256, "subdirectory": origin.subdirectory}
    if fragment := "&".join(f"{key}={value}" for key, value in fragments.items() if value):
        location += f"#{fragment}"
    name, semicolon, marker = need.text.partition(";")
    return f"{name.strip()} @ {location}{' ;' if semicolon else ''}{marker}".lstrip()


def _need(text: str) -> Need:
    return parse_need(text, "--with")


def _stored_need(text: str, folder: Path) -> Need:
    """Read what `stored_text` wrote."""
    pinning = r"(?(2)(?:@[^@/]*)?)(?:#(?:sha256|subdirectory)=.*?)?"  # a path may hold `@` or `#`
    match = re.fullmatch(rf"([^@;]*)@ (git\+)?(.*?)({pinning})( ;.*)?", text)
    if not match:
        return _need(text)
    name, git, location, pin, marker = match.groups("")
    if "://" not in location:
        location = Path(absolute(location, folder)).as_uri()
    return _need(f"{name}{'@ ' if name else ''}{git}{location}{pin}{marker}")
