"""Options and arguments that several commands share."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from envpin.base.eviction import using_cache
from envpin.base.secrets import with_variables
from envpin.cli.console import Console
from envpin.model.finding import Finding
from envpin.model.settings import Settings

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

_NAME_PLACES = ("extra_index_urls", "find_links", "add")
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
COPY_OPTIONS = (
    click.option(
        "--share",
        "shared",
        multiple=True,
        metavar="PATH",
        type=click.Path(exists=True, path_type=Path),
        help="Link this into the test's copy of the project, and do not copy it (repeatable).",
    ),
    click.option(
        "--in-place", is_flag=True, help="Run the test among the real files, not in a copy."
    ),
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
        meta = click.get_current_context().meta
        meta["console"] = console
        for finding in meta.get("notices", ()):
            console.notice(finding)
        for key in arguments.keys() & _NAME_PLACES:  # a lock records them
            arguments[key] = tuple(map(with_variables, arguments[key]))
        named = [each for key in _NAME_PLACES for each in arguments.get(key, ())]
        named.append(arguments.get("dates_from") or "")
        settings = Settings(index_url, offline, cache_dir, console, named=tuple(named))
        try:
            with using_cache(cache_dir):
                function(settings=settings, console=console, **arguments)
        finally:
            console.pause()

    return with_options(_OPTIONS, wrapper)


def with_options(
    options: Sequence[Decorator], function: Callable[..., None]
) -> Callable[..., None]:
    for option in reversed(options):
        function = option(function)
    return function


def python_option(metavar: str, help: str) -> Decorator:
    def last(ctx: click.Context, _: click.Parameter, given: tuple[str, ...]) -> str | None:
        if len(set(given)) > 1:
            message = (
                f"--python was given {len(given)} times, and only the last counts: {given[-1]}"
            )
            hint = f"one lock can hold them all: envpin lock --python {','.join(given)}"
            ctx.meta["notices"] = [Finding("python", "warning", message, hint=hint)]
        return given[-1] if given else None

    return click.option("--python", metavar=metavar, multiple=True, callback=last, help=help)
