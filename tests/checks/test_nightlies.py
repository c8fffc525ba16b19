from datetime import date

from envpin.checks.nightlies import find_nightlies
from envpin.model.lock import Package, Resolution
from envpin.model.target import Target

RELEASES = {
    "keras": [("2.4.3", date(2020, 6, 24)), ("2.6.0", date(2021, 8, 9))],
    "tensorflow": [("2.9.0", None), ("2.10.0", None), ("2.11.0", None)],
}


def check(*packages):
    resolution = Resolution(Target("3.8"), packages)
    return find_nightlies(resolution, lambda name: RELEASES.get(name, []))


def test_stable_releases_and_ordinary_prereleases_are_not_nightlies():
    assert check(Package("a", "1.0"), Package("b", "2.0.dev1"), Package("nightlyish", "1")) == []


def test_a_nightly_that_the_stack_was_released_with_is_kept():
    (finding,) = check(
        Package("keras-nightly", "2.5.0.dev1", via=("tensorflow",), released=date(2021, 3, 29)),
        Package("tensorflow", "2.5.0", requires=("keras-nightly~=2.5.0.dev",)),
    )
    assert (finding.code, finding.severity) == ("nightly", "warning")
    assert "tensorflow 2.5.0 was released with it" in finding.message
    assert "nearest stable release is keras 2.6.0" in finding.message
    assert "--without" not in finding.hint


def test_an_intruder_is_replaced_by_the_release_it_led_up_to():
    (finding,) = check(
        Package("etils", "0.4.0", requires=("tf-nightly",)),
        Package("tf-nightly", "2.10.0.dev20220501", via=("etils",)),
    )
    assert "came in through etils" in finding.message
    assert finding.hint.endswith("--without tf-nightly --with tensorflow==2.10.0")


def test_beside_its_stable_release_it_is_only_left_out():
    (finding,) = check(
        Package("tensorflow", "2.9.0"), Package("tf-nightly", "2.12.0.dev1", asked=("tf-nightly",))
    )
    assert finding.hint.endswith("with --without tf-nightly")


def test_a_dated_build_with_no_stable_release():
    (finding,) = check(Package("lab", "0.1.dev20240101", asked=("lab",)))
    assert "nearest" not in finding.message
    assert "envpin download" in finding.hint
