"""An edit changes the versions that it is asked to, and no other byte."""

import codecs
import tomllib
from pathlib import Path

import pytest

from envpin.sources.editing.files import SourceFile
from envpin.sources.editing.lines import Line, capped, moved


def to_three(line):
    if line.name != "lib":
        return line
    return line._replace(written=moved(line.written, ["3.4.5"]), hashes=("c", "d"))


def edited(text, kind="requirements", added=(), rewrite=to_three):
    raw = text.encode() if isinstance(text, str) else text
    new = SourceFile(Path("file"), kind, raw, True).edited(rewrite, added)
    return new.decode() if isinstance(text, str) else new


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("==1.0", "==3.4.5"),
        ("== 1.0", "== 3.4.5"),
        ("===1.0", "===3.4.5"),
        ("=1.0", "==3.4.5"),
        ("==1.2.*", "==3.4.*"),
        ("~=1.2", "~=3.4"),
        ("~=1.2.0", "~=3.4.5"),
        (">=1.0, <2", ">=1.0, <4"),
        ("<1.24,!=1.3", "<3.5,!=1.3"),
        (">1,<2.0.0", ">1,<4.0.0"),
        ("<=2.1", "<=3.4.5"),
        (">=1,!=3.4.5,<3", ">=1,<4"),
        (">=4", ">=3.4.5"),
        ("1.0", "3.4.5"),
        ("1.*", "3.*"),
        ("^1.2", "^3.4.5"),
        ("~1.2", "~3.4"),
        ("^1.0 || ^2.0", "^1.0 || ^2.0 || ^3.4.5"),
        *((same, same) for same in ("", "*", ">=1", "^3.1", "<4", "==3.4.5")),
    ],
)
def test_a_range_keeps_its_style(old, new):
    assert moved(old, ["3.4.5"]) == new


def test_a_range_admits_the_version_of_each_python():
    assert moved("==1.0", ["2.0", "10.0"]) == ">=2.0,<=10.0"
    assert moved(">=1,<2", ["2.0", "10.0"]) == ">=1,<11"
    assert moved("==1.0+cpu", ["2.0+cpu"]) == "==2.0+cpu"


def test_a_bound_replaces_a_looser_one():
    assert [capped(each, "2") for each in ("", "*", ">=1, <9", "^1.0")] == [
        *("<2", "<2", ">=1,<2", "^1.0,<2")
    ]


@pytest.mark.parametrize(
    "line",
    [
        "Lib==V",
        "  LIB [b, a] == V  # lib==1.0 was fine --hash=sha256:e",
        "lib (==V)",
        "lib==V#note",
        "lib==V; python_version >= '3' and sys_platform != 'win32'  # why",
        "lib==V -f wheels",
        "lib \\\n  ==V",
    ],
)
def test_only_the_version_of_a_line_changes(line):
    around = (
        "# lib==1.0 \\\n-r lib==1.0\n\nlib-x==1.0\n{}\nlib @ https://a.test/lib-1.0.zip\n-e lib"
    )
    assert edited(around.format(line.replace("V", "1.0"))) == around.format(
        line.replace("V", "3.4.5")
    )


def test_hashes_are_replaced_in_their_own_layout():
    old = (
        "lib==1 ; os_name == 'posix' \\\n    --hash=sha256:a \\\n    --hash sha256:b\n    # via x\n"
    )
    new = old.replace("==1 ", "==3.4.5 ").replace(":a", ":c").replace(" sha256:b", "=sha256:d")
    assert edited(old) == new
    assert edited("lib==1 --hash=sha256:a # x") == "lib==3.4.5 --hash=sha256:c --hash=sha256:d # x"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_the_encoding_and_line_ends_stay(mark, encoding, end):
    def saved(text):
        return mark + text.replace("\n", end).encode(encoding)

    new = edited(saved("lib==1\n# café\nb"), added=[Line("c", "<2")])
    assert new == saved("lib==3.4.5\n# café\nb\nc<2\n")


def test_mixed_line_ends_stay():
    assert edited("a\nlib==1\r\nlib==2 # x\r\n") == "a\nlib==3.4.5\r\nlib==3.4.5 # x\r\n"


PYPROJECT = """\
[build-system]
requires = ["lib==1.0"]

[project]  # ours
description = "lib==1.0"
dependencies = [
  'lib[x]==V; os_name == "posix"',  # why
  # a remark
  "other",
]
optional-dependencies = { plot = ["lib==V"] }

[tool.poetry.dependencies]
python = "^3.8"
Lib   = '^V'  # why
other = { git = "https://a.test/lib" }

[dependency-groups]
test = [{ include-group = "x" }, "lib == V"]

[tool.poetry.group.dev.dependencies]
lib = [{ version = "V", python = "<3.9" }, {version="^V", extras=["x"]}]

[tool.poetry.dev-dependencies.lib]
version = "==V"  # why
"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_every_table_of_a_pyproject_keeps_its_layout(end):
    text = PYPROJECT.replace("\n", end)
    assert edited(text.replace("V", "1.0"), "pyproject") == text.replace("V", "3.4.5")


def test_a_requirement_joins_the_list_that_pip_reads():
    added = [Line("new", "<2", "os_name == 'nt'"), Line("bare")]
    text = edited(PYPROJECT.replace("V", "3.4.5"), "pyproject", added)
    assert '  "other",\n  "new<2; os_name == \'nt\'",\n  "bare",\n]' in text
    poetry = "[tool.poetry.dependencies]\na = '1'\n\n[tool.poetry.dev-dependencies]\n"
    assert tomllib.loads(edited(poetry, "pyproject", added))["tool"]["poetry"]["dependencies"] == {
        "a": "1",
        "new": {"version": "<2", "markers": "os_name == 'nt'"},
        "bare": "*",
    }
