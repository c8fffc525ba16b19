"""The options that the commands which install or export a lock share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from envpin.cli.common import python_option, with_options
from envpin.environments.host import InstallChoice
from envpin.lockfile.parts import Part

_CHOICE = (
    click.option(
        "--from",
        "saved",
        metavar="DIR",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="Install what `envpin download` saved there, with no network.",
    ),
    click.option(
        "--no-native",
        is_flag=True,
        help="Use this machine's Python, compilers and libraries, not the lock's conda packages.",
    ),
)
_PART = (
    python_option("X.Y", "One of the lock's Pythons."),
    click.option(
        "--extra", "extras", metavar="NAME", multiple=True, help="Only these extras. Default: all."
    ),
    click.option(
        "--group", "groups", metavar="NAME", multiple=True, help="Only these groups. Default: all."
    ),
    click.option("--required-only", is_flag=True, help="No extra and no group."),
)


def with_choice(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass the function `choice` in their place."""

    @functools.wraps(function)
    def wrapper(*, saved: Path | None, no_native: bool, **arguments: Any) -> None:
        function(choice=InstallChoice(not no_native, saved), **arguments)

    return with_options(_CHOICE, wrapper)


def with_part(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass the function `part` in their place."""

    @functools.wraps(function)
    def wrapper(**arguments: Any) -> None:
        function(part=Part._make([arguments.pop(key) for key in Part._fields]), **arguments)

    return with_options(_PART, wrapper)
