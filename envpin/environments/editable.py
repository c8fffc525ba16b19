"""The locked project itself, as a wheel that only points at its folder. None of its code runs."""

from __future__ import annotations

import zipfile
from pathlib import Path
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from envpin.base.digests import digest_of
from envpin.distributions.contents import source_contents
from envpin.distributions.files import FolderTree, read_text
from envpin.distributions.project import SourceProject, strings
from envpin.model.lock import OwnProject
from envpin.model.names import VALID_NAME

_NAMELESS = "envpin-project"
_LAUNCHER = "#!python\nimport runpy\nrunpy.run_path({path!a}, run_name='__main__')\n"


class Editable(NamedTuple):
    name: str
    stem: str
    files: dict[str, str]
    needs_compiler: bool

    @property
    def recipe(self) -> str:
        return digest_of(ascii(self.files))

    def write(self, folder: Path) -> Path:
        path, record = folder / f"{self.stem}-py2.py3-none-any.whl", f"{self.stem}.dist-info/RECORD"
        files = self.files | {record: "".join(f'"{n}",,\n' for n in (*self.files, record))}
        with zipfile.ZipFile(path, "w") as wheel:
            for name, text in files.items():
                member = zipfile.ZipInfo(name)
                member.external_attr = (0o100755 if "/scripts/" in name else 0o100644) << 16
                wheel.writestr(member, text)
        return path


def editable(project: OwnProject, folder: Path) -> Editable:
    """Describe the project's editable wheel, reading its name and scripts as they are now."""
    tree = FolderTree(folder)
    declared = SourceProject(tree)
    name = declared.name if VALID_NAME.fullmatch(declared.name) else _NAMELESS
    version = _version(declared.field("version"))
    stem = f"{name.replace('-', '_')}-{version}"
    # A line of code, since Python reads a plain path in the locale's encoding.
    roots = (str(folder / root) for root in project.roots)
    files = {
        f"__editable__.{stem}.pth": "".join(
            f"import sys; {root!a} in sys.path or sys.path.append({root!a})\n" for root in roots
        ),
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
    }
    if name != _NAMELESS:
        files[f"{stem}.dist-info/entry_points.txt"] = source_contents(tree).entry_points
    for script in strings(declared.setup.keywords.get("scripts")):
        first_line = (read_text(tree, script) or "").partition("\n")[0]
        if script in tree.paths and (script.endswith(".py") or "python" in first_line):
            launcher = _LAUNCHER.format(path=str(folder / script))
            files[f"{stem}.data/scripts/{script.rpartition('/')[2]}"] = launcher
    return Editable(name, stem, files, declared.setup.needs_compiler)


def _version(text: str) -> str:
    try:
        return str(Version(text))
    except InvalidVersion:
        return "0"
