"""What setup.py sees around it: the source tree's files, and one target's Python and OS."""

import ast
import io
import posixpath
import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from envpin.distributions.files import SourceTree, read_text
from envpin.distributions.setup_py.values import (
    UNKNOWN,
    Builtin,
    Namespace,
    Outside,
    Raised,
    VersionInfo,
    is_quick_pattern,
    is_unknown,
)
from envpin.distributions.syntax import parse
from envpin.model.target import Target

ROOT = "/source"

_PYTHON_FACTS: dict[str, Callable[[Target], object]] = {
    "sys.version_info": lambda t: VersionInfo((*t.python_info, 99, "final", 0)),
    "sys.version": lambda t: f"{t.full_python} (default)",
    "sys.hexversion": lambda t: t.python_info[0] << 24 | t.python_info[1] << 16 | 0x63F0,
    "platform.python_version": lambda t: Builtin(lambda: t.full_python),
    "platform.python_version_tuple": lambda t: Builtin(lambda: tuple(t.full_python.split("."))),
    "six.PY2": lambda t: t.minor == "2.7",
    "six.PY3": lambda t: t.minor != "2.7",
}
_PLATFORM_FACTS = {
    "sys.platform": "sys_platform",
    "os.name": "os_name",
    "platform.system": "platform_system",
    "platform.machine": "platform_machine",
}
_TYPES = {"str": str, "list": list, "tuple": tuple, "dict": dict, "int": int, "bool": bool}


def _unique(items: Any = ()) -> list[object]:
    return list(dict.fromkeys(items))


def _requirement_lines(lines: Any) -> list[str]:
    text = lines if isinstance(lines, str) else "\n".join(lines)
    return [line for raw in text.split("\n") if (line := raw.partition("#")[0].strip())]


def _version(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(".")))


def _regex(method: str, pattern: str, *arguments: Any, flags: int = 0) -> object:
    position = 1 if method == "sub" else 0
    if method not in ("sub", "split") and len(arguments) == 2:
        flags, arguments = arguments[1], arguments[:1]
    if (position and len(arguments[0]) > 50) or flags & re.DEBUG:
        return UNKNOWN
    if not is_quick_pattern(pattern, arguments[position], flags):
        return UNKNOWN
    return getattr(re.compile(pattern, flags), method)(*arguments)


_REGEX_METHODS = ("search", "match", "findall", "sub", "split")


def _compiled(pattern: str, flags: int = 0) -> Namespace:
    return Namespace({m: Builtin(partial(_regex, m, pattern, flags=flags)) for m in _REGEX_METHODS})


def _absolute(path: object) -> str:
    return posixpath.normpath(posixpath.join(ROOT, str(path)))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **_TYPES,
    **{f.__name__: f for f in (len, sorted, any, all, min, max, sum, float, repr, zip)},
    **{f"os.path.{n}": getattr(posixpath, n) for n in ("join", "dirname", "basename", "split")},
    **{f"os.path.{name}": _absolute for name in ("abspath", "realpath")},
    **{f"re.{method}": partial(_regex, method) for method in _REGEX_METHODS},
    **dict.fromkeys(("set", "frozenset"), _unique),
    **dict.fromkeys(("unicode", "textwrap.dedent"), str),
    **dict.fromkeys(("pathlib.Path", "pathlib.PurePath"), PurePosixPath),
    "os.path.normpath": posixpath.normpath,
    "enumerate": enumerate,
    "reversed": lambda items: list(items)[::-1],
    "range": lambda *bounds: list(range(*bounds)[:10_000]),
    "compile": lambda source, *_, **__: source,
    "collections.OrderedDict": dict,
    "itertools.chain": lambda *lists: [item for items in lists for item in items],
    "itertools.chain.from_iterable": lambda lists: [item for items in lists for item in items],
    "ast.literal_eval": lambda text: ast.literal_eval(text.strip()[:10_000]),
    "re.compile": _compiled,
    "os.getcwd": lambda: ROOT,
    "os.getenv": lambda _, default=None: default,
    "platform.python_implementation": lambda: "CPython",
    "pkg_resources.parse_requirements": _requirement_lines,
    "pkg_resources.parse_version": _version,
    "distutils.version.LooseVersion": _version,
    "distutils.version.StrictVersion": _version,
}
_CONSTANTS: dict[str, object] = {
    **{f"re.{n}": int(getattr(re, n)) for n in ("M", "MULTILINE", "S", "DOTALL", "I")},
    **dict.fromkeys(("os.sep", "os.path.sep"), "/"),
    **dict.fromkeys(("os.curdir", "os.path.curdir"), "."),
    **dict.fromkeys(("os.pardir", "os.path.pardir"), ".."),
    "os.linesep": "\n",
    # Scripts ask this to learn whether markers work, as they do in every build that envpin runs.
    "setuptools.__version__": "44.1.1",
    "sys.maxsize": 2**63 - 1,
    "sys.implementation.name": "cpython",
    "sys.builtin_module_names": ("sys",),
}


