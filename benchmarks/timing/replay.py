"""A loopback index that behaves like PyPI and serves the real index's packages.

It adds what a mirror may lack (PEP 658 files, ETags, cache headers, gzip) and 30 ms of latency.
Answers are fetched once and then replayed from memory, so every tool meets the same server.
"""

import gzip
import hashlib
import json
import re
import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import urljoin

import requests

from envpin.base.pip_config import default_index_url
from envpin.distributions.wheels import read_wheel
from envpin.index.listing import RemoteFile
from envpin.index.ranges import RangedFile
from envpin.model.settings import Settings
from envpin.net.client import Http
from tests.support.index import LoopbackIndex

JSON = "application/vnd.pypi.simple.v1+json"
IMMUTABLE = {"Cache-Control": "max-age=365000000, immutable", "Accept-Ranges": "bytes"}


class Replay(LoopbackIndex):
    def __init__(self):
        super().__init__(latency=0.03)
        self.fault = self.serve
        self.upstream = default_index_url(Settings()).rstrip("/")
        self.session, self.http, self.files = requests.Session(), Http(Settings()), {}
        self.session.mount("https://", requests.adapters.HTTPAdapter(pool_maxsize=64))
        self.listing, self.metadata, self.part = map(
            cache, (self.listing, self.metadata, self.part)
        )

    def serve(self, handler):
        kind, _, name = handler.path.strip("/").partition("/")
        name = name.replace("%2B", "+")
        if kind == "simple":
            body, etag = self.listing(name)
            headers = {"Content-Type": JSON, "ETag": etag, "Cache-Control": "max-age=600, public"}
            if not body:
                handler.reply(404)
            elif handler.headers.get("If-None-Match") == etag:
                handler.reply(304, b"", headers)
            else:
                handler.reply(200, body, {**headers, "Content-Encoding": "gzip"})
        elif name.endswith(".metadata"):
            handler.reply(200, self.metadata(name.removesuffix(".metadata")), IMMUTABLE)
        elif handler.command == "HEAD":
            handler.reply(200, b"", {**IMMUTABLE, "Content-Length": self.files[name].size})
        else:
            asked = handler.headers.get("Range", "")
            status, body, span = self.part(name, asked if re.match(r"bytes=\d", asked) else "")
            handler.reply(status, body, {**IMMUTABLE, **span})
        return True

    def listing(self, name):
        response = self.session.get(f"{self.upstream}/{name}/", headers={"Accept": JSON})
        if response.status_code == 404:
            return b"", ""
        page = response.json()
        for file in page["files"]:
            filename = file["filename"]
            self.files[filename] = RemoteFile(
                filename, urljoin(response.url, file["url"]), "", file["size"]
            )
            file["url"] = f"{self.root}/files/{filename}"
            file["core-metadata"] = filename.endswith(".whl")
        body = gzip.compress(json.dumps(page).encode(), 5)
        return body, f'"{hashlib.md5(body).hexdigest()}"'

    def metadata(self, filename):
        with tempfile.TemporaryDirectory() as folder:
            ranged = RangedFile(self.http, self.files[filename], Path(folder, filename))
            return read_wheel(ranged, filename).metadata

    def part(self, filename, asked):
        response = self.session.get(
            self.files[filename].url, headers={"Range": asked} if asked else {}
        )
        span = {key: response.headers[key] for key in ["Content-Range"] if key in response.headers}
        return response.status_code, response.content, span
