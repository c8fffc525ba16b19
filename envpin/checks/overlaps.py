"""The evidence that two distributions cannot share an environment."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from envpin.distributions.entry_points import SCRIPT_GROUPS, may_repeat, parse_entry_points
from envpin.distributions.modules import SCRIPTS, installed_path, is_stray, module_of
from envpin.model.release import Contents
from envpin.model.target import Target

Read = Callable[[str, str], "bytes | None"]

# More differing files than this are a copied tree, and not worth a request each.
_MOST_STUBS = 8
_EXTENSION_TAG = re.compile(r"\.(?:cpython-|cp)(\d+)[^/]*$")


class Distribution(NamedTuple):
    name: str
    version: str
    contents: Contents
    via: tuple[str, ...] = ()  # the distributions that require it
    asked: bool = False  # the user requires it

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


class Shadow(NamedTuple):
    module: str
    winner: str  # a distribution's name
    winning_path: str
    hidden_path: str


@dataclass
class Overlap:
    """Everything that one pair has in conflict. `first` sorts before `second`."""

    first: Distribution
    second: Distribution
    files: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)
    plugins: list[str] = field(default_factory=list)  # group:name
    shadows: list[Shadow] = field(default_factory=list)

    @property
    def names(self) -> tuple[str, str]:
        return self.first.name, self.second.name

    @property
    def clobbers(self) -> bool:
        return bool(self.files or self.scripts or self.plugins)

    @property
    def shares_paths(self) -> bool:
        return self.clobbers or not self.shadows

    @property
    def code(self) -> str:
        return "clobber" if self.shares_paths else "shadow"

    @property
    def harmful(self) -> bool:
        return self.clobbers or bool(self.shadows)


# Installed path to its key in Contents.files.
_Tree = dict[str, str]


def find_overlaps(
    distributions: Iterable[Distribution], target: Target, read: Read
) -> list[Overlap]:
    """Return an overlap for each pair of distributions in conflict, in a fixed order.

    `read(name, key)` gives one small file, or None; it is asked only about possible stubs.
    """
    by_name = {each.name: each for each in sorted(distributions, key=lambda each: each.name)}
    fold: Callable[[str], str] = str if target.os == "linux" else str.lower
    overlaps: dict[tuple[str, str], Overlap] = {}

    def between(one: str, other: str) -> Overlap:
        pair = (min(one, other), max(one, other))
        if pair not in overlaps:
            overlaps[pair] = Overlap(by_name[pair[0]], by_name[pair[1]])
        return overlaps[pair]

    trees = _contested_trees(by_name.values(), fold)
    for one, other, paths in _differing_files(by_name, trees, fold):
        overlap = between(one, other)
        for path in paths:
            (overlap.strays if is_stray(path[0]) else overlap.files).append(path[0])
        if _only_stubs(overlap.names, [path for path in paths if not is_stray(path[0])], read):
            overlap.files.clear()
    for loser, shadow in _shadows(trees, target):
        overlap = between(loser, shadow.winner)
        if is_stray(shadow.hidden_path):
            overlap.strays.append(shadow.hidden_path)
        elif not _is_meant_to_yield(shadow, loser, trees[loser], read):
            overlap.shadows.append(shadow)
    for one, other, group, name in _entry_point_conflicts(by_name, fold):
        overlap = between(one, other)
        if group:
            overlap.plugins.append(f"{group}:{name}")
        else:
            overlap.scripts.append(name)
    return [each for _, each in sorted(overlaps.items()) if each.harmful or each.strays]


def _contested_trees(
    distributions: Iterable[Distribution], fold: Callable[[str], str]
) -> dict[str, _Tree]:
    """Yield each distribution's files under the top-level names that another also uses.

    Nearly all files lie under a name with one owner, and cost one pass and no more.
    """
    claims: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for each in distributions:
        by_top = _by_top(each.contents.files)
        for top in [top for top in by_top if top.endswith(".data")]:
            for key in by_top.pop(top):
                by_top[installed_path(key).partition("/")[0]].append(key)
        for top, keys in by_top.items():
            if top and not top.endswith((".dist-info", ".egg-info")):
                claims[fold(top.partition(".")[0])][each.name] += keys
    trees: dict[str, _Tree] = defaultdict(dict)
    for owners in claims.values():
        if len(owners) > 1:
            for name, keys in owners.items():
                trees[name].update((installed_path(key), key) for key in keys)
                trees[name].pop("", None)
    return dict(sorted(trees.items()))


def _by_top(paths: Iterable[str]) -> dict[str, list[str]]:
    """Group paths by their first part. Sorting puts a folder's paths together, for bisection."""
    by_top: dict[str, list[str]] = defaultdict(list)
    ordered, start = sorted(paths), 0
    while start < len(ordered):
        top, slash, _ = ordered[start].partition("/")
        end = bisect_left(ordered, f"{top}0", start) if slash else start + 1  # "0" follows "/"
        by_top[top] += ordered[start:end]
        start = end
    return by_top


