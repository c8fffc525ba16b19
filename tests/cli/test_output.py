"""What a person reads: each thing once, as they typed it, and nothing that the lock belies."""

import os
import shlex
import threading
import time
from pathlib import Path

import pytest

from envpin.cli.console import Console
from envpin.failures.failure import read_failure
from envpin.failures.logs import excerpt
from envpin.model.finding import Finding
from tests.sources.sources import write


def test_no_finding_hint_or_file_is_printed_twice(capsys):
    console, first = Console(), Finding("a", "note", "app.py uses x", hint="do", where="app.py:3")
    console.notice(first)
    console.findings([first, Finding("b", "warning", "other", hint="do", where=".")])
    assert capsys.readouterr().err == "note: app.py:3 uses x\n  hint: do\nwarning: other\n"


def test_a_long_build_shows_in_a_log_that_it_is_alive(capsys, monkeypatch):
    monkeypatch.setattr("envpin.cli.pulse.FIRST_SECONDS", 0.02)
    console, printed, deadline = Console(), "", time.monotonic() + 20
    console.step("Building slow 1.0")
    ended = threading.Thread(target=console.step, args=["Building quick 1.0"], daemon=True)
    ended.start()
    ended.join()
    while "  still at work: Building slow 1.0 (" not in printed:
        assert time.monotonic() < deadline
        time.sleep(0.01)
        printed += capsys.readouterr().err
    console.pause()
    assert "quick" not in printed.splitlines()[-1]


def test_a_long_error_keeps_its_start_and_its_end():
    error = f"ImportError: cannot load {'one thing or another, ' * 40}undefined symbol: abc"
    log = f'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n{error}\n'
    for shown in (read_failure(log).error, excerpt(log).splitlines()[-1]):
        assert shown.startswith("ImportError: cannot load") and len(shown) <= 400
        assert shown.endswith("undefined symbol: abc")


def test_a_file_that_was_read_is_not_said_to_be_passed_over(index, envpin):
    for name in ("a", "b", "c", "pytest"):
        index.wheel(name, "1")
    write({"requirements.txt": "a", "requirements-test.txt": "b", "requirements-gpu.txt": "c"})
    write({"requirements-docs.txt": "c", "tests/test_it.py": ""})
    said = envpin("lock", "--python=3.10", "-r", "requirements-gpu.txt").stderr
    assert "passed over: requirements-docs.txt\n" in said


@pytest.mark.parametrize("source", [".", "requirements.txt"])
def test_an_unchanged_lock_prints_one_line(index, envpin, source):
    index.wheel("a", "1", yanked=True)
    write({"requirements.txt": "a==1", "app.py": "import a"})
    words = ("lock", source, "--python=3.10", "--out=lock")
    assert "warning: a 1 was yanked" in envpin(*words).stderr
    assert envpin(*words).output == "lock is unchanged: 1 package, 1 warning (see -v)\n"
    assert all("was yanked" in envpin(*words, flag).output for flag in ("-v", "-q", "--json"))


def test_flags_are_echoed_as_typed_and_earlier_paths_lead_from_here(index, envpin):
    for name in ("a", "b", "my-lib"):
        index.wheel(name, "1")
    write({"r.txt": "a", "dev.txt": "b"})
    flags = "--with 'My_Lib >= 1, < 2' --without Other.Thing -r dev.txt --override 'A < 5'"
    assert f"--reset: {flags}\n" in envpin("lock", "r.txt", *shlex.split(flags)).stderr
    again = envpin("lock", "--with=B").stderr
    assert "--with 'my-lib<2,>=1' --with B --without other-thing -r dev.txt" in again


def test_an_address_is_never_echoed_or_cached_with_its_password(index, envpin):
    index.wheel("a", "1")
    write({"r.txt": "a"})
    address = index.url.replace("://", "://me:hunter2@")
    assert "hunter2" not in envpin("lock", "r.txt", "--extra-index-url", address).output
    cached = filter(Path.is_file, Path(os.environ["ENVPIN_CACHE_DIR"]).rglob("*"))
    assert not any(b"hunter2" in path.read_bytes() for path in cached)


def test_notes_about_conda_are_for_those_who_use_it(index, envpin):
    index.wheel("a", "1", ["b"])
    write({"r.txt": "a"})
    locked = envpin("lock", "r.txt", "--python=3.10", "--without=b", "--json")
    assert "conda" not in locked.stderr and "conda-no-deps" in locked.stdout
    assert "PIP_NO_DEPS" in envpin("export", "--format=conda").stderr


def test_no_note_calls_a_locked_package_left_out(index, envpin):
    for name in ("numpy", "pytest"):
        index.wheel(name, "1")
    write({"app.py": "def f():\n    import numpy, yaml", "tests/test_it.py": "import numpy"})
    assert "only sometimes: pyyaml\n" in envpin("lock", "--python=3.10").stderr
    write({"app.py": "def f():\n    import numpy"})
    assert "only sometimes" not in envpin("lock", "--python=3.10").stderr
