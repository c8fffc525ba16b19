"""Reads what a test runner says at its end, and whether a program that still runs has died."""

import re

from envpin.failures.text import without_colours

_PYTEST_TOTAL = re.compile(r"(?m)^(?:=+ )?(?:\d+ \w+, ){0,9}(\d{1,9}) passed\b.{0,200} in \d")
_UNITTEST_TOTAL = re.compile(r"(?m)^Ran (\d{1,9}) tests? in .*\n+FAILED \((.{0,200})\)")
# The output ends in a traceback, or a thread or a worker process died of one.
_HAS_DIED = re.compile(
    r"^Traceback \(most .*\n(?: .*\n)+\w.*\s*\Z"
    r"|^(?:Exception in thread .*|Process \S+):\nTraceback",
    re.MULTILINE,
)
_PYTEST_SUMMARY = re.compile(r"(?m)^=* ?(\d+ \w+(?:,| and)?(?: \d+ \w+,?)*) in [\d.]+ ?s")
_UNITTEST_SUMMARY = re.compile(r"(?m)^Ran (\d+) tests? in .*\n\nOK(?: \(skipped=(\d+)\))?")


def tests_passed(text: str) -> int:
    """Return how many tests passed, by a test runner's last line. It is 0 for any other text."""
    if totals := _UNITTEST_TOTAL.findall(text):
        ran, others = totals[-1]
        return int(ran) - sum(map(int, re.findall(r"=(\d{1,9})", others)))
    return int([0, *_PYTEST_TOTAL.findall(text)][-1])


def ran_no_test(log: str) -> bool:
    """Tell whether a log has summaries of pytest or unittest, and none counts a test that ran."""
    plain = without_colours(log)
    of_pytest = _PYTEST_SUMMARY.findall(plain)
    idle = [" skipped" in each and not re.search("passed|failed", each) for each in of_pytest]
    idle += [ran == (skipped or "0") for ran, skipped in _UNITTEST_SUMMARY.findall(plain)]
    return bool(idle) and all(idle)


def has_died(log: str) -> bool:
    return bool(_HAS_DIED.search(without_colours(log)))
