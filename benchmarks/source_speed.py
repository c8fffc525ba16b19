"""Times cold locks of real projects and of the profiles, beside another envpin's.

    python benchmarks/source_speed.py BASELINE MIRRORS

BASELINE is the other envpin command. MIRRORS is as for scorers/run-projects. Each lock has an empty
cache and no flag. One that fails is timed too, and marked.
"""

import argparse
import csv
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from envpin.sources.profile import builtin_names

ENVPIN = Path(sys.executable).with_name("envpin")
RUNS = Path(__file__).parent / "cases" / "runs.tsv"


def cold_lock(envpin, source):
    with tempfile.TemporaryDirectory() as folder:
        command = [envpin, "lock", source, "--out", "lock", "--cache-dir", "cache"]
        started = time.perf_counter()
        done = subprocess.run(command, cwd=folder, capture_output=True)
        return time.perf_counter() - started, done.returncode


def projects(mirrors):
    for row in csv.DictReader(RUNS.open(), delimiter="\t", quoting=csv.QUOTE_NONE):
        with tempfile.TemporaryDirectory() as folder:
            project = Path(folder, row["repo"].partition("/")[2])
            mirror = mirrors / row["repo"].replace("/", "+") / "repo"
            subprocess.run(["git", "clone", "-qn", mirror, project], check=True)
            # A mirror may lack large files, which no lock needs.
            subprocess.run(
                ["git", "checkout", "-q", row["commit"]], cwd=project, capture_output=True
            )
            yield project


def compare(label, sources, args):
    ours, theirs = [], []
    for source in sources:
        cells = []
        rounds = [[cold_lock(e, source) for e in (ENVPIN, args.baseline)] for _ in range(args.runs)]
        for medians, runs in zip((ours, theirs), zip(*rounds, strict=True), strict=True):
            medians.append(statistics.median(seconds for seconds, _ in runs))
            cells.append(f"{medians[-1]:.2f} s" + (" (fails)" if runs[-1][1] else ""))
        print(f"| {Path(source).name} | {' | '.join(cells)} |", flush=True)
    now, then = statistics.median(ours), statistics.median(theirs)
    print(f"| Median of the {label} | {now:.2f} s | {then:.2f} s | {now / then:.2f} times |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("baseline", type=Path)
    parser.add_argument("mirrors", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print("| Source | envpin | Baseline |\n|---|---|---|")
    compare("projects", projects(arguments.mirrors.resolve()), arguments)
    compare("profiles", builtin_names(), arguments)
