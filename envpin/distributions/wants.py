"""What a release's files need from other distributions, as soon as they are imported."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from envpin.distributions.exports import Exports
from envpin.distributions.reach import inner_modules, reached
from envpin.distributions.uses import uses_in
from envpin.knowledge.import_map import look_up
from envpin.knowledge.import_table import providers
from envpin.knowledge.stdlib import STDLIB


class Want(NamedTuple):
    dotted: str
    path: str  # of the file that needs it
    modules: int = 1  # how many leading parts are imported as modules


def every_want(exports: Exports, names: Sequence[str]) -> Iterator[Want]:
    """Of all the files that importing those names runs."""
    for path, tree, _ in reached(exports, names):
        for dotted, (_, modules, is_certain) in uses_in(tree).items():
            if is_certain and _is_anothers(dotted, exports, path):
                yield Want(dotted, path, modules)


def wants_of_submodules(exports: Exports, names: Sequence[str]) -> Iterator[Want]:
    """Only the imports of the submodules named, which a release's metadata often leaves out."""
    for module in inner_modules(exports, names):
        path = exports.path_of(module)
        needs = exports.needs_of(module)
        yield from (Want(dotted, path) for dotted in needs if _is_anothers(dotted, exports, path))


def _is_anothers(dotted: str, exports: Exports, path: str) -> bool:
    """Whether a known distribution has it, and the release itself has not."""
    module, well_known = look_up(dotted)
    top = module.partition(".")[0]
    if exports.has_module(module) or (top in STDLIB and not well_known):
        return False
    # `a/zmq.py` wraps zmq, but another file may mean that one.
    namesakes = exports.paths_named(module) - {path}
    if well_known:
        return not any(each.startswith(f"{path.rpartition('/')[0]}/{top}") for each in namesakes)
    return not namesakes and any(provider.is_trusted for provider in providers(dotted))
