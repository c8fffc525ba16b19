"""Reading what an environment holds from its files alone, whatever its Python."""

import base64
import csv
import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from envpin.base.digests import file_digest
from envpin.base.text import text_or_empty
from envpin.distributions.core import read_core_metadata
from envpin.distributions.declared import read_requires_txt
from envpin.distributions.lenient import mend_requirement
from envpin.model.errors import InputError
from envpin.model.names import VALID_NAME, normalise

_SITE_FOLDERS = (
    *("lib/python*/site-packages", "Lib/site-packages", "lib64/python*/site-packages"),
    "lib/python*/dist-packages",
)


@dataclass(frozen=True)
class Recorded:
    """What an installer says it wrote. Either part may be unknown."""

    sha256: str = ""  # URL-safe base64, as in RECORD
    size: int | None = None


@dataclass(frozen=True)
class Installed:
    name: str
    version: str
    folder: Path  # of its metadata
    requires: tuple[str, ...] = ()
    files: Mapping[str, Recorded] = field(default_factory=dict)  # by path from site-packages
    entry_points: str = ""
    requested: bool = False
    url: str = ""  # where it came from, if not from an index
    conda_spec: str = ""  # name=version, if conda installed it


@dataclass(frozen=True)
class Environment:
    root: Path
    site: Path
    python: str  # X.Y or X.Y.Z; empty if nothing says
    distributions: tuple[Installed, ...]  # sorted; a name may repeat
    inherited: Mapping[str, str]  # versions that it sees in its base Python
    made_by_uv: bool

    @property
    def windows(self) -> bool:
        return self.site.parent.name == "Lib"

    @property
    def interpreter(self) -> Path:
        if not self.windows:
            return self.root / "bin" / "python"
        return self.root / ("Scripts" if (self.root / "pyvenv.cfg").exists() else "") / "python.exe"


def read_environment(root: Path) -> Environment:
    root = root.absolute()
    if root.name in ("site-packages", "dist-packages"):
        root = root.parents[1 if root.parent.name == "Lib" else 2]
    config = dict(re.findall(r"(?m)^([\w-]+) *= *(.*?)\s*$", text_or_empty(root / "pyvenv.cfg")))
    site = _site_folder(root)
    if site is None:
        raise InputError(
            "this folder is not a Python environment: it has no site-packages",
            where=str(root),
            hint="give the folder of a venv or a conda environment, or a text file",
        )
    inherited = {}
    if config.get("include-system-site-packages") == "true":
        home = Path(config.get("home", ""))
        for base in filter(None, map(_site_folder, (home.parent, home))):
            inherited.update({each.name: each.version for each in read_distributions(base)})
    found = sorted(
        read_distributions(site, _conda_owners(root, site)), key=lambda d: (d.name, d.version)
    )
    python = _python_version(root, site, config)
    return Environment(root, site, python, tuple(found), inherited, "uv" in config)


def _site_folder(root: Path) -> Path | None:
    # conda links python3.1 to python3.10, so take the longest name.
    for pattern in _SITE_FOLDERS:
        if found := [path for path in root.glob(pattern) if path.is_dir()]:
            return max(found, key=lambda path: (len(path.parent.name), path))
    return None


def _python_version(root: Path, site: Path, config: Mapping[str, str]) -> str:
    clues = [config.get("version_info", ""), config.get("version", "")]
    clues += [path.name for path in root.glob("conda-meta/python-[0-9]*.json")]
    found = re.search(r"\d\.\d+(\.\d+)?", " ".join([*clues, site.parent.name]))
    return found[0] if found else ""


def _json(path: Path) -> dict[str, object]:
    try:
        document = json.loads(text_or_empty(path))
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


_CondaPackage = tuple[str, dict[str, Recorded]]


