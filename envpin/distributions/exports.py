"""Whether a release has a dotted name, judged from its files without running them."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from envpin.distributions.bindings import Bindings, bindings_of
from envpin.distributions.modules import installed_path, module_of
from envpin.distributions.signatures import definition_in, members_of
from envpin.distributions.syntax import parse
from envpin.knowledge.frameworks import MOVED_PACKAGES

_MOST_REEXPORTS = 4
_DEFINED = re.compile(r"^(?:def|class|cdef class) +(\w+)", re.MULTILINE)
_OPEN_ENDED = re.compile(r"^\s*include |import \*|__getattr__|globals\(|setattr\(", re.MULTILINE)


class Exports:
    """One release. Compiled modules and most `__getattr__` make a name unknown, never missing."""

    def __init__(
        self,
        paths: Iterable[str],
        read: Callable[[str], bytes | None],
        *,
        is_complete: bool = True,
        python2: bool = True,
        read_ahead: Callable[[str], None] = lambda path: None,
    ) -> None:
        """Index a release's files. `is_complete` is false if a build will add modules.

        `python2` is false if it will surely run on Python 3.
        """
        self._python2 = python2
        self._read, self._read_ahead, self._is_complete = read, read_ahead, is_complete
        self._expected: set[str] = set()
        self._paths: dict[str, str] = {}
        paths = list(paths)
        self._descriptions = {path for path in paths if path.endswith((".pyi", ".pyx"))}
        for path in sorted(paths, key=lambda path: ("/__init__." in path, path[-3:] != ".py")):
            if module := module_of(installed_path(path)):
                self._paths[module] = path
        for real, shown in MOVED_PACKAGES.items():
            for module in [each for each in self._paths if each.startswith(real)]:
                self._paths.setdefault(shown + module.removeprefix(real), self._paths[module])
        self._packages = {name[:at] for name in self._paths for at in _dots(name)}
        self._modules: dict[str, Bindings] = {}

    def has_module(self, module: str) -> bool:
        return module in self._paths or module in self._packages

    def paths_named(self, name: str) -> set[str]:
        """Return the modules of this name in any folder, which a change to sys.path would find."""
        return {path for module, path in self._paths.items() if module.endswith(f".{name}")}

    def path_of(self, module: str) -> str:
        """Return a module's file, or an empty string for a bare folder or a missing module."""
        return self._paths.get(module, "")

    def source_of(self, module: str) -> str | None:
        path = self.path_of(module)
        raw = self._read(path) if path.endswith(".py") else None
        return None if raw is None else raw.decode("utf-8-sig", errors="replace")

    def needs_of(self, module: str) -> list[str]:
        """Return the dotted names that a module always imports, except relative ones."""
        return self._module(module).needs

    def expect(self, modules: Iterable[str]) -> None:
        """Start fetching modules that are about to be read, since each is a request to wait for."""
        for path in map(self.path_of, modules):
            if path.endswith(".py") and path not in self._expected:
                self._expected.add(path)
                self._read_ahead(path)

    def expect_names(self, names: Iterable[str]) -> None:
        """Start fetching the modules that must be read to judge these names."""
        self.expect(name[:at] for name in names if not self.has_module(name) for at in _dots(name))

    def has(self, dotted: str, *, wholly: bool = False) -> bool | None:
        """Tell whether the release has a dotted name, or return None if that is unknown.

        What follows a class or any other object is taken on trust, unless `wholly` is set.
        """
        if self.missing_part(dotted):
            return False
        if dotted.endswith("=)"):
            return self._takes(dotted)
        *_, (prefix, answers) = self._steps(dotted)
        return True if any(answers) and (prefix == dotted or not wholly) else None

    def missing_part(self, dotted: str, modules: int = 1) -> str:
        """Return `dotted` up to its first part that is surely missing, or an empty string.

        Its first `modules` parts are imported as modules, so a function of that name will not do.
        """
        called, is_keyword, _ = dotted.partition(".(")
        for prefix, answers in self._steps(called, modules):
            if not any(True for _ in answers):
                return prefix
        return dotted if is_keyword and self._takes(dotted) is False else ""

    def _takes(self, dotted: str) -> bool | None:
        """Tell whether `a.f` takes the keyword of `a.f.(keyword=)`, if its text shows that."""
        called, _, keyword = dotted.rpartition(".")
        module, _, name = self.origin_of(called).rpartition(".")
        keywords = self._module(module).keywords.get(name) if self.path_of(module) else None
        return None if keywords is None else keyword[1:-2] in keywords

    def origin_of(self, dotted: str) -> str:
        """Follow imports to a name's definition, or to where they leave this release."""
        for _ in range(_MOST_REEXPORTS):
            module, (name, *rest) = self._split(dotted)
            found = self._module(module) if module else Bindings()
            starred = (f"{star}.{name}" for star in found.stars if self.has(f"{star}.{name}"))
            if not (origin := found.names[name] if name in found.names else next(starred, "")):
                break
            dotted = ".".join([origin, *rest])
        return dotted

    def declares(self, dotted: str, member: str, depth: int = _MOST_REEXPORTS) -> bool:
        """Tell whether a function, a method or a class has the keyword `member=` or `member`."""
        module, (name, *rest) = self._split(self.origin_of(dotted))
        tree = parse(self.source_of(module) or "")[0]
        if not (outer := tree and definition_in(tree, name)):
            return False
        node = definition_in(outer, rest[0]) if rest else outer
        if node and member in members_of(node):
            return True
        bases = map(ast.unparse, outer.bases) if isinstance(outer, ast.ClassDef) and depth else ()
        return any(self.declares(".".join([module, b, *rest]), member, depth - 1) for b in bases)

    def _split(self, dotted: str) -> tuple[str, list[str]]:
        """Return the innermost module that a dotted name lies in, and the parts that follow."""
        end = max((at for at in _dots(dotted) if self.path_of(dotted[:at])), default=0)
        return dotted[:end], dotted[end:].removeprefix(".").split(".")

    def _steps(self, dotted: str, modules: int = 1) -> Iterator[tuple[str, Iterator[bool]]]:
        """Yield each prefix that can be judged, with True for each sighting, False for a doubt."""
        parts, module = dotted.split("."), ""
        for depth, part in enumerate(parts, 1):
            prefix, below = ".".join(parts[:depth]), f"{module}.{part}".lstrip(".")
            may_be_rebound = modules < depth < len(parts)
            if self.has_module(below) and not (may_be_rebound and self._rebinds(module, part)):
                yield prefix, iter([True])
                module = below
                continue
            doubt = [] if self._is_complete else [False]
            if not module:
                yield prefix, iter(doubt)
            elif depth <= modules:
                yield prefix, iter([False] if self._may_add_modules(module) else doubt)
            else:
                yield prefix, chain(self._sightings(module, part, set()), doubt)
                if self.has_module(origin := self._module(module).names.get(part, "")):
                    module = origin
                    continue
            return

    def _rebinds(self, package: str, name: str) -> bool:
        """Tell whether a package gives a submodule's name to something else, as to a function."""
        found, below = self._module(package), f"{package}.{name}"
        if name in found.names:
            return found.names[name] != below
        return bool(found.stars) and name in self._module(below).names

    def _may_add_modules(self, module: str) -> bool:
        outer = (self._module(module[:at]) for at in (len(module), *_dots(module)))
        return self._module(module).extends_path or any(each.makes_modules for each in outer)

    def _sightings(self, module: str, name: str, seen: set[str]) -> Iterator[bool]:
        seen.add(module)
        found = self._module(module)
        if name in found.names or self.has_module(f"{module}.{name}"):
            yield True
        is_open = found.has_hidden_names or found.extends_path or found.makes_modules
        if found.words is not None:
            is_open = name in found.words
        if is_open or name.startswith("__"):
            yield False
        self.expect(found.stars)
        for star in found.stars:
            if star not in seen and self._module(star).may_export(name):
                yield from self._sightings(star, name, seen)

    def _module(self, module: str) -> Bindings:
        if module not in self._modules:
            self._modules[module] = self._read_module(module)
        return self._modules[module]

    def _read_module(self, module: str) -> Bindings:
        if module in self._packages and module not in self._paths:
            return Bindings()
        is_package = "/__init__." in self.path_of(module)
        package = module if is_package else module.rpartition(".")[0]
        source = self.source_of(module)
        if source is None or not (found := _bindings_in(source, package, self._python2)):
            return self._described(module)
        # Python 2 finds a sibling by its bare name.
        stars = [f"{package}.{s}" if self.has_module(f"{package}.{s}") else s for s in found.stars]
        return replace(found, stars=stars)

    def _described(self, module: str) -> Bindings:
        """Return what the stub or the Cython source beside a compiled module shows of its names."""
        stem = re.sub(r"\.[^/]*$", "", self.path_of(module))
        paths = sorted(self._descriptions & {f"{stem}.pyi", f"{stem}.pyx"})
        text = "\n".join((self._read(path) or b"").decode(errors="replace") for path in paths)
        names = dict.fromkeys(_DEFINED.findall(text), "")
        # A stub may leave names out, so only a source that takes in no other text rules one out.
        is_whole = f"{stem}.pyx" in paths and not _OPEN_ENDED.search(text)
        words = frozenset(re.findall(r"\w+", text)) if is_whole else None
        return Bindings(names, words=words, has_hidden_names=True, makes_modules=True)


@lru_cache(512)  # a search's trials, and a project's releases, have most modules in common
def _bindings_in(source: str, package: str, python2: bool) -> Bindings | None:
    tree = parse(source)[0]
    return bindings_of(tree, package, python2=python2) if tree else None


def _dots(name: str) -> list[int]:
    return [at for at, letter in enumerate(name) if letter == "."]
