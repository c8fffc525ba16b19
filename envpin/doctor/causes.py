"""Classifies an error by its shape, and takes from its message what it is about."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from envpin.doctor.frames import last_chain, read_traceback
from envpin.knowledge.error_shapes import SHAPES, Family, Shape, conda_provider_of, unquoted
from envpin.knowledge.stdlib import STDLIB
from envpin.knowledge.stdlib_names import pythons_with

_MESSAGE_LENGTH = 2000
_LOG_LENGTH = 200_000  # of the end of a log that has no traceback
# Such an error often wraps the one that says which module or program is missing.
_WRAPPERS = (Family.DEMAND, Family.DATA)
_FROM_IMPORT = re.compile(r"\bfrom ([\w.]+) import ")
_ANY_IMPORT = re.compile(r"\b(?:from|import) (\w[\w.]*)")
_IN_BUILD = re.compile(
    r"setup\.py (?:egg_info|bdist_wheel|install)|build_meta\.py|pip-(?:install|build|req-build)-"
    "|Getting requirements to build|Preparing metadata|Failed building wheel"
)


@dataclass(frozen=True)
class Cause:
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
    def is_in_package(self) -> bool:
        return "-packages/" in self.path

    @property
    def is_about_a_tool(self) -> bool:
        """Not about a library, nor about a program such as `pg_config` that describes one."""
        is_config = self.name.endswith("config") and self.name != "pkg-config"
        return self.family == Family.PROGRAM and not is_config

    @property
    def conda_spec(self) -> str:
        return conda_provider_of(self.family, self.name)

    @property
    def dotted(self) -> str:
        """What a missing module or name is called in full."""
        return ".".join(filter(None, (self.module, self.name)))


def cause_of(text: str) -> Cause | None:
    """That of the last error, or else of one that led to it. `text` must be `cleaned`."""
    found = []
    for traceback in last_chain(text):
        if error := read_traceback(traceback).error:
            start = traceback.rfind(error)
            code, message = traceback[:start], traceback[start:][:_MESSAGE_LENGTH]
        else:
            code = message = traceback[-_LOG_LENGTH:]
        found.append(_first_match(SHAPES, unquoted(message), unquoted(code)))
    if not any(found):
        # A compiler or a child process gives its reason well before Python gives up on it.
        flat = unquoted(text[-_LOG_LENGTH:])
        found = [_first_match(filter(_is_said_by_tools, SHAPES), flat, flat)]
    return min(filter(None, found), key=lambda each: each.family in _WRAPPERS, default=None)


def is_build_log(text: str) -> bool:
    return bool(_IN_BUILD.search(text))


def _is_said_by_tools(shape: Shape) -> bool:
    is_about_python = shape.family == Family.PYTHON and shape.pythons.startswith("<3.")
    return shape.family.is_native or is_about_python


def _first_match(shapes: Iterable[Shape], message: str, code: str) -> Cause | None:
    """`code` is what precedes the message: the frames, with the line that failed last."""
    for shape in shapes:
        # The line that does not parse is printed before its error.
        text = f"{code[-200:]} {message}" if "SyntaxError" in shape.pattern else message
        match = re.search(shape.pattern, text)
        if match and re.search(shape.context, f"{code} {message}"):
            fields = {"name": shape.name, **{k: v for k, v in match.groupdict().items() if v}}
            if floor := fields.pop("floor", ""):
                fields["specifier"] = f">={floor}"
            fields["specifier"] = fields.get("specifier", "").replace(" ", "").rstrip(",")
            fields |= {"pythons": shape.pythons, "variable": shape.variable}
            cause = Cause(
                shape.family,
                match[0].partition(" (")[0] if "path" in fields else match[0],
                **fields,
            )
            return _about_python(_with_module(cause, code[-400:]))
    return None


def _with_module(cause: Cause, code: str) -> Cause:
    """Old Pythons leave the module, or the start of its name, to the line that failed."""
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
    """What the standard library lacks, or a message asks of Python, is the Python's fault."""
    if cause.family == Family.DEMAND and cause.name.lower() == "python":
        return Cause(Family.PYTHON, cause.evidence, pythons=cause.specifier)
    is_missing = cause.family in (Family.MODULE, Family.NAME)
    if is_missing and cause.module.partition(".")[0] in STDLIB:
        return replace(cause, family=Family.PYTHON, pythons=pythons_with(cause.dotted))
    return cause
