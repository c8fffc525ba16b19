"""What checking a solution against the code has taught, for the next attempt to heed."""

from __future__ import annotations

from typing import NamedTuple

from envpin.model.finding import Finding
from envpin.model.requirement import Requirement, admits, parse
from envpin.model.spec import Import, Need
from envpin.resolver.problem import Dating


class Move(NamedTuple):
    """A package is sent to the nearest release that has the names which the code uses."""

    package: str
    version: str
    is_later: bool
    day: str  # the release's, if it is evidence of the code's date too
    name: str  # one of those names
    note: Finding

    @property
    def limit(self) -> Requirement:
        return Requirement(self.package, (), f"{'>=' if self.is_later else '<='}{self.version}")


class Lessons(NamedTuple):
    moves: tuple[Move, ...] = ()
    last_python: str = ""  # later ones removed something that a release needs
    last_python_reason: str = ""
    placed: tuple[Import, ...] = ()  # imports whose distributions were found along the way

    @property
    def limits(self) -> tuple[tuple[Requirement, str], ...]:
        return tuple((move.limit, f"the code's use of {move.name}") for move in self.moves)

    def dating(self, dating: Dating) -> Dating:
        def bounds(is_later: bool) -> list[tuple[str, str]]:
            which = "first" if is_later else "last"
            return [
                (
                    move.day,
                    f"the day of {move.package} {move.version}, the {which} with {move.name}",
                )
                for move in self.moves
                if move.day and move.is_later == is_later
            ]

        return dating._replace(
            held=frozenset(move.package for move in self.moves if not move.is_later),
            not_before=max(bounds(True), default=None),
            not_after=min(bounds(False), default=None),
        )

    def overrules(self, need: Need) -> bool:
        """Whether it is a hint that the code has shown to be wrong."""
        versions = (move.version for move in self.moves if move.package == need.name)
        return need.is_hint and not all(admits(parse(need.text).specifier, v) for v in versions)
