"""The failure of a package's own build, as opposed to one of envpin's."""

from __future__ import annotations

from envpin.failures.logs import excerpt
from envpin.model.errors import Refusal


class BuildFailed(Refusal):
    """A build backend failed. `log` is the end of what it printed."""

    code = "build-failed"

    def __init__(self, package: str, log: str, *, hint: str = "") -> None:
        super().__init__(f"{package} did not build:\n{excerpt(log)}", hint=hint)
        self.package = package
        self.log = log


class ProjectBuildFailed(BuildFailed):
    """The package is one of the project's own, built with the lock's `project_build`."""
