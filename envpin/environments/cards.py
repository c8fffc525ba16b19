"""Compares the CUDA builds of an environment with the cards of this machine."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator, Sequence

from envpin.knowledge.cuda import CudaBuild, Numbers, capability_of, cuda_builds, dotted, numbers
from envpin.model.finding import Finding
from envpin.model.lock import Resolution

_SECONDS = 10


def card_findings(resolution: Resolution) -> list[Finding]:
    """Return a warning for each card here that a build in the lock cannot drive."""
    target = resolution.target
    return list(undriven(cuda_builds(resolution.versions, target.platform, gpu=target.gpu)))


def undriven(builds: Sequence[CudaBuild]) -> Iterator[Finding]:
    """Yield a warning for each card here that one of the builds cannot drive."""
    for card, capability in _cards().items() if builds else ():
        for build in (each for each in builds if not each.drives(capability)):
            message = f"{build}, and this machine's {card} has {dotted(capability)}"
            if capability < build.cards[0]:
                hint = "take an older release, or a build for an older CUDA"
            else:
                hint = "GPU code will fail or stall: `envpin upgrade` finds newer releases"
            hint += "\nto run on the CPU, set CUDA_VISIBLE_DEVICES=-1"
            yield Finding("unsupported-gpu", "warning", message, (build.name,), hint)


def _cards() -> dict[str, Numbers]:
    """Return the compute capability of each kind of card that programs can see."""
    # Older drivers cannot tell the capability, so there the card's name does.
    lines = _ask("name,compute_cap") or _ask("name")
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is not None and not visible.startswith(("GPU-", "MIG-")):
        shown = visible.replace(" ", "").split(",")
        lines = [line for number, line in enumerate(lines) if str(number) in shown]
    cards = {}
    for line in lines:
        name, _, rest = line.partition(",")
        told = re.fullmatch(r"\d+\.\d", rest.strip())
        if capability := numbers(told[0]) if told else capability_of(name):
            cards[name.strip()] = capability
    return cards


def _ask(fields: str) -> list[str]:
    command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
    try:
        answer = subprocess.check_output(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=_SECONDS
        )
    except (OSError, subprocess.SubprocessError):  # there is no driver, or it does not work
        return []
    return answer.decode(errors="replace").splitlines()
