"""Times envpin, uv and pip-compile in turn, as whole processes. docs/speed.md has the results.

    python benchmarks/lock_speed.py                  the default index
    python benchmarks/lock_speed.py --replay         a loopback index that behaves like PyPI
    python benchmarks/lock_speed.py --scaling        generated indexes of 300 and 3,000 packages

Linux only. Run uv and pip-compile on Python 3.10, the target: see --python and --pip-compile.
"""

import argparse
import math
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from lock_replay import LoopbackIndex, Replay

from envpin.base.pip_config import default_index_url
from envpin.model.settings import Settings

LARGE = "apache-airflow[amazon,google,microsoft-azure,celery,cncf-kubernetes]==2.8.3"
WORKLOADS = {
    "tf-agents": ("2023-04-01", ["tf-agents==0.16.0", "tensorflow==2.12.0", "gym==0.23.0"]),
    "jupyter": ("2024-03-25", ["jupyter"]),
    "boto3": ("2024-03-25", ["boto3", "urllib3<1.25.4"]),
    "large": ("2024-03-25", [LARGE, "jupyter"]),
}
BIN = Path(sys.executable).parent
TIMED_OUT = 124
PIP_COMPILE = "pip-compile cold"


class Run(NamedTuple):
    seconds: float
    requests: float  # counted only by a loopback index
    megabytes: float
    peak_megabytes: float
    timed_out: bool


def received_bytes():
    rows = [line.split() for line in Path("/proc/net/dev").read_text().splitlines()[2:]]
    return sum(int(row[1]) for row in rows if row[0] != "lo:")


def measure(command, folder, index=None, limit=None):
    def traffic():
        return (len(index.requests), index.sent) if index else (math.nan, received_bytes())

    # The host's extra indexes and constraints would reach only pip.
    variables = {k: v for k, v in os.environ.items() if k != "PIP_FIND_LINKS"}
    variables["PIP_CONFIG_FILE"] = os.devnull
    # A child's peak memory starts at its parent's, so a small parent stands between.
    wrapper = ["time", "-f", "%M", "-o", "peak", *(["timeout", str(limit)] if limit else [])]
    before, started = traffic(), time.perf_counter()
    done = subprocess.run([*wrapper, *command], cwd=folder, env=variables, capture_output=True)
    seconds = time.perf_counter() - started
    if done.returncode not in (0, TIMED_OUT):
        sys.exit(f"{command} failed:\n{done.stderr.decode()[-2000:]}")
    requests, sent = (now - then for now, then in zip(traffic(), before, strict=True))
    peak = int((folder / "peak").read_text().split()[-1]) / 1024
    return Run(seconds, requests, sent / 1e6, peak, done.returncode == TIMED_OUT)


def clear(folder, *names):
    for name in names:
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).unlink(missing_ok=True)


def envpin_lock(day, url, envpin=BIN / "envpin", cache="cache"):
    command = [envpin, "lock", "requirements.in", "--python", "3.10", "--as-of", day]
    return [*command, "--out", "lock", "--cache-dir", cache, "--index-url", url]


def one_round(folder, day, url, index, args):
    """Each tool cold, then warm."""
    envpin, end = envpin_lock(day, url), f"{day}T23:59:59Z"
    uv = [BIN / "uv", "pip", "compile", "requirements.in", "--generate-hashes", "--no-config"]
    uv += ["--python", args.python, "--python-version", "3.10", "--exclude-newer", end]
    uv += ["--cache-dir", "uv-cache", "--index-url", url]
    clear(folder, "lock", "cache", "uv-cache")
    yield "uv cold", measure(uv, folder, index)
    yield "envpin cold", measure(envpin, folder, index)
    if args.baseline:
        baseline = envpin_lock(day, url, args.baseline, "baseline-cache")
        clear(folder, "lock", "baseline-cache")
        yield "baseline cold", measure(baseline, folder, index)
    for _ in range(3):
        if args.baseline:
            clear(folder, "lock")
            yield "baseline warm", measure(baseline, folder, index)
        yield "uv warm", measure([*uv, "--offline"], folder, index)
        clear(folder, "lock")
        yield "envpin warm", measure(envpin, folder, index)
        yield "envpin unchanged", measure(envpin, folder, index)
        check = [BIN / "envpin", "check", "lock", "--offline", "--cache-dir", "cache"]
        yield "envpin check --offline", measure(check, folder, index)


