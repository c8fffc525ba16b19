"""A command is evidence: its program needs a provider, and what its script reaches is needed."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from envpin.base.paths import shown
from envpin.distributions.syntax import PYTHON_3
from envpin.knowledge.frameworks import KERNEL
from envpin.knowledge.providers import PROGRAMS
from envpin.knowledge.testing import RUNNERS
from envpin.model.claim import Claim
from envpin.model.lock import RecordedTest
from envpin.model.names import name_of, normalise
from envpin.model.spec import Usage
from envpin.sources.commands import commands_in_prose, invocations
from envpin.sources.draft import Draft
from envpin.sources.folder.code import Code, read_code
from envpin.sources.folder.imports import OwnModules, third_party
from envpin.sources.folder.needs import backends_of, companions, spoken_for, uses_of
from envpin.sources.folder.reach import ImportGraph

_MOST_COMMANDS = 20


@dataclass
class EntryPoints:
    """What some commands start."""

    commands: list[tuple[str, ...]] = field(default_factory=list)  # those that start anything
    files: list[str] = field(default_factory=list)  # what their programs load, scripts first
    scripts: list[str] = field(default_factory=list)
    inline: list[str] = field(default_factory=list)  # code that is no file of the project's
    tools: set[str] = field(default_factory=set)  # the distributions of their programs
    tests: list[str] = field(default_factory=list)  # the files that they give a test runner
    runners: set[str] = field(default_factory=set)


def of_command(test: RecordedTest, graph: ImportGraph, root: Path) -> EntryPoints:
    """Read the user's command. Its folder is absolute."""
    folder = os.path.relpath(test.folder, root).replace(os.sep, "/")
    return _read([test.command], graph, folder)


def of_readme(texts: Iterable[str], graph: ImportGraph) -> EntryPoints:
    """Read the commands in prose that run the project's own files or its tests."""
    found = dict.fromkeys(command for text in texts for command in commands_in_prose(text))
    own = [
        command
        for command in found
        if any(each.runs_tests or graph.entry_points(each, ".") for each in invocations(command))
    ]
    return _read(own[:_MOST_COMMANDS], graph, ".")


def _read(commands: Sequence[tuple[str, ...]], graph: ImportGraph, folder: str) -> EntryPoints:
    found = EntryPoints(list(commands))
    for each in (each for command in commands for each in invocations(command)):
        entries = [path for path in graph.entry_points(each, folder) if path != "setup.py"]
        if each.runs_tests:
            found.tests += entries
            found.runners |= {RUNNERS.get(each.tool or each.module, "")} - {""}
            continue
        found.scripts += entries
        found.files += graph.reached(entries, os.path.normpath(f"{folder}/{each.folder}"))
        found.inline += [each.code or f"import {each.module}"] if each.code or each.module else []
        tools = [each.tool, *each.arguments[:1]] if each.tool == "jupyter" else [each.tool]
        found.tools |= {PROGRAMS.get(tool.removeprefix("jupyter-"), "") for tool in tools} - {""}
        found.tools |= {KERNEL for word in each.arguments if word.endswith(".ipynb")}
    found.files = list(dict.fromkeys(found.files))
    return found


def code_of(entries: EntryPoints, graph: ImportGraph) -> list[Code]:
    inline = [read_code("the command", [code]) for code in entries.inline]
    return [*inline, *map(graph.parsed, entries.files)]


def claim_python(draft: Draft, files: Sequence[Code]) -> None:
    """Let the files that the command loads decide between Python 2 and 3."""
    newest = max(files, key=lambda code: code.floor, default=None)
    if newest and newest.floor > (2, 7):
        reason = f"the syntax of {newest.path}, which the command loads"
        draft.claim(Claim("python", ">={}.{}".format(*newest.floor), "code", reason))
    elif old := next((code for code in files if code.until == PYTHON_3), None):
        reason = f"Python 2 syntax in {old.path}, which the command loads"
        draft.claim(Claim.of_python("2.7", "code", reason))


def add_command_needs(
    draft: Draft, root: Path, entries: EntryPoints, files: list[Code], own: OwnModules
) -> None:
    """Make what the user's command reaches a need of the program, however few files import it."""

    def where(path: str, line: int) -> str:
        return (
            shown(root / path, 0 if path.endswith(".ipynb") else line)
            if path in entries.files
            else ""
        )

    usage, declared = draft.spec.usage or Usage(), spoken_for(draft)
    found, uses = third_party(files, own, where), uses_of(files, own, where)
    known = {each.module for each in (*draft.spec.imports, *usage.implied)}
    imports = [*found.always.values(), *backends_of(draft, found), *companions(uses)]
    imports = [
        each
        for each in imports
        if each.module not in known and not own.may_be(each.module)
        if declared.isdisjoint({name_of(each.requirement), normalise(each.module)})
    ]
    # What the project lists under an extra is safe to take by its name.
    listed = {name for names in draft.extras.values() for name in names}
    imports = [
        replace(each, requirement=name) if not each.requirement and name in listed else each
        for each in imports
        for name in [normalise(each.module)]
    ]
    for tool in sorted(entries.tools - declared):
        draft.claim(Claim.of_package("requirement", tool, "code", "the command runs it"))
    if files:
        # Of two uses of one name, the certain one counts.
        merged = {u.name: u for u in sorted((*uses, *usage.uses), key=lambda use: use.is_certain)}
        usage = usage._replace(
            uses=tuple(merged[name] for name in sorted(merged)),
            implied=(*usage.implied, *imports),
            declined=usage.declined - (listed - declared),
            rare=usage.rare - found.always.keys(),
        )
        draft.set(usage=usage)


def mark_side_imports(draft: Draft, files: Sequence[Code], loaded: Sequence[Code]) -> None:
    """Note the imports that no entry point reaches; or with none known, that few files have."""
    counts = Counter(name for code in files for name in code.always)
    common = (name for name in counts if counts[name] * 10 >= len(files))
    main = [
        name.split(".") for name in ({n for c in loaded for n in c.always} if loaded else common)
    ]
    # Importing `a.b` imports `a` too.
    aside = counts.keys() - {
        ".".join(parts[: at + 1]) for parts in main for at in range(len(parts))
    }
    if usage := draft.spec.usage:
        draft.set(usage=usage._replace(aside=frozenset(aside)))
