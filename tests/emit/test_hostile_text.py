"""Text from a profile or an index is refused, or stays text, in every output."""

import json
import re
import subprocess
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from envpin.emit import render
from envpin.emit.pylock import pylock
from envpin.exporting.formats import FORMATS, export
from envpin.lockfile.store import StoredLock
from envpin.model.errors import InputError
from envpin.model.settings import Settings
from envpin.model.spec import Indexes, System
from tests.emit.locks import folder, lock_of, repository, resolution, wheel

PAYLOADS = [
    *(f"x{end}RUN evil" for end in ("\n", "\r", "\x0b", "\x85", "\u2028")),
    *('x" evil "', "x' evil '", "x$(evil)", "x`evil`", "x; evil", "evil\\", "${{ evil }}"),
]
FIELDS = {
    "name": lambda text: lock_of(resolution(wheel("a")), name=text),
    "description": lambda text: lock_of(resolution(wheel("a")), description=text),
    "base image": lambda text: lock_of(resolution(), base_image=text),
    "index": lambda text: lock_of(resolution(), indexes=Indexes(f"https://h.test/{text}")),
    "find-links": lambda text: lock_of(resolution(), indexes=Indexes(find_links=(f"./{text}",))),
    "departure": lambda text: lock_of(resolution(departures=(text,))),
    "variable": lambda text: lock_of(resolution(system=System(env={text: "1"}))),
    "value": lambda text: lock_of(resolution(system=System(env={"V": text}))),
    "git": lambda text: lock_of(resolution(repository("a", f"https://h.test/{text}"))),
    "subdirectory": lambda text: lock_of(resolution(repository("a", subdirectory=text))),
    "path": lambda text: lock_of(resolution(folder("a", f"../{text}"))),
    **{
        kind: lambda text, kind=kind: lock_of(resolution(system=System(**{kind: (text,)})))
        for kind in ("apt", "conda", "cuda")
    },
    **{
        key: lambda text, key=key: lock_of(resolution(replace(wheel("a"), **{key: (text,)})))
        for key in ("via", "extras", "asked")
    },
    "version": lambda text: lock_of(resolution(wheel("a", text))),
}


def outputs(lock):
    """Whatever is not refused, each format on its own."""
    urls = {file: "https://h.test/file" for p in lock.resolutions[0].packages for file in p.files}
    makers = [lambda: render(lock), lambda: {"pylock.toml": pylock(lock, urls, ".")}]
    for name in FORMATS.keys() - {"pylock", "conda-explicit"}:
        stored, filename = StoredLock(Path("lock"), lock), FORMATS[name].filename
        makers.append(lambda n=name, s=stored, f=filename: {f: export(s, n, Settings()).text})
    for make in makers:
        try:
            yield from make().items()
        except InputError:
            continue


def shape(name, text):
    """The output without its text: a parsed tree's outline, or each line's first word."""

    def outline(node):
        if isinstance(node, dict | list):
            return [outline(child) for child in (node.values() if isinstance(node, dict) else node)]
        return type(node)

    parsers = {".yml": yaml.safe_load, ".json": json.loads, ".toml": tomllib.loads}
    if parse := parsers.get(Path(name).suffix):
        return outline(parse(text))
    return [(line.lstrip()[:1] == "#", line.endswith("\\")) for line in text.splitlines()]


@pytest.mark.parametrize("field", FIELDS)
def test_no_field_changes_the_structure_of_an_output(field):
    harmless = list(outputs(FIELDS[field]("x")))
    assert len(harmless) > 10
    for payload in PAYLOADS:
        for name, text in outputs(FIELDS[field](payload)):
            assert shape(name, text) in [shape(n, t) for n, t in harmless if n == name], payload
            if name.endswith((".txt", ".def", "Dockerfile", "envpin.yml")):
                live = re.sub(r"^\s*#.*|'[^'\n]*'|\\\$.*", "", text, flags=re.MULTILINE)
                assert not re.search(r"\$\(evil|`evil|\{\{ evil", live), (name, payload)


def test_a_variable_keeps_its_value_in_a_shell_and_in_yaml():
    value = "$(echo ran) $HOME \\ ; # é"
    files = dict(outputs(FIELDS["value"](value)))
    assert yaml.safe_load(files["environment.yml"])["variables"] == {"V": value}
    # A Dockerfile's ENV follows the shell's rules for double quotes.
    for name, keyword in (("Dockerfile", "ENV"), ("apptainer.def", "export")):
        assignment = re.search(rf"{keyword} (V=.*)", files[name])[1]
        shown = subprocess.check_output(["sh", "-c", f'{assignment}; printf %s "$V"'])
        assert shown.decode() == value
