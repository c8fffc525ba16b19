"""`envpin profiles`"""

import click

from envpin.cli.console import Console
from envpin.model.errors import InputError, did_you_mean
from envpin.model.platforms import PLATFORMS
from envpin.model.spec import Spec
from envpin.sources.profile import builtin_names, read_builtin


@click.command("profiles")
@click.argument("name", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(name: str | None, as_json: bool) -> None:
    """List the built-in profiles, or show one with its reasons."""
    console = click.get_current_context().meta["console"] = Console(as_json=as_json)
    names = builtin_names()
    if name is not None and name not in names:
        hint = did_you_mean(name, names) or "`envpin profiles` lists them"
        raise InputError(f"there is no profile `{name}`", hint=hint)
    specs = [read_builtin(each) for each in ([name] if name else names)]
    if as_json:
        console.json({"profiles": [_as_json(spec) for spec in specs]})
    elif name:
        _show(specs[0], console)
    else:
        width = max(map(len, names))
        console.data(f"{'NAME':{width}}  PYTHON  AS OF       STACK")
        for spec in specs:
            day = str(spec.as_of or "auto")
            console.data(f"{spec.name:{width}}  {spec.python:6}  {day:10}  {spec.description}")


def _show(spec: Spec, console: Console) -> None:
    console.data(f"{spec.name}: {spec.description}")
    console.data(f"Python {spec.python}, as of {spec.as_of or 'auto'}\n")
    for need in (*spec.requirements, *spec.constraints):
        console.data(need.text)
        console.data(click.wrap_text(need.reason, 100, "    ", "    "))
    lacking = spec.not_for or {}
    console.data(f"\nFor {', '.join(each for each in PLATFORMS if each not in lacking)}")
    for platform, why in lacking.items():
        console.data(f"Not for {platform}: {why}")
    if spec.system.apt:
        console.data(f"\nSystem packages: {', '.join(spec.system.apt)}")
    console.data(
        f"\nLock it with `envpin lock {spec.name}`; test it with `envpin verify {spec.name}`."
    )


def _as_json(spec: Spec) -> dict[str, object]:
    return {
        "name": spec.name,
        "description": spec.description,
        "python": spec.python,
        "as_of": spec.as_of,
        "not_for": spec.not_for,
        "requirements": {need.text: need.reason for need in spec.requirements},
    }
