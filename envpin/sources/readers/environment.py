"""A virtual or conda environment: everything in it, at the version that it has there."""

import ast
import json
import os
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from envpin.base.paths import shown
from envpin.base.text import text_or_empty
from envpin.base.urls import local_path
from envpin.distributions.installed import Environment, Installed, read_environment
from envpin.model.errors import InputError
from envpin.model.names import name_of
from envpin.model.native import CondaEntry, CondaFile
from envpin.model.places import Origin
from envpin.model.platforms import DEFAULT_PLATFORM, host_platform
from envpin.model.requirement import parse
from envpin.model.spec import Need
from envpin.model.target import Target
from envpin.sources.draft import Draft
from envpin.sources.entries import add_entry
from envpin.sources.readers.conda_specs import add_conda_spec
from envpin.sources.readers.tables import note_editable

_FINGERPRINTS = 10
_PACKAGING = ("setup.py", "pyproject.toml")


def read(draft: Draft, path: Path) -> None:
    environment, where = read_environment(path), shown(path)
    platform = "windows-x86_64" if environment.windows else host_platform() or DEFAULT_PLATFORM
    draft.set(name="environment", platforms=(platform,), exhaustive=False)
    draft.name_python(environment.python, "the environment", where)
    # Metadata that an upgrade left behind is older than that of the installed release.
    by_age = sorted(environment.distributions, key=lambda each: each.folder.lstat().st_mtime)
    installed = {each.name: each for each in by_age}
    for each in installed.values():
        _add(draft, each, environment)
    _add_conda_packages(draft, environment, where)
    if unseen := sorted(environment.inherited.keys() - installed.keys()):
        message = f"the environment also sees {len(unseen)} packages of its base Python"
        draft.tell("warning", "not-locked", message, where, hint="add any of them with --with")
    if draft.spec.python:
        _hold_exactly(draft, installed, environment, Target.parse(draft.spec.python, platform))


def _add(draft: Draft, installed: Installed, environment: Environment) -> None:
    name, where = installed.name, shown(installed.folder)
    pin = f"{name}=={installed.version}"
    if installed.conda_spec:
        # Optional, so that conda-forge supplies a version that the index lacks.
        before = len(draft.requirements)
        add_entry(draft, pin, where, environment.root)
        for need in draft.requirements[before:]:
            draft.requirements[before] = Need(name, need.text, where, optional=True)
        file = draft.spec.conda or CondaFile()
        entry = CondaEntry(installed.conda_spec.replace("=", " =="), where, name)
        draft.set(conda=file._replace(entries=(*file.entries, entry)))
    elif folder := _source_folder(installed, environment):
        if environment.root.is_relative_to(folder):
            message = f"{name} is the project that holds the environment, and is not locked"
            draft.tell("note", "own-project", message, where, name)
            draft.set(without=(*draft.spec.without, name))
        else:
            draft.add(Need(name, name, where, origin=Origin("path", str(folder))))
            note_editable(draft, name, where)
    elif installed.url and not _was_a_build(installed):
        add_entry(draft, f"{name} @ {installed.url}", where, environment.root)
    else:
        add_entry(draft, pin, where, environment.root)
        draft.expect(name, installed.version, _fingerprints(installed, environment))


def _was_a_build(installed: Installed) -> bool:
    """Tell whether it is a copy from a path that is gone, as conda's and pip's builds leave."""
    is_gone = installed.url.startswith("file:") and not local_path(installed.url).exists()
    return is_gone and not any(name.endswith(".pth") for name in installed.files)


def _fingerprints(installed: Installed, environment: Environment) -> list[str]:
    """Return the CRCs of some of its modules, by which the index's release is known to be it."""
    modules = [path for path in installed.files if path.endswith(".py") and path[:2] != ".."]
    files = (environment.site / path for path in modules[:_FINGERPRINTS])
    contents = (file.read_bytes() for file in files if file.is_file())
    return [f"crc32:{zlib.crc32(content)}" for content in contents if content]


def _source_folder(installed: Installed, environment: Environment) -> Path | None:
    """Return the project that it was installed from, or that it is an editable of."""
    if installed.url.startswith("file:") and local_path(installed.url).is_dir():
        return local_path(installed.url)
    places = [] if installed.folder.is_relative_to(environment.site) else [installed.folder.parent]
    # An editable may be known only by a .pth file, with a path as a line or as a literal.
    for name in (name for name in installed.files if name.endswith(".pth")):
        for line in text_or_empty(environment.site / name).splitlines():
            with suppress(ValueError, SyntaxError):
                literal = re.match(r"import sys; (.+) in sys\.path ", line)
                places.append(Path(str(ast.literal_eval(literal[1])) if literal else line))
    for place in (Path(os.path.normpath(each)) for each in places if each.is_absolute()):
        if not place.is_relative_to(environment.root):
            nearby = (place, place.parent)  # the second, for src/
            projects = (each for each in nearby for n in _PACKAGING if (each / n).is_file())
            return next(projects, place)
    return None


def _add_conda_packages(draft: Draft, environment: Environment, where: str) -> None:
    """Add the conda packages that hold no distribution, if asked for or needed by no other."""
    records = [_record(path) for path in sorted(environment.root.glob("conda-meta/*.json"))]
    history = environment.root / "conda-meta" / "history"
    specs = re.findall(r"(?m)^# update specs: .*", text_or_empty(history))
    asked = set(re.findall(r"""['"](?:[\w./-]+::)?([\w.-]+)""", "".join(specs)))
    needed = {str(spec).split(" ")[0] for record in records for spec in record.get("depends", ())}
    held = {each.conda_spec.partition("=")[0] for each in environment.distributions}
    for record in records:
        name = record["name"]
        has_modules = any("site-packages/" in str(file) for file in record.get("files", ()))
        is_wanted = name in asked or name not in needed or has_modules
        if is_wanted and name not in held and name != "python":
            add_conda_spec(draft, f"{name}={record['version']}={record['build']}", where)


def _record(path: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(text_or_empty(path))
        return {**record, **{key: str(record[key]) for key in ("name", "version", "build")}}
    except (ValueError, KeyError, TypeError):
        raise InputError("this is not a conda package's record", where=shown(path)) from None


def _hold_exactly(
    draft: Draft, installed: dict[str, Installed], environment: Environment, target: Target
) -> None:
    """Make the installed versions stand, even where they break each other's requirements."""
    required = [parse(text) for each in installed.values() for text in each.requires]
    present = {*installed, *environment.inherited, *(name_of(n.text) for n in draft.requirements)}
    absent = {each.name for each in required if each.applies(target)} | {"setuptools"}
    without = sorted({*draft.spec.without, *(absent - present)})
    draft.set(overridden=tuple(sorted(installed)), without=tuple(without))
