"""Writes envpin/knowledge/stdlib_added.txt: the names that each Python added to its modules.

Give it one interpreter of each X.Y, oldest first: 2.7, and then from 3.6 on.
"""

import itertools
import json
import subprocess
import sys
import textwrap
from pathlib import Path

TABLE = Path(__file__).parents[1] / "envpin/knowledge/stdlib_added.txt"
# Their names do not depend on the system, or on how Python was built.
MODULES = """argparse ast asyncio base64 calendar collections concurrent.futures contextlib csv
    datetime dis enum functools glob hashlib heapq http importlib inspect itertools logging math
    operator os.path pathlib pickle queue random re shlex shutil statistics string subprocess sys
    tempfile threading time timeit traceback types typing unittest unittest.mock uuid warnings
"""
PROBE = """
import importlib, json, sys, types
def names(name):
    try:
        module = importlib.import_module(name)
    except ImportError:
        return {"public": [], "all": []}
    public = getattr(module, "__all__", None) or [n for n in dir(module) if n[0] != "_"]
    defined = (n for n in public if not isinstance(getattr(module, n, None), types.ModuleType))
    kept = [n for n in defined if not n.startswith(("_", "CLOCK_"))]
    return {"public": kept, "all": dir(module) + list(vars(module))}
print(json.dumps(["%d.%d" % sys.version_info[:2],
                  {name: names(name) for name in sys.argv[1:]}]))
"""


def main() -> None:
    probes = ([python, "-E", "-c", PROBE, *MODULES.split()] for python in sys.argv[1:])
    found = [json.loads(subprocess.check_output(probe)) for probe in probes]
    lines = ["# Written by scripts/renew_stdlib_names.py: a Python, a module, and its new names."]
    for at, (python, modules) in itertools.islice(enumerate(found), 2, None):
        for module, names in modules.items():
            earlier = {name for _, other in found[:at] for name in other[module]["all"]}
            kept = set.intersection(*(set(other[module]["all"]) for _, other in found[at:]))
            new = " ".join(sorted(kept.intersection(names["public"]) - earlier))
            lines += [f"{python} {module} {part}" for part in textwrap.wrap(new, 70)]
    TABLE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
