"""Parses YAML into nodes, which keep their lines and leave `3.10` as text."""

from pathlib import Path

import yaml
from yaml.composer import Composer

from envpin.base.paths import shown
from envpin.model.errors import InputError


class _Loader(Composer, yaml.CBaseLoader):
    """libyaml's fast parser, without its composer, which overflows the stack on deep nesting."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        Composer.__init__(self)


def compose(text: str, path: Path) -> yaml.Node | None:
    try:
        node: yaml.Node | None = _Loader(text).get_single_node()
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it nests too deeply")
        where = shown(path, mark.line + 1 if mark else 0)
        raise InputError(f"not valid YAML: {problem}", where=where) from None
    return node


def members(node: yaml.Node | None, *trail: str) -> dict[str, yaml.Node]:
    """Return the mapping at a path of keys, or an empty one."""
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    found = {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}
    return members(found.get(trail[0]), *trail[1:]) if trail else found


def items(node: yaml.Node | None, path: Path) -> list[yaml.Node]:
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    if node is None or (isinstance(node, yaml.ScalarNode) and node.value in ("", "null")):
        return []
    raise InputError("expected a list, with `- ` before each item", where=place(node, path))


def scalar(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""


def place(node: yaml.Node, path: Path) -> str:
    return shown(path, node.start_mark.line + 1)
