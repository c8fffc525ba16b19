"""What the readers of evidence are given."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from envpin.sources.draft import Draft
from envpin.sources.folder.imports import OwnModules
from envpin.sources.folder.scope import ProjectCode


class ProjectFacts(NamedTuple):
    """A project's files, each read once."""

    code: ProjectCode
    own: OwnModules
    committed: date | None
    notes: Mapping[str, str] = {}  # the text of each Dockerfile and README, by its path
    passed_over: Mapping[str, Draft] = {}  # the dependency files that were not chosen
