"""Reads a lock's source, and sums up what it asks for."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from envpin.base import trust
from envpin.base.digests import digest_of
from envpin.base.locations import absolute, relative, relative_indexes
from envpin.base.paths import profiles_folder
from envpin.base.text import decode
from envpin.locking.answers import ProjectAnswers
from envpin.locking.options import applied, stored_text
from envpin.model.errors import InputError
from envpin.model.lock import Options, Request, StoredLock
from envpin.model.spec import Need, Spec
from envpin.sources.source import is_environment, read_source

_PLACES = ("index_url", "extra_urls", "find_links", "no_index", "merge")


def read_spec(
    source: str,
    options: Options,
    committed: date | None = None,
    answers: ProjectAnswers | None = None,
) -> Spec:
    return read_source(
        source,
        python=next(iter(options.pythons), None),
        extras=options.extras or (),
        groups=options.groups or (),
        committed=committed,
        ask_backend=answers.metadata if answers and options.allow_build else None,
    )


def read_again(stored: StoredLock) -> Spec:
    """The lock's source as it is now, read as it was for the lock."""
    request = stored.lock.request
    answers = ProjectAnswers(request.answers)
    return read_spec(source_of(stored), request.options, request.committed, answers)


def source_of(stored: StoredLock) -> str:
    """The lock's source, as `envpin lock` takes it."""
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
    """`spec` is the source before the options are applied."""

    def texts(needs: Iterable[Need]) -> tuple[str, ...]:
        return tuple(sorted({stored_text(need, folder) for need in needs}))

    requirements, constraints = texts(spec.requirements), texts(spec.constraints)
    indexes = relative_indexes(spec.indexes, folder)
    # Released locks hold this digest: a new ingredient may join only under a new key, when set.
    meaning = {
        "requirements": requirements,
        "constraints": constraints,
        "imports": sorted(
            {each.requirement if each.evidence else each.module for each in spec.imports}
        ),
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
    )


def _lines_digest(paths: Iterable[Path]) -> str:
    """The same in any encoding, and any order of lines. Empty for no files."""
    texts = (decode(path.read_bytes()) for path in paths if path.is_file())
    lines = {line for text in texts for line in text.splitlines()}
    return digest_of("\n".join(sorted(lines - {""}))) if lines else ""
