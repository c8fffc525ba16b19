"""Tells a mirror's upload times, which may be when it copied each file, from release dates."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from envpin.index.dates import redated
from envpin.index.listing import Listing

_BULK_DAYS = 7
_BULK_SHARE = 0.6
_RECENT_DAYS = 730
_LATE_YEARS = 2


class Doubts(NamedTuple):
    built: dict[str, dict[str, str]]  # the day of each release whose wheel tells a better one
    is_copy: bool  # the index's other dates are suspect too


def _later(day: str, days: int) -> str:
    try:
        return str(date.fromisoformat(day) + timedelta(days))
    except (ValueError, OverflowError):
        return day


def is_long_after(day: str, earlier: str) -> bool:
    return bool(earlier) and day > _later(earlier, 365)


def _first_week(listing: Listing) -> list[int]:
    """Return the releases that arrived with the project's first."""
    end = _later(min(filter(None, listing.days), default=""), _BULK_DAYS)
    return [at for at, day in enumerate(listing.days) if "" < day <= end]


def were_copied_together(listings: Iterable[Listing], today: date) -> bool:
    """Tell whether most releases arrived with their project's first, as from a mirror's sync."""
    together = total = 0
    for listing in listings:
        total += max(sum(map(bool, listing.days)) - 1, 0)
        if len(week := _first_week(listing)) > 1:
            # One time on every file is a made-up one, and says nothing unless it is recent.
            times = {file.uploaded for at in (week[0], week[-1]) for file in listing.files(at)}
            if len(times) > 1 or _later(listing.days[week[0]], _RECENT_DAYS) > str(today):
                together += len(week) - 1
    return together > total * _BULK_SHARE


def out_of_order(listing: Listing, lowest: int = 0) -> Iterator[tuple[int, str]]:
    """Yield each release that is dated years after the next, with that one's day.

    A fix for an older series may be that late, so it does not count.
    """
    skipped, after, limit = listing.prereleases | listing.yanked, "", ""
    for at in range(len(listing.days) - 1, lowest - 1, -1):
        if not (day := listing.days[at]) or skipped >> at & 1:
            continue
        version = listing.versions[at]
        if limit and day > limit and day > _later(limit, 365 * _LATE_YEARS):
            ours, theirs = ((each + ".0.0").split(".") for each in (version, after))
            if ours[0] == theirs[0] and (ours[1] == theirs[1] or ours[2] == "0"):
                day = limit
                yield at, day
        after, limit = version, day


def mended(name: str, listing: Listing, doubts: Doubts) -> Listing:
    """Date releases by their builds; and on a copy, the rest by what is still known of them."""
    built = doubts.built.get(name, {})
    if not doubts.is_copy:
        return redated(listing, built) if built else listing
    days, week = dict(out_of_order(listing)), _first_week(listing)
    if len(week) > max(1, len(listing.days) / 3):
        days |= dict.fromkeys(week, "")
    pairs = enumerate(zip(listing.versions, listing.days, strict=True))
    return listing._replace(days=[built.get(v) or days.get(at, day) for at, (v, day) in pairs])
