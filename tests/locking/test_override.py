"""`--override`."""

from pathlib import Path

import pytest

from tests.support.reports import failure


@pytest.fixture(autouse=True)
def releases(index):
    index.wheel("app", "1.0", ["lib<2"])
    index.wheel("other", "1.0")
    for version in ("1.0", "2.0", "3.0"):
        index.wheel("lib", version)


@pytest.mark.parametrize("text", ["app", "app\nlib==1.0"])
def test_it_replaces_every_bound(lock, envpin, text):
    assert lock(text, "--override", "lib==2.0")["packages"]["lib"] == "2.0"
    assert "app requires lib<2" in Path("lock/requirements.txt").read_text()
    envpin("check", "lock")


def test_it_brings_no_package(lock):
    assert "lib" not in lock("other", "--override", "lib==2.0")["packages"]


def test_it_is_kept_until_replaced_or_reset(lock):
    lock("app", "--override", "lib==2.0")
    assert lock("app", "--upgrade")["packages"]["lib"] == "2.0"
    assert lock("app", "--override", "Lib>=3")["packages"]["lib"] == "3.0"
    assert lock("app", "--reset")["packages"]["lib"] == "1.0"


def test_it_holds_beside_with(lock):
    assert lock("app", "--with", "lib", "--override", "lib==2.0")["packages"]["lib"] == "2.0"


@pytest.mark.parametrize(
    "text", ["lib[fast]", "lib; os_name=='nt'", "lib @ https://example.org/l.zip"]
)
def test_only_a_bound_is_taken(lock, text):
    assert "more than a bound" in str(failure(lock("app", "--override", text, status=2)))
