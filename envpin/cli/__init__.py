"""The `envpin` command. Each subcommand is a module here, imported only when it is used."""

import os
import sys
from importlib import import_module

import click

from envpin import __version__
from envpin.cli.console import Console
from envpin.model.errors import INTERRUPTED, EnvpinError, SurroundingsError, did_you_mean

COMMANDS = (
    *("lock", "revive", "profiles", "check", "why", "audit"),
    *("sync", "run", "verify", "export", "download", "pack"),
    *("doctor", "repair", "upgrade", "cache"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            ctx.fail(f"No such command '{cmd_name}'. {did_you_mean(cmd_name, COMMANDS)}".strip())
        command: click.Command = import_module(f"envpin.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        """Turn every failure into a message and an exit status."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            _fail(ctx, EnvpinError("interrupted"), INTERRUPTED)
        except EnvpinError as error:
            _fail(ctx, error, error.exit_status)
        except Exception as error:
            if os.environ.get("ENVPIN_DEBUG") and not isinstance(error, OSError):
                raise
            _fail(ctx, _described(error), SurroundingsError.exit_status)
        return None


def _described(error: Exception) -> EnvpinError:
    if isinstance(error, OSError):
        return SurroundingsError(error.strerror or str(error), where=str(error.filename or ""))
    return EnvpinError(
        f"a fault in envpin itself: {type(error).__name__}: {error}",
        hint="run again with ENVPIN_DEBUG=1 for a traceback to report",
    )


def _fail(ctx: click.Context, error: EnvpinError, status: int) -> None:
    console: Console = ctx.meta.get("console") or Console()
    try:
        console.failure(error)
    except OSError:  # the disk is full, or the reader has gone
        status = SurroundingsError.exit_status
    sys.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="envpin")
def main() -> None:
    """Make old Python stacks run again, and keep them running.

    Start with `envpin profiles`, or point `envpin lock` at a project.
    """
