"""Options and arguments that several commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from envpin.cli.console import Console
from envpin.model.settings import Settings

_OPTIONS = (
    click.option("--index-url", metavar="URL", help="The package index. Default: pip's."),
    click.option("--offline", is_flag=True, help="Use only the cache."),
    click.option(
        "--cache-dir", type=click.Path(file_okay=False, path_type=Path), help="Where to cache."
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    click.option("-q", "--quiet", is_flag=True, help="Show only warnings and errors."),
    click.option("-v", "--verbose", is_flag=True, help="Show each request and command."),
)


def with_settings(function: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options, and pass the function `settings` and `console` in their place."""

    @functools.wraps(function)
    def wrapper(
        *,
        index_url: str | None,
        offline: bool,
        cache_dir: Path | None,
        as_json: bool,
        quiet: bool,
        verbose: bool,
        **arguments: Any,
    ) -> None:
        console = Console(as_json=as_json, quiet=quiet, verbose=verbose)
        click.get_current_context().meta["console"] = console
        settings = Settings(index_url, offline, cache_dir, console)
        try:
            function(settings=settings, console=console, **arguments)
        finally:
            console.pause()

    decorated: Callable[..., None] = wrapper
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
