"""Finds values that have their key's type and still make no sense, as only an edit leaves them.

Every command reads a lock, so these are patterns: a parser of requirements is slow to import.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from urllib.parse import urlsplit

from envpin.model.errors import InputError
from envpin.model.lock import Lock, Options, Package, Resolution
from envpin.model.native import CHANNEL_NAME
from envpin.model.platforms import PLATFORMS, split_platform

_NAME = r"[A-Za-z0-9][\w.-]*"
_VERSION = r"[\w.*+!-]{1,200}+"
_CLAUSES = rf"\(?(?: *+(?:[<>]=?|[=!~]==?) *+{_VERSION} *+,?)*+\)?"
_REQUIREMENT = rf"{_NAME} *(?:\[[\w, .-]*\])? *(?:@ *\S+|{_CLAUSES}) *(?:;.+)?"
_PYTHON = r"[23]\.\d{1,2}(?:\.\d{1,3})?"
_CONDA_SPEC = r"\w[\w.*+<>=!,|~() -]*"

# A pattern, or a function that raises. Then the values that must have that form.
_Rule = tuple[str, str | Callable[[str], object], Iterable[str | None]]


def malformed(lock: Lock) -> Iterator[tuple[str, str]]:
    """Yield the key and the value of whatever no envpin would have written."""
    for key, form, values in _rules(lock):
        fits = re.compile(form).fullmatch if isinstance(form, str) else form
        for value in (each for each in values if each is not None):
            try:
                if fits(value):
                    continue
            except (ValueError, InputError):
                pass
            yield key, value


def _is_place(text: str) -> bool:
    return bool(text and "\0" not in text and urlsplit(re.sub(r"//.*@|\$\{\w+\}", "//", text)))


def _rules(lock: Lock) -> Iterator[_Rule]:
    request, indexes = lock.request, lock.indexes
    yield "source", _is_place, [request.source]
    yield "as-of", date.fromisoformat, {request.as_of} - {"now"}
    yield "requires", _REQUIREMENT, (text for each in request.answers for text in each.requires)
    places = (*indexes.extra_urls, *indexes.find_links, *indexes.after_main)
    named = (indexes.index_url, indexes.dates, *(at for _, at in indexes.tied + indexes.barred))
    yield "indexes", _is_place, (*places, *filter(None, named))
    if project := lock.project:
        yield "project", _is_place, (project.path, *project.roots)
    yield from _of_options(request.options)
    for resolution in lock.resolutions:
        yield from _of_resolution(resolution)


def _of_options(options: Options) -> Iterator[_Rule]:
    yield "python", _PYTHON, options.pythons
    yield "platforms", split_platform, options.platforms or ()
    yield "as-of", date.fromisoformat, {options.as_of} - {"now", "auto"}
    yield "conda", _CONDA_SPEC, options.conda or ()
    yield "channels", CHANNEL_NAME, options.channels or ()
    yield "overrides", _REQUIREMENT, options.overrides or ()
    places = (options.rule_files, options.extra_index_urls, options.find_links, options.add)
    yield "options", _is_place, (options.dates_from, *(at for each in places for at in each or ()))
    for change in options.remedies or ():
        if change.chooses_release or change.kind.startswith("native"):
            form = _REQUIREMENT if change.chooses_release else _CONDA_SPEC
            yield "requirement", form, [change.requirement]


def _of_resolution(resolution: Resolution) -> Iterator[_Rule]:
    target = resolution.target
    if PLATFORMS[target.platform].floor:
        yield "floor", lambda floor: split_platform(f"{target.platform}@{floor}"), [target.floor]
    yield "version", r"[^.]+(\.[^.]+)*", (each.version for each in resolution.native.packages)
    yield "channel", CHANNEL_NAME, resolution.native.other_channels
    yield "spec", _CONDA_SPEC, (n.spec for n in resolution.native.needs if n.kind != "apt")
    for package in (*resolution.packages, *resolution.project_build, resolution.pip):
        yield from _of_package(package) if package else ()


def _of_package(package: Package) -> Iterator[_Rule]:
    yield "version", _VERSION, [package.version]
    yield "requires", _REQUIREMENT, (*package.asked, *package.requires)
    yield "requires-python", _CLAUSES, [package.requires_python]
    yield "index", _is_place, [package.index or None]
    if origin := package.origin:
        yield "origin", _is_place, (origin.location, origin.subdirectory or None)
    elif not package.files:
        yield "files", "(?!)", [package.name]
    for tool in package.build:
        yield from _of_package(tool)
