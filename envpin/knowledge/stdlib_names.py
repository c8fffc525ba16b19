"""Names in the standard library that some Pythons lack. Whole modules are in stdlib.py."""

from __future__ import annotations

from pathlib import Path

from envpin.knowledge.stdlib import module_span

_ABSTRACT = """Awaitable Callable Collection Container Coroutine Generator Hashable ItemsView
    Iterable Iterator KeysView Mapping MappingView MutableMapping MutableSequence MutableSet
    Reversible Sequence Set Sized ValuesView"""

# 3.4 stands for 3.0 too. tests/knowledge/test_stdlib_names.py asks each installed Python.
_REMOVED = {
    "3.4": {
        "itertools": "ifilter ifilterfalse imap izip izip_longest",
        "os": "getcwdu popen2 popen3 popen4",
        "string": "atof atoi join letters lowercase maketrans split strip uppercase",
        "sys": "maxint setdefaultencoding",
        "types": "BooleanType DictType FloatType IntType ListType StringType StringTypes TupleType",
        "urllib": "FancyURLopener quote quote_plus unquote unquote_plus urlencode urlopen"
        " urlretrieve",
    },
    "3.5": {"html.parser": "HTMLParseError"},
    "3.7": {"os": "errno", "re": "_pattern_type"},
    "3.8": {
        "cgi": "escape parse_qs parse_qsl",
        "platform": "dist linux_distribution",
        "time": "clock",
    },
    "3.9": {"base64": "decodestring encodestring", "fractions": "gcd"},
    "3.10": {"collections": _ABSTRACT},
    "3.11": {"asyncio": "coroutine", "inspect": "ArgSpec formatargspec getargspec"},
    "3.12": {
        "configparser": "SafeConfigParser",
        "pkgutil": "ImpImporter ImpLoader",
        "ssl": "match_hostname wrap_socket",
    },
    "3.13": {"locale": "resetlocale", "unittest": "findTestCases getTestCaseNames makeSuite"},
    "3.14": {
        "ast": "Bytes NameConstant Num Str",
        "asyncio": "SafeChildWatcher get_child_watcher set_child_watcher",
        "pkgutil": "find_loader get_loader",
        "urllib.request": "FancyURLopener URLopener",
    },
}
_ADDED = {
    "3.4": {
        "collections": "ChainMap UserDict UserList abc",
        "functools": "lru_cache singledispatch",
        "itertools": "accumulate filterfalse zip_longest",
        "urllib": "error parse request",
        "unittest": "mock",
    },
    "3.8": {"importlib": "metadata"},
}


def _by_name(table: dict[str, dict[str, str]]) -> dict[str, str]:
    return {
        f"{module}.{name}": python
        for python, modules in table.items()
        for module, names in modules.items()
        for name in names.split()
    }


def _measured() -> dict[str, str]:
    text = Path(__file__).with_name("stdlib_added.txt").read_text(encoding="utf-8")
    rows = (line.split() for line in text.splitlines() if not line.startswith("#"))
    return {f"{module}.{name}": python for python, module, *names in rows for name in names}


UNTIL, SINCE = _by_name(_REMOVED), _measured() | _by_name(_ADDED)


def removed_in(dotted: str) -> tuple[str, str]:
    """Return the first Python that lacks this name, and the part that went, or empty strings."""
    return _find(dotted, UNTIL, module_span(dotted.partition(".")[0])[1])


def added_in(dotted: str) -> tuple[str, str]:
    """Return the first Python that has this name, and the part that came; or empty strings."""
    return _find(dotted, SINCE, module_span(dotted.partition(".")[0])[0])


def pythons_with(dotted: str) -> str:
    """Return a specifier for the Pythons that have this name, if not all are known to."""
    since, until = added_in(dotted)[0], removed_in(dotted)[0]
    clauses = (since and f">={since}", until and f"<{until}")
    return ",".join(filter(None, clauses)).replace("3.4", "3")


def _find(dotted: str, names: dict[str, str], of_module: str) -> tuple[str, str]:
    parts = dotted.split(".")
    for name in (".".join(parts[:3]), ".".join(parts[:2])):
        if name in names:
            return names[name], name
    return (of_module, parts[0]) if of_module else ("", "")
