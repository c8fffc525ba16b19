"""Finds what `sys.path` cannot find of an editable project. Runs on Python 2.7 and later.

That is a package whose folder has another name, and a built file whose place in the checkout is
empty or holds another environment's. `sync` installs this file under a name of its own.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401


def native(text):
    # type: (Any) -> Any
    """Return a path of the JSON files as Python 2's import system wants it."""
    return text if isinstance(text, str) else text.encode("utf-8")


def read_json(path):
    # type: (str) -> Any
    import json

    try:
        with open(path) as file:
            return json.load(file)
    except (OSError, ValueError):
        return {}


class Finder:
    def __init__(self, folder, record, copies, moved, modules, digests):
        # type: (str, str, str, dict[str, str], dict[str, str], dict[str, str]) -> None
        self.folder, self.record = folder, os.path.join(folder, record)
        self.copies = os.path.join(os.path.dirname(os.path.abspath(__file__)), copies)
        self.moved, self.modules, self.digests = moved, modules, digests

    def own_copy(self, path):
        # type: (str) -> str | None
        """Return this environment's copy of a built file, unless the checkout's will do."""
        there, own = os.path.join(self.folder, path), os.path.join(self.copies, path)
        if not os.path.exists(there):
            return own
        recorded = {native(k): v for k, v in read_json(self.record).items()}.get(path, ())
        if recorded == [self.digests[path]]:
            return None
        import hashlib

        with open(there, "rb") as file:
            digest = hashlib.sha256(file.read()).hexdigest()
        if digest == self.digests[path]:
            return None
        # A file of the user's counts, unless it was compiled before the last build.
        is_outdated = not path.endswith(".py") and os.path.getmtime(there) < os.path.getmtime(own)
        return own if digest in recorded or is_outdated else None

    def locate(self, name):
        # type: (str) -> str | None
        if name in self.moved:
            return os.path.join(self.folder, self.moved[name])
        return self.own_copy(self.modules[name]) if name in self.modules else None

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        place = self.locate(name)
        if place is None:
            return None
        from importlib import machinery, util

        if not os.path.isdir(place):
            return util.spec_from_file_location(name, place)
        if os.path.exists(os.path.join(place, "__init__.py")):
            return util.spec_from_file_location(name, os.path.join(place, "__init__.py"))
        spec = machinery.ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [place]
        return spec

    def find_module(self, name, path=None):
        # type: (str, Any) -> Any
        place = self.locate(name) if sys.version_info[0] == 2 else None
        if place is None:
            return None
        imp, pkgutil = __import__("imp"), __import__("pkgutil")
        if os.path.isdir(place):
            return pkgutil.ImpLoader(name, None, place, ("", "", imp.PKG_DIRECTORY))
        found = imp.find_module(name.rpartition(".")[2], [os.path.dirname(place)])
        return pkgutil.ImpLoader(name, *found)

    def redirect_libraries(self, paths):
        # type: (list[str]) -> None
        """Make ctypes open this environment's copy of each library that it is asked for by path."""
        ctypes = __import__("ctypes")  # type: Any
        known = {os.path.realpath(os.path.join(self.folder, path)): path for path in paths}
        dlopen = ctypes._dlopen

        def open_own(name, *arguments):
            # type: (Any, Any) -> Any
            path = known.get(os.path.realpath(name)) if name else None
            return dlopen((path and self.own_copy(path)) or name, *arguments)

        ctypes._dlopen = open_own


def install(libraries, **settings):
    # type: (list[str], Any) -> None
    finder = Finder(**settings)
    sys.meta_path.insert(0, finder)
    if libraries:
        finder.redirect_libraries(libraries)
