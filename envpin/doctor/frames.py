"""The frames and the error of a traceback, in any of the layouts that Python tools print."""

from __future__ import annotations

import re
from dataclasses import dataclass

_FRAME = re.compile(
    r"""(?<![^\s"'`(\[])(?P<path>[^\s"'`(\[]{1,400}\.(?:py|pyx|pxi))"""
    r"""(?:["'\u201d]?, line \d|:\d| in [\w<])"""
    r"|<ipython-input-|Cell In ?\[|Input In ?\[|File .?<(?:stdin|string)>"
)
_INSTALLED = re.compile(r".*(?:site|dist)-packages/(?:[^/]+\.egg/)?(.+)\.\w+")
_STANDARD = re.compile(r"(?:^|/)(?:lib(?:64)?/python\d[\d.]*|[Pp]ython[\d-]+/[Ll]ib|[Ll]ib)/")
_ERROR = re.compile(r"(?<![\w.])((?:\w{1,60}\.){0,8}\w{0,60}(?:Error|Exception)): ([^\n]{0,200})")
# Below the last frame stands the error, even if its name does not sound like one.
_BELOW_FRAMES = re.compile(r'(?m)^( *)  File ".*\n(?:\1    .*\n)*\1([\w.]+(?:: .{0,200}|$))')
_NO_ATTRIBUTE = re.compile(r"AttributeError: [Mm]odule ")
_IN_GETATTR = re.compile(r"\d*,? in __getattr__")
TRACEBACK = "Traceback (most recent call last)"
_CHAINED = ("the following exception:", "another exception occurred:")
_CHILD_FAILED = "CalledProcessError"
# What nbconvert and papermill print between their own frames and a cell's error.
_CELL_FAILED = re.compile(r'while executing the following cell:|Exception encountered at "In \[')


@dataclass(frozen=True)
class Traceback:
    error: str = ""  # the last one, as in `TypeError: ...`
    modules: tuple[str, ...] = ()  # the installed modules on the way, innermost first
    raised_by: str = ""  # the module of the last frame outside the standard library, if installed
    has_frames: bool = False


def read_traceback(text: str) -> Traceback:
    """`text` must be `cleaned`."""
    modules: list[str] = []
    raised_by, has_frames = "", False
    errors = [(match.start(), match[0]) for match in _ERROR.finditer(text)]
    errors += [(match.start(2), match[2]) for match in _BELOW_FRAMES.finditer(text)]
    start, error = max(errors, default=(len(text), ""))
    for frame in _FRAME.finditer(text):
        if frame.start() > start and has_frames:
            break  # prose or warnings below the traceback
        path, has_frames = frame["path"] or "", True
        if installed := _INSTALLED.fullmatch(path):
            modules.append(re.sub(r"/[_*]*init[_*]*$", "", installed[1]).replace("/", "."))
            # A module's `__getattr__` only refuses a name; the fault is with whoever asked.
            if not (_NO_ATTRIBUTE.match(error) and _IN_GETATTR.match(text, frame.end())):
                raised_by = modules[-1]
        elif not (_STANDARD.search(path) or path.endswith((".pyx", ".pxi"))):
            raised_by = ""
    return Traceback(
        error.strip(),
        tuple(dict.fromkeys(reversed(modules))),
        raised_by,
        has_frames,
    )


def last_chain(text: str) -> list[str]:
    """The last traceback, then those that led to it. All the text if it has none."""
    before, *parts = _CELL_FAILED.split(text)[-1].split(TRACEBACK)
    tracebacks = [TRACEBACK + part for part in parts] or [before]
    while tracebacks[1:] and _CHILD_FAILED in read_traceback(tracebacks[-1]).error:
        tracebacks.pop()  # the child's own traceback says why
    chain = [tracebacks.pop()]
    while tracebacks and tracebacks[-1].rstrip().endswith(_CHAINED):
        chain.append(tracebacks.pop().rstrip().rpartition("\n")[0])
    return chain
