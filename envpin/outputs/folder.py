"""The files that stand beside envpin.lock."""

from __future__ import annotations

from envpin.model.finding import Finding
from envpin.model.lock import Lock
from envpin.outputs.conda import conda_findings, environment_files
from envpin.outputs.dockerfile import dockerfile
from envpin.outputs.image import layered_resolutions, linux_resolutions
from envpin.outputs.layer import layer_files
from envpin.outputs.plan import plan
from envpin.outputs.requirements import requirement_files

DOCKERFILE = "Dockerfile"
SMOKE = "smoke.py"


def render(lock: Lock) -> dict[str, str]:
    """Each file's text, by its relative POSIX path."""
    steps = plan(lock.resolutions)
    files = requirement_files(lock, steps) | environment_files(lock)
    if linux_resolutions(lock):
        files[DOCKERFILE] = dockerfile(lock, steps)
    if layered := layered_resolutions(lock):
        files |= layer_files(layered)
    if lock.smoke:
        files[SMOKE] = lock.smoke
    return files


def output_findings(lock: Lock) -> list[Finding]:
    """What environment.yml or the Dockerfile cannot do for this lock."""
    findings = conda_findings(lock)
    if not linux_resolutions(lock):
        message = "there is no Dockerfile, since the lock has no Linux platform"
        hint = "to get one, add --platform linux-x86_64"
        findings.append(Finding("no-dockerfile", "note", message, hint=hint))
    return findings
