"""How to reach the surroundings. No lock records any of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from envpin.model.finding import Finding

clock = date.today  # read once for each run, and nowhere else


class Progress:
    """Hears what envpin is doing, from any thread. This one says nothing."""

    def step(self, text: str) -> None:
        """Begin a stage: one plain line in CI, a spinner on a terminal."""

    def stage(self, text: str) -> None:
        """Begin a part of a stage, which a log names only if it takes long."""

    def tick(self, text: str) -> None:
        """Show a passing detail of the stage, only on a terminal."""

    def detail(self, text: str) -> None:
        """Show a line under `-v`."""

    def expect(self, files: int, size: int) -> None:
        """Announce how many files and bytes the stage fetches."""

    def received(self, filename: str, count: int) -> None:
        """Count more bytes of a file."""

    def finished(self, filename: str, size: int) -> None:
        """Count an expected file as at hand, fetched or from the cache."""

    def notice(self, finding: Finding) -> None:
        """Show a finding at once, and add it to the command's report."""

    def pause(self) -> None:
        """Clear the terminal's status line, before anything else writes there."""


class Aside(Progress):
    """Shows the stages of a lock or an install as parts of something larger."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def step(self, text: str) -> None:
        self.detail(text)
        self.stage(text)

    def stage(self, text: str) -> None:
        self._progress.stage(text)

    def detail(self, text: str) -> None:
        self._progress.detail(text)

    def notice(self, finding: Finding) -> None:
        self._progress.notice(finding)


@dataclass(frozen=True)
class Settings:
    """The surroundings of one run. No lock records them."""

    index_url: str | None = None  # None: the index that pip would use
    offline: bool = False
    cache_dir: Path | None = None  # None: ENVPIN_CACHE_DIR, else the user's cache folder
    progress: Progress = field(default_factory=Progress)
    named: tuple[str, ...] = ()  # other addresses that this run's flags name
    # How long a build may still run. Once the time is up, it raises the error that says so.
    seconds_left: Callable[[], float | None] = field(default=lambda: None)
    today: date = field(default_factory=lambda: clock())
