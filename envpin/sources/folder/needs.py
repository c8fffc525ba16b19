"""The modules and names that a project's code needs beyond its declaration."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from envpin.base.paths import shown
from envpin.knowledge.frameworks import BACKENDS, COMPANIONS, KERNEL, NEED_MORE_THAN_PIP, REDIRECTS
from envpin.knowledge.import_map import look_up
from envpin.knowledge.stdlib import STDLIB
from envpin.model.names import name_of, normalise
from envpin.model.spec import Import, Usage, Use
from envpin.sources.draft import Draft
from envpin.sources.folder.code import Code
from envpin.sources.folder.declarations import some_of
from envpin.sources.folder.imports import OwnModules, ThirdParty, third_party
from envpin.sources.folder.scope import ProjectCode


def add_needs(
    draft: Draft, root: Path, code: ProjectCode, own: OwnModules, named: Collection[str]
) -> None:
    """Set the draft's imports and usage. `named` has the distributions that other files name."""

    def where(path: str, line: int) -> str:
        return shown(root / path, 0 if path.endswith(".ipynb") else line)

    found = third_party(code.files, own, where)
    for backend in backends_of(draft, found):
        draft.tell("note", "backend", backend.reason, backend.where)
        found.always[backend.module] = backend
    every = [*code.files, *code.notebooks]
    rare = {module for module, files in found.importers.items() if len(files) * 10 < len(every)}
    imports = _wanted(draft, found, rare, named)
    _mention_optional(draft, root, found, imports)

    further = third_party(code.notebooks, own, where)
    rare |= further.always.keys() - found.always.keys()
    implied = [*_wanted(draft, further, rare, named), *_redirected(every, where)]
    uses = uses_of(every, own, where)
    implied += companions(uses)
    for module, path in own.absent.items():
        implied += _submodule(draft, module, path, every, where)
    if code.wants_kernel:
        implied.append(Import(KERNEL, shown(root), KERNEL, reason="notebooks need a kernel"))
    usage = Usage(
        uses=uses,
        implied=tuple({i.module: i for i in implied if i.module not in found.always}.values()),
        declined=frozenset(spoken_for(draft).union(*draft.extras.values())),
        maybe_own=frozenset(filter(own.could_have, (*found.always, *further.always))),
        rare=frozenset(rare),
    )
    draft.set(imports=tuple(imports), usage=usage)


def backends_of(draft: Draft, found: ThirdParty) -> list[Import]:
    """Return the default backend of each imported framework that has none."""
    families = {name.partition("-")[0] for name in (*found.always, *spoken_for(draft))}
    return [
        Import(
            first, imported.where, first, f"importing {name} imports {first}, its default backend"
        )
        for name, (first, *others) in BACKENDS.items()
        if (imported := found.always.get(name)) and families.isdisjoint([first, *others])
    ]


def _wanted(
    draft: Draft, found: ThirdParty, rare: set[str], named: Collection[str]
) -> list[Import]:
    declared = spoken_for(draft)
    extra_of = {name: extra for extra, names in sorted(draft.extras.items()) for name in names}
    imports: list[Import] = []
    for module, each in sorted(found.always.items()):
        name = name_of(each.requirement) or normalise(module)
        if {name, normalise(module)} & declared:
            continue
        if name in extra_of or (name in NEED_MORE_THAN_PIP and module in rare):
            why = "few files do, and pip alone cannot install it"
            if name in extra_of:
                why = f"the project lists it under the extra `{extra_of[name]}`"
            message = f"the code imports {module}, but {name} was not added: {why}"
            hint = f"to lock it, add --with {name}"
            draft.tell("note", "optional-import", message, each.where, name, hint=hint)
            declared.add(name)  # so that its other modules do not repeat this
        elif name in named and not each.requirement:
            imports.append(replace(each, requirement=name))
        else:
            imports.append(each)
    return imports


def _mention_optional(draft: Draft, root: Path, found: ThirdParty, imports: list[Import]) -> None:
    optional = {i.requirement for i in found.sometimes.values() if ";" not in i.requirement}
    optional -= {"", *spoken_for(draft), *(name_of(each.requirement) for each in imports)}
    if optional and not draft.requirements:
        message = f"not asked for, since the code imports them only sometimes: {some_of(optional)}"
        draft.tell(
            "note",
            "optional-import",
            message,
            shown(root),
            *sorted(map(name_of, optional)),
            hint="add any with --with",
        )


def spoken_for(draft: Draft) -> set[str]:
    """Return the names that the declaration deals with, even at a place that is out of reach."""
    names = {draft.project, *(need.name for need in draft.requirements)}
    names |= draft.unlocked
    for need in draft.requirements:
        if need.origin and not need.name:
            names.add(normalise(need.origin.location.rpartition("/")[2].removesuffix(".git")))
    return names - {""}


def _redirected(files: list[Code], where: Callable[[str, int], str]) -> list[Import]:
    """Return the imports that stand for others, as `flask.ext.login` does for `flask_login`."""
    found = []
    for code in files:
        for dotted, line in code.always.items():
            for prefix, real in REDIRECTS.items():
                if dotted.startswith(prefix):
                    module, name = look_up(real + dotted.removeprefix(prefix))
                    found.append(Import(module, where(code.path, line), name))
    return found


def companions(uses: Sequence[Use]) -> list[Import]:
    return [
        Import(module, use.where, look_up(module)[1], reason=f"{use.name} needs {module}")
        for use in uses
        if (module := COMPANIONS.get(use.name))
    ]


def _submodule(
    draft: Draft, module: str, path: str, files: list[Code], where: Callable[[str, int], str]
) -> list[Import]:
    """Let a well-known package stand in for an empty submodule of its name. No other is sought."""
    places = (
        where(code.path, line)
        for code in files
        for dotted, line in code.always.items()
        if dotted.partition(".")[0] == module
    )
    if not (place := next(places, "")) or normalise(module) in spoken_for(draft):
        return []
    name = look_up(module)[1]
    outcome = f", so {name} from the index stands in" if name else ""
    message = f"the code imports {module}, but the submodule {path} is not checked out{outcome}"
    hint = "to use the project's own copy, run `git submodule update --init`"
    draft.tell("warning", "empty-submodule", message, place, name or normalise(module), hint=hint)
    return [Import(module, place, name)] if name else []


def uses_of(
    files: list[Code], own: OwnModules, where: Callable[[str, int], str]
) -> tuple[Use, ...]:
    found: dict[str, Use] = {}
    for code in files:
        for name, (line, modules, is_certain) in code.uses.items():
            if name in found and found[name].is_certain >= is_certain:
                continue
            is_own = own.has(name, code.path, bool(look_up(name)[1]))
            if not is_own and name.partition(".")[0] not in STDLIB:
                found[name] = Use(name, modules, is_certain, code.path, where(code.path, line))
    return tuple(found[name] for name in sorted(found))
