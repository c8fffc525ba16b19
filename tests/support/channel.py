"""A real conda channel on loopback, whose Python borrows the library of the running one."""

import hashlib
import io
import json
import sys
import tarfile
import threading
import venv
from datetime import UTC, datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from envpin.model.platforms import PLATFORMS, host_platform

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
SITE = "Lib/site-packages" if sys.platform == "win32" else f"lib/python{PYTHON}/site-packages"


class LoopbackChannel:
    def __init__(self, folder):
        self.folder, self.requests = folder, []
        self.subdir = PLATFORMS[host_platform()].conda_subdir
        self.records, self.others = {}, {}
        handler = partial(_Handler, directory=folder)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.server.channel = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        self.package("python", f"{PYTHON}.{sys.version_info.micro}", files=self._python())

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def _python(self):
        files = {f"{SITE}/README.txt": ""}
        if sys.platform == "win32":
            # There a venv's Python must lie in Scripts, and conda's does not.
            base = Path(sys.base_prefix)
            parts = ("python.exe", "python3*.dll", "vcruntime*.dll", "zlib.dll")
            files |= {path.name: path.read_bytes() for part in parts for path in base.glob(part)}
            if (libraries := base / "Library/bin").is_dir():  # where conda keeps ssl's and others'
                files[f"{SITE}/dlls.pth"] = f"import os; os.add_dll_directory({str(libraries)!a})"
            return files | {"python._pth": f"{base / 'Lib'}\n{base / 'DLLs'}\nimport site\n"}
        home, names = self.folder / "python", ["python", f"python{PYTHON}"]
        venv.create(home, symlinks=True)
        files["pyvenv.cfg"] = (home / "pyvenv.cfg").read_text()
        return files | {f"bin/{name}": (home / "bin" / name).resolve() for name in names}

    def program(self, name, version, depends=(), **more):
        """A package with a program that prints its name and version."""
        files = {f"bin/{name}": f"#!/bin/sh\necho {name} {version}\n"}
        if sys.platform == "win32":
            files = {f"Library/bin/{name}.bat": f"@echo {name} {version}\n"}
        return self.package(name, version, depends, files=files, **more)

    def package(
        self,
        name,
        version,
        depends=(),
        *,
        files=None,
        date="2019-01-01",
        lists=True,
        on=None,
        build=0,
    ):
        """A `Path` among the files is a symbolic link. `lists`: it has a paths.json.

        `on` names another channel than conda-forge.
        """
        files = files or {f"share/{name}": version}
        record = {"name": name, "version": version, "build": str(build), "build_number": build}
        record |= {"depends": list(depends), "subdir": self.subdir}
        record["timestamp"] = int(
            datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp() * 1e3
        )
        paths = [_path_entry(path, content) for path, content in files.items()]
        info = {"index": record}
        if lists:
            info["paths"] = {"paths": paths, "paths_version": 1}
        else:
            files = files | {"info/files": "\n".join(files)}
        path = (
            self.folder / (on or "conda-forge") / self.subdir / f"{name}-{version}-{build}.tar.bz2"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(path, "w:bz2") as archive:
            for member in (
                files | {f"info/{k}.json": json.dumps(v) for k, v in info.items()}
            ).items():
                _add(archive, *member)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        records = self.others.setdefault(on, {}) if on else self.records
        records[path.name] = record | {"sha256": digest, "size": path.stat().st_size}
        return path


def _path_entry(path, content):
    return {"_path": path, "path_type": "softlink" if isinstance(content, Path) else "hardlink"}


def _add(archive, path, content):
    member = tarfile.TarInfo(path)
    member.mode = 0o755
    if isinstance(content, Path):
        member.type, member.linkname, content = tarfile.SYMTYPE, str(content), b""
    content = content.encode() if isinstance(content, str) else content
    member.size = len(content)
    archive.addfile(member, io.BytesIO(content))


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        channel = self.server.channel
        channel.requests.append(self.path)
        channel.login = self.headers.get("Authorization")
        if not self.path.endswith("/repodata.json"):
            return super().send_head()
        name, subdir = self.path.split("/")[-3:-1]
        listed = channel.others.get(name, channel.records) if subdir == channel.subdir else {}
        body = json.dumps({"info": {"subdir": subdir}, "packages": listed}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        return io.BytesIO(body)

    def log_message(self, *arguments):
        pass
