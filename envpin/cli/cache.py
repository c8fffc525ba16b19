"""`envpin cache`"""

from __future__ import annotations

import time

import click

from envpin.base import eviction
from envpin.base.cache_folder import find_cache
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.model.settings import Settings
from envpin.model.words import counted


@click.group("cache")
def command() -> None:
    """Show the cache and its size, or trim it."""


@command.command("dir")
@with_settings
def show(settings: Settings, console: Console) -> None:
    """Print the cache's folder, and say how large it is."""
    root = find_cache(settings.cache_dir)
    size = eviction.size_of(root)
    if console.as_json:
        console.json({"folder": str(root), "bytes": size})
    else:
        console.data(str(root))
        console.say(f"{size / 1e6:,.1f} MB")


@command.command("prune")
@click.option(
    "--days", type=click.FloatRange(0), default=30, help="Keep what is newer. Default: 30."
)
@click.option("--all", "everything", is_flag=True, help="Remove everything, fetched Pythons too.")
@with_settings
def prune(days: float, everything: bool, settings: Settings, console: Console) -> None:
    """Remove what has not been used lately."""
    root = find_cache(settings.cache_dir)
    before = eviction.size_of(root)
    held = eviction.prune(root, None if everything else time.time() - days * 24 * 60 * 60)
    if environments := sum(path.parent.name == "envs" for path in held):
        console.say(f"Kept {counted(environments, 'environment')} that a running command uses")
    elif held:
        console.say("Kept what a running command uses")
    after = eviction.size_of(root)
    console.say(f"Freed {(before - after) / 1e6:,.1f} MB; {after / 1e6:,.1f} MB remain")
    if console.as_json:
        console.json({"folder": str(root), "bytes": after, "freed": before - after})
