"""Which requirements each locked extra and group brings, so that an install can choose."""

from __future__ import annotations

from envpin.model.lock import Options
from envpin.model.names import name_of
from envpin.model.spec import Spec
from envpin.sources.draft import Selection
from envpin.sources.kinds import kind_of, read_file


def optional_names(spec: Spec, options: Options) -> dict[str, tuple[str, ...]]:
    """By `extra NAME` and `group NAME`, less whatever is required anyway."""
    path, python = spec.files[0], "".join(options.pythons[:1])

    def names(extras: tuple[str, ...] = (), groups: tuple[str, ...] = ()) -> set[str]:
        draft = read_file(path, kind_of(path), Selection(python, extras, groups))
        return {need.name for need in draft.requirements if need.name}

    always = names() | set(map(name_of, options.add or ()))
    parts = {f"extra {name}": names(extras=(name,)) for name in options.extras or ()}
    parts |= {f"group {name}": names(groups=(name,)) for name in options.groups or ()}
    return {label: tuple(sorted(found - always)) for label, found in parts.items()}
