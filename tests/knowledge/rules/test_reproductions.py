"""Runs a rule's evidence again: the releases in its source fail, and `doctor` names the rule."""

import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from uv import find_uv_bin

from envpin.environments import interpreters
from envpin.failures.failure import read_failure
from envpin.failures.known_errors import diagnose
from envpin.knowledge.rules.loading import load_rules
from envpin.model.platforms import host_platform
from envpin.model.settings import Settings
from envpin.model.target import Target

RULES = load_rules()
SOURCES = {rule.id: rule.source for rule in RULES.rules}
PROGRAMS = tomllib.loads(Path(__file__).with_name("reproductions.toml").read_text())
EVIDENCE = re.compile(r"reproduced: ((?:[\w-]+ \d[\w.]*(?:, )?)+) on Python ([\d.]+)")


def test_each_program_belongs_to_a_rule_that_names_its_releases():
    assert [rule for rule in PROGRAMS if not EVIDENCE.fullmatch(SOURCES.get(rule, ""))] == []


@pytest.mark.live
@pytest.mark.parametrize("rule", PROGRAMS)
def test_the_named_releases_fail_as_the_rule_says(rule):
    releases, python = EVIDENCE.fullmatch(SOURCES[rule]).groups()
    Path("pins.txt").write_text(releases.replace(", ", "\n").replace(" ", "=="))
    found = interpreters.find(Target.parse(python, host_platform()), (), Settings())
    uv = find_uv_bin()
    subprocess.run([uv, "venv", "-q", "-p", found.path, "env"], check=True)
    # As overrides too, since some of these mixtures go against their own metadata.
    pins = ["-r", "pins.txt", "--override", "pins.txt"]
    subprocess.run([uv, "pip", "install", "-q", "-p", "env", *pins], check=True)
    Path("program.py").write_text(PROGRAMS[rule])
    log = subprocess.run(["env/bin/python", "program.py"], capture_output=True, text=True).stderr
    assert rule in [each.rule for each in diagnose(read_failure(log), {}, RULES)], log[-1500:]
