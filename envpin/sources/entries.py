"""Adds one entry of a dependency file to a draft, whether it is on an index or not."""

import os
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from envpin.model.claim import Claim
from envpin.model.errors import InputError
from envpin.model.names import name_of, normalise
from envpin.sources.corrections import add_requirement
from envpin.sources.draft import Draft
from envpin.sources.lines import direct_need, quoted
from envpin.sources.origins import (
    Direct,
    Unsupported,
    is_direct,
    name_at_address,
    parse_direct,
    wheel_pin,
)

_PROJECT_FILES = ("setup.py", "pyproject.toml", "setup.cfg")
_CONDA_BUILD = re.compile(r"_\d{13}/|/work(/|$)|conda-bld|feedstock_root|croot|/(ci|bld)[_/]")


def add_entry(
    draft: Draft, text: str, where: str, folder: Path, *, constraint: bool = False, called: str = ""
) -> None:
    """Add a requirement of any kind. `called` is its name from elsewhere, such as a comment."""
    try:
        if is_direct(text):
            direct = parse_direct(text, folder)
            if called and not name_of(direct.requirement):
                direct = direct._replace(requirement=called + direct.requirement)
            add_direct(draft, direct, where, folder, constraint=constraint)
        else:
            add_requirement(draft, text, where, constraint=constraint)
    except Unsupported as error:
        message = f"{quoted(text)} is not locked: {error.message}"
        name = called or name_at_address(text)
        hint = "name an archive with --with"
        draft.tell("warning", "not-locked", message, where, *filter(None, [name]), hint=hint)
        draft.withhold(name)
    except InputError as error:
        named = error if error.where else InputError(f"{quoted(text)}: {error.message}")
        draft.fault(named, where)


def add_direct(
    draft: Draft, direct: Direct, where: str, folder: Path, *, constraint: bool = False
) -> None:
    origin = direct.origin
    need = direct_need(direct.requirement, origin, where)
    if direct.repair:
        message = f"{need.name or 'a git requirement'}: {direct.repair}"
        draft.tell("note", "repaired", message, where, *filter(None, [need.name]))
    if origin.kind != "path":
        draft.add(need, constraint=constraint)
        return
    draft.set(exhaustive=False)
    path = _existing(Path(origin.location), folder)
    if path is None:
        _add_missing(draft, need.text, Path(origin.location).as_posix(), where, constraint)
    elif Path(os.path.abspath(folder)).is_relative_to(path) and not origin.subdirectory:
        extras = re.findall(r"[\w.-]+", need.text.partition(";")[0].partition("[")[2])
        draft.note_place(path, where)
        draft.own_mentions.setdefault(where, (path, tuple(map(normalise, extras))))
    else:
        draft.note_place(path, where)
        draft.add(replace(need, origin=replace(origin, location=str(path))), constraint=constraint)


def _existing(path: Path, folder: Path) -> Path | None:
    """Find a local requirement, also from further up, where pip may have been run."""
    folder = Path(os.path.abspath(folder))
    places = [path]
    if path.is_relative_to(folder):
        places += [parent / path.relative_to(folder) for parent in folder.parents[:2]]
    for place in places:
        if os.path.isfile(place) or any(os.path.isfile(place / n) for n in _PROJECT_FILES):
            return place
        if place == folder and os.path.exists(folder / ".git"):
            break
    return None


def _add_missing(draft: Draft, text: str, location: str, where: str, constraint: bool) -> None:
    """Deal with a path of its author's machine: take the release that it names, or warn."""
    name, pin = name_of(text), wheel_pin(location)
    is_conda_build = _CONDA_BUILD.search(re.sub(r"^(.*/)?[A-Za-z]:", "", location))
    if name and (is_conda_build or pin):
        body, semicolon, marker = text.partition(";")
        requirement = body + pin[pin.find("==") :] + semicolon + marker if pin else text
        message = f"{name} names a file on its author's machine, so `{requirement}` is used"
        draft.tell("note" if is_conda_build else "warning", "repaired", message, where, name)
        add_requirement(draft, requirement, where, constraint=constraint)
        added = draft.constraints if constraint else draft.requirements
        added[-1] = replace(added[-1], optional=bool(is_conda_build))
        if stamp := re.search(r"_(1\d{9})\d{3}/", location):  # the build's Unix time, in ms
            day = str(datetime.fromtimestamp(int(stamp[1]), UTC).date())
            name = added[-1].name
            draft.claim(
                Claim("era", name, "declaration", f"its conda build of {day}", name, day=day)
            )
        if re.search(r"[A-Za-z]:/(ci|bld|b)[_/]", location):
            hint = "to lock for it, add --platform windows-x86_64"
            file = where.rpartition(":")[0]
            draft.tell("note", "platform", "the file was made on Windows", file, hint=hint)
        return
    draft.unlocked.add(name)
    subject = name or "a local requirement"
    message = f"{subject} is not locked: its path holds no project on this machine"
    hint = f"fetch it, then add --with '{name or 'NAME'} @ PATH'"
    draft.tell("warning", "not-locked", message, where, *filter(None, [name]), hint=hint)
