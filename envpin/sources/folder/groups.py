"""What a project's tests, notebooks and examples need. Each is a group of the lock."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from envpin.distributions.files import FolderTree, read_text
from envpin.knowledge.frameworks import KERNEL
from envpin.knowledge.import_map import look_up
from envpin.knowledge.testing import DEFAULT_RUNNER, PLUGIN_OF, is_chore, is_option, is_test_tool
from envpin.model.claim import Claim, Purpose, Strength
from envpin.model.names import name_of, normalise
from envpin.model.spec import Group, Use
from envpin.sources.commands import invocations
from envpin.sources.folder.entry_points import EntryPoints
from envpin.sources.folder.imports import OwnModules, third_party
from envpin.sources.folder.reach import ImportGraph
from envpin.sources.folder.side_lists import Listed, Lists

_TEST = re.compile(r"(.*/)?((unit)?test_\w+|\w+_tests?|tests|conftest)\.py")
_NOT_TESTS = re.compile(
    r"(^|/)(\.\w|docs?/|build/|examples?/|_?vendor|third.?party/|extern|integration/"
    r"|(test)?data/|fixtures/|functional/|roots/)"
)
_EXAMPLE = re.compile(r"(examples?|demos?|tutorials?|samples)/([^/]+/)?[^/]+\.py")
_SETTINGS = re.compile(
    r"^\[(?:tool[:.])?pytest(?:\.ini_options)?\][^\n]*\n(.*?)(?=^\[[\w:.-]+\]|\Z)", re.M | re.S
)
_PARAMETERS = re.compile(r"^[ \t]*(?:async )?def (\w+)\(([^)]{0,500})", re.MULTILINE)
_MOST_NOTEBOOKS = 50


class GroupSources(NamedTuple):
    """What the groups are read from."""

    tree: FolderTree
    graph: ImportGraph
    own: OwnModules
    lists: Lists


def read_groups(project: GroupSources, given: EntryPoints, shown: EntryPoints) -> tuple[Group, ...]:
    """Return the groups that the project has. `shown` are the README's commands."""
    notebooks = [path for path in shown.scripts if path.endswith(".ipynb")]
    groups = (
        _test_group(project, given.tests, given.runners),
        _notebook_group(project, notebooks),
        _example_group(project, [path for path in shown.scripts if path not in notebooks]),
    )
    return tuple(group for group in groups if group.claims or group.imports)


def suggested_test(shown: EntryPoints, groups: Sequence[Group]) -> tuple[str, ...]:
    """Return the README's command for the tests, else the usual runner, else its first script."""
    commands = [c for c in shown.commands if "setup.py" not in " ".join(c)]
    of_tests = [c for c in commands if any(each.runs_tests for each in invocations(c))]
    usual = [(DEFAULT_RUNNER,)] if any(group.name == "test" for group in groups) else []
    return next(iter([*of_tests, *usual, *commands]), ())


def _test_group(project: GroupSources, named: Sequence[str], tools: Collection[str]) -> Group:
    """Return what the tests need. `named` are the files, and `tools` the runners, of a command."""
    tree, lists = project.tree, project.lists
    tests = [path for path in tree.paths if _TEST.fullmatch(path) and not _NOT_TESTS.search(path)]
    if not (tests := list(dict.fromkeys([*named, *tests]))) and not tools:
        return Group("test")
    settings = "\n".join(
        section
        for path in ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
        for section in _SETTINGS.findall(read_text(tree, path) or "")
    )
    # Every test loads the outermost conftest.py.
    shared = sorted((p for p in tests if p.endswith("conftest.py")), key=len)[:1]
    group = _of_code("test", project, tests, [*shared, *named])
    uses = (
        Use(name, name.count(".") + 1, True, path, path)
        for path in project.graph.reached(named)
        for name in project.graph.scanned(path).always
    )
    group = replace(group, uses=tuple(uses))
    listed = [*lists.of_tox(), *lists.named("tests?|testing"), *lists.of_setup()]
    mixed = [*lists.named("dev|devel|develop|development|ci"), *lists.of_scripts()]
    tool_claims = [
        *(_claim("test", name, "code", "the command") for name in tools),
        *_plugins(settings, [read_text(tree, path) or "" for path in tests]),
    ]
    if not (tools or named):
        tool_claims.append(_claim("test", DEFAULT_RUNNER, "code", "the tests"))
    return _with_lists(group, project, tests, listed, mixed, tool_claims)


def _notebook_group(project: GroupSources, named: Sequence[str]) -> Group:
    """Return a kernel for any notebook, and what those outside the docs import."""
    every = [p for p in project.tree.paths if p.endswith(".ipynb") and not p.startswith(".")]
    if not every:
        return Group("notebooks")
    read = [path for path in every if not re.search(r"(^|/)(docs?|tests?)/", path)]
    read = list(dict.fromkeys([*named, *read[:_MOST_NOTEBOOKS]]))
    kernel = _claim("notebooks", KERNEL, "code", "the notebooks")
    group = _of_code("notebooks", project, read, named)
    return _with_lists(
        group, project, read, project.lists.named("notebooks?|jupyter"), (), [kernel]
    )


