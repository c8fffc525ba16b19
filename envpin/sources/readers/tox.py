"""tox.ini: what tox installs in one of its environments."""

from __future__ import annotations

import configparser
import re
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

from envpin.base.document import line_of
from envpin.base.paths import shown
from envpin.knowledge.stdlib import python_key
from envpin.model.errors import InputError
from envpin.model.names import normalise
from envpin.model.places import Indexes
from envpin.model.pythons import PYTHONS
from envpin.sources import limits
from envpin.sources.draft import Draft
from envpin.sources.entries import add_entry
from envpin.sources.kinds import read_into
from envpin.sources.lines import plain, quoted
from envpin.sources.readers.requirements import RequirementsFile

_REFERENCE = re.compile(r"\{\[([^\]\n]+)\]([\w-]+)\}")
_WITH_DEFAULT = re.compile(r"\{env:\w+:([^{}]*)\}")
_CONDITIONAL = re.compile(r"([\w{},!.][\w{},!. -]*):(?!//)\s*(.*)")
_PYTHON = re.compile(r"(?:c?python|py|(?=3\.))([23])\.?(\d{1,2})")
_MOST_ENVIRONMENTS = 1000
_REFERENCE_DEPTH = 5


class Tox:
    """The settings of a tox.ini. No variable of this machine is filled in."""

    def __init__(self, text: str, path: Path) -> None:
        self._config = configparser.ConfigParser(
            interpolation=None, strict=False, inline_comment_prefixes=("#",)
        )
        try:
            self._config.read_string(plain(text))
        except configparser.Error as error:
            line = getattr(error, "lineno", 0) or getattr(error, "errors", [[0]])[0][0]
            message = "expected `[section]`, `key = value` or an indented line"
            raise InputError(message, where=shown(path, line)) from None
        self._path = path
        sections = [name for name in self._config if name.startswith("testenv:")]
        self._sections = {env: name for name in sections for env in _expanded(name[8:])}

    def environments(self) -> list[str]:
        """Return those that tox runs by default, and then those that only have a section."""
        listed = "\n".join(self._value("tox", key) for key in ("envlist", "env_list"))
        return list(dict.fromkeys([*_expanded(listed), *self._sections]))

    def conditional_lines(self, key: str, environment: str = "") -> Iterator[tuple[str, str]]:
        """Yield each line of a setting after its condition, such as `py27,py3-!lint`, if any."""
        own = self._sections.get(environment, "testenv")
        text = self._value(own if self._config.has_option(own, key) else "testenv", key)
        for line in filter(None, map(str.strip, text.replace("\\\n", "").splitlines())):
            found = _CONDITIONAL.fullmatch(line)
            yield (found[1], found[2]) if found else ("", line)

    def lines(self, environment: str, *keys: str) -> Iterator[str]:
        """Yield the lines of a setting, by any of its names, that hold in an environment."""
        factors = set(environment.split("-"))
        for condition, line in (
            e for key in keys for e in self.conditional_lines(key, environment)
        ):
            if not condition or any(
                all((each.lstrip("!") in factors) != each.startswith("!") for each in a.split("-"))
                for a in _expanded(condition)
            ):
                yield line

    def python(self, environment: str) -> str:
        words = [*self.lines(environment, "basepython", "base_python"), *environment.split("-")]
        return next((f"{m[1]}.{m[2]}" for m in map(_PYTHON.fullmatch, words) if m), "")

    def installs_project(self, environment: str) -> bool:
        skips = [*self.lines(environment, "skip_install"), self._value("tox", "skipsdist")]
        return "true" not in map(str.lower, skips)

    def _value(self, section: str, key: str) -> str:
        text = self._config.get(section, key, fallback="")
        for _ in range(_REFERENCE_DEPTH):
            found = [self._config.get(*each, fallback="") for each in _REFERENCE.findall(text)]
            if sum(map(len, found)) > limits.LINE_LENGTH:
                message = f"`{key}` expands to over {limits.LINE_LENGTH:,} characters"
                raise InputError(message, where=shown(self._path))
            text = _REFERENCE.sub(lambda m: self._config.get(m[1], m[2], fallback=m[0]), text)
        text = re.sub(r"\{(toxinidir|tox_root)\}", ".", text.replace("{/}", "/"))
        return _WITH_DEFAULT.sub(r"\1", text)


