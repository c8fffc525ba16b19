"""Entries that give a git repository, a URL or a path as a table, as Poetry and Pipenv do."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from envpin.base.pip_config import is_default_index
from envpin.distributions.poetry import poetry_requirement
from envpin.model.errors import InputError
from envpin.sources.draft import Draft
from envpin.sources.entries import add_direct, add_entry
from envpin.sources.origins import Direct, git_origin, git_url, parse_direct
from envpin.sources.readers.options import add_index


def add_table(
    draft: Draft,
    name: str,
    entry: dict[str, Any],
    where: str,
    folder: Path,
    constraint: bool = False,
) -> None:
    """`entry` has Poetry's keys, and may have a `commit` that a lock gives."""
    if not name:
        draft.fault(InputError("a package has no `name`", where=where))
        return
    location = entry.get("git") or entry.get("path") or entry.get("url") or entry.get("file")
    if not location:
        add_entry(draft, poetry_requirement(name, entry), where, folder, constraint=constraint)
        return
    requirement = poetry_requirement(name, {**entry, "version": "*"})
    subdirectory = str(entry.get("subdirectory", ""))
    try:
        if entry.get("git"):
            url, repair = git_url(str(location).removeprefix("git+"))
            written = parse_direct(f"git+{url}", folder).origin
            refs = (str(entry[key]) for key in ("rev", "ref", "tag", "branch") if entry.get(key))
            commit = str(entry.get("commit", ""))
            origin = git_origin(written.location, next(refs, written.ref), subdirectory, commit)
        else:
            fragment = f"#subdirectory={subdirectory}&sha256={entry.get('sha256', '')}"
            prefix = "./" if entry.get("path") and str(location)[0].isalnum() else ""
            origin, repair = parse_direct(f"{prefix}{location}{fragment}", folder).origin, ""
        add_direct(draft, Direct(requirement, origin, repair), where, folder, constraint=constraint)
    except InputError as error:
        draft.fault(error, where)


def add_sources(draft: Draft, sources: list[dict[str, Any]], folder: Path) -> None:
    """The default index is left out, so that a mirror can stand in for it."""

    for source in sources:
        url = source.get("url")
        try:
            if isinstance(url, str) and url and not is_default_index(url):
                add_index(draft, "extra-index-url", url, folder)
        except ValueError:
            raise InputError("a source's `url` is not an address") from None
