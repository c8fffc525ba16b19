"""A TOML or JSON file, with the lines that its parser forgets."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from envpin.base.paths import shown
from envpin.model.errors import InputError

_KINDS: dict[type, str] = {list: "a list", dict: "a table", str: "a string"}


class _Number(float):
    """It prints as it was written: `alpha = 1.10` means the version 1.10, not 1.1."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


class Document:
    def __init__(
        self, path: Path, text: str, is_json: bool = False, number: type = _Number
    ) -> None:
        import tomllib  # a warm lock reads no TOML

        self.path = path
        self.text = text
        try:
            self.data: dict[str, Any] = (json if is_json else tomllib).loads(
                text, parse_float=number
            )
        except (ValueError, RecursionError) as error:
            line = re.search(r"line (\d+)", str(error))
            problem = re.sub(r" \(at .*|: line \d.*", "", str(error))
            raise InputError(
                f"not valid {'JSON' if is_json else 'TOML'}: {problem}",
                where=shown(path, int(line[1]) if line else text.rstrip().count("\n") + 1),
            ) from None
        if not isinstance(self.data, dict):
            raise InputError("expected a JSON object", where=shown(path, 1))

    @cached_property
    def _file(self) -> str:
        return shown(self.path)

    def where(self, *trail: str, start: int = 0) -> str:
        """Return the line reached by finding each key or string in turn, from an offset."""
        return f"{self._file}:{line_of(self.text, *trail, position=start)}"

    @cached_property
    def _name_lines(self) -> dict[str, int]:
        lines = enumerate(self.text.split("\n"), 1)
        return {line[8:].rstrip('" '): n for n, line in lines if line.startswith('name = "')}

    def where_named(self, array: str, name: str) -> str:
        """Return the entry of a lock's array with this name.

        Locks are too long to search for each.
        """
        line = self._name_lines.get(name)
        return f"{self._file}:{line}" if line else self.where(array, f'"{name}"')

    def typed(self, value: Any, kind: type, *trail: str) -> Any:
        """Return the value at `trail`, checked to be of this kind. None is an empty one."""
        if value is None:
            return kind()
        if not isinstance(value, kind):
            expected = _KINDS[kind]
            raise InputError(f"`{trail[-1]}` must be {expected}", where=self.where(*trail))
        return value

    def at(self, kind: type, *trail: str) -> Any:
        value: Any = self.data
        for depth, key in enumerate(trail):
            value = self.typed(value, dict, *trail[:depth]).get(key)
        return self.typed(value, kind, *trail)

    def strings(self, *trail: str) -> list[str]:
        listed: list[str] = self.at(list, *trail)
        if not all(isinstance(item, str) for item in listed):
            raise InputError(f"`{trail[-1]}` must be a list of strings", where=self.where(*trail))
        return listed

    def tables(self, *trail: str) -> list[dict[str, Any]]:
        return [self.typed(item, dict, *trail) for item in self.at(list, *trail)]


def line_of(text: str, *trail: str, position: int = 0) -> int:
    for word in trail:
        start, tries = position, 0
        while (found := text.find(word, start)) >= 0 and tries < 200:
            around = text[max(found - 1, 0) : found] + text[found + len(word) :][:1]
            is_comment = text[text.rfind("\n", 0, found) + 1 : found].lstrip().startswith("#")
            if not re.search(r"[\w-]", around) and not is_comment:
                position = found
                break
            start, tries = found + 1, tries + 1
    return text.count("\n", 0, position) + 1
