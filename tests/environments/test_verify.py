import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from envpin.environments.process import Outcome
from envpin.environments.sandbox import failure
from envpin.environments.via_docker import mount_options, secret_options
from envpin.failures.logs import excerpt
from envpin.model.errors import HashMismatch, Refusal, SurroundingsError
from envpin.model.lock import Departure
from envpin.model.settings import Settings
from envpin.model.system import System


def test_the_locks_smoke_test_runs_with_its_variables(stack, envpin):
    smoke = "import a, os\nassert os.environ['MODE'] == 'on'\n"
    stack.lock(stack.wheel("a"), smoke=smoke, system=System(env={"MODE": "on"}))
    result = envpin("verify", "lock", "--json")
    assert json.loads(result.stdout)["packages"] == {"a": "1.0"}
    assert "the smoke test passed" in result.stderr


def test_by_default_the_requirements_are_imported(stack, envpin):
    stack.lock(stack.wheel("a", files={"a.py": "import absent"}, modules=("a",)))
    assert "No module named 'absent'" in envpin("verify", "lock", status=1).stderr
    stack.lock(stack.wheel("b", modules=("b",)))
    assert "only imports were tested" in envpin("verify", "lock").stderr


def test_a_given_test_replaces_the_locks_and_shows_its_cause(stack, envpin):
    stack.lock(stack.wheel("a"), smoke="pass")
    Path("mine.py").write_text("for n in range(500): print('noise', n)\nraise ValueError('why')")
    message = envpin("verify", "lock", "--smoke", "mine.py", status=1).stderr
    assert "ValueError: why" in message
    assert "noise" not in message


@pytest.mark.parametrize(
    ("summary", "status"),
    [
        ("==== 3 skipped, 1 warning in 0.09s ====", 1),
        ("\x1b[33m1 skipped\x1b[0m in 0.1 seconds", 1),
        ("Ran 0 tests in 0.000s\n\nOK", 1),
        ("Ran 2 tests in 0.1s\n\nOK (skipped=2)", 1),
        ("Ran 2 tests in 0.1s\n\nOK (skipped=1)", 0),
        ("== 1 passed, 3 skipped in 0.09s ==", 0),
        ("== 1 passed in 0.09s ==\n== 3 skipped in 0.09s ==", 0),
        ("3 files in 0.5 s", 0),
    ],
)
def test_a_runner_that_ran_no_test_has_not_passed(stack, envpin, summary, status):
    stack.lock(stack.wheel("a"), smoke=f"print({summary!r})")
    assert ("was skipped" in envpin("verify", "lock", status=status).stderr) == bool(status)


def test_running_nothing_is_not_called_a_pass(stack, envpin):
    stack.lock(stack.wheel("a"))
    message = envpin("verify", "lock").stderr
    assert "nothing was run" in message
    assert "passed" not in message


def test_a_wrong_hash_is_a_no(stack, envpin):
    package = stack.wheel("a")
    stack.lock(replace(package, files=(replace(package.files[0], sha256="0" * 64),)))
    assert (
        f"{package.files[0].name} has the wrong hash" in envpin("verify", "lock", status=1).stderr
    )


@pytest.mark.parametrize("via", ["conda", "docker"])
def test_a_hash_changed_only_in_the_lock_is_a_no(stack, envpin, via):
    package = stack.wheel("a")
    stack.lock(package, platform="linux-x86_64") if via == "docker" else stack.lock(package)
    path = Path("lock/envpin.lock")
    path.write_text(path.read_text().replace(package.files[0].sha256, "0" * 64))
    assert "disagree on the hash" in envpin("verify", "lock", "--via", via, status=1).stderr


@pytest.mark.parametrize("via", ["conda", "docker"])
def test_a_missing_tool_is_the_surroundings_fault(stack, envpin, monkeypatch, via):
    stack.lock(platform="linux-x86_64") if via == "docker" else stack.lock()
    for name in ("PATH", "MAMBA_EXE", "CONDA_EXE"):
        monkeypatch.setenv(name, str(Path("nothing").absolute()))
    assert "none is on PATH" in envpin("verify", "lock", "--via", via, status=3).stderr


def test_metadata_that_the_lock_missed_fails_unless_it_is_a_departure(stack, envpin):
    requires = ["hidden>=2", "b<1", "c; python_version < '3'", "d; extra == 'more'"]
    packages = stack.sdist("a", [stack.maker()], requires), stack.wheel("b")
    stack.lock(*packages, smoke="import a")
    report = json.loads(envpin("verify", "lock", "--json", status=1).stdout)
    unmet = [f["packages"] for f in report["findings"] if f["code"] == "unmet-requirement"]
    assert unmet == [["a", "hidden"], ["a", "b"]]

    others = Departure("hidden", "b<1", "version", "1"), Departure("", "", "other", "b, hidden")
    stack.lock(*packages, smoke="import a", departures=others)
    assert envpin("verify", "lock", status=1).stderr.count("a as installed requires") == 2

    departures = Departure("a", "hidden>=2", "left-out"), Departure("a", "b<1", "version", "1")
    stack.lock(*packages, smoke="import a", departures=departures)
    envpin("verify", "lock")


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("ERROR: THESE PACKAGES DO NOT MATCH THE HASHES FROM", HashMismatch),
        ("Temporary failure in name resolution", SurroundingsError),
        ("ERROR: Failed building wheel", Refusal),
    ],
)
def test_a_tools_failure_is_put_down_to_its_cause(log, kind):
    assert type(failure("building", Outcome(1, log))) is kind


def test_an_excerpt_keeps_an_early_compiler_error():
    log = "a.c:1:10: fatal error: zlib.h: No such file\n" + "copying\n" * 200 + "error: gcc failed"
    lines = excerpt(log).splitlines()
    assert ("zlib.h" in lines[0], lines[-1], len(lines) < 30) == (True, "error: gcc failed", True)


def test_only_envpins_own_dockerfile_gets_logins(stack, tmp_path, monkeypatch):
    stored = stack.lock(stack.wheel("a"), platform="linux-x86_64")
    Path("netrc").write_text("machine index.test password secret")
    monkeypatch.setenv("NETRC", "netrc")
    settings = Settings("https://me:secret@index.test/simple")
    assert secret_options(stored, tmp_path, settings).count("--secret") == 2
    Path("lock/Dockerfile").write_text("FROM scratch")
    assert secret_options(stored, tmp_path, settings) == []


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
@pytest.mark.parametrize(
    ("folder", "file", "as_root"),
    [(0o755, 0o644, False), (0o700, 0o644, True), (0o755, 0o600, True)],
)
def test_a_private_smoke_test_runs_as_root_in_a_container(tmp_path, folder, file, as_root):
    script = tmp_path / "smoke.py"
    script.touch()
    script.chmod(file)
    tmp_path.chmod(folder)
    assert ("--user" in mount_options(script)) == as_root
