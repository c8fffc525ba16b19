"""Classifies an error by its shape, and takes from its message what it is about."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from envpin.failures.tracebacks import Traceback
from envpin.knowledge.error_shapes import (
    SHAPES,
    WARNINGS,
    Family,
    Shape,
    conda_provider_of,
    unquoted,
)
from envpin.knowledge.stdlib import STDLIB
from envpin.knowledge.stdlib_names import pythons_with
from envpin.knowledge.testing import needed_for
from envpin.model.requirement import parse

_MESSAGE_LENGTH = 2000
_LOG_LENGTH = 200_000  # of the end of a log that has no traceback
_START_OF_NAME = r"(?<!\w)(?<!\w[.+-])"
# Such an error often wraps the one that says which module or program is missing.
_WRAPPERS = (Family.DEMAND, Family.DATA)
_FROM_IMPORT = re.compile(r"\bfrom ([\w.]+) import ")
_ANY_IMPORT = re.compile(r"\b(?:from|import) (\w[\w.]*)")


@dataclass(frozen=True)
class Cause:
    """What kind of error it is, and what its message says that it is about."""

    family: Family
    evidence: str  # the words that matched
    module: str = ""  # that is missing, lacks `name`, or has another binary interface
    name: str = ""  # of the attribute, argument, distribution, program, library or file
    holder: str = ""  # the class or function that lacks `name`
    specifier: str = ""  # the versions of the distribution `name` that the message asks for
    pythons: str = ""  # a specifier of the Pythons that do not fail so; empty if unknown
    variable: str = ""  # NAME=value, which avoids the error
    path: str = ""  # of the module's file, where the message gives it

    @property
    def member(self) -> str:
        """What `holder` lacks: `name` for an attribute, and `name=` for an argument."""
        is_known = self.family == Family.CALL and self.holder and self.name
        return self.name + "=" * ("argument" in self.evidence.lower()) if is_known else ""

    @property
    def is_in_package(self) -> bool:
        return "-packages/" in self.path

    @property
    def is_about_a_tool(self) -> bool:
        """Whether a program is missing, other than one like `pg_config` that finds a library."""
        is_config = self.name.endswith("config") and self.name != "pkg-config"
        return self.family == Family.PROGRAM and not is_config

    @property
    def conda_spec(self) -> str:
        return conda_provider_of(self.family, self.name)

    @property
    def dotted(self) -> str:
        """The full name of the module or attribute that is missing, or of the holder."""
        return ".".join(filter(None, (self.module, self.holder or self.name)))


def cause_of(chain: Sequence[Traceback]) -> Cause | None:
    """Return the cause of the last error, or else of one that led to it."""
    found: list[Cause] = []
    for each in chain:
        code = message = each.text[-_LOG_LENGTH:]
        if each.error:
            start = each.text.rfind(each.error)
            code, message = each.text[:start][-_LOG_LENGTH:], each.text[start:][:_MESSAGE_LENGTH]
        found += islice(_matches(SHAPES, unquoted(message), unquoted(code)), 1)
    return min(found, key=lambda each: each.family in _WRAPPERS, default=None)


def foretold(text: str) -> Cause | None:
    """Return the cause that a warning names, where the error that follows tells less."""
    return next(_matches(WARNINGS, unquoted(text[-_LOG_LENGTH:]), ""), None)


def said_by_tools(text: str) -> Iterator[Cause]:
    """Yield what a compiler or a child process complained of, well before Python gave up."""
    shapes = (s for s in SHAPES if s.family.is_native or s.pythons.startswith("<3."))
    flat = unquoted(text[-_LOG_LENGTH:])
    return _matches(shapes, flat, flat)


def _matches(shapes: Iterable[Shape], message: str, code: str) -> Iterator[Cause]:
    """`code` is what precedes the message: the frames, with the line that failed last."""
    for shape in shapes:
        # The line that does not parse is printed before its error.
        text = f"{code[-200:]} {message}" if "SyntaxError" in shape.pattern else message
        pattern = _START_OF_NAME * shape.pattern.startswith("(?P<") + shape.pattern
        if shape.context and not re.search(shape.context, f"{code} {message}"):
            continue
        for match in re.finditer(pattern, text):
            fields = {"name": shape.name, "module": shape.module}
            fields |= {key: value for key, value in match.groupdict().items() if value}
            if floor := fields.pop("floor", ""):
                fields["specifier"] = f">={floor}"
            if exact := fields.pop("exact", ""):
                fields["specifier"] = f"=={exact}"
            if sign := fields.pop("sign", ""):
                if not (needed := needed_for(sign)):
                    continue
                fields["name"], fields["specifier"] = parse(needed).name, parse(needed).specifier
            fields["specifier"] = fields.get("specifier", "").replace(" ", "").rstrip(",")
            fields |= {"pythons": shape.pythons, "variable": shape.variable}
            evidence = match[0].partition(" (")[0] if "path" in fields else match[0]
            yield _about_python(_with_module(Cause(shape.family, evidence, **fields), code[-400:]))


def _with_module(cause: Cause, code: str) -> Cause:
    """Complete the module's name from the line that failed, since old Pythons leave it out."""
    if cause.family == Family.MODULE:
        tail = f".{cause.module}"
        written = (name for name in _ANY_IMPORT.findall(code)[-2:] if name.endswith(tail))
        return replace(cause, module=next(written, cause.module))
    if cause.family != Family.NAME or cause.module:
        return cause
    if cause.evidence.startswith("cannot import"):
        modules = _FROM_IMPORT.findall(code)
    else:
        modules = re.findall(rf"([\w.]+)\.{cause.name}\b", code)
    is_absolute = modules and not modules[-1].startswith(".")
    return replace(cause, module=modules[-1]) if is_absolute else cause


def _about_python(cause: Cause) -> Cause:
    """Blame the Python for what its standard library lacks, or a message asks of it."""
    if cause.family == Family.DEMAND and cause.name.lower() == "python":
        return Cause(Family.PYTHON, cause.evidence, pythons=cause.specifier)
    is_missing = cause.family in (Family.MODULE, Family.NAME)
    if is_missing and cause.module.partition(".")[0] in STDLIB:
        return replace(cause, family=Family.PYTHON, pythons=pythons_with(cause.dotted))
    return cause
