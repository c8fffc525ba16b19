"""The built-in rules against the real index: a rule about no release is a typo."""

from pathlib import Path

import pytest

from envpin.index.client import Index
from envpin.knowledge.rules.loading import load_rules
from envpin.knowledge.rules.rule import ANY, REQUIREMENT_KEYS, listed, specifier_of
from envpin.knowledge.rules.templates import fill
from envpin.lockfile.store import read
from envpin.model.names import name_of
from envpin.model.requirement import admits
from envpin.model.settings import Settings

pytestmark = pytest.mark.live
RULES = load_rules().rules

# A rule for any name cannot be checked from a listing, so each has a release that it must reach.
EXAMPLES = {
    "build-2to3": "demjson==2.2.4",
    "build-cython-3": "pyyaml==5.4.1",
    "build-legacy-specifiers": "gputil==1.4.0",
    "build-pkg-resources": "gputil==1.4.0",
    "gym-step-api": "gym-minigrid==1.0.3",
    "numpy-1.24-aliases": "bottleneck==1.3.2",
    "numpy-2-abi": "numexpr==2.8.4",
    "pkg-resources-removed": "zope-event==4.6",
    "protobuf-4": "googleapis-common-protos==1.52.0",
    "sklearn-dependency": "pyldavis==3.3.1",
    "sndfile-bundled": "librosa==0.9.2",
}


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    index = Index(Settings(cache_dir=tmp_path_factory.mktemp("listings")))

    def matching(name, specifier):
        return [version for version in index.listing(name).versions if admits(specifier, version)]

    yield matching
    index.close()


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_its_ranges_hold_real_releases(rule, releases):
    matched = []
    for name, specifiers in rule.matches.items():
        for specifier in specifiers if name != ANY else ():
            found = releases(name, specifier)
            assert found, f"nothing is {name}{specifier}"
            matched += found
    for row in (rule.table, *rule.table.get("rows", ())):
        versions = [version for version in matched if admits(row.get("versions", ""), version)]
        assert versions or not matched, f"no release fits the row {row}"
        for text in (text for key in REQUIREMENT_KEYS for text in listed(row, key)):
            filled = {fill(text, version) for version in versions} or {text}
            assert any(releases(name_of(each), specifier_of(each)) for each in filled), text


@pytest.mark.parametrize("rule", [r.id for r in RULES if ANY in r.matches])
def test_a_general_rule_reaches_a_real_release(rule, lock):
    lock(EXAMPLES[rule], "--as-of", "now")
    assert rule in {each.rule for each in read(Path("lock")).lock.resolutions[0].rules}
