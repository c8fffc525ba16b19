"""Times `envpin sync` beside `uv venv` and `uv pip sync`. docs/speed.md has the results."""

import argparse
import os
import shlex
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from lock_speed import BIN, clear, envpin_lock, measure, median

from envpin.base.pip_config import default_index_url
from envpin.model.settings import Settings

SCIENCE = ["jupyter", "pandas", "scikit-learn", "matplotlib", "seaborn"]
STACKS = {
    "web": ("2024-03-25", ["django", "celery", "boto3", "fastapi", "sqlalchemy", "pytest"]),
    "science": ("2024-03-25", SCIENCE),
    "tensorflow": ("2023-04-01", ["tensorflow==2.12.0"]),
}


def megabytes(folder, *names):
    """Of them together: `du` counts a linked file once."""
    listed = subprocess.check_output(["du", "-ksc", *names], cwd=folder, text=True)
    return int(listed.split()[-2]) / 1024


def commands(url, python, venv):
    uv = f"{shlex.quote(str(BIN / 'uv'))} --no-config --no-python-downloads --cache-dir uv-cache"
    script = f"{uv} venv --python {shlex.quote(python)} uv-{venv} && {uv} pip sync"
    script += f" --python uv-{venv} --require-hashes --index-url {url} lock/requirements.txt"
    yield "uv", ["sh", "-c", script]
    yield "envpin", [BIN / "envpin", "sync", "lock", "--venv", venv, "--cache-dir", "cache"]


def one_round(folder, url, python):
    clear(folder, "cache", "uv-cache", "cold", "uv-cold")
    for state in ("cold", "warm", "warm", "warm"):
        clear(folder, "warm", "uv-warm")
        for tool, command in commands(url, python, state):
            os.sync()  # or one tool would wait for the other's writes
            yield (tool, state), measure(command, folder)


def compare(args):
    url = default_index_url(Settings())
    print("| Stack | Packages | Size | Cold, uv | envpin | Warm, uv | envpin | A second adds |")
    print("|---|---|---|---|---|---|---|---|")
    for name in args.stacks or STACKS:
        day, requirements = STACKS[name]
        runs = defaultdict(list)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "requirements.in").write_text("\n".join(requirements))
            measure(envpin_lock(day, url), folder)
            for label, run in (
                r for _ in range(args.runs) for r in one_round(folder, url, args.python)
            ):
                runs[label].append(run)
            size = megabytes(folder, "cold")
            added = megabytes(folder, "cold", "warm") - size
            count = len(list(folder.glob("cold/lib/*/site-packages/*.dist-info")))
        cells = [name, count, f"{size:.0f} MB"]
        for state in ("cold", "warm"):
            uv, envpin = (median(runs[tool, state]).seconds for tool in ("uv", "envpin"))
            cells += [f"{uv:.2f} s", f"{envpin:.2f} s ({envpin / uv:.2f})"]
        print("", *cells, f"{added:.0f} MB ({added / size:.1%})", "", sep=" | ", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stacks", nargs="*", help=f"of {', '.join(STACKS)}; default: all")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--python", default="python3.10", help="the interpreter for uv")
    compare(parser.parse_args())
