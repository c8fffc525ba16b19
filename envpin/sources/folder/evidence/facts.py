"""What the readers of evidence are given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from envpin.sources.draft import Draft
from envpin.sources.folder.imports import OwnModules
from envpin.sources.folder.scope import ProjectCode

if TYPE_CHECKING:
    from envpin.sources.models.saved import SavedModel


class ProjectModel(NamedTuple):
    """A saved model in the project's folder."""

    path: str
    where: str
    is_named: bool  # the code or the README has its file's name
    model: SavedModel


class ProjectFacts(NamedTuple):
    """A project's files, each read once."""

    code: ProjectCode
    own: OwnModules
    committed: date | None
    notes: Mapping[str, str] = {}  # the text of each Dockerfile and README, by its path
    passed_over: Mapping[str, Draft] = {}  # the dependency files that were not chosen
    models: Sequence[ProjectModel] = ()
