import json
import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envpin.doctor import text as doctor
from envpin.failures import known_errors
from envpin.failures.failure import read_failure
from envpin.knowledge.rules.loading import load_rules
from envpin.knowledge.rules.rule import listed
from tests.doctor.mangling import MANGLINGS

RULES = load_rules()
ERRORS = tomllib.loads(Path(__file__).with_name("errors.toml").read_text("utf-8"))


def traceback(error, *paths):
    frames = ["train.py", *(f"/env/lib/python3.8/site-packages/{path}" for path in paths)]
    lines = [f'  File "{path}", line 12, in __call__\n    return run(x)\n' for path in frames]
    return f"Traceback (most recent call last):\n{''.join(lines)}{error}\n"


def examine_text(text, rules):
    return doctor.examine_text(text, rules, Path.cwd())


def diagnose(text, installed, rules):
    return known_errors.diagnose(read_failure(text), installed, rules)


def written_out(case):
    return traceback(case["error"], *case.get("frames", ()))


def rules_matching(text):
    return [each.rule for each in diagnose(text, {}, RULES)]


@pytest.mark.parametrize("mangle", MANGLINGS.values(), ids=MANGLINGS)
def test_known_errors_get_their_rule_and_no_other(mangle):
    for case in ERRORS["known"]:
        assert rules_matching(mangle(written_out(case))) == [case["rule"]], case["error"]


@pytest.mark.parametrize("mangle", MANGLINGS.values(), ids=MANGLINGS)
def test_unrelated_errors_get_no_diagnosis_but_name_who_raised(mangle):
    for case in ERRORS["unrelated"]:
        (finding,) = examine_text(mangle(written_out(case)), RULES).findings
        assert (finding.code, finding.severity) == ("undiagnosed", "note"), case["error"]
        assert list(finding.packages) == case.get("raised-by", []), case["error"]


def test_every_signature_can_match_and_offers_a_remedy():
    for rule in RULES.rules:
        for signature in listed(rule.table, "errors"):
            text = " ".join([*listed(rule.table, "context")[:1], signature])
            text = re.sub(r"\.\.\.", "x", text).replace("{version}", "1.0")
            assert rule.id in rules_matching(text), signature
            assert all(finding.hint for finding in examine_text(text, RULES).findings), signature


def test_remedies_use_the_installed_versions():
    error = "RuntimeError: operator torchvision::nms does not exist"
    (found,) = diagnose(error, {"torchvision": "0.17.1", "torch": "2.5.0"}, RULES)
    assert found.cap == ("torch==2.2.*",)
    error = "AttributeError: module 'tensorflow' has no attribute 'Session'"
    (found,) = diagnose(error, {"tensorflow-gpu": "2.1.0"}, RULES)
    assert found.cap == ("tensorflow-gpu<2",)
    (found,) = diagnose(error, {"tensorflow": "1.15.0"}, RULES)
    assert found.cap == ()


def test_a_version_in_the_error_fills_the_remedy():
    error = "jaxlib version 0.6.2 is newer than and incompatible with jax version 0.4.20. Please"
    assert diagnose(error, {}, RULES)[0].cap == ("jaxlib<=0.4.20",)


def test_the_modules_on_the_way_come_innermost_first():
    text = traceback("ModuleNotFoundError: No module named 'a.b'", "x/__init__.py", "y/z.py")
    assert read_failure(text).traceback.modules == ("y.z", "x")


LISTS = {
    "freeze": "Jinja2==2.11.3\nMarkupSafe==2.1.1\nsix==1.16.0\n",
    "list": "Package  Version\n-------- -------\nJinja2   2.11.3\nMarkupSafe 2.1.1\nsix 1.16.0",
    "conda": "# Name Version Build Channel\njinja2 2.11.3 pyhd3eb1b0_0\n"
    "markupsafe 2.1.1 py38h7f8727e_0 conda-forge\nsix 1.16.0 pypi_0 pypi\n",
    "conda export": "- jinja2=2.11.3=py_0\n- markupsafe=2.1.1=py38_0\n- six=1.16.0=py_0\n",
    "table": "| Jinja2 | 2.11.3 |\n| MarkupSafe | 2.1.1 |\n| six | 1.16.0 |\n",
    "log": "Successfully installed Jinja2-2.11.3 MarkupSafe-2.1.1 six-1.16.0\n",
}


