"""Finds out from a lock that its index's dates are those of copies."""

from collections.abc import Collection, Iterator
from datetime import date
from typing import NamedTuple

from envpin.index.client import Index
from envpin.index.copies import Doubts, is_long_after, out_of_order, were_copied_together
from envpin.knowledge.import_map import is_well_known
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Package


class Copies(NamedTuple):
    doubts: Doubts
    finding: Finding


def copies_in(lock: Lock, index: Index, today: date) -> Copies | None:
    """Return what shows that the dates which chose this lock are not release dates, if any."""
    packages = {p.pin: p for each in lock.resolutions for p in each.packages if p.released}
    if lock.request.as_of == "now" or lock.indexes.dates or not packages:
        return None
    built: dict[str, dict[str, str]] = {}
    signs = []
    for package in packages.values():
        day = index.built_on.get(package.files[0].name, "") if package.files else ""
        if is_long_after(str(package.released), day):
            built.setdefault(package.name, {})[package.version] = day
            signs.append(f"{package.pin} is dated {package.released}, but was built on {day}")
    others = list(_of_listings(list(packages.values()), built, lock.request.as_of, index, today))
    names = tuple(sorted(built))
    # The default index, too, has a few releases that were deleted and uploaded again.
    if others or len(built) > max(1, len(packages) / 4):
        sign = (signs or others)[0]
        message = f"the index's dates seem to be those of its copies, not of releases: {sign}"
        hint = "take the dates from another index or a saved file with --dates-from"
        return Copies(Doubts(built, True), Finding("copied-dates", "warning", message, names, hint))
    message = f"{'; '.join(signs)}, which is the day that counts"
    note = Finding("copied-dates", "note", message, names)
    return Copies(Doubts(built, False), note) if built else None


def _of_listings(
    packages: list[Package], built: Collection[str], as_of: str, index: Index, today: date
) -> Iterator[str]:
    for package in packages:
        listing = index.listing(package.name)
        if package.name not in built and package.version in listing.versions:
            locked = listing.versions.index(package.version)
            for at, day in out_of_order(listing, locked):
                if at == locked or (day <= as_of and "==" not in "".join(package.asked)):
                    late = f"{package.name}=={listing.versions[at]} is dated {listing.days[at]}"
                    yield f"{late}, but a later release {day}"
    # A team's own new package may well have all its releases in one week.
    public = [p.name for p in packages if p.index and is_well_known(p.name)]
    main = [p.name for p in packages if not p.index]
    for names in (main and [*main, "pip"], public):
        if were_copied_together(map(index.listing, dict.fromkeys(names)), today):
            yield "most releases of each project arrived within a week"
