"""The simple API's pages, as links. Values in, values out."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from envpin.base.secrets import from_server
from envpin.model.errors import SurroundingsError
from envpin.net.response import Transient


class Hashes(msgspec.Struct, gc=False):
    sha256: str | None = None


class Link(msgspec.Struct, rename="kebab", omit_defaults=True, gc=False):
    """One file, as PEP 691 spells it."""

    filename: str
    url: str
    hashes: Hashes | None = None
    size: int | None = None
    upload_time: str | None = None
    requires_python: str | None = None
    yanked: bool | str | None = False
    core_metadata: bool | str | Hashes | None = False
    dist_info_metadata: bool | str | Hashes | None = False


class Page(NamedTuple):
    url: str  # what the links are relative to
    links: Sequence[Link] = ()
    status: str = ""  # PEP 792


class _Heading(msgspec.Struct, rename="kebab"):
    meta: dict[str, Any] | None = None
    project_status: Any = None

    @property
    def api_version(self) -> str:
        return str((self.meta or {}).get("api-version", "1.0"))


class _JsonPage(_Heading, kw_only=True):
    files: list[Link]


def read_json(url: str, body: bytes) -> Page:
    body = body.removeprefix(BOM_UTF8)
    try:
        page = msgspec.json.decode(body, type=_JsonPage, strict=False)
    except (ValueError, RecursionError):
        with suppress(ValueError, RecursionError):  # a later API may lay its files out otherwise
            check_api_version(url, msgspec.json.decode(body, type=_Heading).api_version)
        raise Transient("its JSON is cut short or is not a package listing") from None
    check_api_version(url, page.api_version)
    has_secrets = "${" in url
    for link in page.files:
        if has_secrets or "@" in link.url or "$" in link.url:
            link.url = from_server(link.url, url)
    status = page.project_status or (page.meta or {}).get("project-status") or ""
    status = status.get("status", "") if isinstance(status, dict) else status
    return Page(url, page.files, str(status))


def check_api_version(url: str, version: str) -> None:
    if version.partition(".")[0] != "1":
        raise SurroundingsError(
            f"{url} speaks version {version} of the simple API, and envpin reads only 1.x",
            hint="upgrade envpin",
        )
