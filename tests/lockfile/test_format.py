import tomllib
from pathlib import Path

import msgspec

from envpin.lockfile import format2, formats, store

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
    assert holds(written, tomllib.loads(FORMAT_1) | {"format": 2})


def test_format_1_findings_become_facts_about_packages():
    name = formats.loads(FORMAT_1, "f").resolution().packages[0].name
    findings = "".join(
        f'[[findings]]\ncode = "{code}"\nseverity = "note"\nmessage = "m"\npackages = ["{name}"]\n'
        for code in ("clobber", "yanked")
    )
    package = formats.loads(FORMAT_1 + findings, "f").resolution().package(name)
    assert package.contested and package.yanked


def test_a_made_up_format_takes_a_few_lines_and_format_1_still_opens(monkeypatch):
    class Renamed(format2.Lock):
        name: str = msgspec.field(name="title")

    def migrate(old):
        return Renamed(**msgspec.structs.asdict(old))

    lock = formats.loads(FORMAT_1, "f")
    monkeypatch.setitem(formats.FORMATS, 3, formats.Format(Renamed, migrate))
    text = formats.dumps(lock)
    assert f'format = 3\ntitle = "{lock.name}"' in text
    assert formats.loads(text, "f") == formats.loads(FORMAT_1, "f") == lock


def test_a_stored_lock_keeps_its_format_until_it_changes(index, lock):
    index.wheel("a", "1")
    index.wheel("b", "1")
    lock("a")
    path = Path("lock", store.LOCK_NAME)
    path.write_text(path.read_text().replace("format = 2", "format = 1"))
    assert not lock("a", "--refresh")["changed"] and "format = 1" in path.read_text()
    assert lock("a\nb")["changed"] and "format = 2" in path.read_text()
