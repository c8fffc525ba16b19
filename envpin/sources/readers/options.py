"""pip's options, as they appear in requirements files and `pip install` commands."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from envpin.model.errors import InputError, did_you_mean
from envpin.model.names import VALID_NAME, normalise
from envpin.model.words import word_set
from envpin.sources.draft import Draft
from envpin.sources.lines import quoted
from envpin.sources.origins import local_location

_SHORT = {"r": "requirement", "c": "constraint", "e": "editable", "i": "index-url"}
_SHORT |= {"f": "find-links", "t": "target", "C": "config-settings"}
_HONOURED_WITH_VALUE = {"requirement", "constraint", "editable", "index-url", "find-links"}
_HONOURED_WITH_VALUE |= {"extra-index-url", "only-binary", "no-binary", "hash"}
_HONOURED = {"pre", "no-index", "require-hashes", *_HONOURED_WITH_VALUE}
_WITH_VALUE = _HONOURED_WITH_VALUE | word_set("""
    trusted-host use-feature use-deprecated install-option global-option config-settings
    allow-external allow-unverified allow-insecure target prefix root src upgrade-strategy
    progress-bar timeout default-timeout retries cache-dir proxy cert log exists-action
    root-user-action python platform python-version
""")
_IGNORED_FLAGS = word_set("""
    no-deps no-dependencies prefer-binary allow-all-external process-dependency-links upgrade user
    quiet verbose no-cache-dir no-cache force-reinstall ignore-installed no-use-wheel use-wheel
    no-build-isolation use-pep517 no-use-pep517 always-unzip ignore-requires-python
    disable-pip-version-check no-warn-script-location no-warn-conflicts break-system-packages
    system use-mirrors no-input compile no-compile
""")
_ALL = _HONOURED | _WITH_VALUE | _IGNORED_FLAGS

Option = tuple[str, str]  # its long name and its value; the name is empty for a plain word


def words(text: str) -> list[str]:
    """Split as a shell would, but leave backslashes alone: they are Windows paths here."""
    found = re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", text)
    return [re.sub(r""""([^"]*)"|'([^']*)'""", r"\1\2", word) for word in found]


def parse_options(arguments: Sequence[str]) -> list[Option]:
    options: list[Option] = []
    rest = list(reversed(arguments))
    while rest:
        word = rest.pop()
        if word.startswith("--"):
            written, _, value = word[2:].partition("=")
            name = _long_name(written)
        elif re.fullmatch(r"-[UqvIZy]+", word):
            name, value = "quiet", ""
        elif word.startswith("-") and word[1:2] in _SHORT:
            name, value = _SHORT[word[1]], word[2:].removeprefix("=")
        elif word.startswith("-"):
            raise InputError(f"{quoted(word)} is not an option of pip's")
        else:
            name, value = "", word
        if name in _WITH_VALUE and not value:
            if not rest:
                raise InputError(f"--{name} needs a value")
            value = rest.pop()
        options.append((name, value))
    return options


def _long_name(written: str) -> str:
    if written in _ALL:
        return written
    for choices in (_HONOURED, _ALL):
        matches = [name for name in choices if name.startswith(written)]
        if len(matches) == 1:
            return matches[0]
    hint = did_you_mean(f"--{written[:50]}", [f"--{name}" for name in _ALL])
    raise InputError(f"{quoted('--' + written)} is not an option of pip's", hint=hint)


def apply_option(draft: Draft, name: str, value: str, where: str, folder: Path) -> bool:
    """Apply an option to the whole source. False if it is one that envpin has no use for."""
    if name in ("index-url", "extra-index-url", "find-links"):
        add_index(draft, name, value, folder)
    elif name == "no-index":
        draft.set(indexes=replace(draft.spec.indexes, no_index=True))
    elif name == "pre":
        draft.set(pre=True)
    elif name in ("only-binary", "no-binary"):
        _limit_formats(draft, name.replace("-", "_"), value)
    return name in _HONOURED


def add_index(draft: Draft, option: str, value: str, folder: Path) -> str:
    """Add an index or a page of links, and return the place as it was recorded."""
    if not value.isprintable():
        raise InputError(f"--{option} holds a control character")
    is_remote = re.match(r"https?://|file://|\$\{", value, re.IGNORECASE)
    location = value if is_remote else local_location(value, folder)
    if not is_remote:
        draft.note_place(Path(location), "")
    indexes = draft.spec.indexes
    if option == "index-url":
        indexes = replace(indexes, index_url=location)
    elif option == "find-links":
        indexes = replace(indexes, find_links=tuple(sorted({*indexes.find_links, location})))
    else:
        indexes = replace(indexes, extra_urls=tuple(dict.fromkeys([*indexes.extra_urls, location])))
    draft.set(indexes=indexes)
    return location


def _limit_formats(draft: Draft, key: str, value: str) -> None:
    """Apply --only-binary or --no-binary. As in pip, it takes a name from the other list."""
    other = "no_binary" if key == "only_binary" else "only_binary"
    chosen, opposed = set(getattr(draft.spec, key)), set(getattr(draft.spec, other))
    for name in filter(None, value.split(",")):
        if name == ":none:":
            chosen.clear()
        elif name == ":all:":
            chosen, opposed = {name}, set()
        elif VALID_NAME.fullmatch(name):
            chosen.add(normalise(name))
            opposed.discard(normalise(name))
        else:
            raise InputError(f"{quoted(name)} is not a name, :all: or :none:")
    draft.set(**{key: tuple(sorted(chosen)), other: tuple(sorted(opposed))})