def _differing_files(
    by_name: Mapping[str, Distribution], trees: Mapping[str, _Tree], fold: Callable[[str], str]
) -> Iterator[tuple[str, str, list[tuple[str, str, str]]]]:
    """Yield each pair with the files that differ: the installed path, and its key in either."""
    owners: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    for name, tree in trees.items():
        for path, key in tree.items():
            owners[fold(path)].append((name, path, key))
    differing: dict[tuple[str, str], list[tuple[str, str, str]]] = defaultdict(list)
    for claims in owners.values():
        for (one, path, key), (other, _, other_key) in combinations(claims, 2):
            ours, theirs = by_name[one].contents.files, by_name[other].contents.files
            if one != other and ours[key] != theirs[other_key]:
                differing[one, other].append((path, key, other_key))
    for (one, other), paths in differing.items():
        yield one, other, sorted(paths)


def _only_stubs(names: tuple[str, str], paths: Sequence[tuple[str, ...]], read: Read) -> bool:
    """Tell whether the differing files are all namespace stubs or launchers."""

    def is_init(path: str) -> bool:
        return path.endswith(("/__init__.py", "/__init__.pyi"))

    def is_stub(path: str, source: bytes | None) -> bool:
        from envpin.checks.stubs import is_launcher, is_namespace_stub

        return source is not None and (is_namespace_stub if is_init(path) else is_launcher)(source)

    return (
        len(paths) <= _MOST_STUBS
        and all(is_init(path) or ("/" not in path and path.endswith(".py")) for path, *_ in paths)
        and all(
            is_stub(path, read(name, key))
            for path, *keys in paths
            for name, key in zip(names, keys, strict=True)
        )
    )


def _is_meant_to_yield(shadow: Shadow, name: str, tree: _Tree, read: Read) -> bool:
    if shadow.hidden_path != f"{shadow.module}.py":
        return False
    from envpin.checks.stubs import is_fallback

    return is_fallback(read(name, tree[shadow.hidden_path]) or b"", shadow.module)


def _shadows(trees: Mapping[str, _Tree], target: Target) -> Iterator[tuple[str, Shadow]]:
    """Yield each distribution whose own module loses, on import, to another's file."""
    best: dict[str, dict[str, tuple[int, str]]] = defaultdict(dict)
    tag = target.minor.replace(".", "")
    for name, tree in trees.items():
        for module, choice in _module_choices(tree, tag):
            best[module][name] = min(choice, best[module].get(name, choice))
    for module in sorted(module for module, choices in best.items() if len(choices) > 1):
        (rank, path), winner = min((choice, name) for name, choice in best[module].items())
        for name, (own_rank, own_path) in best[module].items():
            # A namespace portion is still found inside another distribution's package.
            joins = own_rank == _NAMESPACE and rank <= _PACKAGE
            if own_rank > rank and not joins:
                yield name, Shadow(module, winner, path, own_path)


# The order in which Python's path finder tries the forms of one name.
_PACKAGE, _TAGGED, _STABLE_ABI, _UNTAGGED, _SOURCE, _NAMESPACE = range(6)


def _module_choices(tree: _Tree, tag: str) -> Iterator[tuple[str, tuple[int, str]]]:
    folders = set()
    for path in tree:
        if not path.endswith((".py", ".so", ".pyd")) or not (module := module_of(path)):
            continue
        folder = path.rpartition("/")[0]
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
        if "/__init__." in path:
            yield module, (_PACKAGE, path)
        elif path.endswith(".py"):
            yield module, (_SOURCE, path)
        elif not (tagged := _EXTENSION_TAG.search(path)):
            yield module, (_STABLE_ABI if ".abi3." in path else _UNTAGGED, path)
        elif tagged[1] == tag:
            yield module, (_TAGGED, path)
    for folder in folders:
        yield folder.replace("/", "."), (_NAMESPACE, f"{folder}/")


def _entry_point_conflicts(
    by_name: Mapping[str, Distribution], fold: Callable[[str], str]
) -> Iterator[tuple[str, str, str, str]]:
    """Yield two distributions, and the group and name that both declare. A script has no group."""
    declared: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for each in by_name.values():
        for key in each.contents.files:
            # The target of a script shipped as a file is empty: those are compared as files.
            if "scripts" in key and (path := installed_path(key)).startswith(SCRIPTS):
                declared["", fold(path.partition("/")[2])][each.name] = ""
        for group, name, target in parse_entry_points(each.contents.entry_points):
            if group in SCRIPT_GROUPS:
                declared["", fold(name)][each.name] = target
            elif group and not may_repeat(group, name):
                declared[group, name][each.name] = target
    for (group, name), targets in sorted(item for item in declared.items() if len(item[1]) > 1):
        for one, other in combinations(targets, 2):
            ours, theirs = targets[one], targets[other]
            # Publishers repeat a dependency's entry points on purpose: mlflow has mlflow-skinny's
            # plugins, and TensorFlow has a script into the main module of TensorBoard.
            if one in by_name[other].via or other in by_name[one].via:
                conflict = not group and ours.partition(":")[0] != theirs.partition(":")[0]
            else:
                conflict = bool(group) or ours != theirs
            if conflict:
                yield one, other, group, name