@pytest.mark.parametrize("mangling", ["as given", "prose", "quoted", "one line", "all at once"])
@pytest.mark.parametrize("text", LISTS.values(), ids=LISTS)
def test_package_lists(text, mangling):
    report = examine_text(MANGLINGS[mangling](text), RULES)
    assert report.packages == {"jinja2": "2.11.3", "markupsafe": "2.1.1", "six": "1.16.0"}
    assert [finding.hint for finding in report.findings] == ["it needs markupsafe<2.1"]


def test_versions_in_sentences_are_not_taken_as_installed():
    text = "I tried jinja2==2.11.3 and then markupsafe 2.1.1, with no luck."
    assert examine_text(text, RULES).packages == {}


@pytest.mark.parametrize(
    ("text", "clobbers"),
    [
        ("tf-agents==0.3.0\ntf-agents-nightly==0.2.0.dev20190528", True),
        ("opencv-python 4.10.0.84\nopencv-python-headless 4.10.0.84", True),
        ("pynvml==11.5.0\nnvidia-ml-py==12.535.133", True),
        ("pynvml==12.0.0\nnvidia-ml-py==12.535.133", False),
        ("tensorflow 2.4.1 gpu_py39h8236f22_0\ntensorflow-gpu 2.4.1 h30adc30_0", False),
    ],
)
def test_rivals_in_a_list(text, clobbers):
    assert ("clobber" in {f.code for f in examine_text(text, RULES).findings}) == clobbers


def test_a_report_with_a_traceback_and_a_list_names_the_cause_once():
    error = "ImportError: cannot import name 'soft_unicode' from 'markupsafe'"
    (finding,) = examine_text(traceback(error) + LISTS["list"], RULES).findings
    assert finding.packages == ("jinja2", "markupsafe")
    assert finding.hint == "run `pip install 'markupsafe<2.1'`"


@given(st.lists(st.sampled_from([*LISTS.values(), 'File "', ".py", "\\", "Error: "]) | st.text()))
def test_no_text_is_fatal(pieces):
    report = examine_text("".join(pieces), RULES)
    assert report.findings or report.packages


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1252"])
def test_the_command_reads_stdin_and_exits_1(envpin, encoding):
    text = "Voilà: ModuleNotFoundError: No module named 'tensorflow.contrib'".encode(encoding)
    report = json.loads(envpin("doctor", "-", "--json", stdin=text, status=1).stdout)
    assert [(f["code"], f["packages"]) for f in report["findings"]] == [
        ("known-issue", ["tensorflow"])
    ]


def test_the_command_takes_a_users_signature(envpin, tmp_path):
    (tmp_path / "log.txt").write_text(traceback("KeyError: 'frobnicator 7 jammed'", "lab/core.py"))
    assert "raised in lab" in envpin("doctor", "log.txt").stdout
    (tmp_path / "mine.toml").write_text(
        "format = 1\n[[rule]]\nid = 'jam'\nreason = 'It jams.'\n"
        "errors = 'frobnicator ... jammed'\ncap = 'lab<2'"
    )
    assert "lab<2" in envpin("doctor", "log.txt", "--rule-file", "mine.toml", status=1).stdout


@pytest.mark.parametrize(
    ("target", "stdin", "words"),
    [
        ("gone.txt", "", "gone.txt: cannot"),
        ("-", " \n", "no text"),
        ("-", "x" * 10**7 + "x", "longer"),
    ],
    ids=["missing", "empty", "huge"],
)
def test_bad_input(envpin, target, stdin, words):
    assert words in envpin("doctor", target, stdin=stdin, status=2).stderr
