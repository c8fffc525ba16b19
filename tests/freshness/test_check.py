import json
import shlex
from pathlib import Path

import pytest

from tests.support.reports import found


@pytest.fixture
def check(index, lock, envpin):
    index.wheel("a", "1"), index.wheel("a", "2"), index.wheel("b", "1")
    lock("a")
    return lambda *flags, status=0: json.loads(
        envpin("check", "lock", "--json", *flags, status=status).stdout
    )


def follow(hint, envpin):
    envpin(*shlex.split(hint.split("`")[1])[1:])


def test_a_fresh_lock_passes_and_offline_asks_nothing(check, index):
    assert check()["findings"] == []
    index.requests.clear()
    index.projects.clear()
    assert check("--offline")["findings"] == [] and index.requests == []


def test_only_a_change_of_meaning_is_stale(check, envpin):
    Path("requirements.in").write_bytes(b"# a comment\r\nA\r\n")
    check("--offline")
    Path("requirements.in").write_text("a\nb")
    (stale,) = found(check("--offline", status=1), "stale")
    assert stale["message"] == "the source has changed: added b"
    follow(stale["hint"], envpin)
    check()


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("edited")])
def test_a_rendered_file_that_is_not_as_rendered(check, envpin, damage):
    check("--offline")
    damage(Path("lock/requirements.txt"))
    follow(found(check("--offline", status=1), "edited")[0]["hint"], envpin)
    check()


def test_line_ends_converted_by_git_are_no_edit(check):
    for path in filter(Path.is_file, Path("lock").iterdir()):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert check("--offline")["findings"] == []


@pytest.mark.parametrize("code", ["deleted", "yanked", "hash-changed"])
def test_what_the_index_did_to_a_file(check, index, envpin, code):
    entry = index.projects["a"].pop()
    if code == "yanked":
        index.projects["a"].append({**entry, "yanked": "unsafe"})
    elif code == "hash-changed":
        index.wheel("a", "2", files={"a.py": "other"})
    follow(found(check(status=1), code)[0]["hint"], envpin)
    check()


def test_newer_templates_and_rules_are_only_notes(check, monkeypatch):
    from envpin.freshness import findings as audit
    from envpin.knowledge.rules.loading import load_rules

    Path("new.toml").write_text(
        'format = 1\n[[rule]]\nid = "new"\nmatch = ["a"]\ncap = ["a<9"]\n'
        'reason = "Why."\nsource = "https://example.invalid/1"\n'
    )
    monkeypatch.setattr(audit, "render", lambda lock: {"requirements.txt": "other"})
    monkeypatch.setattr(audit, "load_rules", lambda *_, **__: load_rules([Path("new.toml")]))
    notes = {f["code"]: f["severity"] for f in check()["findings"]}
    assert notes == {"newer-templates": "note", "newer-rules": "note"}


def test_a_newer_built_in_profile_is_only_a_note(index, envpin, monkeypatch, tmp_path):
    shipped = tmp_path / "shipped"
    (shipped / "rules").mkdir(parents=True)
    for module in ("sources.source", "sources.profile", "locking.request", "freshness.stamps"):
        monkeypatch.setattr(f"envpin.{module}.profiles_folder", lambda: shipped)
    profile = 'format = 1\ndescription = "x"\npython = "3.10"\n[requirements]\na = "why"\n'
    (shipped / "stack.toml").write_text(profile)
    Path("mine.toml").write_text('format = 1\nextends = "stack"\n')
    index.wheel("a", "1")
    envpin("lock", "stack"), envpin("lock", "mine.toml")
    (shipped / "stack.toml").write_text(profile + 'b = "new"\n')
    for name in ("stack", "mine"):
        assert "built-in profile has changed: added b" in envpin("check", name).stderr
    Path("mine.toml").write_text('format = 1\nextends = "stack"\npython = "3.9"\n')
    envpin("check", "mine", status=1)
