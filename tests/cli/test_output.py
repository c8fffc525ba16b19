"""What a person reads: each thing once, as they typed it, and nothing that the lock belies."""

import threading
import time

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
