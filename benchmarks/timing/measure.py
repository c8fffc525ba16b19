"""Times whole processes, and prints tables."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent
ENVPIN, UV = BIN / "envpin", BIN / "uv"


class Run(NamedTuple):
    seconds: float
    cpu: float  # with its children's
    peak: float  # megabytes, of its largest process


def attempt(command, folder, **variables):
    """Run a command, and return what it took, its exit status and its output."""
    # The host's extra indexes and constraints would reach only some of the tools.
    inherited = {k: v for k, v in os.environ.items() if k not in ("PIP_FIND_LINKS", "PYTHONPATH")}
    with tempfile.NamedTemporaryFile("r") as figures:
        # A child's peak memory starts at its parent's, so a small parent stands between.
        wrapper, started = ["time", "-f", "%U %S %M", "-o", figures.name], time.perf_counter()
        done = subprocess.run(
            [*wrapper, *command],
            cwd=folder,
            env={**inherited, "PIP_CONFIG_FILE": os.devnull, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        seconds = time.perf_counter() - started
        user, system, peak = map(float, figures.read().split()[-3:])
    output = done.stdout.decode(errors="replace")
    return Run(seconds, user + system, peak / 1024), done.returncode, output


def measure(command, folder, status=0, **variables):
    """Time a command that must end with this status."""
    run, ending, output = attempt(command, folder, **variables)
    if ending != status:
        sys.exit(f"{command} ended with {ending}:\n{output[-2000:]}")
    return run


def medians(rounds):
    """Return the median for each label, of rounds that yield labels and runs."""
    runs = {}
    for label, run in (each for one in rounds for each in one):
        runs.setdefault(label, []).append(run)
    return {k: Run(*map(statistics.median, zip(*each, strict=True))) for k, each in runs.items()}


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def clear(folder, *names):
    for name in names:
        shutil.rmtree(folder / name, ignore_errors=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def row(*cells):
    print("", *cells, "", sep=" | ", flush=True)


def beside(run, peer):
    return f"{run.seconds:.2f} s ({run.seconds / peer.seconds:.2f})"
