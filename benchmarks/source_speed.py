"""Times cold locks of real projects and of the profiles, with no flag.

MIRRORS is as for scorers/run-projects. A lock that fails is timed too, and marked.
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
    commands = [ENVPIN, *([args.baseline] if args.baseline else [])]
    medians = [[] for _ in commands]
    for source in sources:
        cells = []
        rounds = [[cold_lock(each, source) for each in commands] for _ in range(args.runs)]
        for column, runs in zip(medians, zip(*rounds, strict=True), strict=True):
            column.append(statistics.median(seconds for seconds, _ in runs))
            cells.append(f"{column[-1]:.2f} s" + (" (fails)" if runs[-1][1] else ""))
        print(f"| {Path(source).name} | {' | '.join(cells)} |", flush=True)
    cells = [f"{statistics.median(column):.2f} s" for column in medians]
    print(f"| Median of the {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("mirrors", type=Path)
    parser.add_argument("--baseline", help="another envpin command, for a second column")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    compare("projects", projects(arguments.mirrors.resolve()), arguments)
    compare("profiles", builtin_names(), arguments)