def read_distributions(
    site: Path, conda: Mapping[str, _CondaPackage] | None = None
) -> Iterator[Installed]:
    for folder in _metadata_folders(site):
        text = (
            text_or_empty(folder / "METADATA")
            or text_or_empty(folder / "PKG-INFO")
            or text_or_empty(folder)
        )
        metadata = read_core_metadata(text.encode())
        stem = folder.name.rpartition(".")[0].split("-")
        name, version = metadata.name or stem[0], metadata.version or "".join(stem[1:2])
        # Both go into commands. pip's leftovers, such as `~umpy`, are not installed packages.
        if folder.name.startswith("~") or not VALID_NAME.fullmatch(name):
            continue
        recorded = read_requires_txt(text_or_empty(folder / "requires.txt"))
        found = Installed(
            normalise(name),
            version,
            folder,
            metadata.requires or tuple(filter(None, map(mend_requirement, recorded))),
            dict(_recorded_files(folder)) if folder.parent == site else {},
            text_or_empty(folder / "entry_points.txt"),
            (folder / "REQUESTED").exists(),
            _direct_url(_json(folder / "direct_url.json")),
        )
        if (
            conda
            and folder.name in conda
            and text_or_empty(folder / "INSTALLER").strip() in ("", "conda")
        ):
            spec, files = conda[folder.name]
            found = replace(found, conda_spec=spec, files=files)
        yield found


def _metadata_folders(site: Path) -> Iterator[Path]:
    for path in site.iterdir():
        if path.suffix in (".dist-info", ".egg-info"):
            yield path
        elif path.suffix == ".egg" and path.is_dir():
            yield path / "EGG-INFO"
        elif path.suffix == ".egg-link":
            yield from (site / text_or_empty(path).partition("\n")[0].strip()).glob("*.egg-info")


def _recorded_files(folder: Path) -> Iterator[tuple[str, Recorded]]:
    lines = text_or_empty(folder / "RECORD").replace("\0", "").splitlines()
    # One absurdly long line would make csv give up on the rest.
    for row in csv.reader(line for line in lines if len(line) < 10_000 and not line.count('"') % 2):
        if row and not row[0].endswith((".pyc", ".pyo", "/")):
            path, digest, size = (*row, "", "")[:3]
            path = path.replace("\\", "/")
            sha256 = digest[7:].rstrip("=") if digest.startswith("sha256=") else ""
            yield (
                posixpath.normpath(path) if "./" in path or "//" in path else path,
                Recorded(sha256, int(size) if size.isdecimal() else None),
            )
    for line in text_or_empty(folder / "installed-files.txt").replace("\\", "/").splitlines():
        if line and not line.endswith((".pyc", ".pyo", "/")):
            yield posixpath.normpath(f"{folder.name}/{line}"), Recorded()


def _direct_url(document: Mapping[str, object]) -> str:
    url, vcs = str(document.get("url", "")), document.get("vcs_info")
    if isinstance(vcs, dict):
        url = f"{vcs.get('vcs')}+{url}@{vcs.get('commit_id')}"
    if url and (subdirectory := document.get("subdirectory")):
        url += f"#subdirectory={subdirectory}"
    return url


def _conda_owners(root: Path, site: Path) -> dict[str, _CondaPackage]:
    """Map each metadata folder to conda's record, since conda patches files but not RECORD."""
    prefix = Path(os.path.relpath(site, root)).as_posix() + "/"
    owners = {}
    for path in root.glob("conda-meta/*.json"):
        package = _json(path)
        listed, described = package.get("files"), package.get("paths_data")
        entries = described.get("paths", []) if isinstance(described, dict) else []
        details = {entry.get("_path"): entry for entry in entries if isinstance(entry, dict)}
        files = {
            name.removeprefix(prefix): _conda_recorded(details.get(name, {}))
            for name in (listed if isinstance(listed, list) else ())
            if name.startswith(prefix) and not name.endswith(".pyc")
        }
        for top in {name.partition("/")[0] for name in files}:
            if top.endswith((".dist-info", ".egg-info")):
                owners[top] = f"{package.get('name')}={package.get('version')}", files
    return owners


def _conda_recorded(entry: Mapping[str, object]) -> Recorded:
    digest = str(entry.get("sha256_in_prefix") or entry.get("sha256"))
    rewritten = "prefix_placeholder" in entry and not entry.get("sha256_in_prefix")
    if rewritten or not re.fullmatch(r"[0-9a-f]{64}", digest):
        return Recorded()
    return Recorded(_encoded(digest))


def recorded_digest(path: str) -> str:
    """Return a file's digest as RECORD spells it. Empty if there is no such file."""
    return _encoded(file_digest(Path(path)))


def _encoded(sha256: str) -> str:
    return base64.urlsafe_b64encode(bytes.fromhex(sha256)).decode().rstrip("=")
