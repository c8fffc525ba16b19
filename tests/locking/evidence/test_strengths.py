"""Each kind of evidence against each other kind: the stronger wins, and `why` shows both."""

import json
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import pytest

from envpin.lockfile import store
from envpin.model.change import Change
from envpin.model.claim import STRENGTHS
from envpin.outputs.folder import render
from tests.support.reports import found

# For each subject and strength: the value that this evidence asks for, and how it is given.
# A string is a flag, a Change is a search's result, and a dictionary holds files.
EVIDENCE = {
    "toolz": {
        "guess": ("1.0.0", {"docker/requirements.txt": "toolz==1.0.0"}),
        "prose": ("2.0.0", {"README.md": "pip install toolz==2.0.0"}),
        "code": ("3.0.0", {"use.py": "from toolz import only_in_3"}),
        "declaration": ("4.0.0", {"requirements.txt": "six\ntoolz==4.0.0"}),
        "test": ("5.0.0", Change("replace", "toolz==5.0.0", "it passed")),
        "user": ("6.0.0", "--with=toolz==6.0.0"),
    },
    "python": {
        "guess": ("3.7", {"use.py": "import time\ndef f(): time.clock()"}),
        "prose": ("3.9", {"README.md": "Tested on Python 3.9."}),
        "code": ("2.7", {"old.py": "print 'old'"}),
        "declaration": ("3.10", {".python-version": "3.10"}),
        "test": ("3.11", Change("python", "3.11", "it passed")),
        "user": ("3.12", "--python=3.12"),
    },
}
PAIRS = [(subject, *pair) for subject, pair in product(EVIDENCE, combinations(STRENGTHS, 2))]


@pytest.fixture(autouse=True)
def releases(index):
    index.wheel("six", "1")
    for major in range(1, 8):
        files = {"toolz/__init__.py": f"only_in_{major} = 1"}
        index.wheel("toolz", f"{major}.0.0", files=files, date=f"{2017 + major}-06-01")


@pytest.fixture
def why(envpin):
    return lambda subject: json.loads(envpin("why", "lock", subject, "--json").stdout)["claims"]


def record(change):
    """Store a change in the lock, as a search does."""
    folder, lock = store.read(Path("lock"))
    if change.kind == "replace":
        said = [text for text in lock.request.requirements if text.startswith("toolz")]
        change = replace(change, replaces=" and ".join(said))
    python = change.requirement if change.kind == "python" else None
    options = replace(lock.request.options, remedies=(change,), python=python)
    store.write(folder, replace(lock, request=replace(lock.request, options=options)), render)


@pytest.mark.parametrize(("subject", "weaker", "stronger"), PAIRS)
def test_the_stronger_evidence_wins(lock_project, why, subject, weaker, stronger):
    ways = [EVIDENCE[subject][strength][1] for strength in (weaker, stronger)]
    files = {"requirements.txt": "six", "run.py": "import toolz"}
    for each in (way for way in ways if isinstance(way, dict)):
        files |= each
    report = lock_project(files)
    for way in ways:
        if isinstance(way, Change):
            record(way)
            report = lock_project({})
        elif isinstance(way, str):
            report = lock_project({}, way)

    chosen = report["python"] if subject == "python" else report["packages"]["toolz"]
    assert chosen == EVIDENCE[subject][stronger][0]
    lost = {claim["strength"] for claim in why(subject) if claim["lost"]}
    # A flag discards the search's result, and 2.7 has the function that the guess rests on.
    if weaker != "test" and (subject, weaker, stronger) != ("python", "guess", "code"):
        assert weaker in lost
    assert stronger not in lost


@pytest.mark.parametrize(
    ("code", "flags", "day", "lost"),
    [
        ("import toolz", [], "2018-07-01", []),
        ("from toolz import only_in_5", [], "2022-06-01", ["guess"]),
        ("from toolz import only_in_5", ["--as-of=2020-01-01"], "2020-01-01", ["guess"]),
    ],
)
def test_the_date_follows_the_same_order(lock_project, why, code, flags, day, lost):
    assert lock_project({"run.py": code}, "--python=2.7", *flags, day="2018-07-01")["as_of"] == day
    assert [claim["strength"] for claim in why("date") if claim["lost"]] == lost


def test_a_removed_alias_in_the_code_beats_the_readme(index, lock_project, envpin):
    for version in ("1.23.5", "1.26.4"):
        index.wheel("numpy", version, files={"numpy/__init__.py": "def __getattr__(name): pass"})
    code = "import numpy as np\ndef f(): return np.float(1)"
    report = lock_project({"run.py": code, "README.md": "pip install numpy==1.26.4"})
    assert report["packages"]["numpy"] == "1.23.5"
    lost = next(each for each in found(report, "version-hint") if "README.md" in each["message"])
    assert "points to numpy==1.26.4, but the lock has 1.23.5" in lost["message"]
    assert "lost:  numpy==1.26.4 (prose: README.md)" in envpin("why", "lock", "numpy").stdout


def test_no_note_says_that_a_version_was_taken_unless_it_is_locked(lock_project):
    files = {"requirements.txt": "toolz", "README.md": "pip install toolz==2.0.0"}
    (note,) = found(lock_project(files), "version-hint")
    assert note["message"] == "`toolz==2.0.0` was taken from README.md"
    (note,) = found(lock_project({"run.py": "from toolz import only_in_3"}), "version-hint")
    assert "but the lock has 3.0.0" in note["message"]


def test_code_that_a_pin_outweighs_is_a_warning(index, lock_project):
    index.wheel("tensorflow", "1.15"), index.wheel("tensorflow", "2.5.1")
    report = lock_project({"requirements.txt": "tensorflow==2.5.1", "run.py": "tf.Session()"})
    (warning,) = found(report, "version-hint")
    assert (warning["severity"], report["packages"]["tensorflow"]) == ("warning", "2.5.1")
    assert "--with 'tensorflow<2'" in warning["hint"]


def test_a_hint_reaches_a_package_that_only_a_dependency_brings(index, lock_project):
    index.wheel("app", "1", ["toolz"])
    files = {"requirements.txt": "app", "run.py": "import toolz", "README": "toolz==2.0.0"}
    assert lock_project(files)["packages"]["toolz"] == "2.0.0"
