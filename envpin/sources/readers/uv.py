"""uv's settings: indexes, the sources of single packages, workspaces, overrides and constraints."""

import os
from dataclasses import replace
from functools import cached_property
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

from envpin.base import trust
from envpin.base.document import Document
from envpin.distributions.files import table
from envpin.model.errors import InputError
from envpin.model.markers import holds
from envpin.model.names import name_of, normalise
from envpin.model.places import Origin
from envpin.model.requirement import parse
from envpin.model.spec import Need
from envpin.model.target import Target
from envpin.model.words import word_set
from envpin.sources.draft import Draft
from envpin.sources.entries import add_entry
from envpin.sources.readers import resolution
from envpin.sources.readers.indexes import NamedIndexes, Role
from envpin.sources.readers.options import add_index, apply_option
from envpin.sources.readers.tables import add_table, note_editable

_TOOL = ("tool", "uv")
_FORMATS = {"no-binary": "no-binary", "no-build": "only-binary"}
# These change what is installed. Any other key that is not read concerns only uv itself.
_NOT_FOLLOWED = word_set("""
    dependency-metadata build-constraint-dependencies exclude-newer-package resolution
    extra-build-dependencies extra-build-variables config-settings config-settings-package
    no-build-isolation no-build-isolation-package torch-backend no-sources
""")


class _Settings(NamedTuple):
    document: Document
    trail: tuple[str, ...]

    def at(self, kind: type, *keys: str) -> Any:
        return self.document.at(kind, *self.trail, *keys)

    def where(self, *keys: str) -> str:
        return self.document.where(*self.trail, *keys)

    def strings(self, key: str) -> list[str]:
        return self.document.strings(*self.trail, key)

    @property
    def folder(self) -> Path:
        return Path(os.path.abspath(self.document.path.parent))


def apply_settings(draft: Draft, document: Document, indexes: NamedIndexes) -> None:
    """Call it once the draft has the project's requirements."""
    own = _Settings(document, _TOOL)
    project = _Project(draft, own, indexes)
    layers = [own] if project.root is own else [own, project.root]
    beside = project.root.folder / "uv.toml"
    if document.path.name == "pyproject.toml" and beside.is_file():
        layers.insert(0, _Settings(draft.document(beside), ()))
    for settings in layers:
        _declare_indexes(draft, settings, indexes)
    project.follow_sources()
    for settings in layers:
        _steer(draft, settings)


def _declare_indexes(draft: Draft, settings: _Settings, indexes: NamedIndexes) -> None:
    folder, where = settings.folder, settings.where("index")
    for entry in settings.document.tables(*settings.trail, "index"):
        role: Role = "explicit" if entry.get("explicit") else "first"
        role = "main" if entry.get("default") and role == "first" else role
        indexes.declare(entry, where, folder, role, is_flat=entry.get("format") == "flat")
    if url := settings.at(str, "index-url"):
        indexes.declare({"url": url}, settings.where("index-url"), folder, "main")
    for url in settings.strings("extra-index-url"):
        indexes.declare({"url": url}, settings.where("extra-index-url"), folder)
    for place in settings.strings("find-links"):
        add_index(draft, "find-links", place, folder)


def _steer(draft: Draft, settings: _Settings) -> None:
    values, folder = settings.at(dict), settings.folder
    for text in settings.strings("constraint-dependencies"):
        where = settings.where("constraint-dependencies", text)
        add_entry(draft, text, where, folder, constraint=True)
    for text in settings.strings("override-dependencies"):
        resolution.override(draft, text, settings.where("override-dependencies", text), folder)
    resolution.exclude(draft, settings.strings("exclude-dependencies"))
    if values.get("exclude-newer"):
        resolution.take_cut_off(draft, values["exclude-newer"], settings.where("exclude-newer"))
    for key, option in _FORMATS.items():
        for name in [":all:"] if values.get(key) else settings.strings(f"{key}-package"):
            apply_option(draft, option, name, settings.where(key), folder)
    if values.get("prerelease") == "allow":
        draft.set(pre=True)
    if values.get("no-index"):
        apply_option(draft, "no-index", "", settings.where("no-index"), folder)
    if str(values.get("index-strategy")).startswith("unsafe"):
        draft.set(indexes=replace(draft.spec.indexes, merge=True))
    unread = {key for key in _NOT_FOLLOWED if values.get(key) not in (None, False, "highest")}
    resolution.report_unread(draft, settings.document, unread, *settings.trail)


