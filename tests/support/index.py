"""A real package index on loopback, whose wheels and sdists install."""

import base64
import gzip
import hashlib
import html
import io
import json
import re
import tarfile
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

from packaging.utils import canonicalize_name

EXTENSION = "from setuptools import setup, Extension\nsetup(ext_modules=[Extension('c', ['c.c'])])"


def core_metadata(name, version, requires=(), python=None):
    lines = ["Metadata-Version: 2.2", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Python: {python}"] if python else []
    extras = sorted(set(re.findall(r"""extra *== *['"]([^'"]+)""", "\n".join(requires))))
    lines += [f"Provides-Extra: {extra}" for extra in extras]
    return "\n".join([*lines, *(f"Requires-Dist: {text}" for text in requires), ""])


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def build_wheel(name, version, metadata, files, tag="py2.py3-none-any", entry_points=""):
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    members = {**files, f"{info}/METADATA": metadata}
    members[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
    if entry_points:
        members[f"{info}/entry_points.txt"] = entry_points
    record = ""
    for path, content in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(as_bytes(content)).digest())
        record += f"{path},sha256={digest.decode().rstrip('=')},{len(as_bytes(content))}\n"
    members[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        for path, content in members.items():
            wheel.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def build_sdist(stem, files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as sdist:
        for path, content in files.items():
            member = tarfile.TarInfo(f"{stem}/{path}")
            member.size, member.mtime = len(as_bytes(content)), 1_500_000_000
            sdist.addfile(member, io.BytesIO(as_bytes(content)))
    return gzip.compress(buffer.getvalue(), mtime=0)


class LoopbackIndex:
    """`fault(handler)` may answer a request itself, and returns True if it did."""

    def __init__(
        self, *, html=False, pep658=False, ranges=True, max_age=None, latency=0.0, tls=None
    ):
        self.html, self.pep658, self.ranges = html, pep658, ranges
        self.max_age, self.latency = max_age, latency
        self.projects, self.blobs = {}, {}
        self.requests, self.sent, self.fault = [], 0, None
        self.server = _Server(("127.0.0.1", 0), _Handler)
        self.server.index = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self.server.server_port}"
        self.url = f"{self.root}/simple"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def wheel(self, name, version, requires=(), *, files=None, tag="py2.py3-none-any", **more):
        """Publish a wheel. `more`: date, python, yanked, entry_points."""
        module = name.replace("-", "_")
        if files is None:
            files = {f"{module}/__init__.py": f"__version__ = {version!r}\n"}
        metadata = core_metadata(name, version, requires, more.get("python"))
        content = build_wheel(name, version, metadata, files, tag, more.pop("entry_points", ""))
        filename = f"{module}-{version}-{tag}.whl"
        self.blobs[f"{filename}.metadata"] = metadata.encode()
        return self.publish(name, filename, content, **more)

    def sdist(self, name, version, requires=(), *, files=None, **more):
        """Publish an sdist. `files` may replace its PKG-INFO."""
        stem = f"{name}-{version}"
        files = {"PKG-INFO": core_metadata(name, version, requires), **(files or {})}
        return self.publish(name, f"{stem}.tar.gz", build_sdist(stem, files), **more)

    def publish(self, name, filename, content, date="2020-01-01", python=None, yanked=False):
        """Returns the listing's entry, which a test may change."""
        self.blobs[filename] = content
        entry = {
            "filename": filename,
            "url": f"../../files/{quote(filename)}",
            "hashes": {"sha256": hashlib.sha256(content).hexdigest()},
            "size": len(content),
            "upload-time": f"{date}T12:00:00Z",
            "requires-python": python,
            "yanked": yanked,
        }
        self.projects.setdefault(canonicalize_name(name), []).append(entry)
        return entry

    def page(self, name):
        files = [dict(entry) for entry in self.projects[name]]
        for entry in files:
            if self.pep658 and (metadata := self.blobs.get(f"{entry['filename']}.metadata")):
                entry["core-metadata"] = {"sha256": hashlib.sha256(metadata).hexdigest()}
        if self.html:
            return "text/html", f"<html><body>{''.join(map(_anchor, files))}</body></html>".encode()
        page = {"meta": {"api-version": "1.1"}, "name": name, "files": files}
        return "application/vnd.pypi.simple.v1+json", json.dumps(page).encode()


def _anchor(entry):
    fragment = "".join(f"#{kind}={value}" for kind, value in entry["hashes"].items())
    attributes = f'href="{entry["url"]}{fragment}"'
    if entry["requires-python"]:
        attributes += f' data-requires-python="{html.escape(entry["requires-python"])}"'
    if "core-metadata" in entry:
        attributes += f' data-core-metadata="sha256={entry["core-metadata"]["sha256"]}"'
    return f"<a {attributes}{' data-yanked' * bool(entry['yanked'])}>{entry['filename']}</a>"


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients hang up when they are killed or have seen enough."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        index = self.server.index
        index.requests.append((self.path, self.headers))
        time.sleep(index.latency)
        if not (index.fault and index.fault(self)):
            self.reply(*self.answer())

    do_HEAD = do_GET

    def answer(self):
        """The status, body and headers of a healthy index."""
        index = self.server.index
        kind, _, name = unquote(self.path).strip("/").partition("/")
        if kind == "simple" and name in index.projects:
            content_type, body = index.page(name)
            headers = {"Content-Type": content_type, "ETag": f'"{hashlib.md5(body).hexdigest()}"'}
            if index.max_age:
                headers["Cache-Control"] = f"max-age={index.max_age}"
            unchanged = self.headers.get("If-None-Match") == headers["ETag"]
            return (304, b"", headers) if unchanged else (200, body, headers)
        if kind != "files" or name not in index.blobs:
            return 404, b"not found", {}
        body, headers = index.blobs[name], {"Content-Type": "application/octet-stream"}
        if index.max_age:
            headers["Cache-Control"] = "max-age=365000000, immutable"
        if not index.ranges:
            return 200, body, headers
        headers["Accept-Ranges"] = "bytes"
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            first, last = int(span[1]), min(int(span[2] or len(body)), len(body) - 1)
            headers["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
            return 206, body[first : last + 1], headers
        return 200, body, headers

    def reply(self, status, body=b"", headers=None):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command == "GET":
            self.server.index.sent += len(body)
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
