"""The LOCK and SOURCE arguments, which may be left out, and what a shell completes them with."""

from collections.abc import Iterable
from pathlib import Path

import click

from envpin.base.paths import profiles_folder

_LOCK_FILES = "*/envpin.lock"


class BeforeCommand(click.Command):
    """For `LOCK -- COMMAND...`. click drops the dashes, and would take the command for LOCK."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" in args:
            at = args.index("--")
            first = next(each for each in self.params if isinstance(each, click.Argument))
            given = self.make_parser(ctx).parse_args(args[:at])[0].get(str(first.name))
            following = "".join(args[at + 1 : at + 2])
            is_lock_next = "/" in following and Path(following, "envpin.lock").is_file()
            if not isinstance(given, str) and not is_lock_next:
                args = [*args[: at + 1], "", *args[at + 1 :]]
        return super().parse_args(ctx, args)


def _names(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[object]:
    """Complete the name of a lock or a profile, or else let the shell complete a file's."""
    from click.shell_completion import CompletionItem

    locks = (path.parent.name for path in Path("locks").glob(_LOCK_FILES))
    profiles = (path.stem for path in profiles_folder().glob("*.toml"))
    names = _starting(typed, {*locks, *profiles})
    files = _starting(typed, (path.name for path in Path().iterdir())) if names and typed else []
    return [*names, *files] or [CompletionItem(typed, type="file")]


def platforms(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from envpin.model.platforms import PLATFORMS

    return _starting(typed, PLATFORMS)


def _starting(typed: str, choices: Iterable[str]) -> list[str]:
    return sorted(choice for choice in choices if choice.startswith(typed))


lock_argument = click.argument("lock", default="", required=False, shell_complete=_names)
source_argument = click.argument("source", default="", required=False, shell_complete=_names)
