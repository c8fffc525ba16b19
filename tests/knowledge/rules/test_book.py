from dataclasses import replace
from datetime import date

import pytest

from envpin.knowledge.rules.loading import load_rules
from envpin.model.rule import Subject, Substitute
from envpin.model.target import Target

LINUX = Target.parse("3.10")
MAC = Target.parse("3.10", "macos-arm64")
LIB = Subject("my-lib", "1.4.2", LINUX, date(2020, 6, 1), frozenset({"numpy"}), compiled=True)


@pytest.mark.parametrize(
    ("selector", "miss"),
    [
        ("match = 'My_Lib'", {"name": "other"}),
        ("match = ['my-lib<1', 'my-lib>=1.4,<2']", {"version": "1.2"}),
        ("match = '*'\nexcept = 'other'", {"name": "other"}),
        ("match = '*'\ndepends-on = 'NumPy'", {"dependencies": frozenset()}),
        ("match = '*'\ncompiled = true", {"compiled": False}),
        ("match = '*'\nfrom-source = false", {"from_source": True}),
        ("match = '*'\nreleased-before = 2020-06-02", {"released": date(2020, 6, 2)}),
        ("match = '*'\nreleased-before = 2020-06-02", {"released": None}),
        ("match = '*'\nreleased-since = 2020-06-01", {"released": date(2020, 5, 31)}),
        ("match = '*'\nplatforms = 'linux-x86_64'", {"target": MAC}),
        ("match = '*'\nmarker = 'python_version < \"3.11\"'", {"target": Target("3.12")}),
        ("match = '*'\ngpu = false", {"target": replace(LINUX, gpu=True)}),
    ],
)
def test_each_selector_admits_and_excludes(rules_from, selector, miss):
    rules = rules_from(f"{selector}\ncap = 'numpy<2'")
    assert [effect.cap for effect in rules.effects(LIB)] == [("numpy<2",)]
    assert rules.effects(replace(LIB, **miss)) == ()


def test_a_rule_with_no_match_is_only_for_doctor(rules_from):
    assert rules_from("errors = 'something went wrong'\ncap = 'numpy<2'").effects(LIB) == ()


def test_templates_take_the_public_version(rules_from):
    rules = rules_from("match = 'my-lib'\ncap = ['a<={version}', 'b>={major+1}.{minor-3}.{patch}']")
    (effect,) = rules.effects(replace(LIB, version="1.4.2+cu118"))
    assert effect.cap == ("a<=1.4.2", "b>=2.1.2")


def test_the_first_row_that_fits_overlays_the_rule(rules_from):
    rules = rules_from(
        "match = 'my-lib'\napt = 'libz1'\nrows = [{ platforms = 'macos-arm64', warning = 'no' },"
        "{ versions = '<2', cap = 'a<1' }, { versions = '<3', cap = 'a<2' }]"
    )
    subjects = LIB, replace(LIB, version="2.5"), replace(LIB, version="3"), replace(LIB, target=MAC)
    effects = [effect for subject in subjects for effect in rules.effects(subject)]
    assert [effect.cap for effect in effects] == [("a<1",), ("a<2",), (), ()]
    assert effects[3].warning == "no"
    assert {effect.system.apt for effect in effects} == {("libz1",)}


def test_a_variant_is_matched_and_capped_as_its_project(rules_from):
    rules = rules_from(
        "match = 'my-lib-gpu'\nvariant-of = 'my-lib'",
        "match = 'my-lib<2'\nadd = 'six'",
        "match = 'app'\ncap = 'my-lib<2'",
    )
    assert rules.effects(replace(LIB, name="my-lib-gpu"))[0].add == ("six",)
    assert rules.effects(replace(LIB, name="app"))[0].cap == ("my-lib<2", "my-lib-gpu<2")


def test_a_general_rule_that_repeats_a_named_one_is_left_out(rules_from):
    rules = rules_from("match = '*'\ncap = 'a<2'", "match = 'my-lib'\ncap = 'a<2'")
    assert [effect.rule for effect in rules.effects(LIB)] == ["r1"]


def test_substitutes_and_avoided_releases(rules_from):
    rules = rules_from(
        "match = 'a<2'\nplatforms = 'macos-arm64'\nsubstitute = 'A_mac'",
        "match = 'a==3'\navoid = true\ncap = 'a>3'",
    )
    assert rules.substitutes("a", MAC) == (Substitute("r0", "Why.", "<2", "a-mac"),)
    assert rules.substitutes("a", LINUX) == ()
    assert [specifier for specifier, _ in rules.avoided("a", LINUX)] == ["==3"]
    assert rules.effects(Subject("a", "3", LINUX)) == ()


def test_a_users_rule_replaces_the_builtin_one_with_its_id(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        "format = 1\n[[rule]]\nid = 'jinja2-markupsafe'\nreason = 'Ours.'\n"
        "match = 'jinja2'\ncap = 'markupsafe<9'\n"
    )
    (effect,) = load_rules([path]).effects(Subject("jinja2", "2.11.3", LINUX))
    assert effect.cap == ("markupsafe<9",)
