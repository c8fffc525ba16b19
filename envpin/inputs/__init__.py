"""One reader for each kind of source, all giving a Spec."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from envpin.model.spec import Need, Spec


def read_source(
    source: str,
    *,
    python: str | None = None,
    extras: Sequence[str] = (),
    groups: Sequence[str] = (),
    committed: date | None = None,
) -> Spec:
    """Read a built-in profile's name, a profile file, a dependency file or a project's folder.

    `committed` is the date that a lock recorded. It stands in for git's, which clones may lack.
    """
    from envpin.inputs.draft import Selection
    from envpin.inputs.source import read

    return read(source, Selection.of(python, extras, groups, committed))


def parse_need(text: str, where: str) -> Need:
    """One requirement as typed on a command line. Paths are relative to the current folder."""
    from envpin.inputs.lines import parse_one

    return parse_one(text, where, Path.cwd())
