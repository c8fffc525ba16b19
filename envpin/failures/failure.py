"""The one reader of a failed test or build: its error, its cause, and who took part."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from envpin.base.secrets import redacted
from envpin.distributions.modules import module_of
from envpin.failures.causes import Cause, cause_of, foretold, said_by_tools
from envpin.failures.logs import excerpt
from envpin.failures.summaries import tests_passed
from envpin.failures.text import cleaned, without_warnings
from envpin.failures.tracebacks import (
    HEADING,
    Frame,
    Traceback,
    failed_tests,
    read_chain,
)
from envpin.knowledge.error_shapes import Family, unquoted
from envpin.model.lock import Package
from envpin.model.names import normalise
from envpin.model.words import shortened
from envpin.releases.providers import likely_distribution

_MOST_TESTS = 20  # failed ones, among which one with a known cause is looked for
_CAPTURED = 200  # characters of an error's line, by the reader of tracebacks
_MOST_FILES = 3000  # of a package, in which a class or a function is looked for
_WORD = re.compile(r"[A-Za-z_][\w-]*(?:\.\w+)*")
_CALLED = re.compile(r"([A-Za-z_]\w*(?:\.\w+)*)\(")
_FOLDERS = re.compile(r"(?<![\w/.])(?:[A-Za-z]:)?/(?:[^\s/'\"()]+/)+|\w+://\S*/| \([^()]*/[^()]*\)")
_VARYING = re.compile(r"0x[0-9a-f]+|\d+")
_EXCEPTION = re.compile(r"(?:\w+\.)*[A-Z]\w*(?:Error|Exception|Warning|Exit|Interrupt)(?=:|$)")
_STAR_IMPORT = re.compile(r"^from \S+ import \*", re.MULTILINE)
_UNPARSED = ("SyntaxError", "IndentationError", "TabError")
_ABOUT_DATA = ("KeyError", "IndexError", "ZeroDivisionError")


@dataclass(frozen=True)
class LogContext:
    """What is known about where a log was made. For a pasted one, that is nothing."""

    packages: Sequence[Package] = ()
    files: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of each distribution
    environment: Path | None = None
    folder: Path | None = None  # that the test ran in
    sdist: str = ""  # that was being built
    ending: str = "an error"  # how the process ended, for a log that does not say


@dataclass(frozen=True)
class Failure:
    log: str
    traceback: Traceback  # the one that tells of the failure
    error: str  # one short line to show. It may quote a secret, so it is never stored.
    summary: str  # the error without any of the test's data, which a lock or a rule may hold
    signature: str  # the same for two failures with one cause
    cause: Cause | None = None  # None: the error is of no known family
    packages: tuple[str, ...] = ()  # the distributions in the traceback, innermost first
    named: tuple[str, ...] = ()  # those that the error speaks of
    owner: str = ""  # the one that has the cause's module, or should have
    raiser: str = ""  # the one that raised the error; empty if the user's code did
    sdist: str = ""  # the one whose build failed
    frames: tuple[Frame, ...] = ()  # the user's and the packages', outermost first
    tests_passed: int = 0
    is_undefined_name: bool = False  # in the user's code, and no `import *` may have brought it
    timed_out: bool = False
    # Where the cause's holder is defined: each a distribution, and a dotted name.
    definitions: tuple[tuple[str, str], ...] = ()

    @property
    def family(self) -> Family | None:
        return self.cause.family if self.cause else None

    @property
    def own_frames(self) -> list[Frame]:
        return [frame for frame in self.frames if not frame.module]

    @property
    def caller(self) -> Frame | None:
        """The frame that used what is missing. Those after it only passed the call on."""
        words = (self.cause.name, self.cause.holder.rpartition(".")[2]) if self.cause else ()
        telling = (f for f in self.frames if any(word and word in f.code for word in words))
        return [*self.frames[-1:], *telling][-1] if self.frames else None

    @property
    def holders(self) -> list[str]:
        """The names by which the caller may know the class or function at fault."""
        holder, caller = self.cause.holder if self.cause else "", self.caller
        outer, _, method = holder.removesuffix(".__init__").partition(".")
        called = _CALLED.findall(caller.code) if caller else []
        # Before Python 3.10, an error calls every constructor `__init__`.
        written = [each for each in called if outer in ("__init__", each.rpartition(".")[2])]
        # It may be called by an alias that its module gives it.
        written += [f"{each.rpartition('.')[0]}.{outer}" for each in called if "." in each]
        return [".".join(filter(None, (each, method))) for each in (*written, outer)]

    @property
    def is_beyond_packages(self) -> bool:
        """Whether it is plain that no guess at other releases will help."""
        is_surroundings = self.family is not None and self.family.is_beyond_packages
        return is_surroundings or self.timed_out or self.is_undefined_name

    @property
    def is_probably_own(self) -> bool:
        """Whether the fault is more likely in the user's code than in the environment."""
        if self.sdist or self.family not in (None, Family.CALL, Family.NAME, Family.PYTHON):
            return False
        if self.cause:
            return not (self.named or self.packages)
        return not self.raiser or self.error.startswith(_ABOUT_DATA)

    @property
    def may_be_drift(self) -> bool:
        """Whether releases that the error does not point to could be its cause."""
        if self.family == Family.MODULE:
            return bool(self.packages or self.owner)
        drifting = (None, Family.CALL, Family.ABI, Family.NAME, Family.DEMAND)
        return self.family in drifting and not self.is_undefined_name

    @property
    def may_be_chance(self) -> bool:
        """Whether a flaky test often fails in this way."""
        if self.timed_out or self.family in (Family.NETWORK, Family.MACHINE):
            return True
        return not (self.sdist or self.cause or self.named or self.error.startswith("TypeError"))


