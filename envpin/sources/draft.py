"""Collects what the readers find in a source, and makes a Spec of it."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from envpin.base import trust
from envpin.base.cache import Cache
from envpin.base.document import Document
from envpin.base.paths import profiles_folder, shown
from envpin.base.text import decode
from envpin.knowledge.backports import harmful_from
from envpin.knowledge.stdlib import python_key
from envpin.model.claim import Claim, Strength
from envpin.model.errors import InputError, did_you_mean
from envpin.model.finding import Finding, Severity, in_order
from envpin.model.lock import RecordedTest
from envpin.model.names import normalise
from envpin.model.release import Metadata
from envpin.model.requirement import admits, parse
from envpin.model.settings import Settings
from envpin.model.spec import Need, Spec
from envpin.model.target import checked_python
from envpin.sources import limits

_DIGEST = re.compile(r"sha256:[0-9a-f]{64}|crc32:\d+")


class Selection(NamedTuple):
    """What the command line asked of the source."""

    python: str = ""
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    committed: date | None = None
    # Under `--allow-build`: settles what reading a folder's setup.py left uncertain.
    ask_backend: Callable[[Path, Metadata], Metadata] | None = None
    test: RecordedTest | None = None  # the user's command, with an absolute folder
    needs_date: bool = False  # so a history that git cannot read is an error
    settings: Settings | None = None  # with which to fetch what a partial clone lacks
    lists: tuple[Path, ...] = ()  # the dependency files that are read besides
    cache: Cache | None = None  # for what was read of a project's code

    @classmethod
    def of(
        cls, python: str | None, extras: Sequence[str], groups: Sequence[str], day: date | None
    ) -> Selection:
        return cls(python or "", tuple(map(normalise, extras)), tuple(map(normalise, groups)), day)


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:60].strip("-") or "project"


class Draft:
    """A Spec that is being read. Faults are collected, so that one run reports them all."""

    def __init__(self, name: str, selection: Selection) -> None:
        self.spec = Spec(slug(name), committed=selection.committed, exhaustive=True)
        self.selection = selection
        self.requirements: list[Need] = []
        self.constraints: list[Need] = []
        self.findings: list[Finding] = []
        self.files: list[Path] = []
        # The extras and groups that the source has, each with its requirements' names.
        self.extras: dict[str, set[str]] = {}
        self.groups: dict[str, set[str]] = {}
        self.project = ""  # the name of the distribution that the source itself is
        # Each line that names the project itself, with its folder and the extras asked of it.
        self.own_mentions: dict[str, tuple[Path, tuple[str, ...]]] = {}
        self.own_needs: list[Need] = []  # what that distribution requires, where a list names it
        self.backports: list[Need] = []  # those that were limited to the Pythons that need them
        self.unlocked: set[str] = set()  # names that the source gives a place out of reach
        self._faults: list[Finding] = []
        self._remarks: list[Finding] = []
        self._home: Path | None = None
        self._hashes: dict[str, frozenset[str]] = {}

    def set(self, **fields: Any) -> None:
        self.spec = replace(self.spec, **fields)

    def withhold(self, name: str) -> None:
        """Keep the index's namesake of a package that cannot be locked out, whoever asks for it."""
        self.unlocked.add(normalise(name))
        self.set(withheld=tuple(sorted({*self.spec.withheld, normalise(name)} - {""})))

    def name_project(self, name: object) -> None:
        if name and isinstance(name, str):
            self.project = normalise(name)
            self.set(name=slug(name))

    def add(self, need: Need, *, constraint: bool = False) -> None:
        (self.constraints if constraint else self.requirements).append(need)
        if len(self.requirements) + len(self.constraints) > limits.REQUIREMENTS:
            message = f"more than {limits.REQUIREMENTS:,} requirements"
            raise limits.Exceeded(message, where=need.where)

    def expect(self, name: str, version: object, hashes: object) -> None:
        """Record the `sha256:` or `crc32:` digests, anywhere in `hashes`, of a release's files."""
        pin = f"{normalise(name)}=={str(version).lstrip('=')}"
        if found := _DIGEST.findall(str(hashes).replace("sha256': '", "sha256:")):
            self._hashes[pin] = self._hashes.get(pin, frozenset()).union(found)

    def tell(
        self, severity: Severity, code: str, message: str, where: str, *names: str, hint: str = ""
    ) -> None:
        self.findings.append(Finding(code, severity, message, names, hint, where))

    def fault(self, error: InputError, where: str = "") -> None:
        if isinstance(error, limits.Exceeded):
            raise error
        found = Finding(error.code, "error", error.message, (), error.hint, error.where or where)
        self._faults += [*error.findings, found]
        if len(self._faults) >= limits.ERRORS_SHOWN:
            self.raise_faults()

    def raise_faults(self) -> None:
        if self._faults:
            *earlier, last = self._faults
            self._faults = []
            raise InputError(last.message, hint=last.hint, where=last.where, findings=earlier)

    def claim(self, *claims: Claim) -> None:
        self.set(claims=(*self.spec.claims, *claims))

    def name_python(
        self, version: str, evidence: str, where: str, strength: Strength = "declaration"
    ) -> None:
        """Claim one Python. A patch number is left out, since few are on offer as builds."""
        if not (match := re.match(r"(\d)\.(\d{1,2})(?!\d)", version, re.ASCII)):
            return
        try:
            self.claim(Claim.of_python(checked_python(match[0]), strength, evidence))
            self.set(python=self.spec.python or match[0])
        except InputError:
            message = f"{evidence} names Python {match[0]}, which envpin cannot lock for"
            self.tell("warning", "python", message, where, hint="choose one with --python")

    def limit_python(self, specifier: str | None, evidence: str) -> None:
        """Claim a range of Pythons, unless the source has stated one already."""
        if specifier and not self.spec.requires_python:
            self.claim(Claim("python", specifier, "declaration", evidence))
            self.set(requires_python=specifier)

    def read(self, path: Path, limit: int = limits.LIST_BYTES, where: str = "") -> str:
        """Return a file's text. `where` is the line that names the file, if another file does."""
        with self.reading(path, where):
            limits.check_size(path, limit)
            return decode(path.read_bytes())

    @contextmanager
    def reading(self, path: Path, where: str = "") -> Iterator[None]:
        """Check that a file may be read, and record it as one of the source's once it has been."""
        try:
            status = path.stat()
            self._check_place(path, where)
            if not stat.S_ISREG(status.st_mode):
                raise InputError(f"`{path.name}` is not a regular file", where=where or shown(path))
            yield
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", "not a usable path")
            raise InputError(f"cannot read {shown(path)}: {reason}", where=where) from None
        self.files.append(Path(os.path.abspath(path)))

    def _check_place(self, path: Path, where: str) -> None:
        """Refuse a file outside the project. The first file that is read shows where that is."""
        self._home = self._home or path.parent
        is_shipped = trust.is_within(path, profiles_folder())
        if not is_shipped and not trust.check_input(path, self._home, where):
            self._remark_outside(path, where)

    def may_read(self, folder: Path) -> bool:
        home = self._home or folder
        repository = trust.repository_of(home)
        return not repository or trust.is_within(folder, repository)

    def note_place(self, path: Path, where: str) -> None:
        """Add a note if a local package, or a folder of them, lies outside the project."""
        home = self._home or path
        if not trust.is_within(path, trust.repository_of(home) or home):
            self._remark_outside(path, where)

    def _remark_outside(self, path: Path, where: str) -> None:
        message = f"{shown(path)} is used, though it lies outside the project's folder"
        self._remarks.append(Finding("outside-project", "note", message, where=where))

    def document(self, path: Path, is_json: bool = False) -> Document:
        return Document(path, self.read(path, limits.DOCUMENT_BYTES), is_json)

    def check_selection(self, where: str) -> None:
        _check_offered("extra", self.selection.extras, self.extras, where)
        _check_offered("group", self.selection.groups, self.groups, where)

    def _is_stale(self, need: Need) -> bool:
        """Tell whether a list pins a release that the project itself has since ruled out."""
        for own in (each for each in self.own_needs if each.name == need.name):
            pin, wanted = parse(need.text), parse(own.text)
            is_pin = pin.is_exact and need not in self.own_needs and not wanted.marker
            if is_pin and not admits(wanted.specifier, pin.specifier.lstrip("=")):
                message = f"`{need.text}` is out of date: {own.where} asks for `{own.text}`"
                self.tell("warning", "stale-pin", message, need.where, need.name)
                return True
        return False

    def finish(self) -> Spec:
        self.raise_faults()
        python = self.selection.python or self.spec.python
        for need in self.backports:
            until = harmful_from(need.name)
            if not python or python_key(python) >= python_key(until):
                why = f"Python {until} and later have it built in"
                message = f"{need.name} is left out where it is not needed: {why}"
                self.tell("note", "dropped", message, need.where, need.name)
        requirements = _distinct(need for need in self.requirements if not self._is_stale(need))
        return replace(
            self.spec,
            requirements=requirements,
            constraints=_distinct(self.constraints),
            files=tuple(dict.fromkeys(self.files)),
            findings=in_order(self.findings),
            hashes=self._hashes,
            remarks=(*self.spec.remarks, *self._remarks),
        )


def _distinct(needs: Iterable[Need]) -> tuple[Need, ...]:
    first: dict[tuple[str, str, str], Need] = {}
    for need in sorted(needs, key=lambda need: need.optional):
        first.setdefault((need.name, need.text, repr(need.origin)), need)
    return tuple(first[key] for key in sorted(first))


def _check_offered(kind: str, asked: Iterable[str], offered: Iterable[str], where: str) -> None:
    choices = sorted(offered)
    for name in asked:
        if name not in choices:
            listed = f"it has {', '.join(choices)}" if choices else f"it has no {kind}s"
            hint = did_you_mean(name, choices) or listed
            raise InputError(f"there is no {kind} `{name}`", hint=hint, where=where)
