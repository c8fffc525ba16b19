"""HTTP as servers really speak it, straight and through a proxy."""

import gzip
import select
import shutil
import socket
import ssl
import subprocess
import time

import pytest

from envpin.model.errors import SurroundingsError
from envpin.model.settings import Settings
from envpin.net.client import Http
from tests.support import index as loopback

GZIP = {"Accept-Encoding": "gzip"}
OK = b"HTTP/1.1 200 OK\r\n"
PACKED = gzip.compress(b"hello")


@pytest.fixture(params=["direct", "proxied"])
def server(request, index, monkeypatch):
    if request.param == "proxied":
        monkeypatch.setenv("http_proxy", index.root)
    return index


def answer(server, raw, *, closes=True):
    def fault(handler):
        handler.wfile.write(raw)
        handler.close_connection = closes
        return True

    server.fault = fault


def fetch(url, headers=None, http=None, limit=1000):
    http = http or Http(Settings())
    return http.get(url, lambda response: response.body(limit), headers)


def encoded(body):
    return OK + b"Content-Encoding: gzip\r\n\r\n" + body


@pytest.mark.parametrize(
    "raw",
    [
        OK + b"content-LENGTH:  5 \r\n\r\nhello",
        OK + b"Transfer-Encoding: chunked\r\n\r\n2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nA: b\r\n\r\n",
        b"HTTP/1.0 200 OK\r\n\r\nhello",
        b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"Content-Length: 5\r\n\r\nhello",
        OK + b"Content-Length: 5\r\n\r\nhello, and more",
        OK + b"Content-Length: 5\r\n\r\nhello" + OK + b"Content-Length: 3\r\n\r\nbye",
        b"HTTP/1.1 200 OK\nContent-Length: 5\n\nhello",
        OK + b"Content-Length: 5\r\nContent-Length: 5\r\n\r\nhello",
        OK + b"Folded: a\r\n b\r\nContent-Length: 5\r\n\r\nhello",
        encoded(PACKED),
        encoded(gzip.compress(b"he") + gzip.compress(b"llo")),
    ],
    ids=[
        *("length", "chunks", "until closed", "interim", "surplus", "two answers"),
        *("bare line feeds", "two lengths", "folded", "gzip", "two gzip members"),
    ],
)
def test_every_framing_gives_the_body(server, raw):
    answer(server, raw)
    assert fetch(server.url, GZIP) == b"hello"


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (OK + b"Content-Length: 9\r\n\r\nhello", "cut short"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n9\r\nand", "cut short"),
        (encoded(b"hello"), "gzip encoding is damaged"),
        (encoded(gzip.compress(bytes(40 << 20))), "over the limit"),
        (OK + b"Long: " + b"x" * 500_000, "connection failed"),
        (b"SSH-2.0-OpenSSH\r\n", "connection failed"),
        (b"", "failed"),
    ],
    ids=["length", "chunks", "not gzip", "bomb", "endless header", "not HTTP", "silence"],
)
def test_a_broken_answer_is_never_taken_for_a_body(server, raw, cause):
    answer(server, raw)
    with pytest.raises(SurroundingsError, match=cause):
        fetch(server.url, GZIP)


def test_only_a_gzip_file_keeps_its_encoding(server):
    answer(server, encoded(PACKED))
    assert fetch(f"{server.root}/a-1.tar.gz") == PACKED
    assert fetch(f"{server.root}/a-1.zip") == b"hello"


def test_a_connection_is_used_again(server):
    ports, http = set(), Http(Settings())
    server.fault = lambda handler: ports.add(handler.client_address[1])
    for _ in range(3):
        assert http.get(server.url, lambda response: response.status) == 404
    assert len(ports) == 1


def test_a_name_is_looked_up_once(index, monkeypatch):
    asked, real = [], socket.getaddrinfo

    def look_up(host, *rest, **more):
        asked.append(host)
        return real("127.0.0.1", *rest, **more)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    answer(index, b"HTTP/1.0 200 OK\r\n\r\nhello")
    url, http = index.url.replace("127.0.0.1", "index.invalid"), Http(Settings())
    assert [fetch(url, http=http) for _ in range(3)] == [b"hello"] * 3
    assert asked.count("index.invalid") == 1
    assert index.requests[-1][1]["Host"].startswith("index.invalid:")


def test_an_address_cannot_add_a_header(server):
    answer(server, OK + b"\r\n")
    fetch(f"{server.root}/a b/é%2B?q=1 HTTP/1.1\r\nEvil: yes#fragment")
    ((path, headers),) = server.requests
    assert path.removeprefix(server.root) == "/a%20b/%C3%A9%2B?q=1%20HTTP/1.1%0D%0AEvil:%20yes"
    assert "Evil" not in headers and headers["Host"] == server.root.removeprefix("http://")


def test_no_proxy_exempts_a_site(index, make_index, monkeypatch):
    proxy = make_index()
    monkeypatch.setenv("HTTP_PROXY", proxy.root)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert fetch(index.url) == b"not found" and not proxy.requests


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
@pytest.mark.parametrize("is_tunnelled", [False, True])
def test_a_certificate_must_name_its_site(make_index, monkeypatch, is_tunnelled):
    def secure(name):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        command += f" -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName={name}"
        subprocess.run(command.split(), check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("cert.pem", "key.pem")
        return make_index(tls=context)

    def tunnel(handler):
        tunnels.append(handler.path)
        handler.send_response(200)
        handler.end_headers()
        with socket.create_connection(("127.0.0.1", int(handler.path.split(":")[1]))) as far:
            other = {far: handler.connection, handler.connection: far}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    tunnels = []
    monkeypatch.setenv("PIP_CERT", "cert.pem")
    if is_tunnelled:
        monkeypatch.setattr(loopback._Handler, "do_CONNECT", tunnel, raising=False)
        monkeypatch.setenv("https_proxy", make_index().root)
    assert fetch(secure("IP:127.0.0.1").url) == b"not found"
    with pytest.raises(SurroundingsError, match="not trusted"):
        fetch(secure("DNS:other.invalid").url)
    assert len(tunnels) == 2 * is_tunnelled


@pytest.mark.parametrize(
    ("start", "piece"),
    [
        (OK + b"Long: ", b"x"),
        (b"", b"HTTP/1.1 100 Continue\r\n\r\n" * 100),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n5;", b"x"),
        (OK + b"\r\n", b"x"),
    ],
    ids=["header", "interim answers", "chunk size", "body"],
)
def test_an_answer_that_never_ends_has_a_deadline(server, monkeypatch, start, piece):
    def drip(handler):
        handler.wfile.write(start)
        while True:  # until the client hangs up
            handler.wfile.write(piece)
            time.sleep(0.005)

    server.fault = drip
    monkeypatch.setenv("ENVPIN_TIMEOUT", "0.03")
    # Recent Pythons count interim answers themselves.
    with pytest.raises(SurroundingsError, match=r"trickle|timed out|interim responses"):
        fetch(server.url, limit=1 << 30)


@pytest.mark.parametrize("location", ["http://[", "http://h:port/", "file:///x", "//", "ftp://h/"])
def test_a_malformed_redirect_is_the_servers_fault(server, location):
    server.fault = lambda handler: handler.reply(302, headers={"Location": location}) or True
    with pytest.raises(SurroundingsError, match="redirects"):
        fetch(server.url)
