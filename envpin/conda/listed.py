"""Whether the channel still has a lock's conda packages, as they were."""

from __future__ import annotations

from collections.abc import Iterator

from envpin.conda.channel import Channel
from envpin.model.finding import Finding
from envpin.model.lock import Resolution
from envpin.model.native import CHANNEL
from envpin.model.settings import Settings


def channel_findings(resolution: Resolution, hint: str, settings: Settings) -> Iterator[Finding]:
    packages = resolution.native.packages
    records = Channel(resolution.target, settings).records_of(packages)
    listed = {record.file_name: (record.sha256 or b"").hex() for record in records}
    builds = {f"{r.name.normalized}={r.version}={r.build}" for r in records}
    for package in packages:
        # A build that is there in both of conda's formats is listed in the newer one.
        if package.pin not in builds:
            code, message = "deleted", f"is no longer on {CHANNEL}"
        elif listed.get(package.filename, package.sha256) != package.sha256:
            code, message = "hash-changed", f"has another hash on {CHANNEL} than in the lock"
        else:
            continue
        yield Finding(code, "error", f"{package.filename} {message}", (package.name,), hint)