def read_failure(log: str, context: LogContext | None = None) -> Failure:
    """Read a log. Of several failed tests, the first whose cause is known counts."""
    context = context or LogContext()
    owners, text = _Owners(context), without_warnings(cleaned(log))
    chains = [read_chain(report) for report in failed_tests(text)[:_MOST_TESTS]]
    causes = ((chain, cause) for chain in chains if (cause := cause_of(chain)))
    chain, cause = next(causes, None) or (chains[0], next(said_by_tools(text), None))
    if cause and context.sdist and cause.family == Family.DATA:
        cause = None  # a build has no data of the user's
    if not cause or cause.family in (Family.CALL, Family.NAME, Family.ABI):
        cause = (chain[0].error and foretold(cleaned(log))) or cause

    traceback = chain[0]
    errors = [_error_of(each, context.ending) for each in chain]
    error, frames = errors[0][0], () if context.sdist else _frames(traceback, context, owners)
    code = _code_at(frames[-1], context) if frames else ""
    named = owners.of_each(word for _, message in errors for word in _WORD.findall(message))
    # A warning or a log line is no sign that the failure has changed, but its place is.
    what = [_VARYING.sub("#", line) for line, _ in errors] if traceback.error else named
    raised_by = traceback.raised_by if traceback.error or HEADING in traceback.text else ""
    lines = [frame.line for frame in frames if not frame.module]
    signature = ascii((context.sdist, what or context.ending, raised_by, lines))
    if cause:
        cause = _with_alias_resolved(cause, code)
    packages = owners.of_each(module for each in reversed(chain) for module in each.modules)
    owner = owners.of(cause.module) if cause else ""
    if cause and cause.family.is_native and cause.name not in error:  # a tool said it further up
        error, signature = _one_line(cause.evidence), signature + cause.name
    if frames and error.startswith(_UNPARSED):  # the last file has not begun to run
        frames = (*frames[:-1], frames[-1]._replace(line=0))
    is_own_name = error.startswith("NameError") and frames and not (cause or frames[-1].module)
    raiser, own_file = owners.of(raised_by), frames[-1].path.rpartition("/")[2] if frames else ""
    failure = Failure(
        log,
        traceback,
        error,
        _summary(error, cause, raiser or own_file, context.ending),
        signature,
        cause,
        packages,
        tuple(dict.fromkeys(filter(None, (owner, *named)))),
        owner,
        raiser,
        context.sdist,
        frames,
        tests_passed(text),
        is_undefined_name=bool(is_own_name) and not _STAR_IMPORT.search(code),
    )
    return _with_definitions(failure, owners) if cause and cause.holder else failure


def _with_definitions(failure: Failure, owners: _Owners) -> Failure:
    """Find the class or function at fault, which may have no frame, among the installed files."""
    assert failure.cause
    if failure.cause.module:
        return replace(failure, definitions=((failure.owner, failure.cause.dotted),))
    holder, found = failure.cause.holder, list[tuple[str, str]]()
    unnamed = (each.rpartition(".")[2] for each in failure.holders)
    for symbol in dict.fromkeys(unnamed) if holder == "__init__" else [holder]:
        modules = owners.defining(symbol.partition(".")[0], failure.packages[:2])
        found += [(name, f"{module}.{symbol}") for name, module in modules]
    in_line = owners.of_each(_WORD.findall(failure.caller.code if failure.caller else ""))
    named = (*failure.named, *([name for name, _ in found] or in_line))
    return replace(failure, named=tuple(dict.fromkeys(named)), definitions=tuple(found))


