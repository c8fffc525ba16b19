"""Parses Python source, old or new, into a syntax tree with the original line numbers."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator
from functools import reduce
from itertools import islice

MAX_SOURCE = 2_000_000
MAX_TOKENS = 200_000  # the parser takes some 500 bytes for each, and only data has so many

PYTHON_3 = "3.4"  # the first that can be a target

_FILENAME = "<project source>"
warnings.filterwarnings("ignore", module=_FILENAME)  # old escapes are not our user's concern
_PARSING = threading.Lock()  # ast.parse is not thread-safe before Python 3.11.8

_STRING_OR_COMMENT = re.compile(
    r"""#.*|(?P<quote>'''|\"\"\")(?:\\[\s\S]|[^\\])*?(?:(?P=quote)|\\?\Z)"""
    r"""|'(?:\\[\s\S]|[^\\'\n])*+'?|"(?:\\[\s\S]|[^\\"\n])*+"?"""
)
_START = r"(^[ \t]*+|[:;][ \t]*+)"
_BRACKETS = r"[(\[{](?:[^()\[\]{}]|%s)*+[)\]}]"
_NESTED = reduce(lambda inner, _: _BRACKETS % inner, range(5), "(?!)")
_EXPRESSION = rf"(?:[^()\[\]{{}},;]|{_NESTED})++"  # up to a comma outside brackets
_TUPLE_PARAMETER = r"^([^()]*+\((?:[^()]*,)?\s*+)\(([\w\s,]*+)\)"
# Each pattern works on one logical line whose strings are masked as `"N"`.
_PYTHON2 = [
    (re.compile(pattern, re.DOTALL), replacement)
    for pattern, replacement in (
        (_START + r"print\b[ \t]*+(?:>>|(?=[\w\"\[{`\\-]))([^;]*)", r"\1print(\2)"),
        (_START + r"exec\b[ \t]*+(?=[\w\"])([^;]*?)(?: in ([^;]*))?(?=;|\Z)", r"\1exec(\2, \3)"),
        (r"^([ \t]*+except\b.*),\s*+(\w+)\s*+:", r"\1 as \2:"),
        (_START + rf"raise\s++({_EXPRESSION}),([^;]*)", r"\1raise (\2)(\3)"),
        (r"(?<![\w.])(0[xX][0-9a-fA-F]+|\d+)[lL]\b", r"\1"),
        (r"(?<![\w.])(?<![eE][-+])0+([1-7][0-7]*)(?![\w.])", r"0o\1"),
        (r"\b[uU][rR](?=\")", "r"),
        (r"`([^`]*)`", r"repr(\1)"),
        (r"<>", "!="),
        (rf"^[ \t]*+def \w+ *{_NESTED}", lambda m: _flattened(m[0])),
        (r"(\blambda\s*+)\(([\w, ]*)\)(?=\s*:)", r"\1\2"),
    )
]
_ASYNC_AS_NAME = re.compile(r"\basync\b(?!\s+(?:def|for|with)\b)")


def parse(source: str) -> tuple[ast.Module | None, bool]:
    """Return a source's tree or None, and whether it has syntax that only Python 2 has."""
    tree, until = parse_any(source)
    return tree, until == PYTHON_3


def parse_any(source: str) -> tuple[ast.Module | None, str]:
    """Return a source's tree or None, and the first Python that cannot parse it, if any."""
    if _is_too_large(source):
        return None, ""
    if tree := _parse(source):
        return tree, ""
    modern, python2 = _modernised(source)
    if not (tree := _parse(modern)):
        return None, ""
    # What else the rewriting mends, such as tabs mixed with spaces, only Python 2 allows.
    return tree, "3.7" if "async_" in modern and not python2 else PYTHON_3


def syntax_error(source: str) -> tuple[str, int]:
    """Say what is wrong with a source that `parse` refuses, and on which line (0 if on none)."""
    try:
        with _PARSING:
            ast.parse("" if _is_too_large(source) else _modernised(source)[0], _FILENAME)
    except SyntaxError as error:
        return error.msg, error.lineno or 0
    except (ValueError, RecursionError, MemoryError):
        pass
    return "it is too large, or nests too deeply", 0


def _is_too_large(source: str) -> bool:
    if not MAX_TOKENS < len(source) <= MAX_SOURCE:
        return len(source) > MAX_SOURCE
    tokens = re.finditer(rf"{_STRING_OR_COMMENT.pattern}|\w+|\S", source)
    return any(islice(tokens, MAX_TOKENS, None))


def _parse(source: str) -> ast.Module | None:
    try:
        with _PARSING:
            return ast.parse(source, _FILENAME)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _modernised(source: str) -> tuple[str, bool]:
    strings: list[str] = []

    def mask(match: re.Match[str]) -> str:
        if match[0].startswith("#"):
            return ""
        strings.append(re.sub(r"\\(?=[uUN])", "/", match[0]))  # plain text to Python 2
        return f'"{len(strings) - 1}"'

    lines, python2 = [], False
    for line in _logical_lines(_STRING_OR_COMMENT.sub(mask, source).expandtabs(8)):
        before = line
        for pattern, replacement in _PYTHON2 if len(line) < 5000 else ():
            line = pattern.sub(replacement, line)
        python2 |= line != before
        lines.append(_ASYNC_AS_NAME.sub("async_", line))
    return re.sub(r'"(\d+)"', lambda m: strings[int(m[1])], "\n".join(lines)), python2


def _flattened(heading: str) -> str:
    """Remove the brackets of Python 2's tuples among a function's parameters."""
    while (flatter := re.sub(_TUPLE_PARAMETER, r"\1\2", heading)) != heading:
        heading = flatter
    return heading


def _logical_lines(masked: str) -> Iterator[str]:
    pending, depth = [], 0
    for line in masked.split("\n"):
        pending.append(line)
        depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
        if depth <= 0 and not line.endswith("\\"):
            yield "\n".join(pending)
            pending, depth = [], 0
    yield "\n".join(pending)


def caught_by(handler: ast.ExceptHandler) -> set[str]:
    """Return the names of the exceptions in an `except` clause."""
    if handler.type is None:
        return {"BaseException"}
    nodes = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return {getattr(node, "id", None) or getattr(node, "attr", "?") for node in nodes}


def gives_up(handler: ast.ExceptHandler) -> bool:
    """Tell whether an `except` clause ends by raising or exiting."""
    match handler.body[-1]:
        case ast.Raise() | ast.Expr(ast.Call(ast.Name("exit") | ast.Attribute(attr="exit"))):
            return True
    return False
