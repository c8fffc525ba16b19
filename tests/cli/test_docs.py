"""The manual's links lead somewhere, and the flags that it names exist."""

import re
from pathlib import Path

import pytest

from tests.cli.test_surface import FLAGS

TOP = Path(__file__).parents[2]
PAGES = [*TOP.glob("*.md"), *TOP.glob("docs/*.md"), TOP / "benchmarks/README.md"]


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_has_its_file_and_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_each_command_line_has_that_commands_flags():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    lines = re.findall(rf"envpin ({'|'.join(FLAGS)})\b([^\n`#]*)", text)
    assert len(lines) > 30
    for command, rest in lines:
        flags = re.findall(r"(?<!\S)--[a-z-]+", rest.partition(" -- ")[0])
        assert set(flags) <= {*FLAGS[command].split(), "--help"}, (command, rest)