def _expanded(text: str) -> list[str]:
    """Expand a list of names such as `py3{8,9}-django{3-5}, docs`."""

    def choices(group: str) -> list[str]:
        listed = re.sub(
            r"\b(\d{1,3})-(\d{1,3})\b",
            lambda m: ",".join(map(str, range(int(m[1]), int(m[2]) + 1))),
            group,
        )
        return [each.strip() for each in listed.split(",")]

    def names() -> Iterator[str]:
        for name in re.findall(r"(?:\{[^{}]*\}|[^,\s{}])+", text):
            parts = re.split(r"[{}]", name)
            options = (choices(part) if at % 2 else [part] for at, part in enumerate(parts))
            yield from map("".join, product(*options))

    return list(islice(names(), _MOST_ENVIRONMENTS))


def read(draft: Draft, path: Path) -> None:
    text = draft.read(path)
    tox = Tox(text, path)
    draft.groups |= {normalise(name): set() for name in tox.environments()}
    environment = _chosen(draft, tox)
    if len(draft.groups) > 1:
        message = f"tox's environment {quoted(environment)} was read"
        draft.tell("note", "source", message, shown(path), hint="choose another with --group")
    where = shown(path, line_of(text, "envlist"))
    draft.name_python(tox.python(environment), "tox.ini", where, "prose")
    lines = []
    for line in tox.lines(environment, "deps"):
        number = line_of(text, "deps", line)
        if "{" in line:
            message = f"{quoted(line)} is not locked: tox computes it"
            draft.tell("warning", "not-locked", message, shown(path, number))
        else:
            lines.append((number, line))
    RequirementsFile(draft, path).read_lines(lines)
    groups = re.findall(r"[\w.-]+", " ".join(tox.lines(environment, "dependency_groups")))
    if groups:
        _add_groups(draft, groups, path.with_name("pyproject.toml"))
    is_package = any(path.with_name(name).is_file() for name in ("setup.py", "pyproject.toml"))
    if is_package and tox.installs_project(environment):
        extras = ",".join(re.findall(r"[\w.-]+", " ".join(tox.lines(environment, "extras"))))
        add_entry(draft, f".[{extras}]" if extras else ".", shown(path), path.parent)


def _add_groups(draft: Draft, groups: list[str], path: Path) -> None:
    selection, names = draft.selection, tuple(map(normalise, groups))
    grouped = Draft("groups", selection._replace(extras=(), groups=names))
    read_into(grouped, path, "pyproject")
    grouped.raise_faults()
    wanted = {member for name in names for member in grouped.groups.get(name, ())}
    draft.requirements += [need for need in grouped.requirements if need.name in wanted]
    draft.files += grouped.files
    if grouped.spec.indexes != Indexes():  # or a private package would be sought on the index
        draft.set(indexes=grouped.spec.indexes)


def _chosen(draft: Draft, tox: Tox) -> str:
    """Return the environment that --group names, or else the first for the likeliest Python."""
    names, (python, _, groups, *_) = tox.environments(), draft.selection
    if len(groups) > 1:
        raise InputError("tox makes each environment apart", hint="give --group one of them")
    if named := [name for name in names if normalise(name) in groups]:
        return named[0]
    # One whose own name has no Python is usually for a chore, such as `docs`.
    tests = [name for name in names if any(map(_PYTHON.fullmatch, name.split("-")))]
    if minor := ".".join(python.split(".")[:2]):
        fitting = (name for name in tests if tox.python(name) == minor)
        return next(fitting, f"py{minor.replace('.', '')}")
    tests = [name for name in tests if tox.python(name) in PYTHONS]
    return max(tests, key=lambda name: python_key(tox.python(name)), default="py")
