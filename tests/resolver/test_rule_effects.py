from pathlib import Path

import pytest

from tests.support.reports import found, locked


@pytest.fixture
def ruled(index, lock):
    """Locks under one rule of the user's, given by its keys."""
    for version in "123":
        index.wheel("lib", version)

    def run(keys, text, *flags):
        head = (
            'format = 1\n[[rule]]\nid = "r"\nreason = "Why."\nsource = "https://example.invalid"\n'
        )
        Path("rule.toml").write_text(head + keys)
        return lock(text, "--no-rules", "--rule-file", "rule.toml", "--as-of", "now", *flags)

    return run


CAP = 'match = ["app>=2"]\ncap = ["lib<3"]'


def test_a_cap_binds_whoever_requires_the_package(index, ruled):
    index.wheel("app", "2", ["mid"]), index.wheel("mid", "1", ["lib"])
    report = ruled(CAP, "app")
    assert report["packages"]["lib"] == "2" and locked("lib").via == ("mid",)
    assert "the rule r" in locked("lib").why
    assert [finding["severity"] for finding in found(report, "known-issue")] == ["note"]


def test_a_cap_brings_nothing_in(index, ruled):
    index.wheel("app", "2")
    report = ruled(CAP, "app")
    assert report["packages"] == {"app": "2"} and not found(report, "known-issue")


def test_a_users_pin_wins_with_a_warning_and_the_dependant_stays(index, ruled):
    index.wheel("app", "1", ["lib"]), index.wheel("app", "2", ["lib"])
    report = ruled(CAP, "app\nlib==3")
    assert report["packages"] == {"app": "2", "lib": "3"}
    (warning,) = found(report, "known-issue")
    assert (warning["severity"], warning["hint"]) == ("warning", "--with 'lib<3'")


def test_a_bare_name_does_not_set_a_rule_aside(index, ruled):
    index.wheel("app", "0.5", date="2019-01-01"), index.wheel("app", "2", date="2021-01-01")
    lockstep = 'match = "app"\ncap = "lib<={version}"'
    report = ruled(lockstep, "app\nlib", "--as-of", "2020-06-01")
    assert report["packages"] == {"app": "2", "lib": "2"}


def test_a_dependant_too_new_for_the_users_pin_gives_way(index, ruled):
    index.wheel("app", "1"), index.wheel("app", "2")
    assert ruled('match = ["app>=2"]\ncap = ["lib>=3"]', "app\nlib==1")["packages"]["app"] == "1"


def test_a_cap_that_leaves_no_solution_is_set_aside(index, ruled):
    index.wheel("app", "2", ["lib"]), index.wheel("other", "1", ["lib>=3"])
    report = ruled(CAP, "app\nother")
    assert report["packages"]["lib"] == "3"
    assert found(report, "known-issue")[0]["severity"] == "warning"


def test_a_rule_may_add_an_extra_of_the_release_itself(index, ruled):
    index.wheel("app", "2", ["lib; extra == 'cuda'"])
    assert ruled('match = ["app"]\nadd = ["app[cuda]==2"]', "app")["packages"]["lib"] == "3"


def test_a_built_in_substitute_takes_the_place_of_the_original(index, lock):
    index.wheel("tensorflow", "2.12.0", tag="py3-none-manylinux1_x86_64")
    index.wheel("tensorflow-macos", "2.12.0", tag="py3-none-macosx_12_0_arm64")
    index.wheel("app", "1", ["tensorflow"])
    report = lock("app", "--platform", "macos-arm64")
    assert report["packages"] == {"app": "1", "tensorflow-macos": "2.12.0"}
    assert locked("tensorflow-macos").via == ("app",)
