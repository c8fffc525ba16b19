import pytest

from envpin.knowledge.rules.loading import load_rules
from envpin.model.errors import InputError

GOOD = "format = 1\n[[rule]]\nid = 'a'\nreason = 'Déjà vu.'\nmatch = 'a'\ncap = 'b<1'\n"


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        ("match = 'a'\nbuild_cap = 'b<1'", 6, "did you mean `build-cap`?"),
        ("match = 'a'\ncap = [\n'b<1',\n'c<<1',\n]", 8, "`c<<1` is not a requirement"),
        ("match = 'a'\ncap = 'b<{mayor}'", 6, "is not a requirement"),
        ("match = 'a'\nadd = 'b; os_name==\"nt\"'", 6, "no marker or URL"),
        ("match = 'a[x]'\ncap = 'b'", 5, "a name and a range"),
        ("match = 'a'\ncap = 3", 6, "must be a string"),
        ("match = 'a'\napt = 'x; $(rm y)'", 6, "not a Debian package's name"),
        ("match = 'a'\nconda = 'x: $(y)'", 6, "not a conda spec"),
        ("match = 'a'\nwarning = \"x\\ny\"", 6, "one line"),
        ("match = 'a'\nenv = { 'A B' = 'x' }", 6, "a variable's name"),
        ("match = 'a'\ncap = 'b'\nreleased-before = '2020-01-01'", 7, "without quotes"),
        ("match = 'a'\ncap = 'b'\nmarker = 'python < 3'", 7, "not a marker"),
        ("match = 'a'\ncap = 'b'\nplatforms = 'linux'", 7, "linux-x86_64"),
        ("match = 'a'\nrows = [\n{ version = '<1' },\n]", 7, "did you mean `versions`?"),
        ("match = 'a'\nrows = ['x']", 6, "a list of tables"),
        ("match = 'a'\nindex = 'https://me:secret@example.org'", 6, "without credentials"),
        ("errors = 'a ...'", 5, "too short"),
        ("cap = 'b<1'", 2, "needs `match` or `errors`"),
        ("match = 'a'", 3, "does nothing"),
        ("match = '*'\navoid = true", 6, "needs a `match` by name"),
        ("match = a", 5, "not valid TOML"),
    ],
)
def test_a_bad_rule_names_its_line_and_cause(rules_from, body, line, words):
    with pytest.raises(InputError) as caught:
        rules_from(body)
    assert caught.value.where.endswith(f"mine.toml:{line}")
    assert words in f"{caught.value} {caught.value.hint}"
    assert "secret" not in str(caught.value)


def test_the_line_is_that_of_the_faulty_rule(rules_from):
    with pytest.raises(InputError, match=r"mine\.toml:11: bad `cap`"):
        rules_from("match = 'a'\ncap = 'b<1'", "match = 'a'\ncap = true")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "cannot read"),
        (b"", "starts with `format = 1`"),
        (b"format = 2\nfuture = 1", "format 2 is newer"),
        (b"format = 1\n[rule]\nid = 'a'", r":2: each rule starts with"),
        (b"format = 1\n[[rules]]", ":2: unknown key `rules`"),
        (b"format = 1\n\xe9 = 1", ":2: not valid TOML"),
        (b"#" * 1_000_001, "at most"),
        ((GOOD + GOOD.partition("\n")[2]).encode(), ":8: two rules have the id `a`"),
    ],
    ids=range(8),
)
def test_a_bad_file(tmp_path, content, words):
    if content is not None:
        (tmp_path / "r.toml").write_bytes(content)
    with pytest.raises(InputError, match=words):
        load_rules([tmp_path / "r.toml"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(tmp_path, encoding):
    (tmp_path / "r.toml").write_bytes(GOOD.replace("\n", "\r\n").encode(encoding))
    assert load_rules([tmp_path / "r.toml"], builtin=False).rules[0].reason == "Déjà vu."
