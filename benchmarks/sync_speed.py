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


def megabytes(folder):
    return int(subprocess.check_output(["du", "-ks", folder], text=True).split()[0]) / 1024


def commands(url, python, venv):
    """uv links its files by default, and `copy` is uv giving separate ones, as envpin does."""
    for tool, option in (("uv", ""), ("copy", "--link-mode copy")):
        uv = f"{shlex.quote(str(BIN / 'uv'))} --no-config --no-python-downloads"
        uv += f" --cache-dir {tool}-cache"
        script = f"{uv} venv --python {shlex.quote(python)} {tool}-{venv} && {uv} pip sync {option}"
        script += (
            f" --python {tool}-{venv} --require-hashes --index-url {url} lock/requirements.txt"
        )
        yield tool, ["sh", "-c", script]
    yield "envpin", [BIN / "envpin", "sync", "lock", "--venv", venv, "--cache-dir", "cache"]


def one_round(folder, url, python):
    clear(folder, "cache", "uv-cache", "copy-cache", "cold", "uv-cold", "copy-cold")
    for state in ("cold", "warm", "warm"):
        clear(folder, "warm", "uv-warm", "copy-warm")
        for tool, command in commands(url, python, state):
            os.sync()  # or one tool would wait for the other's writes
            yield (tool, state), measure(command, folder)


def compare(args):
    url = default_index_url(Settings())
    tools = "uv | uv, copying | envpin"
    print(f"| Stack | Packages | Size | Cold: {tools} | Warm: {tools} |")
    print("|---" * 9 + "|")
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
            size = megabytes(folder / "cold")
            count = len(list(folder.glob("cold/lib/*/site-packages/*.dist-info")))
        cells = [name, count, f"{size:.0f} MB"]
        for state in ("cold", "warm"):
            uv, copy, envpin = (median(runs[t, state]).seconds for t in ("uv", "copy", "envpin"))
            cells += [f"{uv:.2f} s", f"{copy:.2f} s", f"{envpin:.2f} s ({envpin / copy:.2f})"]
        print("", *cells, "", sep=" | ", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stacks", nargs="*", help=f"of {', '.join(STACKS)}; default: all")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--python", default="python3.10", help="the interpreter for uv")
    compare(parser.parse_args())
