"""PDM's settings: its sources, and how it steers a resolution."""

import re

from envpin.base.document import Document
from envpin.sources.draft import Draft
from envpin.sources.origins import is_direct
from envpin.sources.readers import resolution
from envpin.sources.readers.indexes import NamedIndexes, Role
from envpin.sources.readers.options import apply_option

_SOURCES = ("tool", "pdm", "source")
_RESOLUTION = ("tool", "pdm", "resolution")
_READ = {"overrides", "excludes", "allow-prereleases", "exclude-newer", "no-binary", "only-binary"}
_HARMLESS = {"respect-source-order", "prefer-binary"}


def apply_settings(draft: Draft, document: Document, indexes: NamedIndexes) -> None:
    """Call it once the draft has the project's requirements."""
    _read_sources(document, indexes)
    settings, folder = document.at(dict, *_RESOLUTION), document.path.parent
    for name, value in document.at(dict, *_RESOLUTION, "overrides").items():
        joint = " @ " if is_direct(str(value)) else "==" if str(value)[:1].isdigit() else ""
        where = document.where(*_RESOLUTION, "overrides", name)
        resolution.override(draft, f"{name}{joint}{value}", where, folder)
    resolution.exclude(draft, document.strings(*_RESOLUTION, "excludes"))
    if settings.get("allow-prereleases"):
        draft.set(pre=True)
    if day := settings.get("exclude-newer"):
        resolution.take_cut_off(draft, day, document.where(*_RESOLUTION, "exclude-newer"))
    for key in ("no-binary", "only-binary"):
        if names := settings.get(key):
            listed = ",".join(map(str, names)) if isinstance(names, list) else str(names)
            apply_option(draft, key, listed, document.where(*_RESOLUTION, key), folder)
    resolution.report_unread(draft, document, settings.keys() - _READ - _HARMLESS, *_RESOLUTION)


def _read_sources(document: Document, indexes: NamedIndexes) -> None:
    where, declared = document.where(*_SOURCES), []
    for source in document.tables(*_SOURCES):
        role: Role = "main" if source.get("name") == "pypi" else "first"
        is_flat = source.get("type") == "find_links"
        place = indexes.declare(source, where, document.path.parent, role, is_flat=is_flat)
        declared.append((source, place))
    for source, place in declared:
        for key, record in (("include_packages", indexes.tie), ("exclude_packages", indexes.bar)):
            for names in document.typed(source.get(key), list, *_SOURCES, key):
                record(re.sub(r"[-_.]+", "-", str(names)).lower(), place)
