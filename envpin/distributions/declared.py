"""Requirements as setuptools' files spell them: setup.cfg, requires.txt and plain lists."""

import configparser
import re
from collections.abc import Iterable

from envpin.distributions.files import SourceTree, read_text
from envpin.distributions.lenient import with_marker
from envpin.model.names import normalise

Config = dict[str, dict[str, str]]


def requirement_lines(text: str) -> list[str]:
    lines = (re.split(r"(?:^|\s)#", line)[0].strip() for line in text.split("\n"))
    return [line for line in lines if line]


def extra_requirements(key: str, lines: Iterable[str]) -> list[str]:
    """Return the lines under `extra`, `:marker` or `extra:marker`, each with its whole marker."""
    extra, _, marker = key.partition(":")
    extra = normalise(re.sub(r"[^A-Za-z0-9.-]+", "_", extra.strip()))
    condition = f'extra == "{extra}"' if extra else ""
    return [with_marker(with_marker(line, marker.strip()), condition) for line in lines]


def read_requires_txt(text: str) -> list[str]:
    requires, key = [], ""
    for line in requirement_lines(text):
        if line.startswith("[") and line.endswith("]"):
            key = line[1:-1]
        else:
            requires += extra_requirements(key, [line])
    return requires


def parse_config(text: str) -> Config:
    """Parse setup.cfg into its sections. Raises configparser.Error."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text, "setup.cfg")
    return {
        section: {key.replace("-", "_"): value for key, value in parser[section].items()}
        for section in parser.sections()
    }


def listed_in_files(tree: SourceTree, paths: Iterable[object]) -> list[str] | None:
    """Return the requirements in these files, or None if one is missing."""
    texts = [read_text(tree, str(path).strip().removeprefix("./")) for path in paths]
    if None in texts:
        return None
    return [line for text in texts for line in requirement_lines(text or "") if line[0] != "-"]


def config_list(tree: SourceTree, value: str) -> list[str] | None:
    if value.strip().startswith("file:"):
        return listed_in_files(tree, value.strip().removeprefix("file:").split(","))
    # On one line, `;` separates requirements, unless a marker follows it.
    if "\n" not in value and not re.search(r"""["']""", value):
        value = value.replace(";", "\n")
    return requirement_lines(value)


def config_extras(tree: SourceTree, config: Config) -> list[str]:
    sections = config.get("options.extras_require") or config.get("extras", {})
    return [
        requirement
        for key, value in sections.items()
        for requirement in extra_requirements(key, config_list(tree, value) or ())
    ]