class TreeFiles:
    """The source tree, read and parsed once for all targets."""

    def __init__(self, tree: SourceTree) -> None:
        self.tree = tree
        self.paths = frozenset(tree.paths)
        self._texts: dict[str, str | None] = {}
        self._trees: dict[str, ast.Module | None] = {}

    def relative(self, path: object) -> str:
        return posixpath.relpath(_absolute(path), ROOT)

    def text(self, path: object) -> str | None:
        relative = self.relative(path)
        if relative not in self._texts and relative in self.paths:
            self._texts[relative] = read_text(self.tree, relative)
        return self._texts.get(relative)

    def are_in(self, tree: SourceTree) -> bool:
        """Tell whether a tree has these paths, and the same text in each file that was read."""
        texts = self._texts.items()
        return self.paths == set(tree.paths) and all(read_text(tree, p) == t for p, t in texts)

    def parsed(self, source: str) -> ast.Module | None:
        if source not in self._trees:
            self._trees[source] = parse(source)[0]
        return self._trees[source]

    def exists(self, path: object) -> bool:
        relative = self.relative(path)
        return relative in self.paths or any(p.startswith(f"{relative}/") for p in self.paths)

    def open(self, path: object, mode: str = "r", *_: object, **__: object) -> object:
        if set(mode) & set("wax"):
            return UNKNOWN
        text = self.text(path)
        if text is None and self.relative(path) not in self.paths:
            raise Raised("IOError", "OSError", "FileNotFoundError", "EnvironmentError")
        return UNKNOWN if text is None else io.StringIO(text)


class World:
    """A clean, isolated build on one target: no variables set, nothing else installed."""

    def __init__(self, files: TreeFiles, target: Target) -> None:
        self.files = files
        self.target = target
        self.asked_python = self.asked_platform = False
        self.search_path: list[object] = [ROOT]
        self._state: dict[str, object] = {
            "sys.path": self.search_path,
            "sys.argv": ["setup.py", "bdist_wheel"],
            "os.environ": {},
            "isinstance": Builtin(_is_instance),
            **dict.fromkeys(("open", "io.open", "codecs.open"), Builtin(files.open)),
            **{f"os.path.{n}": Builtin(files.exists) for n in ("exists", "isfile", "isdir")},
        }

    def lookup(self, name: str) -> object:
        if name in _PYTHON_FACTS:
            self.asked_python = True
            return _PYTHON_FACTS[name](self.target)
        if name in _PLATFORM_FACTS:
            self.asked_platform = True
            fact = self.target.marker_environment()[_PLATFORM_FACTS[name]]
            return Builtin(lambda: fact) if name.startswith("platform.") else fact
        if name in _FUNCTIONS:
            return Builtin(_FUNCTIONS[name], lenient=name == "dict")
        return self._state.get(name, _CONSTANTS.get(name, Outside(name)))

    def path_method(self, path: PurePosixPath, name: str) -> object:
        """Return the methods of `pathlib.Path` that touch the disk."""
        methods: dict[str, Callable[..., Any]] = {
            "open": partial(self.files.open, path),
            **dict.fromkeys(("read_text", "read_bytes"), lambda *_, **__: self._read(path)),
            **dict.fromkeys(("exists", "is_file", "is_dir"), lambda: self.files.exists(path)),
            **dict.fromkeys(("resolve", "absolute"), lambda: PurePosixPath(_absolute(path))),
        }
        return Builtin(methods[name]) if name in methods else None

    def _read(self, path: PurePosixPath) -> object:
        file = self.files.open(path)
        return file.read() if isinstance(file, io.StringIO) else UNKNOWN

    def module_file(self, module: str, folders: list[object] | None = None) -> str:
        """Return the source tree's file for a module, or an empty string."""
        for folder in (folders or self.search_path)[:20]:
            stem = posixpath.join(str(folder), *module.split("."))
            for file in (f"{stem}/__init__.py", f"{stem}.py"):
                if not is_unknown(folder) and self.files.relative(file) in self.files.paths:
                    return _absolute(file)
        return ""


def _is_instance(value: object, kinds: Any) -> bool:
    listed = kinds if isinstance(kinds, tuple) else (kinds,)
    return isinstance(value, tuple(kind.function for kind in listed))
