"""The options that `sync`, `run` and `verify` share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from envpin.environments.host import Choice

_OPTIONS = (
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


def with_choice(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass the function `choice` in their place."""

    @functools.wraps(function)
    def wrapper(*, saved: Path | None, no_native: bool, **arguments: Any) -> None:
        function(choice=Choice(not no_native, saved), **arguments)

    decorated: Callable[..., None] = wrapper
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