def pip_compile(folder, day, url, index, args):
    command = [args.pip_compile, "requirements.in", "-q", "-o", "out.txt", "--index-url", url]
    command += ["--cache-dir", "pip-cache", "--uploaded-prior-to", f"{day}T23:59:59Z"]
    clear(folder, "out.txt", "pip-cache")
    return measure([*command, "--pip-args=--no-cache-dir"], folder, index, args.limit)


def median(runs):
    return Run(*map(statistics.median, zip(*runs, strict=True)))


def row(label, run, ratio):
    seconds = f"{'over ' if run.timed_out else ''}{run.seconds:.3f} s"
    figures = f"{run.requests:.0f} | {run.megabytes:.1f} | {run.peak_megabytes:.0f}"
    figures = figures.replace("nan", "not counted")
    print(f"| {label} | {seconds} | {ratio:.2f} | {figures} |", flush=True)


def compare(args):
    index = Replay() if args.replay else None
    url = index.url if index else default_index_url(Settings())
    print("| Workload | Run | Median | Times uv's | Requests | MB received | Peak MB |")
    print("|---|---|---|---|---|---|---|")
    ratios = []
    for name in args.workloads or WORKLOADS:
        day, requirements = WORKLOADS[name]
        runs = defaultdict(list)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "requirements.in").write_text("\n".join(requirements))
            list(one_round(folder, day, url, index, args))  # fills the server's own cache
            for _ in range(args.runs):
                for label, run in one_round(folder, day, url, index, args):
                    runs[label].append(run)
                if args.pip_compile and sum(r.seconds for r in runs[PIP_COMPILE]) < args.limit:
                    runs[PIP_COMPILE].append(pip_compile(folder, day, url, index, args))
        medians = {label: median(each) for label, each in runs.items()}
        for label, run in medians.items():
            base = medians["uv cold" if "cold" in label else "uv warm"]
            row(f"{name} | {label}", run, run.seconds / base.seconds)
        if args.pip_compile:
            times = medians[PIP_COMPILE].seconds / medians["envpin cold"].seconds
            print(f"| {name} | pip-compile, in times envpin's | | {times:.2f} | | | |")
        ratios.append(medians["envpin cold"].seconds / medians["uv cold"].seconds)
    print(f"\nCold, geometric mean: {statistics.geometric_mean(ratios):.2f} times uv's")


def generated_index(count):
    """Every package is reached, through about three dependants, and has three releases."""
    index, rng = LoopbackIndex(pep658=True, max_age=600), random.Random(0)
    for number in range(count):
        children = {2 * number + 1, 2 * number + 2, rng.randint(number + 1, number + count)}
        requires = [f"p{child}>=1" for child in sorted(children) if child < count]
        for version in "123":
            files = {f"p{number}/m{module}.py": version for module in range(20)}
            index.wheel(f"p{number}", version, requires, files=files)
    return index


def scaling(args):
    print("| Packages | Run | Median | Times the smaller's | Requests | MB received | Peak MB |")
    print("|---|---|---|---|---|---|---|")
    smallest = {}
    for count in (300, 3000):
        index, runs = generated_index(count), defaultdict(list)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "requirements.in").write_text("p0")
            for _ in range(args.runs):
                for label, stale in (("cold", ["lock", "cache"]), ("warm", ["lock"])):
                    clear(folder, *stale)
                    runs[label].append(measure(envpin_lock("2024-01-01", index.url), folder, index))
        index.close()
        for label, run in ((label, median(each)) for label, each in runs.items()):
            row(f"{count} | {label}", run, run.seconds / smallest.setdefault(label, run).seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(WORKLOADS)}; default: all")
    parser.add_argument("--replay", action="store_true")
    parser.add_argument("--scaling", action="store_true")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--python", default="python3.10", help="the interpreter for uv's builds")
    parser.add_argument("--pip-compile", help="the command; without it, pip-compile is not run")
    parser.add_argument("--baseline", help="another envpin command, to run side by side")
    parser.add_argument("--limit", type=int, default=130, help="seconds for pip-compile's runs")
    arguments = parser.parse_args()
    (scaling if arguments.scaling else compare)(arguments)
