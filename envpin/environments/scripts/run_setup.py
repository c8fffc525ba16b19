"""Builds a wheel into the given folder, by setup.py. Runs on Python 2.7 and later.

It is run as pip ran it in its day, since some scripts need to be the real main program.
"""

import importlib
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

# This script's folder comes first, except on an isolated Python.
sys.path[: 0 if getattr(sys.flags, "isolated", 0) else 1] = []
importlib.import_module("setuptools")
sys.path.insert(0, os.getcwd())

FOR_WHEEL = ["bdist_wheel", "--dist-dir", sys.argv[1]]
DISGUISE = ["install"]
Distribution = importlib.import_module("distutils.dist").Distribution
InstallData = importlib.import_module("distutils.command.install_data").install_data
parse_command_line, finalize_data = Distribution.parse_command_line, InstallData.finalize_options
started = []  # type: list[Any]


def parse_for_wheel(distribution):
    # type: (Any) -> Any
    if sys.argv[1:] == DISGUISE:
        distribution.script_args = FOR_WHEEL
    started.append(distribution)
    return parse_command_line(distribution)


def finalize_data_as_asked(command):
    # type: (Any) -> None
    """Old scripts put data beside the code by editing schemes that bdist_wheel does not read."""
    schemes = importlib.import_module("distutils.command.install").INSTALL_SCHEMES
    if any(each["data"] == each["purelib"] for each in schemes.values()):
        command.set_undefined_options("install", ("install_lib", "install_dir"))
    finalize_data(command)


def run(source, arguments):
    # type: (bytes, list[str]) -> None
    script = os.path.abspath("setup.py")
    sys.argv = ["setup.py"]
    sys.argv += arguments
    code = compile(source.replace(b"\r\n", b"\n") + b"\n", script, "exec")
    exec(code, {"__name__": "__main__", "__file__": script, "__builtins__": __builtins__})


Distribution.parse_command_line = parse_for_wheel
InstallData.finalize_options = finalize_data_as_asked
with open("setup.py", "rb") as file:
    text = file.read()
try:
    run(text, FOR_WHEEL)
except (Exception, SystemExit):
    if started or b"bdist_wheel" not in text:
        raise
    run(text, DISGUISE)  # it refuses to make a wheel, and counts on pip to install it instead
