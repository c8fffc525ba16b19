"""Entries that give a git repository, a URL or a path as a table, as Poetry and Pipenv do."""

import re
from pathlib import Path
from typing import Any

from envpin.distributions.poetry import poetry_requirement
from envpin.model.errors import InputError
from envpin.model.names import normalise
from envpin.sources.draft import Draft
from envpin.sources.entries import add_direct, add_entry
from envpin.sources.origins import Direct, git_origin, git_url, parse_direct

_OTHER_VCS = ("hg", "svn", "bzr")
_NOT_FOLLOWED = ("allow-prereleases", "allows-prereleases", "lfs", "no_binary")


def add_table(
    draft: Draft,
    name: str,
    entry: dict[str, Any],
    where: str,
    folder: Path,
    constraint: bool = False,
) -> None:
    """Add an entry that has Poetry's keys, and perhaps the `commit` that a lock gives."""
    if not name:
        draft.fault(InputError("a package has no `name`", where=where))
        return
    if system := next(filter(entry.get, _OTHER_VCS), ""):
        message = f"{name} is not locked: envpin pins git repositories only, not {system}"
        hint = "name an archive with --with"
        draft.tell("warning", "not-locked", message, where, normalise(name), hint=hint)
        draft.withhold(name)
        return
    _report_keys(draft, name, entry, where)
    if not (location := location_of(entry)):
        add_entry(draft, poetry_requirement(name, entry), where, folder, constraint=constraint)
        return
    requirement = poetry_requirement(name, {**entry, "version": "*"})
    subdirectory = str(entry.get("subdirectory", ""))
    try:
        if entry.get("git"):
            url, repair = git_url(str(location).removeprefix("git+"))
            written = parse_direct(f"git+{url}", folder).origin
            refs = (str(entry[key]) for key in ("rev", "ref", "tag", "branch") if entry.get(key))
            commit, subdirectory = (
                str(entry.get("commit", "")),
                subdirectory or written.subdirectory,
            )
            origin = git_origin(written.location, next(refs, written.ref), subdirectory, commit)
        else:
            fragment = f"#subdirectory={subdirectory}&sha256={entry.get('sha256', '')}"
            prefix = "./" if entry.get("path") and str(location)[0].isalnum() else ""
            origin, repair = parse_direct(f"{prefix}{location}{fragment}", folder).origin, ""
        add_direct(draft, Direct(requirement, origin, repair), where, folder, constraint=constraint)
        is_editable = origin.kind == "path" and (entry.get("editable") or entry.get("develop"))
        if is_editable and not constraint and where not in draft.own_mentions:
            note_editable(draft, name, where)
    except InputError as error:
        draft.fault(error, where)


def location_of(entry: dict[str, Any]) -> object:
    return entry.get("git") or entry.get("path") or entry.get("url") or entry.get("file")


def note_editable(draft: Draft, name: str, where: str) -> None:
    message = f"{name} is installed as a copy, not as an editable, so lock again after editing it"
    draft.tell("note", "editable", message, where, normalise(name))


def _report_keys(draft: Draft, name: str, entry: dict[str, Any], where: str) -> None:
    unread = {key for key in _NOT_FOLLOWED if entry.get(key)}
    if re.search(r"\d\.?(a|b|rc|dev)", str(entry.get("version"))):
        unread -= {"allow-prereleases", "allows-prereleases"}  # naming one has the same effect
    if entry.get("package") is False:
        unread.add("package")
    for key in sorted(unread):
        message = f"`{key}` may change how {name} is installed, and envpin does not follow it"
        draft.tell("warning", "ignored", message, where, normalise(name))
