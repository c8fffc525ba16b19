"""Sorts a project's imports into its own, the standard library's and third parties'."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from envpin.distributions.lenient import with_marker
from envpin.knowledge.backports import BACKPORTS
from envpin.knowledge.frameworks import FRAMEWORKS
from envpin.knowledge.import_map import look_up
from envpin.knowledge.stdlib import STDLIB, lacking_marker
from envpin.model.spec import Import
from envpin.sources.folder.code import Code

_BACKPORTS = {each.module: name for name, each in BACKPORTS.items() if each.module}
# Only their own hosts have these.
_HOSTED = ("google.colab", "_")
_ON_PYTHON_3 = '; python_version >= "3"'
_MODULE_FILE = re.compile(r"(\w+)\.(py|pyx|pyi|ipynb|proto|(?:[\w-]+\.)?(?:so|pyd))", re.ASCII)


class OwnModules:
    """Tells a project's own modules from others. Scripts reach them from many folders."""

    def __init__(
        self,
        paths: Collection[str],
        submodules: Iterable[str],
        rumoured: Collection[str],
        meant: Collection[tuple[str, str]],
    ) -> None:
        """Index the project's paths.

        `meant` pairs an importer with a name that is the project's.
        """
        self._rumoured, self._meant = rumoured, meant
        named = {posixpath.basename(path).replace("-", "_"): path for path in submodules}
        self._homes: dict[str, set[str]] = {name: {""} for name in named}
        self.absent = {
            name: folder
            for name, folder in named.items()
            if not any(path.startswith(f"{folder}/") or f"/{name}/" in f"/{path}" for path in paths)
        }
        self._stems = {
            "/".join(p.rpartition(".")[0].split("/")[-2:]) for p in paths if p[-3:] == ".py"
        }
        self._packages = {posixpath.dirname(p) for p in paths if p.endswith("/__init__.py")}
        for path in paths:
            *folders, filename = path.split("/")
            if match := _MODULE_FILE.fullmatch(filename):
                module = match[1] + ("_pb2" if match[2] == "proto" else "")
                names = folders if match[2] == "ipynb" else [*folders, module]
                for depth, name in enumerate(names):
                    # A folder of scripts named after a framework does not hide the framework.
                    is_module = (
                        depth == len(folders) or "/".join(names[: depth + 1]) in self._packages
                    )
                    if is_module or not look_up(name)[1]:
                        self._homes.setdefault(name, set()).add("/".join(folders[:depth]))

    def could_have(self, top: str) -> bool:
        """Tell whether such a module is ignored, has a template, or lies outside the folder."""
        return top in self._rumoured

    def may_be(self, dotted: str) -> bool:
        """Tell whether a missing module may be the project's own, and so must not be fetched."""
        top, is_well_known = dotted.partition(".")[0], bool(look_up(dotted)[1])
        is_likely = any(top == name for _, name in self._meant)
        is_likely |= not is_well_known and self.could_have(top)
        return is_likely or self.has(dotted, "", is_well_known)

    def is_sibling(self, top: str, importer: str) -> bool:
        """Tell whether the module lies beside its importer in a package, and nowhere on a path."""
        folder, homes = posixpath.dirname(importer), self._homes.get(top, set())
        is_itself = importer.endswith(f"/{top}.py")
        return folder in homes and homes <= self._packages - {""} and not is_itself

    def has(self, dotted: str, importer: str, is_well_known: bool) -> bool:
        """Tell whether a file's import means a module of the project."""
        top, *below = dotted.split(".")
        homes = self._homes.get(top, set())
        if not is_well_known:
            is_wrapper = importer.endswith(f"/{top}.py") and homes == {posixpath.dirname(importer)}
            return bool(homes) and not (is_wrapper and homes <= self._packages)
        if (importer, top) in self._meant:
            return True
        # `from datasets.cifar import load` beside a plain folder that holds cifar.py.
        # Folders are often named after a framework, and hold a utils.py as it does.
        if below and f"{top}/{below[0]}" in self._stems and top not in FRAMEWORKS:
            return True
        # `pkg/wandb.py` wraps wandb, and `import wandb` beside it still means the real one.
        folder = posixpath.dirname(importer)
        beside = folder in homes and folder not in self._packages
        return bool(homes & {"", "src", "lib"}) or (beside and not importer.endswith(f"{top}.py"))


@dataclass
class ThirdParty:
    always: dict[str, Import]
    sometimes: dict[str, Import]
    importers: dict[str, set[str]]  # the files that always import each module


def third_party(files: list[Code], own: OwnModules, where: Callable[[str, int], str]) -> ThirdParty:
    found = ThirdParty({}, {}, {})
    may_be_python2 = not any(code.floor > (2, 7) or code.rules_out_python2 for code in files)
    for code in files:
        # Python 2 looks beside the importer first, unless it is told not to.
        looks_beside = may_be_python2 and "__future__.absolute_import" not in code.always
        for names, into in ((code.always, found.always), (code.sometimes, found.sometimes)):
            for dotted, line in names.items():
                module, requirement = _needed(dotted)
                if not module or own.has(dotted, code.path, bool(requirement)):
                    continue
                if looks_beside and requirement and own.is_sibling(module, code.path):
                    requirement += "" if ";" in requirement else _ON_PYTHON_3
                if module not in into or into[module].requirement == requirement + _ON_PYTHON_3:
                    into[module] = Import(module, where(code.path, line), requirement)
                if into is found.always:
                    found.importers.setdefault(module, set()).add(code.path)
    for module, each in _of_some_pythons(files, own, where):
        found.always.setdefault(module, each)
    found.sometimes = {m: i for m, i in found.sometimes.items() if m not in found.always}
    return found


def _of_some_pythons(
    files: list[Code], own: OwnModules, where: Callable[[str, int], str]
) -> Iterator[tuple[str, Import]]:
    """Yield the well-known modules that are imported under a test of the Python's version."""
    for code in files:
        for dotted, marker in code.by_python.items():
            module, requirement = _needed(dotted)
            if requirement and not own.has(dotted, code.path, True):
                place = where(code.path, code.sometimes.get(dotted, 0))
                yield module, Import(module, place, with_marker(requirement, marker))


def _needed(dotted: str) -> tuple[str, str]:
    top = dotted.partition(".")[0]
    if top in _BACKPORTS:
        return top, f"{_BACKPORTS[top]}; {lacking_marker(top)}"
    return ("", "") if top in STDLIB or dotted.startswith(_HOSTED) else look_up(dotted)
