"""Each package of the locked project as a wheel that points at its folder."""

from __future__ import annotations

import hashlib
import json
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from packaging.version import InvalidVersion, Version

from envpin.base.digests import digest_of
from envpin.base.text import decode
from envpin.distributions.contents import contents_of
from envpin.distributions.files import BUILT_RECORD, FolderTree, read_text, table
from envpin.distributions.layout import Layout, read_layout
from envpin.distributions.lenient import mend_requirement
from envpin.distributions.project import SourceProject, strings
from envpin.distributions.tree import metadata_of
from envpin.environments.placing import COPIES, LISTING
from envpin.environments.process import SCRIPTS
from envpin.environments.project_build import Built, Member
from envpin.model.lock import NAMELESS, Resolution
from envpin.model.names import VALID_NAME
from envpin.model.requirement import admits, parse

_LAUNCHER = "#!python\nimport runpy\nrunpy.run_path({path!a}, run_name='__main__')\n"
_PARENT = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)\n"
_LIBRARY = re.compile(r"\.(so(\.[\d.]+)?|dylib|dll)$")
_NOTHING = Built({}, {}, {}, {})


class Editable:
    """A package of the project, read as it is now. None of its code runs here."""

    def __init__(self, project: Path, below: str, roots: tuple[str, ...] | None = None) -> None:
        """`below` is the package's folder in the project. Older locks give its `roots`."""
        self._project, self._below = project, below
        self._declared = SourceProject(FolderTree(project / below))
        self.name = self._declared.name if VALID_NAME.fullmatch(self._declared.name) else NAMELESS
        self.layout = read_layout(self._declared) if roots is None else Layout(roots)
        self.metadata = metadata_of(self._declared)

    def recipe(self, resolution: Resolution, siblings: Mapping[str, str]) -> str:
        """Return a digest of all that the wheel holds, apart from what a build adds."""
        return digest_of(ascii(self._files(resolution, siblings, _NOTHING)))

    def write(
        self, folder: Path, resolution: Resolution, siblings: Mapping[str, str], built: Built | None
    ) -> Path:
        """Write the wheel. `siblings` has the version of each package of the project."""
        stem, files = self._files(resolution, siblings, built or _NOTHING)
        path, record = folder / f"{stem}-py2.py3-none-any.whl", f"{stem}.dist-info/RECORD"
        names = (name.replace('"', '""') for name in (*files, record))
        files[record] = "".join(f'"{name}",,\n' for name in names).encode(), False
        with zipfile.ZipFile(path, "w") as wheel:
            for name, (data, is_executable) in files.items():
                member = zipfile.ZipInfo(name)
                member.external_attr = (0o100755 if is_executable else 0o100644) << 16
                wheel.writestr(member, data)
        return path

    def _files(
        self, resolution: Resolution, siblings: Mapping[str, str], built: Built
    ) -> tuple[str, dict[str, Member]]:
        """Return the start of the wheel's name, and its files."""
        own = {re.sub(r"^[^/]*\.", "", name): member for name, member in built.installed.items()}
        metadata = decode(own.get("dist-info/METADATA", (b"", False))[0]) or self._metadata()
        stated = dict(reversed(re.findall(r"(?m)^(Name|Version): *(\S+)", metadata)))
        name, version = stated.get("Name", self.name), _version(stated.get("Version", ""))
        stem = f"{re.sub(r'[^A-Za-z0-9]+', '_', name).lower()}-{version}"
        layout = self.layout.with_homes(built.homes)
        tops = {path.partition("/")[0].removesuffix(".py") for path in layout.modules}
        entry_points = contents_of(self._declared).entry_points if self.name != NAMELESS else ""
        texts = {"entry_points.txt": entry_points, "top_level.txt": "\n".join([*sorted(tops), ""])}
        files = {f"dist-info/{name}": (text.encode(), False) for name, text in texts.items()}
        files |= own | dict(self._launchers())
        copies = {self._path(path): member for path, member in built.files.items()}
        digests = {path: hashlib.sha256(data).hexdigest() for path, (data, _) in copies.items()}
        metadata = re.sub(r"(?m)^Version:.*", f"Version: {version}", metadata, count=1)
        texts = {
            "METADATA": _without_unmet(metadata, resolution, siblings),
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            **({LISTING: json.dumps(digests)} if digests else {}),
        }
        files |= {f"dist-info/{name}": (text.encode(), False) for name, text in texts.items()}
        files = {
            f"{stem}.{name}": each for name, each in files.items() if name != "dist-info/RECORD"
        }
        files |= {f"{COPIES}/{path}": member for path, member in copies.items()}
        links = self._links(stem, layout, built.modules, digests)
        return stem, files | {name: (text.encode(), False) for name, text in links}

    def _path(self, path: str) -> str:
        """Return the path in the project of a path in the package's folder."""
        return posixpath.normpath(posixpath.join(self._below, path))

    def _metadata(self) -> str:
        found = self.metadata
        lines = ["Metadata-Version: 2.1", f"Name: {self.name}", f"Version: {found.version}"]
        lines += [f"Requires-Python: {found.requires_python}"] if found.requires_python else []
        lines += [f"Provides-Extra: {extra}" for extra in found.extras]
        lines += [f"Requires-Dist: {text}" for text in found.requires]
        return "".join(f"{' '.join(line.split())}\n" for line in lines)

    def _launchers(self) -> Iterator[tuple[str, Member]]:
        """Yield a launcher for each Python script, and a copy of any other."""
        declared, tree = self._declared, self._declared.tree
        scripts = [
            *strings(declared.setup.keywords.get("scripts")),
            *strings(table(declared.pyproject, "tool", "setuptools").get("script-files")),
            *declared.config.get("options", {}).get("scripts", "").replace(",", " ").split(),
        ]
        for script in sorted(declared.paths.intersection(map(posixpath.normpath, scripts))):
            first_line = (read_text(tree, script) or "").partition("\n")[0]
            launcher = _LAUNCHER.format(path=str(self._project / self._path(script))).encode()
            is_python = script.endswith(".py") or "python" in first_line
            data = launcher if is_python else tree.read(script) or b""
            yield f"data/scripts/{posixpath.basename(script)}", (data, True)

    def _links(
        self, stem: str, layout: Layout, modules: Mapping[str, str], digests: Mapping[str, str]
    ) -> Iterator[tuple[str, str]]:
        """Yield the .pth file, and the finder if `sys.path` is not enough."""
        # A line of code, since Python reads a plain path in the locale's encoding.
        roots = (str(self._project / self._path(root)) for root in layout.roots)
        lines = [
            f"import sys; {_text(r)} in sys.path or sys.path.append({_text(r)})" for r in roots
        ]
        finder = "__editable___" + re.sub(r"\W", "_", stem)
        if layout.moved or digests:
            settings: dict[str, object] = {
                "folder": str(self._project),
                "record": BUILT_RECORD,
                "copies": COPIES,
                "moved": {name: self._path(path) for name, path in layout.moved.items()},
                "modules": {name: self._path(path) for name, path in modules.items()},
                "digests": digests,
            }
            others = digests.keys() - map(self._path, modules.values())
            settings["libraries"] = sorted(filter(_LIBRARY.search, others))
            code = (SCRIPTS / "editable_finder.py").read_text(encoding="utf-8")
            arguments = json.dumps(settings, ensure_ascii=False, sort_keys=True)
            yield f"{finder}.py", f"# coding: utf-8\n{code}\n\ninstall(**{arguments})\n"
            lines.append(f"import {finder}")
        known = {name.partition("/")[0] for name in layout.modules if name.count("/") == 1}
        parents = {name.partition(".")[0] for name in layout.moved if "." in name} - known
        for parent in sorted(parents):
            if not any((self._project / self._path(r) / parent).is_dir() for r in layout.roots):
                yield f"{finder}_parents/{parent}/__init__.py", _PARENT
                lines.append(f"{finder}_parents")
        yield f"__editable__.{stem}.pth", "".join(f"{line}\n" for line in dict.fromkeys(lines))


def _text(path: str) -> str:
    """Return an expression for a path that means the same to Python 2, where text is bytes."""
    if path.isascii():
        return ascii(path)
    return f"({path.encode(errors='surrogateescape')!r} if str is bytes else {path!a})"


def _without_unmet(metadata: str, resolution: Resolution, siblings: Mapping[str, str]) -> str:
    """Drop the requirements that the lock departs from, or pkg_resources would load no plugin."""
    versions = {**resolution.versions, **siblings}

    def is_met(line: str) -> bool:
        if not line.startswith("Requires-Dist:"):
            return True
        if not (text := mend_requirement(line.partition(":")[2].strip())):
            return False
        wanted = parse(text)
        if not wanted.applies(resolution.target):
            return True
        return wanted.name in versions and admits(wanted.specifier, versions[wanted.name])

    headers, gap, description = metadata.partition("\n\n")
    return "\n".join(filter(is_met, headers.split("\n"))) + gap + description


def _version(text: str) -> str:
    try:
        return str(Version(text))
    except InvalidVersion:
        return "0"
