"""What the output of a failure says about the distributions that took part in it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from envpin.commands.doctor.frames import read_traceback
from envpin.commands.doctor.owners import likely_distribution
from envpin.commands.doctor.paste import cleaned
from envpin.distributions.modules import module_of
from envpin.environments.logs import excerpt
from envpin.environments.process import Outcome
from envpin.environments.removal import files_of, removable
from envpin.environments.venv import Venv
from envpin.model.lock import Package, Resolution
from envpin.model.names import normalise

_TRACEBACK = "Traceback (most recent call last)"
_CHAINED = ("the following exception:", "another exception occurred:")
_CHILD_FAILED = "CalledProcessError"
_PYTEST_SUMMARY = "short test summary info"  # repeats each error, cut short
_END_OF_BOX = "\u256f"  # rich draws the frames in a box, and wraps the error below it
_WORD = re.compile(r"[A-Za-z_][\w-]*(?:\.\w+)*")
_OWN_LINE = re.compile(r'File "(?!<|[^"]*/lib/python)[^"]*", line (\d+)', re.IGNORECASE)
_FROM_IMPORT = re.compile(r"^\s*from (\w[\w.]*) import", re.MULTILINE)
_NOT_IMPORTED = re.compile(r"cannot import name '?(\w+)'?(?: from '([\w.]+)')?")
_NO_ATTRIBUTE = re.compile(r"module '?([\w.]+)'? has no attribute '?(\w+)")
# A class or function that is at fault, though it may have no frame in the traceback.
_CALLED = re.compile(r"(\w+)(?:\.\w+)?\(\) (?:got|takes|missing)|object '(\w+)'|'(\w+)' object")
_FOLDERS = re.compile(r"(?<![\w/])(?:[A-Za-z]:)?/(?:[^\s/'\"()]+/)+|\w+://\S*/| \([^()]*/[^()]*\)")
_VARYING = re.compile(r"0x[0-9a-f]+|\d+")
_SEARCHED_FILES = 3000


@dataclass(frozen=True)
class Clues:
    log: str
    error: str  # one short line with no path of the host, fit to be stored
    signature: str  # the same for two failures with one cause
    frames: tuple[str, ...] = ()  # the distributions in the traceback, innermost first
    named: tuple[str, ...] = ()  # those that the error speaks of
    module: str = ""  # that is missing, or that lacks `symbol`
    symbol: str = ""
    owner: str = ""  # the distribution that should have had them
    sdist: str = ""  # whose build failed
    lines: tuple[int, ...] = ()  # in the user's own files, outermost first

    @property
    def is_steady(self) -> bool:
        """Whether this is a kind of failure that chance seldom causes."""
        return bool(self.sdist or self.module or self.named or self.error.startswith("TypeError"))


def of_test(outcome: Outcome, venv: Venv, resolution: Resolution) -> Clues:
    """`venv` must still hold `resolution`."""
    site = f"{venv.site_packages}"
    files = {name: list(files_of(each, venv)) for name, each in (removable(venv) or {}).items()}
    owners = {
        module: name
        for name, paths in files.items()
        for path in paths
        if path.startswith(site) and (module := module_of(path[len(site) + 1 :].replace("\\", "/")))
    }
    return _read(outcome.log, outcome.ending, _Owners(resolution.packages, owners, files))


def of_build(sdist: Package, log: str) -> Clues:
    return _read(log, "no wheel", _Owners(sdist.build, {}, {}), sdist.name)


@dataclass(frozen=True)
class _Owners:
    packages: Sequence[Package]
    modules: Mapping[str, str]
    files: Mapping[str, Sequence[str]]

    def of(self, module: str) -> str:
        parts = module.split(".")
        for length in range(len(parts), 0, -1):
            if owner := self.modules.get(".".join(parts[:length])):
                return owner
        names = {package.name for package in self.packages}
        guesses = (normalise(module), likely_distribution(module, names))
        return next((name for name in guesses if name in names), "")

    def of_each(self, modules: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(self.of, modules))))

    def defining(self, symbol: str, users: Sequence[str]) -> Iterator[str]:
        """Those that `users` require, or else that the user asked for, and that define it."""
        pattern = re.compile(rf"^(?:class|def) {symbol}\b".encode(), re.MULTILINE)
        for package in self.packages:
            if set(users) & set(package.via) if users else package.asked:
                paths = [Path(p) for p in self.files.get(package.name, ()) if p.endswith(".py")]
                found = filter(Path.is_file, paths[:_SEARCHED_FILES])
                if any(pattern.search(path.read_bytes()) for path in found):
                    yield package.name


def _read(log: str, ending: str, owners: _Owners, sdist: str = "") -> Clues:
    boxes, corner, below = cleaned(log).rpartition(_END_OF_BOX)
    text = boxes + corner + (below.replace(" \n", " ") if corner else below)
    if "\nE " in (report := text.partition(_PYTEST_SUMMARY)[0]):
        text = report
    clues, *causes = (_read_one(each, ending, owners, sdist) for each in _chain(text))
    for cause in causes:
        lacking = clues if clues.module else cause
        clues = replace(
            clues,
            signature=clues.signature + cause.signature,
            frames=(*(name for name in cause.frames if name not in clues.frames), *clues.frames),
            named=tuple(dict.fromkeys((*clues.named, *cause.named))),
            module=lacking.module,
            symbol=lacking.symbol,
            owner=lacking.owner,
        )
    return replace(clues, log=log)


def _chain(text: str) -> list[str]:
    """The last traceback, then those that led to it. All the text if it has none."""
    before, *parts = text.split(_TRACEBACK)
    tracebacks = [_TRACEBACK + part for part in parts] or [before]
    while tracebacks[1:] and _CHILD_FAILED in read_traceback(tracebacks[-1]).error:
        tracebacks.pop()  # the child's own traceback says why
    chain = [tracebacks.pop()]
    while tracebacks and tracebacks[-1].rstrip().endswith(_CHAINED):
        chain.append(tracebacks.pop().rstrip().rpartition("\n")[0])
    return chain


def _read_one(text: str, ending: str, owners: _Owners, sdist: str) -> Clues:
    traceback = read_traceback(text)
    lines = excerpt(text).splitlines() if text.strip() else [ending]
    error = traceback.error or next((x for x in lines if "error" in x.lower()), lines[-1])
    message = text[max(text.rfind(error), 0) :][:1500]
    if error.endswith(":"):  # a heading
        error = " ".join(message.splitlines()[:2])
    frames = owners.of_each(traceback.modules)

    module, symbol = traceback.missing_module, ""
    if found := _NOT_IMPORTED.search(error):
        module, symbol = found[2] or ["", *_FROM_IMPORT.findall(text)][-1], found[1]
    elif found := _NO_ATTRIBUTE.search(error):
        module, symbol = found[1], found[2]
    named = owners.of_each([module, *_WORD.findall(_FOLDERS.sub("", message))])
    if found := _CALLED.search(error):
        named += tuple(owners.defining(found[1] or found[2] or found[3], frames[:2]))
    named = tuple(dict.fromkeys(named))

    error = "".join(filter(str.isprintable, _FOLDERS.sub("", error))).strip()[:160] or ending
    # A warning or a log line is no sign that the failure has changed, but its place is.
    cause = _VARYING.sub("#", error) if traceback.error else (ending, named)
    place = traceback.raised_by if traceback.error or _TRACEBACK in text else ""
    own = tuple(map(int, _OWN_LINE.findall(text)))
    signature, owner = ascii((sdist, cause, place, own)), owners.of(module)
    return Clues(text, error, signature, frames, named, module, symbol, owner, sdist, own)
