"""Time `envpin doctor` on an environment, as a whole process.

python benchmarks/doctor.py ENVIRONMENT [--runs N]
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path)
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()

    command = [sys.executable, "-m", "envpin", "doctor", str(arguments.environment), "--json"]
    seconds = []
    for _ in range(max(1, arguments.runs)):
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds.append(time.perf_counter() - start)
        if done.returncode not in (0, 1):
            sys.exit(done.stderr)
    report = json.loads(done.stdout)
    files = sum(path.is_file() for path in arguments.environment.rglob("*"))
    print(
        f"{len(report['packages'])} packages, {files:,} files, {len(report['findings'])} findings"
    )
    print(f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