def _example_group(project: GroupSources, named: Sequence[str]) -> Group:
    """Return what the scripts that the README runs import, or else the examples."""
    scripts = list(named) or list(filter(_EXAMPLE.fullmatch, project.tree.paths))
    group = _of_code("examples", project, scripts, named)
    return _with_lists(group, project, scripts, (), project.lists.named("examples?|demos?"), ())


def _of_code(
    name: Purpose, project: GroupSources, paths: Sequence[str], sure: Sequence[str]
) -> Group:
    """Return the imports of some files. Those of the `sure` ones, or of many, are no guess."""
    graph, own = project.graph, project.own

    def where(path: str, _: int) -> str:
        return path

    found = third_party([graph.scanned(path) for path in graph.reached(paths)], own, where)
    needed = third_party([graph.scanned(path) for path in graph.reached(sure)], own, where).always
    starts = set(paths)
    common = {m for m, files in found.importers.items() if len(files & starts) * 10 >= len(paths)}
    imports = [each for each in found.always.values() if not own.may_be(each.module)]
    imports = [
        replace(each, reason=f"{each.where} imports {each.module}")
        for each in imports
        if each.module in needed or not is_chore(name_of(each.requirement or each.module))
    ]
    rare = frozenset(found.always.keys() - needed.keys() - common)
    return Group(name, imports=tuple(imports), rare=rare)


def _with_lists(
    group: Group,
    project: GroupSources,
    paths: Sequence[str],
    listed: Iterable[Listed],
    mixed: Iterable[Listed],
    tools: Sequence[Claim],
) -> Group:
    """Add what is `listed` for the group, and of the `mixed` lists only what it uses."""
    files = map(project.graph.scanned, paths)
    modules = {look_up(name) for code in files for name in (*code.always, *code.sometimes)}
    used = {name_of(requirement) or normalise(module) for module, requirement in modules}
    used |= {name_of(each.requirement or each.module) for each in group.imports}
    certain = {name_of(each.requirement or each.module) for each in group.imports}
    certain |= {claim.package for claim in tools}
    entries = [each for each in listed if each.need.name in certain or not is_chore(each.need.name)]
    for each in mixed:
        name = each.need.name
        is_tool = group.name == "test" and is_test_tool(name)
        if name in certain or is_tool or (name in used and not is_chore(name)):
            entries.append(each)
    # The first list that names a package speaks for it, with a line for each Python.
    first = {each.need.name: each.origin for each in reversed(entries) if ";" not in each.need.text}
    declared = dict.fromkeys(
        _claim(group.name, need.text, "declaration", origin)
        for need, origin in entries
        if ";" in need.text or first[need.name] == origin
    )
    return replace(group, claims=(*declared, *dict.fromkeys(tools)))


def _plugins(settings: str, tests: Sequence[str]) -> Iterator[Claim]:
    """Yield the plugins that pytest's settings, and the fixtures and marks in use, call for."""
    options = re.findall(r"(?<![\w-])--?[a-z][\w-]*", re.sub(r"(?m)(^|\s)[#;].*", "", settings))
    keys = {key.lower() for key in re.findall(r"(?m)^(\w+) *=", settings)}
    signs = {
        sign for sign in PLUGIN_OF if sign[0] == "-" and any(is_option(o, sign) for o in options)
    }
    signs |= {sign for sign in PLUGIN_OF if sign.rstrip("=") in keys}
    for names in re.findall(r"(?m)^required_plugins *=(.*(?:\n[ \t].*)*)", settings):
        for name in re.findall(r"(?<![\w.=<>-])[A-Za-z][\w-]*", names):
            yield _claim("test", normalise(name), "declaration", "pytest's settings")
    yield from (_claim("test", PLUGIN_OF[s], "code", "pytest's settings") for s in sorted(signs))
    functions = [found for text in tests for found in _PARAMETERS.findall(text)]
    fixtures = {
        parameter.strip()
        for name, parameters in functions
        if name.startswith("test")
        for parameter in parameters.split(",")
    }
    marks = {mark for text in tests for mark in re.findall(r"pytest\.(mark\.\w+)", text)}
    for sign in sorted((fixtures - {name for name, _ in functions} | marks) & PLUGIN_OF.keys()):
        yield _claim("test", PLUGIN_OF[sign], "code", f"the tests' use of {sign}")


def _claim(purpose: Purpose, text: str, strength: Strength, reason: str) -> Claim:
    return Claim("requirement", text, strength, reason, name_of(text), purpose, is_optional=True)
