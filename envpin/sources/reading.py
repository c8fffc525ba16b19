"""Reads one dependency file into a draft of its own."""

from pathlib import Path

from envpin.base.paths import shown
from envpin.model.errors import InputError
from envpin.sources.corrections import correct
from envpin.sources.draft import Draft, Selection
from envpin.sources.kinds import read_into


def read_file(path: Path, kind: str, selection: Selection) -> Draft:
    """Read and correct a dependency file. Raises InputError with every fault of the file."""
    draft = Draft(path.name.partition(".")[0], selection)
    try:
        read_into(draft, path, kind)
        for where, (folder, extras) in list(draft.own_mentions.items()):
            from envpin.sources.readers.package import add_own_requirements

            add_own_requirements(draft, folder, extras, where)
    except InputError as error:
        draft.fault(error, shown(path))
    draft.raise_faults()
    correct(draft)
    return draft
