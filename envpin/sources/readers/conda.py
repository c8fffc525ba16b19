"""conda environment files."""

from __future__ import annotations

from pathlib import Path

import yaml

from envpin.base.paths import shown
from envpin.model.errors import InputError
from envpin.sources.draft import Draft, slug
from envpin.sources.lines import plain
from envpin.sources.readers.conda_specs import add_conda_spec
from envpin.sources.readers.requirements import RequirementsFile


def read(draft: Draft, path: Path) -> None:
    document = _members(_compose(plain(draft.read(path)), path))
    dependencies = document.get("dependencies")
    if dependencies is None or (isinstance(dependencies, yaml.ScalarNode) and dependencies.value):
        raise InputError("a conda environment file needs a `dependencies:` list", where=shown(path))
    name = document.get("name")
    if isinstance(name, yaml.ScalarNode) and name.value not in ("", "base", "root", "null"):
        draft.set(name=slug(name.value.replace("\\", "/").rpartition("/")[2]))
    pip_lines: list[tuple[int, str]] = []
    for item in _items(dependencies, path):
        where = shown(path, item.start_mark.line + 1)
        if "pip" in _members(item):
            pip_lines += [_pip_line(line, path) for line in _items(_members(item)["pip"], path)]
        elif not isinstance(item, yaml.ScalarNode):
            draft.fault(InputError("expected a package, or `pip:` with a list", where=where))
        elif item.value:
            try:
                add_conda_spec(draft, item.value.strip(), where)
            except InputError as error:
                draft.fault(error, where)
    from_conda, draft.requirements = draft.requirements, []
    RequirementsFile(draft, path).read_lines(pip_lines)
    from_pip = {need.name for need in draft.requirements}
    for need in from_conda:
        if need.name in from_pip:
            message = (
                f"conda's {need.name} was left out: the pip list, which is installed last, has it"
            )
            draft.tell("note", "dropped", message, need.where, need.name)
        else:
            draft.add(need)


def _compose(text: str, path: Path) -> yaml.Node | None:
    """Nodes, not values: they keep their lines, and `3.10` stays text."""
    try:
        node: yaml.Node | None = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it nests too deeply")
        where = shown(path, mark.line + 1 if mark else 0)
        raise InputError(f"not valid YAML: {problem}", where=where) from None
    return node


def _members(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def _items(node: yaml.Node, path: Path) -> list[yaml.Node]:
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    if isinstance(node, yaml.ScalarNode) and node.value in ("", "null"):
        return []
    where = shown(path, node.start_mark.line + 1)
    raise InputError("expected a list, with `- ` before each item", where=where)


def _pip_line(node: yaml.Node, path: Path) -> tuple[int, str]:
    number = node.start_mark.line + 1
    if not isinstance(node, yaml.ScalarNode):
        raise InputError("expected a requirement or an option of pip's", where=shown(path, number))
    return number, " ".join(node.value.split())
