"""Which distribution provides a module. Only this curated list is trusted, never a likeness."""

from __future__ import annotations

from functools import cache
from pathlib import Path

_NAMESPACES = ("google.cloud", "google", "azure", "backports", "ruamel", "zope", "sphinxcontrib")


def import_map() -> dict[str, str]:
    return read_map("import_map.txt")


@cache
def read_map(filename: str) -> dict[str, str]:
    text = Path(__file__).with_name(filename).read_text(encoding="utf-8")
    entries = (entry for line in text.split("\n") for entry in line.partition("#")[0].split())
    pairs = (entry.partition(":") for entry in entries)
    return {
        module: name or module.replace("_", "-").replace(".", "-").lower()
        for module, _, name in pairs
    }


def is_well_known(name: str) -> bool:
    """Tell whether the list has a distribution of this name."""
    return name in import_map().values()


def look_up(dotted: str) -> tuple[str, str]:
    """Return the module that a dotted import needs, and its requirement if the map knows it."""
    parts = dotted.split(".")
    for length in (3, 2, 1):
        module = ".".join(parts[:length])
        if module in import_map():
            return module, import_map()[module]
    namespace = next((name for name in _NAMESPACES if dotted.startswith(f"{name}.")), "")
    depth = namespace.count(".") + 2 if namespace else 1
    return ".".join(parts[:depth]).removesuffix(".*"), ""
