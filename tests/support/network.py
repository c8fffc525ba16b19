"""A company's network on loopback: its certificate authority, its proxies and its keyring."""

import base64
import os
import select
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import quote, urlsplit

from tests.support.programs import needs

USER, PASSWORD = "me", "p@ss/w0rd"
LOGIN = f"{USER}:{quote(PASSWORD, safe='')}@"  # as a URL holds it
BASIC = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


def forget_settings(monkeypatch):
    """Remove the machine's own proxies, certificates and pip settings."""
    for name in list(os.environ):
        is_certificates = name.endswith(("_CA_BUNDLE", "SSL_CAINFO", "SSL_CERT_FILE"))
        if is_certificates or name.lower().endswith("_proxy") or name.startswith("PIP_"):
            monkeypatch.delenv(name)
    for name in ("PIP_CONFIG_FILE", "GIT_CONFIG_GLOBAL", "NETRC"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", "file:///no-index-in-this-test")
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", "file:///no-channel-in-this-test")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file:http:https")
    monkeypatch.setattr("envpin.net.client.FIRST_PAUSE", 0.001)


class Authority:
    """Like many a company's, it has no key usage, which Python 3.13 demands by default."""

    def __init__(self, name="company"):
        needs("openssl")
        self._name, self.file = name, str(Path(f"{name}.pem").absolute())
        self._make(name)

    def _make(self, name, options=""):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        command += f" -keyout {name}.key -out {name}.pem -subj /CN={name} {options}"
        subprocess.run(command.split(), check=True, capture_output=True)

    def issue(self, to, address="IP:127.0.0.1"):
        """Return a file with a certificate and its key."""
        name = f"{self._name}-{to}"
        options = f"-CA {self._name}.pem -CAkey {self._name}.key -addext subjectAltName={address}"
        self._make(name, f"{options} -addext basicConstraints=CA:FALSE")
        path = Path(f"{name}.pem").absolute()
        path.write_text(path.read_text() + Path(f"{name}.key").read_text())
        return str(path)

    def server(self, *, wants_client=False, **options):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.issue("server", **options))
        if wants_client:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(self.file)
        return context


def demand_login(handler):
    if is_refused := handler.headers.get("Authorization") != BASIC:
        handler.reply(401, headers={"WWW-Authenticate": 'Basic realm="company"'})
    return is_refused


def install_keyring(monkeypatch, service, *, needs_user=False):
    """Put on PATH a `keyring` that knows one login. Returns the file that logs each question."""
    needs("sh")
    program, log = Path("programs/keyring").absolute(), Path("keyring.log").absolute()
    program.parent.mkdir()
    program.write_text(f"""#!{sys.executable}
import json, sys
service, *user = sys.argv[sys.argv.index("get") + 1 :]
print(service, file=open({str(log)!r}, "a"))
if service != {service!r} or ({needs_user} and user != [{USER!r}]):
    sys.exit(1)
print(json.dumps(dict(username={USER!r}, password={PASSWORD!r})))
""")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    monkeypatch.setenv("PIP_KEYRING_PROVIDER", "subprocess")
    from pip._internal.network.auth import get_keyring_provider

    get_keyring_provider.cache_clear()
    return log


class Proxy(ThreadingTCPServer):
    """Speaks HTTP and SOCKS 5, and takes every host for this one. `ports` lists where it went."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, *, login=False, tls=None):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.login, self.ports = login, []
        self.address = f"127.0.0.1:{self.server_address[1]}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Relay(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        with suppress(OSError):
            first = self.rfile.read(1)
            port, start = self._socks() if first == b"\5" else self._http(first)
            if port:
                self.server.ports.append(port)
                self._relay(port, start)

    def _field(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def _socks(self):
        self._field()
        self.wfile.write(b"\5\2" if self.server.login else b"\5\0")
        if self.server.login:
            self.rfile.read(1)
            is_known = (self._field().decode(), self._field().decode()) == (USER, PASSWORD)
            self.wfile.write(b"\1\0" if is_known else b"\1\1")
            if not is_known:
                return 0, b""
        self._field() if self.rfile.read(4)[3] == 3 else self.rfile.read(4)
        port = int.from_bytes(self.rfile.read(2))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return port, b""

    def _http(self, first):
        lines = [first + self.rfile.readline()]
        while lines[-1].strip():
            lines.append(self.rfile.readline())
        if not first:
            return 0, b""
        method, target, version = lines[0].decode().split()
        headers = b"".join(lines[1:])
        if (
            self.server.login
            and f"proxy-authorization: {BASIC}".lower() not in str(headers).lower()
        ):
            self.wfile.write(b"HTTP/1.0 407 Who\r\nProxy-Authenticate: Basic realm=x\r\n\r\n")
            return 0, b""
        if method == "CONNECT":
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            return int(target.rpartition(":")[2]), b""
        path = "/" + target.split("/", 3)[3]
        start = f"{method} {path} {version}\r\nConnection: close\r\n"
        return urlsplit(target).port, start.encode() + headers

    def _relay(self, port, start):
        with socket.create_connection(("127.0.0.1", port)) as far:
            far.sendall(start)
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


def serve_files(index, folder, guard=lambda handler: False):
    """Make an index's server serve a folder instead, such as a bare repository or a channel."""

    def serve(handler):
        if not guard(handler):
            path = Path(folder, handler.path.partition("?")[0].lstrip("/"))
            handler.reply(200, path.read_bytes()) if path.is_file() else handler.reply(404)
        return True

    index.fault = serve
    return index


def drop_after(index, count):
    """Make every answer break off after so many bytes."""

    def drop(handler):
        status, body, headers = handler.answer()
        handler.reply(status, body[:count], {**headers, "Content-Length": len(body)})
        handler.close_connection = True
        return True

    index.fault = drop
