"""Runs every command on generated projects of three sizes."""

import json
import random
import sys

from tests.support.index import LoopbackIndex
from timing.measure import ENVPIN, heading, measure, medians, row, scratch

SIZES = (10, 300, 3000)  # packages, and as many files of code and advisories
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_FUNCTION = "def f{0}(x):\n    return [p0.m{1}.value + y for y in range(x) if y % {0}]\n\n\n"
# The newest of p0's three releases fails.
_TEST = "import app.m0, p0.m0\nassert p0.m0.value < 3\n"


def generated_index(count):
    """Every package is reached, through about three dependants, and has three yearly releases."""
    index, rng = LoopbackIndex(pep658=True, max_age=600), random.Random(0)
    for number in range(count):
        children = {2 * number + 1, 2 * number + 2, rng.randint(number + 1, number + count)}
        requires = [f"p{child}>=1" for child in sorted(children) if child < count]
        for version in "123":
            files = {f"p{number}/m{module}.py": f"value = {version}" for module in range(20)}
            index.wheel(f"p{number}", version, requires, files=files, date=f"202{version}-06-01")
    return index


def _write_inputs(folder, count):
    files = {"project/requirements.txt": "p0", "project/app/__init__.py": ""}
    files["project/check.py"] = _TEST
    for number in range(count):
        functions = (_FUNCTION.format(each + 1, number % 20) for each in range(30))
        files[f"project/app/m{number}.py"] = f"import p0.m{number % 20}\n\n{''.join(functions)}"
        affected = {"package": {"name": f"p{number}", "ecosystem": "PyPI"}, "versions": ["2", "3"]}
        record = {"id": f"TEST-{number}", "affected": [affected]}
        files[f"advisories/{number}.json"] = json.dumps(record)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def _steps():
    """Yield each label, command and exit status. Only the first starts with an empty cache."""

    def cli(words):
        return [ENVPIN, *words.split()]

    def api(call):
        return [sys.executable, "-c", f"from envpin import api; api.{call}"]

    test, lock = "-- python check.py", f"lock . --python {_PYTHON} --as-of"
    yield "lock, cold", cli(f"{lock} 2022-12-01 --out ../lock"), 0
    yield "lock, warm", cli(f"{lock} 2022-12-01 --out ../again"), 0
    yield "check", cli("check ../lock"), 0
    yield "sync, cold", cli("sync ../lock --venv ../env"), 0
    yield "sync, warm", cli("sync ../lock --venv ../env2"), 0
    yield "run, first", cli(f"run ../lock {test}"), 0
    yield "run, again", cli(f"run ../lock {test}"), 0
    yield "verify", cli(f"verify ../lock {test}"), 0
    yield "doctor", cli("doctor ../env"), 0
    yield "audit", cli("audit ../lock --advisories ../advisories"), 1
    yield "download", cli("download ../lock ../saved"), 0
    yield "pack", cli("pack ../lock --out ../env.sh"), 0
    yield "revive", cli(f"revive . --python {_PYTHON} --out ../revived {test}"), 0
    yield "upgrade", cli(f"upgrade ../lock {test}"), 0
    options = f"python='{_PYTHON}', as_of='2022-12-01'"
    yield "api.lock", api(f"lock('.', out='../api', {options})"), 0
    yield "api.check", api("check('../api')"), 0
    yield "api.sync", api("sync('../api', '../env3')"), 0
    yield "api.verify", api("verify('../api', smoke='check.py')"), 0
    yield (
        "api.revive",
        api(f"revive('.', ['python', 'check.py'], out='../api2', python='{_PYTHON}')"),
        0,
    )


def _round(count, index, args):
    with scratch() as folder:
        _write_inputs(folder, count)
        variables = {"ENVPIN_CACHE_DIR": str(folder / "cache"), "PIP_INDEX_URL": index.url}
        for label, command, status in _steps():
            if label == "lock, cold" or label.startswith(tuple(args.only or [""])):
                yield label, measure(command, folder / "project", status, **variables)


def commands(args):
    """Run each command, by the command line and the API, on a small, a large and a huge project."""
    columns = []
    for count in args.sizes:
        index = generated_index(count)
        columns.append(medians(_round(count, index, args) for _ in range(args.runs)))
        index.close()
    heading(
        "Command", *(f"{count:,} packages" for count in args.sizes), "Growth: time, CPU, memory"
    )
    for label in columns[0]:
        runs = [column[label] for column in columns]
        growth = (f"{now / then:.1f}" for then, now in zip(runs[-2:][0], runs[-1], strict=True))
        row(label, *(f"{run.seconds:.2f} s, {run.peak:.0f} MB" for run in runs), ", ".join(growth))
