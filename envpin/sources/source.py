"""Decides what a SOURCE argument is, and reads it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

from envpin.base.cache import Cache
from envpin.base.paths import profiles_folder, shown
from envpin.model.errors import InputError, did_you_mean
from envpin.model.lock import RecordedTest
from envpin.model.release import Metadata
from envpin.model.settings import Settings
from envpin.model.spec import Spec
from envpin.sources.draft import Selection

_DECLARATIONS = ("pyproject.toml", "requirements.txt", "environment.yml", "Pipfile")


def read_source(
    source: str,
    *,
    python: str | None = None,
    extras: Sequence[str] = (),
    groups: Sequence[str] = (),
    committed: date | None = None,
    ask_backend: Callable[[Path, Metadata], Metadata] | None = None,
    needs_date: bool = False,
    test: RecordedTest | None = None,
    cache: Cache | None = None,
    lists: Sequence[Path] = (),
    settings: Settings | None = None,
) -> Spec:
    """Read a profile, an environment, a folder or a file. A profile's name wins over a folder's.

    `committed` is the date that a lock recorded. It stands in for git's, which clones may lack.
    """
    selection = Selection.of(python, extras, groups, committed)
    selection = selection._replace(
        needs_date=needs_date, test=test, cache=cache, lists=tuple(lists), settings=settings
    )
    if ask_backend:
        selection = selection._replace(ask_backend=partial(_if_own, source, ask_backend))
    path = Path(source)
    is_name = re.fullmatch(r"[a-z0-9][a-z0-9.-]*", source)
    if is_name and os.path.isfile(profiles_folder() / f"{source}.toml"):
        from envpin.sources.profile import read_builtin

        return read_builtin(source, selection)
    if source and is_environment(path):
        return _read_environment(path, selection)
    if source and os.path.isdir(path):
        from envpin.sources.folder.project import read_folder

        return read_folder(path, selection)
    if not source or not os.path.exists(path):
        raise _missing(source)
    return _read_file(path, selection)


def with_lists(spec: Spec, paths: Sequence[Path], python: str) -> Spec:
    """Return a source with the requirements, constraints and indexes of more dependency files."""
    from envpin.sources.kinds import kind_of
    from envpin.sources.reading import read_file

    for path in paths:
        more = read_file(path, kind_of(path), Selection(python)).finish()
        ours, theirs = spec.indexes, more.indexes
        spec = replace(
            spec,
            requirements=(*spec.requirements, *more.requirements),
            constraints=(*spec.constraints, *more.constraints),
            indexes=replace(
                ours,
                index_url=ours.index_url or theirs.index_url,
                extra_urls=tuple(dict.fromkeys((*ours.extra_urls, *theirs.extra_urls))),
                find_links=tuple(dict.fromkeys((*ours.find_links, *theirs.find_links))),
                tied=(*ours.tied, *theirs.tied),
            ),
            withheld=(*spec.withheld, *more.withheld),
            system=spec.system | more.system,
            hashes={**more.hashes, **spec.hashes},
            files=(*spec.files, *more.files),
            exhaustive=spec.exhaustive and more.exhaustive,
            findings=(*(f for f in spec.findings if f.code != "empty"), *more.findings),
        )
    return spec


def is_environment(path: Path) -> bool:
    """A project stays a project, even with a virtual environment made at its top."""

    def has(*names: str) -> bool:
        return any(os.path.exists(path / name) for name in names)

    is_prefix = has("pyvenv.cfg", "conda-meta", "bin/activate_this.py", "Scripts/activate_this.py")
    return is_prefix and not has(".git", *_DECLARATIONS) and not any(path.glob("*.py"))


def _read_environment(path: Path, selection: Selection) -> Spec:
    from envpin.sources.reading import read_file

    draft = read_file(path, "environment", selection)
    draft.check_selection(shown(path))
    if not draft.requirements:
        draft.tell("warning", "empty", "the environment holds no packages", shown(path))
    return draft.finish()


def _if_own(
    source: str, ask: Callable[[Path, Metadata], Metadata], folder: Path, static: Metadata
) -> Metadata:
    """A project's examples and vendored code have setup.py files too, and are not run."""
    return (
        ask(folder, static) if Path(source).resolve().is_relative_to(folder.resolve()) else static
    )


def _read_file(path: Path, selection: Selection) -> Spec:
    from envpin.sources.history import take_date_of_files
    from envpin.sources.kinds import kind_of
    from envpin.sources.reading import read_file

    kind = kind_of(path)
    if kind == "profile":
        from envpin.sources.profile import read_profile

        return read_profile(path, selection)
    draft = read_file(path, kind, selection)
    draft.check_selection(shown(path))
    take_date_of_files(draft, path.parent)
    if kind in ("notebook", "script"):
        from envpin.sources.folder.project import add_imports_of_file

        add_imports_of_file(draft, path)
    if selection.test:
        from envpin.sources.folder.project import add_command_of_file

        add_command_of_file(draft, path, selection.test)
    if not (draft.requirements or draft.spec.imports or kind == "apt"):
        hint = "name the project's folder, to look for other files and for imports"
        draft.tell("warning", "empty", "the file asks for no packages", shown(path), hint=hint)
    return draft.finish()


def _missing(source: str) -> InputError:
    from envpin.sources.profile import builtin_names

    folder = os.path.dirname(source)
    beside = os.listdir(folder or ".") if os.path.isdir(folder or ".") else []
    choices = [os.path.join(folder, each) for each in beside] + ([] if folder else builtin_names())
    hint = did_you_mean(source, choices) or "`envpin profiles` lists the built-in profiles"
    return InputError(f"`{source}` is not a profile, a file or a folder", hint=hint)
