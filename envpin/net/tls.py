"""Whom to trust: the authorities that pip would."""

import os
import ssl
from typing import Any

import certifi
import truststore

from envpin.base.pip_config import pip_setting
from envpin.model.errors import InputError


def tls_context() -> ssl.SSLContext:
    bundle = (
        pip_setting("cert")
        or os.environ.get("REQUESTS_CA_BUNDLE")
        or os.environ.get("SSL_CERT_FILE")
        or os.environ.get("CURL_CA_BUNDLE")
    )
    try:
        if bundle:
            key = "capath" if os.path.isdir(bundle) else "cafile"
            locations: dict[str, Any] = {key: bundle}
            context = ssl.create_default_context(**locations)
        else:
            context = _system_context()
        if client_certificate := pip_setting("client-cert"):
            context.load_cert_chain(client_certificate)
    except OSError as error:
        raise InputError(f"cannot load certificates: {error}", where=bundle or "") from None
    return context


def _system_context() -> ssl.SSLContext:
    if os.name == "posix" and os.uname().sysname == "Linux":
        # truststore would reload these same files for every connection.
        context = ssl.create_default_context()
    else:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where())
    return context
