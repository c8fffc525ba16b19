"""Whom to trust: the authorities and the hosts that pip would."""

import os
import re
import ssl
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import certifi

from envpin.base.pip_config import pip_setting
from envpin.model.errors import InputError


def pip_path(key: str) -> str:
    path = pip_setting(key)
    return path and os.path.abspath(os.path.expanduser(path))


def named_authorities() -> list[str]:
    """Return the files and folders of certificates that pip adds to the system's."""
    variable = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or ""
    named = pip_path("cert")
    # A variable that `cert` overrules may point nowhere.
    places = (named, variable if not named or os.path.exists(variable) else "")
    return [os.path.abspath(place) for place in places if place]


def system_authorities() -> list[str]:
    """Return OpenSSL's file and folder, which SSL_CERT_FILE and SSL_CERT_DIR replace."""
    found = ssl.get_default_verify_paths()
    return list(filter(None, (found.cafile, found.capath)))


def certificates_in(files: Iterable[str]) -> set[str]:
    texts = (Path(file).read_text("ascii", "replace") for file in files if os.path.isfile(file))
    pattern = r"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----"
    return {block for text in texts for block in re.findall(pattern, text)}


def is_trusted_host(host: str, port: int | None) -> bool:
    """Tell whether pip's `trusted-host` names this host, with no port or with this one."""
    for entry in pip_setting("trusted-host").split():
        is_bare_ipv6 = entry.count(":") > 1 and "[" not in entry
        with suppress(ValueError):
            named = urlsplit(f"//[{entry}]" if is_bare_ipv6 else f"//{entry}")
            if named.hostname == host and named.port in (None, port):
                return True
    return False


def tls_context(*, verifies: bool) -> ssl.SSLContext:
    """Make pip's context. Python's default one is stricter from 3.13, and refuses company CAs."""
    context = _verifying_context() if verifies else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not verifies:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if path := pip_path("client-cert"):
        try:
            context.load_cert_chain(path, password="")  # or OpenSSL would ask, from any thread
        except OSError as error:
            message = f"pip's client-cert cannot be loaded: {error.strerror}"
            hint = "it must hold a certificate and its key, as PEM with no password"
            raise InputError(message, where=path, hint=hint) from None
    return context


def _verifying_context() -> ssl.SSLContext:
    if sys.platform == "linux" and ssl.get_default_verify_paths().cafile:
        # truststore would reload the same files for every connection.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    named = set(map(os.path.realpath, named_authorities()))
    places = sorted(named.union(map(os.path.realpath, system_authorities())))
    for place in places:
        try:
            context.load_verify_locations(*((None, place) if os.path.isdir(place) else (place,)))
        except OSError as error:
            if place in named:
                message = f"cannot load certificates: {error.strerror}"
                raise InputError(message, where=place) from None
    # Parsing a bundle takes 30 ms, and most of certifi's is in the system's.
    if rest := certificates_in([certifi.where()]) - certificates_in(places):
        context.load_verify_locations(cadata="\n".join(rest))
    return context
