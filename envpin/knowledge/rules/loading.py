"""Reading the built-in rules and users' own files."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from envpin.base.cache import Cache
from envpin.base.paths import profiles_folder
from envpin.knowledge.rules.book import RuleBook
from envpin.knowledge.rules.rule import Rule, Table


def builtin_files() -> list[Path]:
    return sorted((profiles_folder() / "rules").glob("*.toml"))


def load_rules(
    files: Sequence[Path] = (), *, builtin: bool = True, cache: Cache | None = None
) -> RuleBook:
    """Load the rules. One in `files` replaces an earlier one with the same id."""
    tables = _builtin_tables(cache) if builtin else []
    for path in files:
        from envpin.knowledge.rules.schema import read_checked

        tables += read_checked(path)
    return RuleBook({table["id"]: Rule(table) for table in tables}.values())


def _builtin_tables(cache: Cache | None) -> list[Table]:
    """Read the built-in rules unchecked.

    The tests hold them to the schema, so that no lock pays for it.
    """
    texts = [path.read_text("utf-8") for path in builtin_files()]
    # Parsing the TOML would be a twentieth of a warm lock.
    parsed = cache.load("rules", "".join(texts)) if cache else None
    if parsed is None:
        import tomllib

        rules = [table for text in texts for table in tomllib.loads(text)["rule"]]
        parsed = json.dumps(rules, default=str)
        if cache:
            cache.store("rules", "".join(texts), parsed)
    tables: list[Table] = json.loads(parsed)
    return tables
