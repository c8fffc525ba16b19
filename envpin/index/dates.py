"""Release dates from somewhere else than the index that serves the files."""

import json
import os
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from packaging.utils import canonicalize_version

from envpin.base.document import Document
from envpin.base.text import decode
from envpin.base.urls import is_url
from envpin.index.listing import Listing
from envpin.model.errors import InputError
from envpin.model.names import normalise

Days = Mapping[str, str]  # version: YYYY-MM-DD


def days_of(listing: Listing) -> Days:
    pairs = zip(listing.versions, listing.days, strict=True)
    return {version: day for version, day in pairs if day}


def redated(listing: Listing, days: Days) -> Listing:
    """Give a listing other days. `1.0+cu110` takes that of `1.0`, and the rest keep their own."""
    known = {canonicalize_version(version): day for version, day in days.items()}
    return listing._replace(
        days=[
            known.get(canonicalize_version(version.partition("+")[0]), own)
            for version, own in zip(listing.versions, listing.days, strict=True)
        ]
    )


def is_saved_file(place: str) -> bool:
    return not is_url(place) and not os.path.isdir(place)


def saved_text(days: Mapping[str, Days]) -> str:
    return json.dumps({name: days[name] for name in sorted(days)}, indent=1) + "\n"


def read_saved(place: str) -> dict[str, Days]:
    path = Path(place)
    if not path.is_file():
        hint = "`envpin export LOCK --format dates` saves one"
        raise InputError("there is no such file of dates", where=place, hint=hint)
    document = Document(path, decode(path.read_bytes()), is_json=True)
    return {normalise(name): _checked_days(document, name) for name in document.data}


def _checked_days(document: Document, name: str) -> Days:
    days = {}
    for version, day in document.at(dict, name).items():
        try:
            days[version] = date.fromisoformat(str(day)[:10]).isoformat()
        except ValueError:
            message = f"the date of {name} {version} is not YYYY-MM-DD"
            raise InputError(message, where=document.where(name, version)) from None
    return days
