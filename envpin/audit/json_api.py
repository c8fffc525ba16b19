"""The vulnerabilities that an index's JSON API lists for a release."""

from contextlib import suppress

import msgspec
from packaging.version import Version

from envpin.audit.advisory import Advisory, first_after, headline
from envpin.base import limits
from envpin.net.client import Http
from envpin.net.response import Response


class _Vulnerability(msgspec.Struct):
    id: str
    aliases: list[str] | None = None
    summary: str | None = None
    details: str | None = None
    fixed_in: list[str] | None = None
    withdrawn: str | None = None


class _Release(msgspec.Struct):
    vulnerabilities: list[_Vulnerability]  # a mirror that leaves it out has no data


def advisories(http: Http, index: str, name: str, version: Version) -> list[Advisory] | None:
    """Ask an index's JSON API about a release. Returns None if it cannot say."""

    def read(response: Response) -> _Release | None:
        if response.status == 401:
            raise response.refusal()
        if response.status == 200:
            with suppress(ValueError, RecursionError):
                return msgspec.json.decode(response.body(limits.LISTING_BYTES), type=_Release)
        return None

    root = http.admit(index).rstrip("/")
    api = f"{root.removesuffix('/simple')}/pypi" if root.endswith("/simple") else f"{root}/../pypi"
    release = http.get(f"{api}/{name}/{version}/json", read, {"Accept-Encoding": "gzip"})
    if release is None:
        return None
    return [
        Advisory(
            each.id,
            tuple(each.aliases or ()),
            headline(each.summary, each.details),
            first_after(version, each.fixed_in or ()),
        )
        for each in release.vulnerabilities
        if not each.withdrawn
    ]
