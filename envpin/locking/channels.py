"""The conda channels for each target, opened once, and early if a solution is going to need it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from envpin.base.threads import Once, meanwhile
from envpin.locking.job import Job
from envpin.model.errors import Gone, HashMismatch, SurroundingsError
from envpin.model.names import name_of
from envpin.model.native import CHANNEL
from envpin.model.settings import Settings
from envpin.model.target import Target
from envpin.resolver.solve import Solution

if TYPE_CHECKING:
    from envpin.conda.channel import Channel


class Channels:
    """conda-forge and the channels that this run named.

    A channel that only the earlier lock names is the project's word. Its locked files are kept,
    and nothing new is taken from it.
    """

    def __init__(self, job: Job, settings: Settings, *, refresh: bool) -> None:
        self.settings, self.refresh = settings, refresh
        self._named = job.channels
        self._earlier = job.earlier.lock
        self._recorded = job.request.options.channels or ()
        options = job.request.options
        self._is_asked_for = bool(options.conda or options.channels or options.native == "always")
        self._opened: Once[Target, Channel] = Once()

    def of(self, target: Target) -> Channel:
        """Return the channel with its listings read, or raise ChannelDown."""
        return self._opened.get(target, lambda: self._open(target))

    def excuse(self, error: SurroundingsError, *, is_needed: bool = False) -> str:
        """Return why the channel is out of reach, for a warning, or else raise the error.

        A lock may do without a channel that this machine cannot reach at all, unless the user
        asked for it. One that is slow or failing would give another lock tomorrow.
        """
        from envpin.conda.channel import channel_site

        if self._is_asked_for or isinstance(error, HashMismatch):
            raise error
        if is_needed or not (isinstance(error, Gone) or self.settings.offline):
            error.hint = "; ".join(filter(None, (error.hint, "--native never locks without it")))
            raise error
        # A lock keeps its findings, and must not hold a mirror's address.
        return error.message.replace(channel_site(), "").removeprefix(f"{CHANNEL} cannot be read: ")

    def open_early(self, solution: Solution) -> None:
        """Read the listings ahead if the solution will need them: it takes most of a second."""
        if _needs_more_than_wheels(solution):
            meanwhile(lambda: self.of(solution.catalogue.problem.target))

    def _open(self, target: Target) -> Channel:
        from envpin.conda.channel import Channel

        before = self._earlier and self._earlier.for_platform(target.platform)
        held = [p for p in before.native.packages if p.channel in self._recorded] if before else []
        channel = Channel(target, self.settings, self._named, held)
        channel.records(["python"])
        return channel


def _needs_more_than_wheels(solution: Solution) -> bool:
    catalogue, problem = solution.catalogue, solution.catalogue.problem
    for name, position in solution.graph.pins.items():
        release = catalogue.release(name, position)
        needs = (need for effect in release.effects for need in effect.system.needs)
        if any(need.kind != "apt" and name_of(need.spec) not in problem.without for need in needs):
            return True
        if problem.target.os == "linux" and release.metadata.needs_compiler:
            return True
    return False
