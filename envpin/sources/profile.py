"""Profiles: a stack's Python, date and requirements, with their reasons and a smoke test."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, NoReturn

from envpin.base import trust
from envpin.base.document import Document
from envpin.base.paths import profiles_folder, shown
from envpin.model.claim import Claim
from envpin.model.errors import InputError, did_you_mean
from envpin.model.names import VALID_NAME, normalise
from envpin.model.platforms import split_platform
from envpin.model.spec import AcceptedOverlap, Need, Spec
from envpin.model.system import System
from envpin.model.target import checked_python
from envpin.sources import limits
from envpin.sources.draft import Draft, Selection
from envpin.sources.lines import CONDA_SPEC, parse_need, quoted

FORMAT = 1

_KEYS = (
    *("format", "description", "extends", "python", "as-of", "platforms", "smoke", "without"),
    *("rules", "requirements", "constraints", "system", "accept-overlap", "not-for"),
)
_SYSTEM_KEYS = ("apt", "build-apt", "conda", "build-conda", "env")
_DEBIAN = (r"[a-z0-9][a-z0-9+.-]+", "a Debian package's name")
_CONDA = (CONDA_SPEC.pattern, "a conda spec")
_NAME = (VALID_NAME.pattern, "a distribution's name")
# Control characters, line separators, and the marks that reorder text.
_BREAKS_A_LINE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def builtin_names() -> list[str]:
    return sorted(path.stem for path in profiles_folder().glob("*.toml"))


def read_builtin(name: str, selection: Selection | None = None) -> Spec:
    spec = read_profile(_builtin_path(name), selection)
    return replace(spec, name=name, builtin=True)


def _builtin_path(name: str, where: str = "") -> Path:
    names = builtin_names()
    if name not in names:
        hint = did_you_mean(name, names) or "`envpin profiles` lists them"
        raise InputError(f"there is no built-in profile {quoted(name)}", hint=hint, where=where)
    return profiles_folder() / f"{name}.toml"


def read_profile(path: Path, selection: Selection | None = None) -> Spec:
    draft = Draft(path.stem, selection or Selection())
    _Profile(draft, path, ()).read()
    draft.check_selection(shown(path))
    return draft.finish()


def _is_script(path: Path) -> bool:
    return os.path.realpath(path).endswith(".py")


class _Profile:
    def __init__(self, draft: Draft, path: Path, children: tuple[str, ...]) -> None:
        self.draft = draft
        self.folder = path.parent
        self.chain = (*children, os.path.realpath(path))
        self.document = Document(path, draft.read(path))
        self.data = self.document.data

    def fail(self, message: str, *trail: str, hint: str = "") -> NoReturn:
        raise InputError(message, hint=hint, where=self.document.where(*trail))

    def read(self) -> None:
        self._check_format()
        self._check_keys(self.data, _KEYS)
        if parent := self._text("extends"):
            self._read_parent(parent)
        self._read_target()
        self._read_other_platforms()
        self._read_needs()
        self._read_files()
        self._read_system()
        for overlap in self.document.tables("accept-overlap"):
            self._accept(overlap)
        if description := self._text("description"):
            self.draft.set(description=description)

    def _check_format(self) -> None:
        version = self.data.get("format")
        if type(version) is int and version > FORMAT:
            self.fail(
                f"format {version} is newer than this envpin", "format", hint="upgrade envpin"
            )
        if type(version) is not int or version != FORMAT:
            self._check_keys(self.data, _KEYS)
            self.fail(f"a profile starts with `format = {FORMAT}`", "format")

    def _check_keys(self, table: dict[str, Any], keys: Iterable[str], *trail: str) -> None:
        for key in table:
            if key not in keys:
                hint = did_you_mean(key, keys) or f"the keys are {', '.join(keys)}"
                self.fail(f"unknown key {quoted(key)}", *trail, key, hint=hint)

    def _one_line(self, value: object, *trail: str) -> str:
        text: str = self.document.typed(value, str, *trail)
        if _BREAKS_A_LINE.search(text):
            self.fail(f"{quoted(trail[-1])} must be one line, with no control characters", *trail)
        return text

    def _text(self, key: str) -> str:
        return self._one_line(self.data.get(key), key)

    def _names(self, shape: tuple[str, str], *trail: str) -> tuple[str, ...]:
        names = self.document.strings(*trail)
        for name in names:
            if not re.fullmatch(shape[0], name, re.ASCII):
                self.fail(f"{quoted(name)} is not {shape[1]}", *trail, name)
        return tuple(names)

    def _checked(self, check: Callable[[str], object], value: str, *trail: str) -> None:
        try:
            check(value)
        except InputError as error:
            self.fail(error.message, *trail, hint=error.hint)

    def _read_parent(self, parent: str) -> None:
        where = self.document.where("extends")
        is_path = parent.endswith(".toml") or "/" in parent
        path = self.folder / parent if is_path else _builtin_path(parent, where)
        if os.path.realpath(path) in self.chain or len(self.chain) > limits.INCLUDE_DEPTH:
            self.fail("profiles extend each other in a circle", "extends")
        if not os.path.isfile(path):
            self.fail(f"there is no profile {quoted(parent)}", "extends")
        _Profile(self.draft, path, self.chain).read()

    def _read_target(self) -> None:
        if isinstance(self.data.get("python"), float):
            hint = 'write python = "3.10": without quotes, 3.10 is the number 3.1'
            self.fail("`python` must be a string", "python", hint=hint)
        if python := self._text("python"):
            self._checked(checked_python, python, "python")
            claim = Claim.of_python(python, "declaration", "the profile")
            self.draft.set(python=python, claims=(claim,))
        if platforms := self.document.strings("platforms"):
            for platform in platforms:
                self._checked(split_platform, platform, "platforms", platform)
            self.draft.set(platforms=tuple(dict.fromkeys(platforms)))
        if "as-of" in self.data:
            try:
                self.draft.set(as_of=date.fromisoformat(str(self.data["as-of"])))
            except ValueError:
                self.fail("`as-of` must be a date, as in 2023-04-01", "as-of")

    def _read_other_platforms(self) -> None:
        reasons = dict(self.draft.spec.not_for or {})
        for platform, why in self.document.at(dict, "not-for").items():
            self._checked(split_platform, platform, "not-for", platform)
            reasons[platform] = self._one_line(why, "not-for", platform)
        self.draft.set(not_for=reasons)

    def _needs(self, key: str) -> list[Need]:
        if isinstance(self.data.get(key), list):
            self.fail(
                f"`{key}` must be a table", key, hint=f'under [{key}], write "numpy<2" = "why"'
            )
        needs = []
        for text, reason in self.document.at(dict, key).items():
            where = self.document.where(key, text)
            if not isinstance(reason, str) or not text.isprintable():
                hint = 'put both in quotes, as in "numpy<2" = "why"'
                self.fail(
                    f"{quoted(text)} must be one requirement with a reason", key, text, hint=hint
                )
            need = parse_need(text, where, self.folder)
            if need.origin and need.origin.kind == "path":
                self.draft.set(exhaustive=False)
                self.draft.note_place(Path(need.origin.location), where)
            needs.append(replace(need, reason=self._one_line(reason, key, text)))
        return needs

    def _read_needs(self) -> None:
        draft = self.draft
        requirements, constraints = self._needs("requirements"), self._needs("constraints")
        without = set(map(normalise, self._names(_NAME, "without")))
        asked = {need.name for need in requirements if need.name}
        if both := sorted(asked & without):
            self.fail(f"{both[0]} is both required and left out", "without")
        limited = asked | {need.name for need in constraints}
        draft.requirements = [n for n in draft.requirements if n.name not in asked | without]
        draft.constraints = [n for n in draft.constraints if n.name not in limited]
        draft.requirements += requirements
        draft.constraints += constraints
        draft.set(without=tuple(sorted({*draft.spec.without, *without} - asked)))

    def _read_files(self) -> None:
        if smoke := self._text("smoke"):
            where = self.document.where("smoke")
            if not trust.is_within(self.folder / smoke, self.folder) and not _is_script(
                self.folder / smoke
            ):
                self.fail("a smoke test from another folder must be a .py file", "smoke")
            self.draft.set(smoke=self.draft.read(self.folder / smoke, where=where))
        for name in self.document.strings("rules"):
            path = Path(os.path.abspath(self.folder / self._one_line(name, "rules")))
            self.draft.read(path, where=self.document.where("rules", name))
            self.draft.set(rule_files=(*self.draft.spec.rule_files, path))

    def _read_system(self) -> None:
        self._check_keys(self.document.at(dict, "system"), _SYSTEM_KEYS)
        variables = self.document.at(dict, "system", "env")
        for name, value in variables.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                self.fail(f"{quoted(name)} is not a variable's name", "system", "env", name)
            self._one_line(value, "system", "env", name)
        system = System(
            apt=self._names(_DEBIAN, "system", "apt"),
            build_apt=self._names(_DEBIAN, "system", "build-apt"),
            conda=self._names(_CONDA, "system", "conda"),
            build_conda=self._names(_CONDA, "system", "build-conda"),
            env=variables,
        )
        self.draft.set(system=self.draft.spec.system | system)

    def _accept(self, overlap: dict[str, Any]) -> None:
        key = "accept-overlap"
        self._check_keys(overlap, ("packages", "reason"), key)
        listed = self.document.typed(overlap.get("packages"), list, key, "packages")
        names = {normalise(n) for n in listed if isinstance(n, str) and VALID_NAME.fullmatch(n)}
        reason = self._one_line(overlap.get("reason"), key, "reason")
        if len(names) != 2 or len(listed) != 2 or not reason:
            self.fail("an accepted overlap needs two `packages` and a `reason`", key)
        accepted = AcceptedOverlap(tuple(sorted(names)), reason)
        self.draft.set(accepted=(*self.draft.spec.accepted, accepted))
