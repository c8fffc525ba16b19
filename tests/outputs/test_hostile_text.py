"""Text from a profile or an index is refused, or stays text, in every output."""

import json
import re
import subprocess
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import tomli_w
import yaml
from click.testing import CliRunner

from envpin.cli import main
from envpin.export.formats import FORMATS, Export
from envpin.lockfile.store import read
from envpin.model.errors import InputError
from envpin.model.lock import Departure, StoredLock
from envpin.model.places import Indexes
from envpin.model.settings import Settings
from envpin.model.system import System
from envpin.outputs.folder import render
from envpin.outputs.pylock import pylock
from tests.outputs.locks import folder, lock_of, repository, resolution, wheel
from tests.support.programs import needs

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
    "departure": lambda text: lock_of(
        resolution(departures=(Departure(text, text, "version", text),))
    ),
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
    for name in FORMATS.keys() - {"pylock", "conda-explicit", "dates"}:
        job = Export(StoredLock(Path("lock"), lock), lock, Settings())
        filename = FORMATS[name].filename
        makers.append(lambda n=name, j=job, f=filename: {f: FORMATS[n].emit(j)})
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


def without_plain_text(text):
    """What is left of a script without its comments, single-quoted words and escaped `$`."""
    return re.sub(r"^\s*#.*|'[^'\n]*'|\\\$.*", "", text, flags=re.MULTILINE)


@pytest.mark.parametrize("field", FIELDS)
def test_no_field_changes_the_structure_of_an_output(field):
    harmless = list(outputs(FIELDS[field]("x")))
    assert len(harmless) > 10
    for payload in PAYLOADS:
        for name, text in outputs(FIELDS[field](payload)):
            assert shape(name, text) in [shape(n, t) for n, t in harmless if n == name], payload
            if name.endswith((".txt", ".def", "Dockerfile", "envpin.yml")):
                live = without_plain_text(text)
                assert not re.search(r"\$\(evil|`evil|\{\{ evil", live), (name, payload)


def test_a_variable_keeps_its_value_in_a_shell_and_in_yaml():
    value = "$(echo ran) $HOME \\ ; # é"
    files = dict(outputs(FIELDS["value"](value)))
    assert yaml.safe_load(files["environment.yml"])["variables"] == {"V": value}
    needs("sh")
    # A Dockerfile's ENV follows the shell's rules for double quotes.
    for name, keyword in (("Dockerfile", "ENV"), ("apptainer.def", "export")):
        assignment = re.search(rf"{keyword} (V=.*)", files[name])[1]
        shown = subprocess.check_output(["sh", "-c", f'{assignment}; printf %s "$V"'])
        assert shown.decode() == value


def test_a_command_in_a_variable_is_refused_for_powershell():
    windows = resolution(system=System(env={"V": "$(evil)"}), platform="windows-x86_64")
    with pytest.raises(InputError, match="Windows variable value"):
        render(lock_of(windows))


def in_profile(edit):
    return lambda index, profile, text: edit(profile, text)


def in_wheel(**makers):
    def publish(index, profile, text):
        index.wheel("a", "2.0", **{key: make(text) for key, make in makers.items()})

    return publish


def in_listing(edit):
    return lambda index, profile, text: edit(index.wheel("a", "2.0"), text)


SOURCES = {
    "description": in_profile(lambda p, text: p.update(description=text)),
    "reason": in_profile(lambda p, text: p["requirements"].update(a=text)),
    "requirement": in_profile(lambda p, text: p.update(requirements={f"a[{text}]": "why"})),
    "variable": in_profile(lambda p, text: p.update(system={"env": {"V": text}})),
    "apt": in_profile(lambda p, text: p.update(system={"apt": [f"lib{text}"]})),
    "conda": in_profile(lambda p, text: p.update(system={"conda": [text]})),
    "left-out requirement": in_wheel(requires=lambda text: [f"gone; os_name != '{text}'"]),
    "extra": in_wheel(requires=lambda text: [f"b[{text}]"]),
    "Requires-Python": in_wheel(python=lambda text: f">=3,!={text}"),
    "module": in_wheel(files=lambda text: {f"{text}/__init__.py": ""}),
    "yank": in_listing(lambda file, text: file.update(yanked=text)),
    "hash": in_listing(lambda file, text: file.update(hashes={"sha256": text})),
    "url": in_listing(lambda file, text: file.update(url=f"{file['url']}#{text}")),
    "file name": in_listing(
        lambda file, text: file.update(filename=f"a-2.0-1{text}-py3-none-any.whl")
    ),
}


@pytest.mark.parametrize("source", SOURCES)
def test_from_a_profile_or_an_index_to_every_output(source, index):
    def locked(text, folder):
        index.projects.clear()
        for name in ("a", "b"):
            index.wheel(name, "1.0")
        profile = {"format": 1, "python": "3.10", "without": ["gone"], "requirements": {"a": "why"}}
        SOURCES[source](index, profile, text)
        Path("stack.toml").write_text(tomli_w.dumps(profile), "utf-8")
        words = ["lock", "stack.toml", "--out", folder, "--cache-dir", f"{folder}-cache"]
        words += ["--platform", "linux-x86_64"]
        failed = CliRunner().invoke(main, words, catch_exceptions=False).exit_code
        assert Path(folder, "envpin.lock").exists() != bool(failed)
        return [] if failed else list(outputs(read(Path(folder)).lock))

    assert locked("x", "harmless") or source in ("hash", "Requires-Python")
    for number, payload in enumerate(["x\nRUN evil", "x\" ' evil", "x$(evil)"]):
        for name, text in locked(payload, f"lock-{number}"):
            shape(name, text)  # it still parses
            if name.endswith((".txt", ".def", "Dockerfile", "envpin.yml")):
                assert "evil" not in without_plain_text(text), (name, payload)
