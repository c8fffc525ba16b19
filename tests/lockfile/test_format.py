import re
import tomllib
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from envpin.lockfile import format3, formats, store
from envpin.model.errors import InputError
from envpin.model.lock import Departure, Options, RecordedTest
from envpin.model.rule import RuleEffect

FORMAT_1 = Path(__file__).with_name("format1.lock").read_text()


def holds(new, old):
    """Whether every key of `old` is in `new`, with its value."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_a_format_1_lock_opens_whole():
    written = tomllib.loads(formats.dumps(formats.loads(FORMAT_1, "f")))
    old = tomllib.loads(FORMAT_1) | {"format": 3}
    first = old["resolutions"][0]
    first["departures"] = [{"kind": "other", "locked": "d is left out"}]
    first["rules"][0]["effects"] = [{"kind": "cap", "value": "c<2"}]
    assert holds(written, old)


@pytest.mark.parametrize(
    ("text", "departure"),
    [
        ("a[x] requires b, which is left out", Departure("a[x]", "b", "left-out")),
        ("a requires b>1, which is locked as c", Departure("a", "b>1", "substituted", "c")),
        ("a requires b<2,>1, which is locked at 3", Departure("a", "b<2,>1", "version", "3")),
    ],
)
def test_an_older_formats_departure_gets_keys_and_keeps_its_words(text, departure):
    (found,) = formats.loads(FORMAT_1.replace("d is left out", text), "f").resolution().departures
    assert (found, str(found)) == (departure, text)


@pytest.mark.parametrize(
    ("text", "effect"),
    [
        ("cap in its build cython<3", RuleEffect("build-cap", "cython<3")),
        ("build with numpy", RuleEffect("build", "numpy")),
        ("set A=b c", RuleEffect("variable", "A=b c")),
        ("warn", RuleEffect("warn")),
    ],
)
def test_an_older_formats_effect_gets_keys_and_keeps_its_words(text, effect):
    (rule,) = formats.loads(FORMAT_1.replace("cap c<2", text), "f").resolution().rules
    assert (rule.effects, str(effect)) == ((effect,), text)


def test_an_effect_that_no_release_wrote_is_refused_with_its_line():
    with pytest.raises(InputError, match="f:171: not a valid lock"):
        formats.loads(FORMAT_1.replace("cap c<2", "explode"), "f")


def test_the_projects_build_and_test_and_the_channels_are_kept():
    lock = formats.loads(FORMAT_1, "f")
    first = replace(lock.resolution(), project_build=lock.resolution().packages[:1])
    request = replace(
        lock.request, options=Options(channels=("bioconda",), test=RecordedTest(("pytest",), "a"))
    )
    lock = replace(lock, request=request, resolutions=(first,))
    assert formats.loads(formats.dumps(lock), "f") == lock


def test_format_1_findings_become_facts_about_packages():
    name = formats.loads(FORMAT_1, "f").resolution().packages[0].name
    findings = "".join(
        f'[[findings]]\ncode = "{code}"\nseverity = "note"\nmessage = "m"\npackages = ["{name}"]\n'
        for code in ("clobber", "yanked")
    )
    package = formats.loads(FORMAT_1 + findings, "f").resolution().package(name)
    assert package.contested and package.yanked


def test_a_made_up_format_takes_a_few_lines_and_format_1_still_opens(monkeypatch):
    class Renamed(format3.Lock):
        name: str = msgspec.field(name="title")

    def migrate(old):
        return Renamed(**msgspec.structs.asdict(old))

    lock = formats.loads(FORMAT_1, "f")
    monkeypatch.setitem(formats.FORMATS, 4, formats.Format(Renamed, migrate))
    text = formats.dumps(lock)
    assert f'format = 4\ntitle = "{lock.name}"' in text
    assert formats.loads(text, "f") == formats.loads(FORMAT_1, "f") == lock


def test_a_stored_lock_keeps_its_format_until_it_changes(index, lock):
    index.wheel("a", "1")
    index.wheel("b", "1")
    lock("a")
    path = Path("lock", store.LOCK_NAME)
    path.write_text(path.read_text().replace("format = 3", "format = 1"))
    assert not lock("a", "--refresh")["changed"] and "format = 1" in path.read_text()
    assert lock("a\nb")["changed"] and "format = 3" in path.read_text()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("floor", ""),
        ("floor", "2"),
        ("source", ""),
        ("source", "a\\u0000"),
        ("as-of", "soon"),
        ("version", "9" * 5000),
        ("index", "http://["),
        ("requires-python", "three"),
        ("requirement", "a b"),
    ],
)
def test_a_value_that_makes_no_sense_is_refused(key, value):
    text, count = re.subn(rf'(?<![\w-]){key} = "[^"]*"', lambda _: f'{key} = "{value}"', FORMAT_1)
    with pytest.raises(InputError, match=r"f:\d+: not a valid lock") as raised:
        formats.loads(text, "f")
    assert count and "--reset" in raised.value.hint