class _Project:
    def __init__(self, draft: Draft, own: _Settings, indexes: NamedIndexes) -> None:
        self._draft, self._own, self._indexes = draft, own, indexes
        self._followed = {draft.project}

    @cached_property
    def root(self) -> _Settings:
        """Return the settings of the workspace that the project is a member of, or else its own."""
        own = self._own
        if "workspace" in own.at(dict) or own.document.path.name != "pyproject.toml":
            return own
        top = trust.repository_of(own.folder)
        for folder in own.folder.parents:
            manifest = folder / "pyproject.toml"
            if top and not folder.resolve().is_relative_to(top):
                break
            if os.path.isfile(manifest) and b"uv.workspace" in manifest.read_bytes():
                above = _Settings(self._draft.document(manifest), _TOOL)
                return above if own.folder in _member_folders(above) else own
        return own

    @cached_property
    def _members(self) -> dict[str, Path]:
        self._draft.set(exhaustive=False)
        folders = [self.root.folder, *_member_folders(self.root)]
        return {
            normalise(str(table(self._manifest(each).document.data, "project").get("name"))): each
            for each in folders
        }

    def _manifest(self, folder: Path) -> _Settings:
        return _Settings(self._draft.document(folder / "pyproject.toml"), _TOOL)

    def follow_sources(self) -> None:
        wanted, self._draft.requirements = self._draft.requirements, []
        self._followed |= {need.name for need in wanted}
        for need in wanted:
            if need.origin or not self._place(need, self._own, constraint=False):
                self._draft.add(need)

    def _place(self, need: Need, settings: _Settings, *, constraint: bool) -> bool:
        """Take a package from its source, if it has one. False if that is an index."""
        draft, owner, source = self._draft, *self._source_of(need.name, settings)
        where = owner.where("sources", need.name)
        if "index" in source:
            self._indexes.tie_by_name(need.name, source["index"], where)
        if not any(map(source.get, ("git", "url", "path", "workspace"))):
            return False
        wanted = parse(need.text)
        if source.get("workspace"):
            if need.name not in self._members:
                raise InputError(f"{need.name} is not a member of the workspace", where=where)
            folder = self._members[need.name]
            text = f"{wanted._replace(specifier='')}; {wanted.marker}".removesuffix("; ")
            member = replace(need, text=text, origin=Origin("path", str(folder)))
            draft.add(member, constraint=constraint)
            note_editable(draft, need.name, need.where)
        else:
            entry = {**source, "extras": list(wanted.extras), "markers": wanted.marker}
            add_table(draft, need.name, entry, need.where, owner.folder, constraint)
            folder = owner.folder / str(source.get("path", os.devnull))
        if os.path.isfile(folder / "pyproject.toml") and draft.may_read(folder):
            self._follow_local(self._manifest(folder))
        return True

    def _follow_local(self, settings: _Settings) -> None:
        """Follow a local package's own sources, in case it turns out to need those packages."""
        document, extras = settings.document, ("project", "optional-dependencies")
        texts = document.strings("project", "dependencies")
        for extra in document.at(dict, *extras):
            texts = [*texts, *document.strings(*extras, extra)]
        _declare_indexes(self._draft, settings, self._indexes)
        for name in sorted(set(map(name_of, texts)) - {""}):
            if name == self._draft.project:
                resolution.exclude(self._draft, [name])  # never the index's package of that name
            elif name not in self._followed:
                self._followed.add(name)
                need = Need(name, name, document.where("dependencies", name))
                self._place(need, settings, constraint=True)

    def _source_of(self, name: str, settings: _Settings) -> tuple[_Settings, dict[str, Any]]:
        for owner in (settings, self.root):
            for key, value in owner.at(dict, "sources").items():
                if normalise(key) == name:
                    listed = value if isinstance(value, list) else [value]
                    typed = [owner.document.typed(each, dict, "sources", key) for each in listed]
                    return owner, self._chosen(name, typed, owner.where("sources", key))
        return settings, {}

    def _chosen(self, name: str, sources: list[dict[str, Any]], where: str) -> dict[str, Any]:
        selection = self._draft.selection
        sources = [
            source
            for source in sources
            if normalise(str(source.get("extra", ""))) in ("", *selection.extras)
            and normalise(str(source.get("group", ""))) in ("", *selection.groups)
        ]
        if any("marker" in source for source in sources):
            message = f"{name} has a source for some platforms only; Linux's choice holds for all"
            hint = "for another platform, name its source with --with"
            self._draft.tell("warning", "ignored", message, where, name, hint=hint)
        linux = Target.parse(selection.python or "3.12", "linux-x86_64")
        fitting = (s for s in sources if "marker" not in s or holds(str(s["marker"]), linux))
        return next(fitting, {})


def _member_folders(root: _Settings) -> list[Path]:
    def matches(key: str) -> set[Path]:
        patterns = root.document.strings(*root.trail, "workspace", key)
        found = (glob(pattern, root_dir=root.folder, recursive=True) for pattern in patterns)
        return {Path(os.path.abspath(root.folder / path)) for paths in found for path in paths}

    folders = sorted(matches("members") - matches("exclude"))
    return [folder for folder in folders if (folder / "pyproject.toml").is_file()]
