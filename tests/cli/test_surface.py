"""What programs may rely on. Entries are only ever added."""

import inspect
import json

import pytest

from envpin import api
from envpin.cli import main

SHARED = "--index-url --offline --cache-dir --json -q --quiet -v --verbose"
PART = "--python --extra --group --required-only"
INSTALLING = f"{SHARED} {PART} --from --no-native"
SEARCHING = f"{SHARED} --smoke --pass-after --timeout --max-trials --max-minutes --share --in-place"
FLAGS = {
    "lock": f"""{SHARED} --python --platform --as-of --with --without --extra --group --gpu --no-gpu
        --rules --no-rules --rule-file --allow-build --no-allow-build --base-image --extra-index-url
        --find-links --merge-indexes --no-merge-indexes --upgrade --upgrade-package --refresh
        --reset --strict --out --native --conda --dates-from --channel --override
        --without-place --forget""",
    "profiles": "--json",
    "check": SHARED,
    "why": f"{SHARED} --platform --python",
    "audit": f"{SHARED} --advisories --accept --accept-from",
    "sync": f"{INSTALLING} --venv",
    "run": INSTALLING,
    "verify": f"{INSTALLING} --via --smoke --share --in-place",
    "export": f"{SHARED} {PART} --format --platform --out",
    "download": f"{SHARED} {PART} --platform",
    "pack": f"{INSTALLING} --out",
    "doctor": f"{SHARED} --rule-file --search",
    "repair": SEARCHING,
    "revive": f"{SEARCHING} --python --as-of --with --without --out",
    "upgrade": f"{SEARCHING} --newest-python --write --upgrade-package",
    "cache dir": SHARED,
    "cache prune": f"{SHARED} --days --all",
}
ANSWER = "python packages findings"
KEYS = {
    "lock requirements.in --out lock": f"{ANSWER} folder as_of platforms pythons changed changes",
    "profiles": "profiles",
    "check lock": ANSWER,
    "why lock a": f"{ANSWER} why asked via rules claims",
    "why lock": f"{ANSWER} requires",
    "export lock --format constraints": f"{ANSWER} text",
    "download lock saved": f"{ANSWER} files",
    "doctor requirements.in": f"{ANSWER} commands",
    "cache dir": "folder bytes",
    "cache prune": "folder bytes freed",
}
SETTINGS = "index_url offline cache_dir"
PARAMETERS = {
    "lock": f"source out python platforms as_of add without upgrade strict {SETTINGS}",
    "revive": f"source command smoke out python as_of add without max_trials {SETTINGS}",
    "check": f"lock {SETTINGS}",
    "sync": f"lock venv {SETTINGS}",
    "verify": f"lock smoke {SETTINGS}",
}


@pytest.mark.parametrize("name", FLAGS)
def test_flags(name):
    command = main
    for word in name.split():
        command = command.get_command(None, word)
    flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    assert flags >= set(FLAGS[name].split())


@pytest.mark.parametrize("line", KEYS)
def test_json_keys(line, index, lock, envpin):
    index.wheel("a", "1")
    lock("a==1")
    assert json.loads(envpin(*line.split(), "--json").stdout).keys() >= set(KEYS[line].split())


@pytest.mark.parametrize("name", PARAMETERS)
def test_functions(name):
    assert inspect.signature(getattr(api, name)).parameters.keys() >= set(PARAMETERS[name].split())
