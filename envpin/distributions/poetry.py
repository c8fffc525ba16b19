"""Poetry's dependency tables, as PEP 508."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envpin.distributions.files import table
from envpin.distributions.lenient import mend_specifier, with_marker
from envpin.model.names import normalise


def poetry_specifier(constraint: str) -> str | None:
    """Turn Poetry's constraint into a specifier. `a || b` becomes the range around both."""
    choices = [
        mend_specifier(re.sub(r"(?<=[\w*])\s+(?=[<>=!~^])", ",", choice.strip()))
        for choice in re.split(r"\|\|?", constraint[:1000])
    ]
    if None in choices or len(choices) == 1:
        return None if None in choices else choices[0]
    bounds = [_bounds(choice or "") for choice in choices]
    floors, caps = [low for low, _ in bounds if low], [high for _, high in bounds if high]
    clauses = [f">={min(floors)}"] if len(floors) == len(bounds) else []
    if len(caps) == len(bounds):
        clauses.append("{1}{0}".format(*max(caps)))
    return ",".join(clauses)


def _bounds(specifier: str) -> tuple[Version | None, tuple[Version, str] | None]:
    floor = cap = None
    for clause in sorted(SpecifierSet(specifier), key=str):
        if clause.operator in ("!=", "==="):
            continue
        version = Version(Version(clause.version.removesuffix(".*")).public)
        if clause.operator in (">", ">=", "==", "~="):
            floor = version
        if clause.operator in ("<", "<="):
            cap = version, clause.operator
        elif clause.version.endswith(".*"):
            *head, last = version.release
            cap = Version(".".join(map(str, [*head, last + 1]))), "<"
        elif clause.operator == "==":
            cap = version, "<="
    return floor, cap


def _python_marker(constraint: str) -> str:
    choices = []
    for choice in re.split(r"\|\|?", constraint):
        clauses = sorted(SpecifierSet(poetry_specifier(choice) or ""), key=str)
        keys = [
            "python_full_version" if c.version.count(".") > 1 else "python_version" for c in clauses
        ]
        pairs = zip(keys, clauses, strict=True)
        choices.append(" and ".join(f'{key} {c.operator} "{c.version}"' for key, c in pairs))
    return " or ".join(choices) if all(choices) else ""


def poetry_requirement(name: str, entry: dict[str, Any]) -> str:
    """Write one entry as PEP 508, without its address. What is malformed stays malformed."""
    version = str(entry.get("version", "*"))
    specifier = poetry_specifier(version)
    extras = entry.get("extras")
    text = name + (f"[{','.join(map(str, extras))}]" if extras and isinstance(extras, list) else "")
    text += f" {version}" if specifier is None else specifier
    text = with_marker(text, _python_marker(str(entry.get("python", ""))))
    if "platform" in entry:
        text = with_marker(text, f'sys_platform == "{entry["platform"]}"')
    return with_marker(text, str(entry.get("markers", "")))


def poetry_entries(dependencies: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each name with each of its constraints, as a table."""
    for name, value in dependencies.items():
        for entry in value if isinstance(value, list) else [value]:
            if name.lower() != "python":
                yield name, entry if isinstance(entry, dict) else {"version": entry}


def poetry_extras(poetry: dict[str, Any], name: str) -> list[str]:
    """Return the extras that list a dependency."""
    return [
        normalise(extra)
        for extra, names in table(poetry, "extras").items()
        if isinstance(names, list) and normalise(name) in (normalise(str(n)) for n in names)
    ]


def _address(entry: dict[str, Any]) -> str:
    below = f"#subdirectory={entry['subdirectory']}" if entry.get("subdirectory") else ""
    if url := str(entry.get("git", "")).removeprefix("git+"):
        ref = next(filter(None, map(entry.get, ("rev", "tag", "branch"))), "")
        return f"git+{url}{'@' if ref else ''}{ref}{below}"
    if path := entry.get("path") or entry.get("file"):
        return f"file:{quote(str(path))}"
    return f"{entry['url']}{below}" if entry.get("url") else ""


def poetry_requires(poetry: dict[str, Any]) -> list[str]:
    requires = []
    for name, entry in poetry_entries(table(poetry, "dependencies")):
        text = poetry_requirement(name, entry)
        if url := _address(entry):  # or the index's package of that name would be taken
            body, _, marker = poetry_requirement(name, {**entry, "version": "*"}).partition(";")
            text = with_marker(f"{body} @ {url}", marker)
        if entry.get("optional"):
            requires += [with_marker(text, f'extra == "{e}"') for e in poetry_extras(poetry, name)]
        else:
            requires.append(text)
    return requires
