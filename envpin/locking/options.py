"""Options that shape a lock: checked, merged with the recorded ones, and applied to a Spec."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import date
from pathlib import Path

from envpin.base.locations import absolute, relative
from envpin.knowledge.pytorch_index import is_pytorch_index
from envpin.locking.remedies import kept_remedies, overruling, remedied
from envpin.model.errors import InputError
from envpin.model.lock import Options
from envpin.model.names import VALID_NAME, name_of, normalise
from envpin.model.platforms import split_platform
from envpin.model.spec import Need, Spec
from envpin.model.target import Target
from envpin.sources.lines import CONDA_SPEC, parse_need

_IMAGE = re.compile(r"[A-Za-z0-9][\w./:-]*(@sha256:[0-9a-f]{64})?", re.ASCII)
_FILE_SUFFIXES = (".txt", ".in", ".yml", ".cfg", ".ipynb")  # whether or not the file is there
_LOCATIONS = ("rule_files", "extra_index_urls", "find_links")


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
    for spec in given.conda or ():
        if not CONDA_SPEC.fullmatch(spec):
            raise InputError(f"{spec!r} is not a conda spec", where="--conda")
    for text in given.add or ():
        _refuse_own_file(text.strip())
    both = {*map(normalise, given.without or ())} & {_need(t).name for t in given.add or ()}
    if both:
        raise InputError(f"--with and --without both name {min(both)}")
    return given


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


def merged(recorded: Options, given: Options, folder: Path) -> Options:
    """Return what to record. `--with` and `--without` add up, and the later word on a name wins."""
    overrides = {key: value for key, value in vars(given).items() if value is not None}
    for key in (*_LOCATIONS, "requirement_files"):
        if key in overrides:
            overrides[key] = tuple(dict.fromkeys(relative(at, folder) for at in overrides[key]))
    if given.dates_from:
        overrides["dates_from"] = relative(given.dates_from, folder)
    if given.platforms:
        overrides["platforms"] = tuple(dict.fromkeys(given.platforms))
    added = [_need(text) for text in given.add or ()]
    left_out = {normalise(name) for name in given.without or ()}
    named = left_out | {need.name for need in added if need.name}
    kept = [text for text in recorded.add or () if _stored_need(text, folder).name not in named]
    overrides["add"] = tuple(sorted({*kept, *(stored_text(need, folder) for need in added)}))
    overrides["without"] = tuple(sorted(set(recorded.without or ()) - named | left_out))
    for key in ("extras", "groups"):
        if key in overrides:
            overrides[key] = tuple(sorted(set(map(normalise, overrides[key]))))
    named = left_out | set(map(name_of, given.conda or ()))
    kept = [spec for spec in recorded.conda or () if name_of(spec) not in named]
    overrides["conda"] = tuple(sorted({*kept, *(given.conda or ())}))
    overrides["remedies"] = kept_remedies(recorded, given)
    options = replace(recorded, **overrides)
    # A default is not recorded, so that naming it gives the same bytes as leaving it out.
    defaults = {"as_of": "auto", "native": "auto", "rules": True}
    unset = {
        key: None
        for key, value in vars(options).items()
        if value == defaults.get(key) or (not value and key != "rules")
    }
    return replace(options, **unset)


def applied(spec: Spec, options: Options, folder: Path) -> Spec:
    """Return the source as the options change it."""
    spec = remedied(spec, options.remedies or ())
    added = [replace(_stored_need(text, folder), strength="user") for text in options.add or ()]
    replaced = {need.name for need in added if need.name}
    spec = overruling(spec, replaced)
    without = {*spec.without} - replaced | set(options.without or ())
    kept = [need for need in spec.requirements if need.name not in replaced | without]
    rule_files, extra_urls, find_links = (
        tuple(absolute(each, folder) for each in getattr(options, key) or ()) for key in _LOCATIONS
    )
    index_url = spec.indexes.index_url
    if is_pytorch_index(index_url):  # it cannot stand in for the main index
        index_url, extra_urls = "", (*extra_urls, index_url)
    return replace(
        spec,
        requirements=(*kept, *added),
        constraints=tuple(need for need in spec.constraints if need.name not in replaced),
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
