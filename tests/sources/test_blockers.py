import shlex

import pytest

from tests.support.reports import failure


@pytest.fixture(autouse=True)
def releases(index):
    for name in ("alpha", "beta", "low", "lower"):
        for version in "135":
            index.wheel(name, version)
    index.wheel("app", "1", ["low==1"])
    index.wheel("app", "2", ["low==3"])
    index.wheel("tool", "1", ["lower<3"])


def pasted(report):
    return shlex.split(report["findings"][-1]["hint"].removeprefix("try "))


def test_unlisted_pins_come_together_with_flags_that_work(lock):
    text = "alpha==2\nbeta==0.4\nghost==0.0.0\nlow"
    report = lock(text, status=1)
    assert all(pin in failure(report) for pin in text.split()[:3])
    assert "nearest usable: 1, 3" in failure(report)
    assert lock(text, *pasted(report))["packages"] == {"alpha": "3", "beta": "1", "low": "5"}


def test_conflicts_behind_an_unlisted_pin_are_in_the_same_message(lock):
    text = "alpha==2\nghost\napp==1\nlow==3\ntool==1\nlower==5\nbeta==3"
    report = lock(text, status=1)
    for fact in ("alpha==2", "ghost", "app 1 needs low==1", "tool 1 needs lower<3"):
        assert fact in failure(report)
    assert "beta" not in failure(report)
    flags = "--with alpha==3 --with low==1 --with lower==1 --without ghost"
    assert pasted(report) == flags.split()
    assert lock(text, *pasted(report))["packages"]["app"] == "1"


def test_a_lone_conflict_keeps_its_choice_of_remedies(lock):
    assert "--with app to loosen it" in failure(lock("app==1\nlow==3", status=1))


def test_a_conflict_that_no_flag_mends_is_still_named(index, lock):
    index.wheel("rival", "1", ["lower>=3"])
    said = failure(lock("alpha==2\ntool\nrival", status=1))
    assert "alpha==2" in said
    assert "rival 1 needs lower>=3" in said
