"""Hands pip's certificates and proxy to other programs, which do not read pip's settings."""

import os
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies

import certifi

from envpin.base.pip_config import pip_setting
from envpin.net.proxies import proxy_for
from envpin.net.tls import named_authorities, system_authorities


def authorities_file(folder: Path, own: str = "") -> str:
    """Save all that pip trusts, and a program's `own` bundle, since it can take only one file.

    Returns an empty string if the user has named no authority.
    """
    if not (named := named_authorities()) and not os.environ.get("SSL_CERT_FILE"):
        return ""
    files = [file for place in named if os.path.isdir(place) for file in Path(place).iterdir()]
    files += map(Path, (*named, own, *system_authorities(), certifi.where()))
    texts = dict.fromkeys(file.read_bytes() for file in files if file.is_file())
    (bundle := folder / "authorities.pem").write_bytes(b"\n".join(texts))
    return str(bundle)


def proxy_variables(url: str) -> dict[str, str]:
    """Return the variables with which libcurl goes to this address as pip would."""
    if proxy := proxy_for(url):
        schemes = ("http", "https") if pip_setting("proxy") else (urlsplit(url).scheme,)
        return {f"{scheme}_proxy": proxy for scheme in schemes}
    exempt = getproxies().get("no", "")  # before 7.86, libcurl reads no range in it
    return {} if exempt == "*" else {"no_proxy": f"{exempt},{urlsplit(url).hostname}".lstrip(",")}