class _Owners:
    """Tells which of an environment's distributions has a module."""

    def __init__(self, context: LogContext) -> None:
        self._packages, self._files = context.packages, context.files
        self._names = {package.name for package in context.packages}
        self._modules = {
            module: name
            for name, paths in context.files.items()
            for path in paths
            if (module := _module_at(path))
        }

    def of(self, module: str) -> str:
        if not (module and self._names):
            return ""
        parts = module.split(".")
        for length in range(len(parts), 0, -1):
            if owner := self._modules.get(".".join(parts[:length])):
                return owner
        guesses = (normalise(module), likely_distribution(module, self._names))
        return next((name for name in guesses if name in self._names), "")

    def of_each(self, modules: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(self.of, modules))))

    def defining(self, symbol: str, users: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Yield each distribution within the users' reach that defines it, with the module."""
        pattern = re.compile(rf"^(?:class|def) {symbol}\b".encode(), re.MULTILINE)
        for package in self._packages:
            if set(users) & {package.name, *package.via} if users else package.asked:
                paths = [Path(p) for p in self._files.get(package.name, ()) if p.endswith(".py")]
                files = filter(Path.is_file, paths[:_MOST_FILES])
                if found := next((f for f in files if pattern.search(f.read_bytes())), None):
                    yield package.name, _module_at(found.as_posix())


def _module_at(path: str) -> str:
    return module_of(path.replace("\\", "/").rpartition("site-packages/")[2]) or ""


def _error_of(traceback: Traceback, ending: str) -> tuple[str, str]:
    """Return the error as one line, and its whole message. A log with no traceback has one too."""
    text, error = traceback.text, traceback.error
    if not error:
        lines = excerpt(text).splitlines() if text.strip() else [ending]
        error = next((line for line in lines if "error" in line.lower()), lines[-1])
    message = text[max(text.rfind(error), 0) :][:1500]
    if error.endswith(":"):  # a heading
        error = " ".join(message.splitlines()[:2])
    elif len(error) > _CAPTURED and message.startswith(error):
        error = message.splitlines()[0]
    return _one_line(error) or ending, _FOLDERS.sub("", message)


def _one_line(error: str) -> str:
    printable = filter(str.isprintable, _FOLDERS.sub("", redacted(error)))
    return shortened("".join(printable).strip(), 240)


def _summary(error: str, cause: Cause | None, where: str, ending: str) -> str:
    """Describe an error by its type and its known wording. Any other text may quote a secret."""
    kind = match[0] if (match := _EXCEPTION.match(error)) else ""
    if cause and cause.family not in (Family.DATA, Family.USAGE):
        known = cause.evidence if kind in cause.evidence else f"{kind}: {cause.evidence}"
        return error if unquoted(error) == known else _one_line(known)
    return f"{kind} in {where}" if kind and where else kind or ending


def _frames(traceback: Traceback, context: LogContext, owners: _Owners) -> tuple[Frame, ...]:
    """Return the frames, less those of the environment's launchers, which are not the user's."""
    inside = f"{context.environment.as_posix()}/" if context.environment else "\0"
    frames = (each for each in traceback.frames if each.module or inside not in each.path)
    return tuple(each._replace(package=owners.of(each.module)) for each in frames)


def _code_at(frame: Frame, context: LogContext) -> str:
    try:
        path = context.folder / frame.path if context.folder else None
        return path.read_text(errors="replace") if path and path.is_file() else ""
    except (OSError, ValueError):
        return ""


def _with_alias_resolved(cause: Cause, code: str) -> Cause:
    """Name the module in full where Python 2 gives only its alias, such as `np` for numpy."""
    if not (cause.module and cause.evidence.startswith("module object")):
        return cause
    alias, dot, rest = cause.module.partition(".")
    if found := re.search(rf"(?m)^\s*import ([\w.]+) as {alias}\b", code):
        return replace(cause, module=found[1] + dot + rest)
    if found := re.search(rf"(?m)^\s*from (\w[\w.]*) import .*?(?:(\w+) as )?\b{alias}\b", code):
        return replace(cause, module=f"{found[1]}.{found[2] or alias}{dot}{rest}")
    return cause
