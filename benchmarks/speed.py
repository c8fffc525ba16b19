"""Times envpin as whole processes, in turn with uv where uv does the same job.

It needs Linux and GNU time. The figures are medians, and a ratio in brackets is to uv.
"""

import argparse
import os
from pathlib import Path

from timing import commands, projects, stacks

from envpin.base.pip_config import default_index_url
from envpin.model.settings import Settings

PARTS = {
    "commands": commands.commands,
    "lock": stacks.locking,
    "sync": stacks.installing,
    "trials": projects.trials,
    "history": projects.history,
}


def main():
    listed = "\n".join(f"{name:9} {part.__doc__.splitlines()[0]}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listed, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="stacks, rows or commands")
    parser.add_argument("--runs", type=int, default=3, help="`history` runs each row once")
    parser.add_argument("--sizes", type=int, nargs="+", default=commands.SIZES)
    parser.add_argument("--python", default="python3.10", help="a Python 3.10, for uv")
    parser.add_argument("--mirrors", type=Path, help="holds a clone OWNER+NAME/repo for each row")
    parser.add_argument("--replay", action="store_true", help="use a loopback index like PyPI")
    args = parser.parse_args()
    args.index = default_index_url(Settings())
    if args.replay:
        from timing.replay import Replay

        args.index = Replay().url
    for name in args.parts:
        PARTS[name](args)
        print(f"\nLoad average: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
