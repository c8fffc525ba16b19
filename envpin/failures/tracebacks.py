"""Reads tracebacks, as Python, pytest, unittest, IPython and rich print them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

HEADING = "Traceback (most recent call last)"
_MOST_LINKS = 10  # of a chain of errors

_FRAME = re.compile(
    r'File "(?P<quoted>[^"\n]{1,400})", line (?P<number>\d{1,9})'
    r"""|(?<![^\s"'`(\[])(?P<path>[^\s"'`(\[]{1,400}\.(?:py|pyx|pxi|pxd))"""
    r"""(?:(?:["'\u201d]?, line |:)(?P<line>\d{1,9})|(?= in [\w<]))"""
    r"|<ipython-input-|Cell In ?\[|Input In ?\[|File .?<(?:stdin|string)>"
)
_FUNCTION = re.compile(r"[,:]? in (?:init )?([\w.]+)")
# The line that a frame was running: IPython points at it, and the others print it next.
_POINTED_AT, _NEXT_LINE = re.compile(r"(?m)^ *-*> *\d+ +(\S.*)"), re.compile(r".*\n[ \t]+(\S.*)")
_FRAME_LENGTH = 2000
_PYTEST_LAST_FRAME = re.compile(r": \w+$", re.MULTILINE)  # which follows its error
_INSTALLED = re.compile(r".*(?:site|dist)-packages/(?:[^/]+\.egg/)?(.+)\.\w+")
_STANDARD = re.compile(
    r"^<frozen |(?:^|/)(?:lib(?:64)?/python\d[\d.]*|Lib"
    r"|(?i:python[\d-]+|\w*conda\d*|envs/[^/]+)/lib)/"
)
_COMPILED = (".pyx", ".pxi", ".pxd", "stringsource", "<stringsource>")

_ERRORS = (
    re.compile(r"(?<![\w.])(?P<error>(?:\w{1,60}\.){0,8}\w{0,60}(?:Error|Exception): .{0,200})"),
    # Below the last frame stands the error, even if its name does not sound like one.
    re.compile(r'(?m)^( *)  File ".*\n(?:\1    .*\n){0,20}\1(?P<error>[\w.]+(?:: .{0,200}|$))'),
    re.compile(r"(?m)^E {3,20}(?P<error>assert .{0,200}|[\w.]+(?:: .{0,200}|$))(?:\nE\b.*)*"),
)
_NO_ATTRIBUTE = re.compile(r"AttributeError: [Mm]odule ")
_CHAINED = re.compile(
    "During handling of the above exception, another exception occurred:"
    "|The above exception was the direct cause of the following exception:"
)
# What nbconvert and papermill print between their own frames and a cell's error.
_CELL_FAILED = re.compile(r'while executing the following cell:|Exception encountered at "In \[')
_END_OF_BOX = "\u256f"  # rich draws the frames in a box, and wraps the error below it
_WRAPPED_IN_BOX = re.compile(r" (?<=\S{20} )\u2502\n\u2502 (?=\S)")  # and a long path within it
_TEST_FAILED = re.compile(r"(?m)^(?:_+ [^_\s].* _+|={70}\n(?:ERROR|FAIL): .*)$")
_END_OF_TEST = re.compile(r"(?m)^(?:=+ .* =+$|-+ Captured |Std(?:out|err):$|-{70}\nRan \d)")


class Frame(NamedTuple):
    path: str
    line: int  # 0 where the layout does not give it
    module: str  # if it is a package's, and not the user's
    package: str = ""  # the distribution that has the module, where that is known
    code: str = ""  # the line itself, where the layout shows it


@dataclass(frozen=True)
class Traceback:
    text: str
    error: str = ""  # the last one, as in `TypeError: ...`
    frames: tuple[Frame, ...] = ()  # outermost first, without the standard library's
    raised_by: str = ""  # the module of the frame that is at fault, if it is a package's

    @property
    def modules(self) -> tuple[str, ...]:
        """The packages' modules that it passes through, innermost first."""
        return tuple(dict.fromkeys(each.module for each in reversed(self.frames) if each.module))


def failed_tests(text: str) -> list[str]:
    """Split a test runner's report into its failures. Any other text is one failure."""
    _, *reports = _TEST_FAILED.split(text)
    reports = [_END_OF_TEST.split(report, 1)[0] for report in reports]
    return [report for report in reports if HEADING in report or "\nE " in report] or [text]


def read_chain(text: str) -> list[Traceback]:
    """Return the last traceback of `cleaned` text, and then those that led to it."""
    boxes, corner, below = _CELL_FAILED.split(text)[-1].rpartition(_END_OF_BOX)
    text = (
        _WRAPPED_IN_BOX.sub("", boxes) + corner + (below.replace(" \n", " ") if corner else below)
    )
    chain = []
    for link in reversed(_CHAINED.split(text)[-_MOST_LINKS:]):
        before, *parts = link.split(HEADING)
        traceback = _read(HEADING + parts.pop() if parts else before)
        while parts and "CalledProcessError" in traceback.error:
            traceback = _read(HEADING + parts.pop())  # the child's own traceback says why
        chain.append(traceback)
        if parts:  # what precedes it has nothing to do with it
            break
    return chain


def _read(text: str) -> Traceback:
    errors = ((m.start("error"), m["error"]) for each in _ERRORS for m in each.finditer(text))
    start, error = max(errors, default=(len(text), ""))
    frames: list[Frame] = []
    raised_by = ""
    for match, following in pairwise([*_FRAME.finditer(text), None]):
        assert match
        if match.start() > start and frames and not _PYTEST_LAST_FRAME.match(text, match.end()):
            continue  # prose or warnings below the traceback
        path, named = match["quoted"] or match["path"] or "", _FUNCTION.match(text, match.end())
        function = named[1] if named else ""
        module = _module_of(path, function)
        if module or not (_STANDARD.search(path) or path.endswith(_COMPILED)):
            below = text[match.end() : following.start() if following else None][:_FRAME_LENGTH]
            shown = _POINTED_AT.search(below) or _NEXT_LINE.match(below)
            line = int(match["number"] or match["line"] or 0)
            frames.append(Frame(path, line, module, code=shown[1].strip() if shown else ""))
            # A module's `__getattr__` only refuses a name; the fault is with whoever asked.
            if not (function == "__getattr__" and _NO_ATTRIBUTE.match(error)):
                raised_by = module
    return Traceback(text, error.strip(), tuple(frames), raised_by)


def _module_of(path: str, function: str) -> str:
    if installed := _INSTALLED.fullmatch(path):
        return re.sub(r"/[_*]*init[_*]*$", "", installed[1]).replace("/", ".")
    if not path.endswith(_COMPILED) or "." not in function or function.startswith("View."):
        return ""
    # Cython gives a path that was relative to the build, and the function's name in full.
    stem = path.rpartition("/")[2].partition(".")[0]
    package, found, _ = function.partition(f".{stem}.")
    return f"{package}.{stem}" if found else function
