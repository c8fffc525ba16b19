"""Runs a notebook's cells, with IPython if it is there. Runs on Python 2.7 and later."""
# mypy: allow-untyped-defs, allow-untyped-calls

import importlib
import json
import os
import re
import sys

INSTALLS = re.compile(r"(?m)^(\s*)[!%]\s*(pip3?|conda|mamba|apt|apt-get)\b.*(\\\n.*)*")


def cell_runner():
    try:
        shell = importlib.import_module("IPython.core.interactiveshell").InteractiveShell.instance()
    except ImportError:
        names = {"__name__": "__main__"}
        return lambda cell: eval(compile(cell, "<cell>", "exec"), names) is None
    shell.enable_gui = lambda gui=None: None
    shell.run_line_magic("colors", "nocolor")
    shell.run_line_magic("xmode", "plain")
    return lambda cell: shell.run_cell(cell).success


def run(folder, cells):
    if os.path.isdir(folder):
        os.chdir(folder)
        sys.path.insert(0, folder)
    os.environ.setdefault("MPLBACKEND", "Agg")
    run_cell = cell_runner()
    for cell in json.loads(cells):
        # The lock has done the installing, and the test must not change what it tests.
        if not run_cell(INSTALLS.sub(r"\1pass", cell)):
            sys.exit(1)
