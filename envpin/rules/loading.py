"""Reading the built-in rules and users' own files."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from envpin.paths import profiles_folder
from envpin.rules.book import RuleBook
from envpin.rules.rule import Rule


def builtin_files() -> list[Path]:
    return sorted((profiles_folder() / "rules").glob("*.toml"))


def load_rules(files: Sequence[Path] = (), *, builtin: bool = True) -> RuleBook:
    """A rule in `files` replaces an earlier one with the same id."""
    rules = {rule.id: rule for rule in _builtin_rules()} if builtin else {}
    for path in files:
        from envpin.rules.schema import read_checked

        rules.update((table["id"], Rule(table)) for table in read_checked(path))
    return RuleBook(rules.values())


@cache
def _builtin_rules() -> tuple[Rule, ...]:
    """The tests hold these to the schema, so that no lock pays for it."""
    return tuple(
        Rule(table)
        for path in builtin_files()
        for table in tomllib.loads(path.read_text("utf-8"))["rule"]
    )
