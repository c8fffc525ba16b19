"""What the output of a failure says about its cause, and about the distributions that took part."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from envpin.distributions.modules import module_of
from envpin.doctor.causes import Cause, cause_of
from envpin.doctor.frames import TRACEBACK, last_chain, read_traceback
from envpin.doctor.log_warnings import without_warnings
from envpin.doctor.owners import likely_distribution
from envpin.doctor.paste import cleaned
from envpin.environments.logs import excerpt
from envpin.environments.process import Outcome
from envpin.environments.removal import files_of, installed_in
from envpin.environments.venv import Venv
from envpin.knowledge.error_shapes import Family
from envpin.model.lock import Package, Resolution
from envpin.model.names import normalise
from envpin.search.places import Place, in_full, own_places
from envpin.search.smoke import OVERTIME

_PYTEST_SUMMARY = "short test summary info"  # repeats each error, cut short
_END_OF_BOX = "\u256f"  # rich draws the frames in a box, and wraps the error below it
_WORD = re.compile(r"[A-Za-z_][\w-]*(?:\.\w+)*")
_SOURCE_LINE = re.compile(r'File ".*\n    (.*)')
_FOLDERS = re.compile(r"(?<![\w/.])(?:[A-Za-z]:)?/(?:[^\s/'\"()]+/)+|\w+://\S*/| \([^()]*/[^()]*\)")
_VARYING = re.compile(r"0x[0-9a-f]+|\d+")
_UNPARSED = ("SyntaxError", "IndentationError", "TabError")
_SEARCHED_FILES = 3000


@dataclass(frozen=True)
class Clues:
    log: str
    error: str  # one short line with no path of the host, fit to be stored
    signature: str  # the same for two failures with one cause
    frames: tuple[str, ...] = ()  # the distributions in the traceback, innermost first
    named: tuple[str, ...] = ()  # those that the error speaks of
    cause: Cause | None = None  # None: the error is of no known family
    owner: str = ""  # the distribution that has the cause's module, or should have
    sdist: str = ""  # whose build failed
    places: tuple[Place, ...] = ()  # in the user's own files, outermost first
    is_raised_by_package: bool = False  # and not by the user's own code

    @property
    def family(self) -> Family | None:
        return self.cause.family if self.cause else None

    @property
    def is_overtime(self) -> bool:
        return self.error.startswith(OVERTIME)

    @property
    def reach(self) -> tuple[Place, ...]:
        """How far the test got. A file that does not parse has not begun to run."""
        if self.places and self.error.startswith(_UNPARSED) and not self.is_raised_by_package:
            return (*self.places[:-1], self.places[-1]._replace(line=0))
        return self.places

    @property
    def is_steady(self) -> bool:
        """Whether this is a kind of failure that chance seldom causes."""
        return bool(self.sdist or self.cause or self.named or self.error.startswith("TypeError"))


def of_test(outcome: Outcome, venv: Venv, resolution: Resolution) -> Clues:
    """`venv` must still hold `resolution`."""
    site = f"{venv.site_packages}"
    files = {each.name: list(files_of(each, venv)) for each in installed_in(venv)}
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
    text = _report_in(log)
    clues, *earlier = (_read_one(each, ending, owners, sdist) for each in last_chain(text))
    for each in earlier:
        clues = replace(
            clues,
            signature=clues.signature + each.signature,
            frames=(*(name for name in each.frames if name not in clues.frames), *clues.frames),
            named=tuple(dict.fromkeys((*clues.named, *each.named))),
        )
    found = cause_of(text)
    if not found or (sdist and found.family == Family.DATA):  # a build has no data of the user's
        return replace(clues, log=log)

    cause = in_full(found, text)
    owner = owners.of(cause.module)
    # A class or function at fault may have no frame in the traceback.
    holder = cause.holder.partition(".")[0]
    definers = list(owners.defining(holder, clues.frames[:2])) if holder else []
    if holder and not definers and (lines := _SOURCE_LINE.findall(text)):
        definers += owners.of_each(_WORD.findall(lines[-1]))
    named = tuple(dict.fromkeys(filter(None, (owner, *clues.named, *definers))))
    clues = replace(clues, log=log, cause=cause, owner=owner, named=named)
    if cause.family.is_native and cause.name not in clues.error:  # a tool said it further up
        return replace(clues, error=_fit(cause.evidence), signature=clues.signature + cause.name)
    return clues


def _report_in(log: str) -> str:
    """The part of a log that tells of the failure, as Python itself would have printed it."""
    boxes, corner, below = without_warnings(cleaned(log)).rpartition(_END_OF_BOX)
    text = boxes + corner + (below.replace(" \n", " ") if corner else below)
    report = text.partition(_PYTEST_SUMMARY)[0]
    return report if "\nE " in report else text


def _read_one(text: str, ending: str, owners: _Owners, sdist: str) -> Clues:
    traceback = read_traceback(text)
    lines = excerpt(text).splitlines() if text.strip() else [ending]
    error = traceback.error or next((x for x in lines if "error" in x.lower()), lines[-1])
    message = text[max(text.rfind(error), 0) :][:1500]
    if error.endswith(":"):  # a heading
        error = " ".join(message.splitlines()[:2])
    error = _fit(error) or ending
    named = owners.of_each(_WORD.findall(_FOLDERS.sub("", message)))
    # A warning or a log line is no sign that the failure has changed, but its place is.
    what = _VARYING.sub("#", error) if traceback.error else (ending, named)
    raiser = traceback.raised_by if traceback.error or TRACEBACK in text else ""
    places = () if sdist else own_places(text)
    return Clues(
        text,
        error,
        ascii((sdist, what, raiser, [place.line for place in places])),
        owners.of_each(traceback.modules),
        named,
        sdist=sdist,
        places=places,
        is_raised_by_package=bool(raiser),
    )


def _fit(error: str) -> str:
    return "".join(filter(str.isprintable, _FOLDERS.sub("", error))).strip()[:160]
