"""The versions and distributions that a README or a Dockerfile mentions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from envpin.distributions.files import FolderTree, read_text
from envpin.distributions.lenient import mend_specifier
from envpin.knowledge.frameworks import FRAMEWORKS, plain_build
from envpin.knowledge.misnomers import RENAMED
from envpin.model.claim import Claim
from envpin.model.names import normalise
from envpin.sources.folder.evidence.facts import ProjectFacts
from envpin.sources.lines import plain

MAX_FILES = 12
MAX_TEXT = 300_000

_PROSE = re.compile(r"(docs?/)?(readme|install|installation|setup)(\.(md|rst|txt|markdown))?")
_DOCKERFILE = re.compile(r"((\.?docker\w*|\.devcontainer|binder)/)?([\w.-]*\.)?dockerfile[\w.-]*")
_VERSION = r"\d{1,4}(?:\.\d{1,4}){1,3}"
_PIN = re.compile(
    rf"(?<![\w./-])([A-Za-z][\w.-]{{0,60}}) ?(==?) ?({_VERSION})(\.\*)?(?![.\d]*[a-z])"
)
_FRAMEWORKS = "|".join([*FRAMEWORKS, *(n for n, to in RENAMED.items() if to[0] in FRAMEWORKS)])
_IMAGE = re.compile(rf"^FROM +(?:\S+/)?({_FRAMEWORKS})/\1:({_VERSION})", re.M | re.I)
_MENTION = re.compile(
    rf"(?<![\w/.-])({_FRAMEWORKS})(?:-gpu)?(?:\]\([^)\s]{{1,200}}\))?[ *`:(\[]{{1,4}}"
    rf"(?:from )?(?:version |ver\. )?(>=? ?)?[rv]?({_VERSION})"
    rf"(?:(?: to |-| - | ~ | or | and |, |/)[rv]?({_VERSION}))?"
    r"(\+|\)?,? (?:or|and) (?:higher|later|above|newer|greater|up))?",
    re.IGNORECASE,
)
_PIP_INSTALL = re.compile(r"\bpip3? install ([^\n`&;#|]{1,1000})")
_OPTION_WITH_VALUE = re.compile(r"(?<!\S)(-[cefirt]|--(?!upgrade|user|no-|pre|quiet)[\w-]+) +\S+")


def notes(tree: FolderTree) -> dict[str, str]:
    """Return the text of the Dockerfiles, then of the README and its like."""
    paths = sorted(tree.paths, key=lambda path: (path.count("/"), len(path), path))
    chosen = [p for kind in (_DOCKERFILE, _PROSE) for p in paths if kind.fullmatch(p.lower())]
    return {path: plain((read_text(tree, path) or "")[:MAX_TEXT]) for path in chosen[:MAX_FILES]}


def is_dockerfile(path: str) -> bool:
    return "dockerfile" in path.lower()


def _name(written: str) -> str:
    name = normalise(written)
    renamed, same_versions = RENAMED.get(name, (name, True))
    return plain_build(renamed if same_versions else name)


def _series(version: str) -> str:
    """Return a specifier for a version in prose, where `1.4` means any 1.4.x."""
    return f"=={version}" if version.count(".") > 1 else f"=={version}.*"


def _exact(text: str) -> Iterator[tuple[str, str]]:
    for match in _IMAGE.finditer(text):
        yield _name(match[1]), _series(match[2])
    for line in text.replace("\\\n", " ").split("\n"):
        for match in _PIN.finditer(line[:2000]):
            if match[2] == "==" or re.search(r"(conda|mamba) ", line):
                yield _name(match[1]), _series(match[3])


def _mentioned(text: str, floors: bool) -> Iterator[tuple[str, str]]:
    for match in _MENTION.finditer(text):
        if bool(match[2] or match[5]) == floors:
            version = match[4] or match[3]
            yield _name(match[1]), f">={version}" if floors else _series(version)


def installed_names(texts: Mapping[str, str]) -> Iterator[str]:
    """Yield the distributions that `pip install` commands name."""
    for text in texts.values():
        for command in _PIP_INSTALL.findall(text.replace("\\\n", " ")):
            for word in _OPTION_WITH_VALUE.sub("", command).split():
                if name := re.fullmatch(r"""["']?([A-Za-z][\w-]*)([\[=<>~].*|["'])?""", word):
                    yield normalise(name[1])


def versions(facts: ProjectFacts) -> Iterable[Claim]:
    """Return one version for each package that is mentioned with any.

    A command beats a sentence, and a version beats a floor. Then the first mention wins.
    """
    claims: dict[str, Claim] = {}
    for reader in (_exact, lambda t: _mentioned(t, False), lambda t: _mentioned(t, True)):
        for path, text in facts.notes.items():
            if is_dockerfile(path):
                text = re.sub(r"(?m)^[ \t]*#.*", "", text)
            for name, specifier in reader(text):
                if name not in claims and mend_specifier(specifier) == specifier:
                    claims[name] = Claim.of_package("hint", name + specifier, "prose", path)
    return claims.values()
