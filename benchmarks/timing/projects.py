"""Takes real projects from a clone to a passing test."""

import csv
import itertools
import os
import re
import runpy
import statistics
import sys
from pathlib import Path
from types import SimpleNamespace

from timing.measure import ENVPIN, UV, attempt, heading, measure, row, scratch

_BENCHMARKS = Path(__file__).parents[1]
_SCORER = SimpleNamespace(**runpy.run_path(str(_BENCHMARKS / "scorers/run-history")))
_COLUMNS = ("lock, sync, test", "revive", "revive, sync, test")

_STACK = "flask\npandas\npytest\nrequests\nscikit-learn\nsqlalchemy\n"
_APP = "import flask, pandas, requests, sqlalchemy\nfrom sklearn.svm import SVC\npandas.DataFrame\n"
_LACKING = "toml tabulate termcolor colorama tqdm simplejson"
# No reading shows what it imports, so each module takes a trial.
_TEST = """import atexit, time
start = time.time()
atexit.register(lambda: print(start, time.time(), file=open({log!r}, "a")))
for name in {modules!r}.split():
    __import__(name)
"""


def _seconds(way, case, mirrors):
    """Return one way's first step and its total, with empty caches; zeros if the tests fail."""
    with scratch() as folder:
        project, report = folder / case["repo"].partition("/")[2], folder / "junit.xml"
        _SCORER.check_out(
            mirrors / case["repo"].replace("/", "+") / "repo", case["commit"], project
        )
        lock, env = folder / "lock", folder / "env"
        test = [*_SCORER.OFFLINE, *_SCORER.test_command(case, report)]
        sync = [ENVPIN, "sync", lock, "--venv", env]
        steps = {
            "uv": [["sh", "-c", _SCORER.uv_script(case, str(UV), project, env)]],
            "lock": [[ENVPIN, "lock", ".", "--out", lock], sync],
            "revive": [
                [ENVPIN, "revive", ".", "--out", lock, "--max-minutes=6", "--", *test],
                sync,
            ],
        }
        variables = dict.fromkeys(("UV_CACHE_DIR", "ENVPIN_CACHE_DIR"), str(folder / "cache"))
        variables |= {"GIT_ALLOW_PROTOCOL": "file", "MPLBACKEND": "Agg", "LC_ALL": "C.UTF-8"}
        seconds = []
        for step in steps[way]:
            run, status, _ = attempt(step, project, **variables)
            if status:
                return 0, 0
            seconds.append(run.seconds)
        report.unlink(missing_ok=True)
        path = f"{env / 'bin'}{os.pathsep}{os.environ['PATH']}"
        run, _, output = attempt(test, project, **variables, PATH=path)
        plain = re.sub(r"\x1b\[[\d;]*m", "", output)
        has_failed = _SCORER.not_passed(case, plain, report)
        return (0, 0) if has_failed else (seconds[0], sum(seconds) + run.seconds)


def history(args):
    """Pass the `first` rows of history.tsv: by uv's script, by `lock`, and by `revive`.

    `revive` ends with the tests passing in its copy, and is also timed with a `sync` and a rerun.
    """
    if not args.mirrors:
        sys.exit("`history` needs --mirrors")
    lines = (_BENCHMARKS / "cases/history.tsv").read_text().splitlines()
    table = (line for line in lines if not line.startswith("#"))
    heading("Row", "uv", *_COLUMNS)
    pairs, mirrors = {way: [] for way in _COLUMNS}, args.mirrors.resolve()
    for case in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
        if case["first"] and any(word in case["id"] for word in args.only or [""]):
            times = {}
            if uv := _seconds("uv", case, mirrors)[1]:
                ours = (_seconds("lock", case, mirrors)[1], *_seconds("revive", case, mirrors))
                times = dict(zip(_COLUMNS, ours, strict=True))
            row(case["id"], *(f"{s:.1f} s" if s else "fails" for s in (uv, *times.values())))
            for way in filter(times.get, times):
                pairs[way].append((times[way], uv))
    for way, both in filter(lambda each: each[1], pairs.items()):
        envpin, uv = map(statistics.median, zip(*both, strict=True))
        ratio = statistics.median(ours / theirs for ours, theirs in both)
        print(f"\n{way}, over {len(both)} rows that both pass: medians of {envpin:.1f} s and uv's")
        print(f"{uv:.1f} s ({envpin / uv:.2f}); the median of the rows' ratios is {ratio:.2f}")


def trials(args):
    """Revive a wheel-only project that lacks six small packages, and time each further trial."""
    gaps = []
    for _ in range(args.runs):
        with scratch() as folder:
            (project := folder / "project").mkdir()
            test = _TEST.format(log=str(folder / "times"), modules=_LACKING)
            for name, text in (("requirements.txt", _STACK), ("app.py", _APP), ("check.py", test)):
                (project / name).write_text(text)
            options = ["--python=3.10", "--as-of=2024-03-25", "--cache-dir", folder / "cache"]
            command = [ENVPIN, "revive", ".", *options, "--index-url", args.index]
            measure([*command, "--", "python", "check.py"], project)
            times = [line.split() for line in (folder / "times").read_text().splitlines()]
            gaps += [float(now[0]) - float(before[1]) for before, now in itertools.pairwise(times)]
    heading("Further trials", "Median between tests, with the install", "Slowest")
    row(len(gaps), f"{statistics.median(gaps):.2f} s", f"{max(gaps):.2f} s")
