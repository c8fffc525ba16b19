"""Requirements that name a git repository, an archive or a folder."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from envpin.base.urls import without_credentials
from envpin.model.errors import InputError
from envpin.model.names import normalise
from envpin.model.places import Origin

ARCHIVES = (".whl", ".tar.gz", ".zip", ".tgz", ".tar.bz2", ".tar.xz", ".tar")

_NAMED = re.compile(r"([A-Za-z0-9][\w.-]*\s*+(?:\[[^\]]*\])?)\s*@\s*(.+)", re.ASCII)
_LOCATION = re.compile(r"[a-zA-Z][\w+.-]*://|file:|git\+|git@[\w.-]+:|[./~\\]|[A-Za-z]:[\\/]|\$\{")
_SCP = re.compile(r"(?:ssh://)?([\w.-]+@[\w.-]+):(?!\d+/)/?(.*)")
_URL = re.compile(r"([a-z]+://[^/]*|\$\{\w+\})(.*)")
_COMMIT = re.compile(r"[0-9a-fA-F]{40}|[0-9a-fA-F]{64}")
_OTHER_VCS = re.compile(r"(hg|svn|bzr)\+")


class Direct(NamedTuple):
    requirement: str  # whatever it gives of a name, extras and a marker
    origin: Origin
    repair: str = ""


class Unsupported(InputError):
    """A valid requirement that envpin cannot pin."""


def is_direct(text: str) -> bool:
    body = re.split(r"[;#\[]", text)[0].strip()
    is_path = "/" in body or "\\" in body or body.endswith(ARCHIVES)
    return bool(
        _LOCATION.match(text) or _NAMED.match(text) or (is_path and not set("<>=") & set(body))
    )


def parse_direct(text: str, folder: Path) -> Direct:
    """Read a requirement that gives an address. Relative paths start at `folder`."""
    if re.match(r"[./].*[#;]", text) and os.path.exists(folder / text):  # a name, and no syntax
        return Direct("", Origin("path", local_location(text, folder)))
    text, *marker = re.split(r"\s;|;\s|;(?=(?:python|sys|platform|os)_)", text, maxsplit=1)
    named = None if _LOCATION.match(text) else _NAMED.fullmatch(text.strip())
    location, _, fragment = (named[2] if named else text).strip().partition("#")
    pairs = (part.partition("=") for part in re.split("[&#]", fragment))
    parameters = {key: unquote(value) for key, _, value in pairs}
    location, extras = _split_extras(location)
    egg, egg_extras = _split_extras(parameters.get("egg", ""))
    origin, repair = _origin(location, folder, parameters)
    # setuptools wrote `#egg=name-1.0` and `#egg=name-dev`.
    egg = re.split(r"[=<>~!]|-v?\d+\.\d|-dev$", egg)[0]
    name = named[1] if named else (wheel_pin(location).partition("==")[0] or egg)
    name += "" if "[" in name else extras or egg_extras
    return Direct("; ".join([name, *map(str.strip, marker)]), origin, repair)


def name_at_address(text: str) -> str:
    """Return the name that a requirement gives before its address or after `#egg=`, if any."""
    found = re.match(r"([\w.-]+) *(?:\[.*?\])? *@", text) or re.search(r"[#&]egg=([\w.-]+)", text)
    return normalise(re.split(r"-v?\d+\.\d|-dev$", found[1])[0]) if found else ""


def _split_extras(text: str) -> tuple[str, str]:
    match = re.search(r"\[[\w, .-]*\]$", text)
    return (text[: match.start()], match[0]) if match else (text, "")


def wheel_pin(location: str) -> str:
    """Return `name==version` from a wheel's file name, or an empty string."""
    filename = unquote(re.split(r"[/\\]", location.partition("?")[0])[-1])
    parts = filename.split("-")
    return f"{parts[0]}=={parts[1]}" if filename.endswith(".whl") and len(parts) >= 5 else ""


def _origin(location: str, folder: Path, parameters: dict[str, str]) -> tuple[Origin, str]:
    subdirectory = checked_subdirectory(parameters.get("subdirectory", ""))
    if _OTHER_VCS.match(location):
        raise Unsupported("envpin pins git repositories only, not Mercurial, Subversion or Bazaar")
    is_bare_git = "://" in location and re.search(r"\.git(@[^/]*)?/?$", location)
    if location.startswith(("git+", "git://", "git@")) or is_bare_git:
        url, repair = git_url(location.removeprefix("git+"))
        parts = _URL.fullmatch(url)
        if not parts:
            raise InputError("a git requirement needs a URL, as in git+https://host/owner/name")
        path, at, ref = parts[2].rpartition("@")
        url = parts[1] + path if at else url
        return git_origin(url, unquote(ref) if at else "", subdirectory), repair
    sha256 = parameters.get("sha256", "").lower()
    if sha256 and not re.fullmatch(r"[0-9a-f]{64}", sha256):
        raise InputError("its sha256 is not 64 hexadecimal digits")
    if location.startswith(("http://", "https://", "${")):
        return Origin("url", _checked_url(location), "", subdirectory, sha256=sha256), ""
    if "://" in location and not location.startswith("file:"):
        raise Unsupported(f"envpin cannot fetch {location.partition(':')[0]}: addresses")
    return Origin("path", local_location(location, folder), "", subdirectory, sha256=sha256), ""


def git_url(url: str) -> tuple[str, str]:
    """Return a git URL in a form that works today, and what was changed."""
    if url.startswith("git://github.com/"):
        return "https" + url[3:], "GitHub refuses git://, so https:// is used"
    if scp := _SCP.fullmatch(url):
        return f"ssh://{scp[1]}/{scp[2]}", "its scp-style address is read as ssh://"
    return url, ""


def git_origin(url: str, ref: str, subdirectory: str = "", commit: str = "") -> Origin:
    if not re.match(r"(https?|ssh|git|file)://(?!-)|\$\{", url):
        raise InputError("a git URL must start with https://, http://, ssh://, git:// or file://")
    if ref and not re.fullmatch(r"(?![-+])[\w./+@-]+", ref):
        raise InputError(f"`{ref[:100]}` is not a branch, a tag or a commit")
    pinned = next((each.lower() for each in (commit, ref) if _COMMIT.fullmatch(each)), "")
    url = _checked_url(url.replace(" ", "%20") if url.startswith("file:") else url)
    return Origin("git", url, ref, checked_subdirectory(subdirectory), pinned)


def _checked_url(url: str) -> str:
    if re.search(r"[\s\"'<>\\`]", url) or not url.isprintable():
        raise InputError("its URL holds a space, a quote or a control character")
    try:
        urlsplit(without_credentials(url))
    except ValueError:
        raise InputError("its URL has no valid host") from None
    return url


def checked_subdirectory(text: str) -> str:
    parts = [part for part in text.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts or not text.isprintable() or ":" in text:
        raise InputError("its subdirectory leaves the project")
    return "/".join(parts)


def local_location(location: str, folder: Path) -> str:
    """Return the absolute path of a path or a file: URL."""
    if location.startswith("file:"):
        location = unquote(re.sub(r"^file:(//(localhost)?)?(/(?=[A-Za-z]:))?", "", location))
    if not location.isprintable():
        raise InputError("its path holds a control character")
    return os.path.abspath(folder / os.path.expanduser(location.replace("\\", "/")))
