"""The files that stand beside envpin.lock."""

from envpin.model.finding import Finding
from envpin.model.lock import Lock
from envpin.outputs.conda import conda_findings, environment_files
from envpin.outputs.dockerfile import dockerfile
from envpin.outputs.image import image, layered_resolutions, linux_resolutions
from envpin.outputs.layer import layer_files
from envpin.outputs.plan import plan
from envpin.outputs.project import project_files
from envpin.outputs.requirements import requirement_files

DOCKERFILE = "Dockerfile"
SMOKE = "smoke.py"


def render(lock: Lock) -> dict[str, str]:
    """Render the files beside a lock, by their relative POSIX paths."""
    steps = plan(lock.resolutions)
    files, first = requirement_files(lock, steps), lock.for_python(None)
    for python in lock.pythons:
        files |= environment_files(lock.for_python(python), steps)
    if linux_resolutions(first):
        own_steps = steps.for_python(first.python)
        files[DOCKERFILE] = dockerfile(first, own_steps, image(first, own_steps))
        files |= project_files(first)
    if layered := layered_resolutions(first):
        files |= layer_files(layered)
    if lock.smoke:
        files[SMOKE] = lock.smoke
    return files


def output_findings(lock: Lock) -> list[Finding]:
    """Report what environment.yml or the Dockerfile cannot do for this lock."""
    findings = [each for python in lock.pythons for each in conda_findings(lock.for_python(python))]
    if not linux_resolutions(lock):
        message = "there is no Dockerfile, since the lock has no Linux platform"
        hint = "to get one, add --platform linux-x86_64"
        findings.append(Finding("no-dockerfile", "note", message, hint=hint))
    return findings
