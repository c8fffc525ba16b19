"""What the saved models that a project loads need, in order to open."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator, Mapping

from envpin.base.paths import shown
from envpin.base.trust import is_within
from envpin.distributions.files import FolderTree, read_text
from envpin.knowledge.import_map import look_up
from envpin.model.claim import Claim, Kind, Strength
from envpin.model.errors import InputError
from envpin.model.spec import Import, Usage, Use
from envpin.sources import limits
from envpin.sources.draft import Draft
from envpin.sources.folder.code import Code
from envpin.sources.folder.declarations import ASIDE, SECONDARY
from envpin.sources.folder.evidence.facts import ProjectFacts, ProjectModel
from envpin.sources.folder.needs import spoken_for
from envpin.sources.kinds import model_suffix
from envpin.sources.lines import canonical

_MOST_FILES = 8


def find(tree: FolderTree, files: Iterable[Code], notes: Mapping[str, str]) -> list[ProjectModel]:
    """Read the models that the code or the README mentions, by name or at least by suffix."""
    paths = [path for path in tree.paths if model_suffix(path) and not _is_aside(path)]
    if not paths:
        return []
    from envpin.sources.models.saved import read_model

    text = "\n".join([*(read_text(tree, code.path) or "" for code in files), *notes.values()])
    suffixes = {
        suffix
        for suffix in set(map(model_suffix, paths))
        if any(suffix + end in text for end in "\"'` \n\\")
    }
    paths = sorted((p for p in paths if model_suffix(p) in suffixes), key=lambda p: p.count("/"))
    # A data set may have thousands of such files, and each search reads all of the code.
    named = [path for path in paths[:200] if posixpath.basename(path) in text]
    found = []
    for path in list(dict.fromkeys([*named, *paths]))[:_MOST_FILES]:
        if (file := tree.root / path).is_file() and is_within(file, tree.root):
            try:
                model = read_model(file, limits.MODEL_OPCODES // (4 * _MOST_FILES))
            except InputError:
                continue
            found.append(ProjectModel(path, shown(file), path in named, model))
    return found


def _is_aside(path: str) -> bool:
    folders = path.lower().split("/")[:-1]
    return any(name in ASIDE or name in SECONDARY or name[0] == "." for name in folders)


def add_imports(draft: Draft, facts: ProjectFacts) -> None:
    """Add the modules and names that loading the models looks up. They make no lock stale."""
    usage = draft.spec.usage or Usage()
    imports = {each.module: each for each in (*usage.implied, *draft.spec.imports)}
    implied, uses = list(usage.implied), {use.name: use for use in usage.uses}
    for path, where, is_named, model in facts.models:
        for name, module in model.public_names().items() if is_named else ():
            top, requirement = look_up(name)
            if facts.own.may_be(name):
                continue
            uses.setdefault(name, Use(name, module.count(".") + 1, False, path, where))
            if top not in imports and requirement not in spoken_for(draft) | usage.declined:
                imports[top] = Import(top, where, requirement, f"loading {path} imports {top}")
                implied.append(imports[top])
    draft.set(usage=usage._replace(implied=tuple(implied), uses=tuple(uses.values())))


def versions(facts: ProjectFacts) -> Iterator[Claim]:
    """Yield the releases that open each model. One that is mentioned by name counts as code.

    With a commit to date the project, any release that opens the model will do. With none, the
    release that saved it is the best sign of the project's age.
    """
    for path, _, is_named, model in facts.models:
        for name, saved, opens in (maker for maker in model.makers if maker.opens):
            is_exact = opens.startswith("==")
            # A range is only what is to be expected, so it never outweighs the code.
            strength: Strength = "code" if is_named and is_exact else "prose"
            kind: Kind = "hold" if is_exact else "limit"
            if not facts.committed and ("==" in saved or "<" in saved):
                kind, opens = "constraint", saved
            yield Claim.of_package(kind, canonical(name + opens), strength, f"the model {path}")
