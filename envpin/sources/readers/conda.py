"""conda environment files."""

import re
from pathlib import Path

import yaml

from envpin.base.paths import shown
from envpin.model.errors import InputError, did_you_mean
from envpin.model.native import CondaFile
from envpin.sources.draft import Draft, slug
from envpin.sources.lines import plain, quoted
from envpin.sources.readers.conda_specs import add_conda_spec, note_channel, selected
from envpin.sources.readers.requirements import RequirementsFile
from envpin.sources.readers.yaml_nodes import compose, items, members, scalar

_KEYS = ("name", "channels", "dependencies", "variables", "prefix", "platforms", "category")
_SELECTOR_KEY = re.compile(r"sel\((.+)\)")
_SELECTOR_COMMENT = re.compile(r"#\s*\[((?:not )?(?:linux|osx|win|unix|x86|arm|aarch)[^\]]*)\]\s*$")


def read(draft: Draft, path: Path) -> None:
    text = plain(draft.read(path))
    root = compose(text, path)
    document, lines = members(root), text.split("\n")
    variables = _variables(document.get("variables"), path)
    draft.set(conda=(draft.spec.conda or CondaFile())._replace(variables=variables))
    _check_keys(draft, root, path)
    dependencies = document.get("dependencies")
    if dependencies is None or (isinstance(dependencies, yaml.ScalarNode) and dependencies.value):
        raise InputError("a conda environment file needs a `dependencies:` list", where=shown(path))
    name = document.get("name")
    if isinstance(name, yaml.ScalarNode) and name.value not in ("", "base", "root", "null"):
        draft.set(name=slug(name.value.replace("\\", "/").rpartition("/")[2]))
    pip_lines: list[tuple[int, str]] = []
    for item in items(dependencies, path):
        where = shown(path, item.start_mark.line + 1)
        (key, value), *more = members(item).items() or [("", item)]
        comment = _SELECTOR_COMMENT.search(lines[item.start_mark.line])
        selector = _SELECTOR_KEY.fullmatch(key) or comment
        try:
            if key == "pip" and not more:
                pip_lines += [_pip_line(line, path) for line in items(value, path)]
            elif more or (key and not selector) or not isinstance(value, yaml.ScalarNode):
                raise InputError("expected a package, or `pip:` with a list")
            elif value.start_mark.line != value.end_mark.line and " - " in value.value:
                raise InputError("a list starts here", hint="end this line with a colon")
            elif value.value and (not selector or (platforms := selected(selector[1]))):
                add_conda_spec(draft, value.value.strip(), where, platforms if selector else ())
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


def _check_keys(draft: Draft, root: yaml.Node | None, path: Path) -> None:
    seen = set()
    for key, value in root.value if isinstance(root, yaml.MappingNode) else ():
        name, where = str(key.value), shown(path, key.start_mark.line + 1)
        if name in seen:
            raise InputError(f"`{name}:` is here twice", where=where, hint="join the two lists")
        seen.add(name)
        if name == "pip":
            hint = "indent it under `dependencies:`, as `- pip:`"
            raise InputError("conda reads no `pip:` here", where=where, hint=hint)
        if name not in _KEYS:
            message = f"{quoted(name)} is no key of a conda file, and was ignored"
            draft.tell("warning", "ignored", message, where, hint=did_you_mean(name, _KEYS))
        elif name == "channels" and isinstance(value, yaml.SequenceNode):
            for channel in value.value:
                note_channel(draft, scalar(channel), where)


def _variables(node: yaml.Node | None, path: Path) -> dict[str, str]:
    for name, value in members(node).items():
        is_text = isinstance(value, yaml.ScalarNode) and value.value.isprintable()
        if not (is_text and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)):
            where = shown(path, value.start_mark.line + 1)
            raise InputError("expected a variable's name and one line of text", where=where)
    if isinstance(node, yaml.SequenceNode):
        where = shown(path, node.start_mark.line + 1)
        raise InputError("`variables:` takes lines of `NAME: value`", where=where)
    return {name: value.value for name, value in members(node).items()}


def _pip_line(node: yaml.Node, path: Path) -> tuple[int, str]:
    number = node.start_mark.line + 1
    if not isinstance(node, yaml.ScalarNode):
        raise InputError("expected a requirement or an option of pip's", where=shown(path, number))
    return number, " ".join(node.value.split())
