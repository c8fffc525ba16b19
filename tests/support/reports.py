"""Reading what `envpin lock` gave."""

from pathlib import Path

from envpin.lockfile import store


def found(report, code):
    return [finding for finding in report["findings"] if finding["code"] == code]


def failure(report):
    """The error's message and hint."""
    last = report["findings"][-1]
    assert last["severity"] == "error"
    return f"{last['message']}\n{last['hint']}"


def locked(name, folder="lock", platform=0):
    return store.read(Path(folder)).lock.resolutions[platform].package(name)


def snapshot(folder="lock"):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
