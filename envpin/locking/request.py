"""Reads a lock's source, and sums up what it asks for."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from envpin.base import trust
from envpin.base.cache import Cache
from envpin.base.cache_folder import cache_folder
from envpin.base.digests import digest_of
from envpin.base.locations import absolute, relative, relative_indexes
from envpin.base.paths import profiles_folder
from envpin.base.text import decode
from envpin.locking.answers import ProjectAnswers
from envpin.locking.options import applied, stored_text
from envpin.model.errors import InputError
from envpin.model.lock import Options, Request, StoredLock
from envpin.model.names import name_of
from envpin.model.settings import Settings
from envpin.model.spec import Need, Spec
from envpin.sources.draft import Selection
from envpin.sources.source import is_environment, read_source, with_lists

_PLACES = ("index_url", "extra_urls", "find_links", "no_index", "merge")


def read_spec(
    source: str,
    options: Options,
    folder: Path,
    settings: Settings | None = None,
    committed: date | None = None,
    answers: ProjectAnswers | None = None,
    *,
    needs_date: bool = False,
) -> Spec:
    """Read a source. With `needs_date`, a history that git cannot read is an error."""
    python, test = "".join(options.pythons[:1]), options.test
    if test:
        from envpin.lockfile.recording import located

        test = located(test, folder)
    lists = [Path(absolute(each, folder)) for each in options.requirement_files or ()]
    spec = read_source(
        source,
        python=python,
        test=test,
        extras=options.extras or (),
        groups=options.groups or (),
        committed=committed,
        needs_date=needs_date and not options.as_of,
        ask_backend=answers.metadata if answers and options.allow_build else None,
        cache=Cache(cache_folder(settings.cache_dir)) if settings else None,
        lists=lists,
        settings=settings if needs_date else None,
    )
    return with_lists(spec, lists, python) if lists else spec


def read_again(stored: StoredLock, settings: Settings | None = None) -> Spec:
    """Read the lock's source as it is now, with the options that it was locked with."""
    check_recorded_files(stored)
    request = stored.lock.request
    answers = ProjectAnswers(request.answers)
    return read_spec(
        source_of(stored), request.options, stored.folder, settings, request.committed, answers
    )


def check_recorded_files(stored: StoredLock) -> None:
    """Refuse a lock whose `-r` files lie outside its project, as a cloned one's might."""
    for each in stored.lock.request.options.requirement_files or ():
        trust.check_recorded_source(Path(absolute(each, stored.folder)), stored.folder)


def source_of(stored: StoredLock) -> str:
    """Return the lock's source, as `envpin lock` takes it."""
    request = stored.lock.request
    if request.builtin:
        if not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", request.source):
            raise InputError(
                "not a valid lock: its profile's name is a path", where=str(stored.folder)
            )
        return request.source
    source = absolute(request.source, stored.folder)
    trust.check_recorded_source(Path(source), stored.folder)
    return source


def request_of(source: str, spec: Spec, options: Options, folder: Path) -> Request:
    """Sum up what a source asks for. `spec` does not have the options applied."""

    def texts(needs: Iterable[Need]) -> tuple[str, ...]:
        return tuple(sorted({stored_text(need, folder) for need in needs}))

    hints = spec.hints
    requirements = tuple(sorted({*texts(spec.requirements), *spec.declared_hints}))
    constraints = texts(spec.constraints)
    indexes = relative_indexes(spec.indexes, folder)
    # Released locks hold this digest: a new ingredient may join only under a new key, when set.
    meaning = {
        "requirements": requirements,
        "constraints": constraints,
        "imports": sorted({hints.get(name_of(i.requirement), i.module) for i in spec.imports}),
        "rules": _lines_digest(applied(spec, options, folder).rule_files),
        "python": spec.python,
        "requires-python": spec.requires_python,
        "platforms": spec.platforms,
        "as-of": spec.as_of,
        "pre": spec.pre,
        "only-binary": sorted(spec.only_binary),
        "no-binary": sorted(spec.no_binary),
        "without": sorted(spec.without),
        "smoke": spec.smoke,
        "accepted": sorted(each.packages for each in spec.accepted),
        "overridden": sorted(spec.overridden),
        # Which index serves which package is left out: `check` compares that with the lock.
        **{key: getattr(indexes, key) for key in _PLACES},
        **vars(spec.system),
    }
    text = json.dumps({k: v for k, v in meaning.items() if v}, sort_keys=True, default=str)
    own = [path for path in spec.files if path.resolve().parent != profiles_folder().resolve()]
    return Request(
        source=spec.name if spec.builtin else relative(Path(source).absolute(), folder),
        builtin=spec.builtin,
        digest=digest_of(text),
        own_digest=_lines_digest([*own, *spec.rule_files]) if len(own) < len(spec.files) else "",
        requirements=requirements,
        constraints=constraints,
        options=options,
        captured=not spec.builtin and is_environment(Path(source)),
        conda=spec.conda.meaning if spec.conda else None,
        groups_digest=_groups_digest(spec),
        optional=_optional_names(spec, options) if options.extras or options.groups else {},
    )


def _groups_digest(spec: Spec) -> str:
    """Sum up what is listed for the groups. What their code imports makes no lock stale."""
    claims = (claim for group in spec.groups for claim in group.claims)
    listed = sorted({f"{c.purpose} {c.allows}" for c in claims if c.strength == "declaration"})
    return digest_of("\n".join(listed)) if listed else ""


def _optional_names(spec: Spec, options: Options) -> dict[str, tuple[str, ...]]:
    """Return the names that each `extra NAME` and `group NAME` adds to what is required anyway."""
    from envpin.sources.kinds import kind_of
    from envpin.sources.reading import read_file

    path, python = spec.files[0], "".join(options.pythons[:1])

    def names(extras: tuple[str, ...] = (), groups: tuple[str, ...] = ()) -> set[str]:
        draft = read_file(path, kind_of(path), Selection(python, extras, groups))
        return {need.name for need in draft.requirements if need.name}

    always = names() | set(map(name_of, options.add or ()))
    parts = {f"extra {name}": names(extras=(name,)) for name in options.extras or ()}
    parts |= {f"group {name}": names(groups=(name,)) for name in options.groups or ()}
    return {label: tuple(sorted(found - always)) for label, found in parts.items()}


def _lines_digest(paths: Iterable[Path]) -> str:
    """Return a digest that ignores the encoding and the order of lines. No files give none."""
    texts = (decode(path.read_bytes()) for path in paths if path.is_file())
    lines = {line for text in texts for line in text.splitlines()}
    return digest_of("\n".join(sorted(lines - {""}))) if lines else ""
