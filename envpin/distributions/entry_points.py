"""Scripts and plugins that two distributions both declare."""

from collections.abc import Iterator

SCRIPT_GROUPS = ("console_scripts", "gui_scripts")

# In these groups, and under these names, the host expects the name to repeat: it is the kind of
# hook, or it is looked up within one distribution, or overriding is the purpose.
_REPEATING_GROUPS = (
    *("apache_airflow_provider", "distutils.", "egg_info.", "paste.", "pipx.run"),
    *("pygments.", "pyinstaller", "setuptools.", "z3c.autoinclude"),
)
_REPEATING_NAMES = frozenset(
    {"_", "default", "hook", "init", "main", "module", "plugin", "register", "setup", "target"}
)


def parse_entry_points(text: str) -> Iterator[tuple[str, str, str]]:
    """Yield each group, name and target. configparser would fold case and refuse repeats."""
    group = ""
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            group = line.strip("[] ")
        elif "=" in line and not line.startswith(("#", ";")):
            name, _, target = line.partition("=")
            yield group, name.strip(), "".join(target.partition("[")[0].split())


def may_repeat(group: str, name: str) -> bool:
    return group.startswith(_REPEATING_GROUPS) or name in _REPEATING_NAMES
