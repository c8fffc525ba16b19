"""A script's inline metadata (PEP 723)."""

from pathlib import Path

from envpin.base.document import Document
from envpin.base.paths import shown
from envpin.distributions.lenient import mend_specifier
from envpin.model.errors import InputError
from envpin.sources.draft import Draft
from envpin.sources.entries import add_entry

OPENING = "# /// script"


def read(draft: Draft, path: Path) -> None:
    lines = [line.rstrip() for line in draft.read(path).split("\n")]
    if OPENING not in lines:
        return
    start = end = lines.index(OPENING)
    for number in range(start + 1, len(lines)):
        if not lines[number].startswith("#"):
            break
        end = number if lines[number] == "# ///" else end
    if end == start:
        raise InputError(f"`{OPENING}` has no closing `# ///`", where=shown(path, start + 1))
    toml = "\n" * (start + 1) + "\n".join(line[2:] for line in lines[start + 1 : end])
    document = Document(path, toml)
    draft.limit_python(mend_specifier(document.at(str, "requires-python")), "the script")
    for text in document.strings("dependencies"):
        add_entry(draft, text, document.where("dependencies", text), path.parent)
    if "tool" in document.data:
        from envpin.sources.readers import uv
        from envpin.sources.readers.indexes import NamedIndexes

        uv.apply_settings(draft, document, NamedIndexes(draft))
