"""Builds a wheel into the given folder, by setup.py. Runs on Python 2.7 and later.

It is run as pip ran it in its day, since some scripts need to be the real main program. A child of
multiprocessing imports this file again, and must not start a build.
"""

import importlib
import multiprocessing
import os
import re
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

_DISGUISE = ["install"]
_SCRIPT = os.path.abspath("setup.py")
_names = {"__file__": _SCRIPT, "__builtins__": __builtins__}  # type: dict[str, Any]


def _source():
    # type: () -> bytes
    with open(_SCRIPT, "rb") as file:
        return file.read().replace(b"\r\n", b"\n") + b"\n"


def _execute(name):
    # type: (str) -> None
    _names["__name__"] = name
    exec(compile(_source(), _SCRIPT, "exec"), _names)


def __getattr__(name):
    # type: (str) -> Any
    """Give pickle a function of setup.py's own, which a child that was not forked must import."""
    if not name.startswith("__") and "__name__" not in _names:
        _execute("__mp_main__")
    if name.startswith("__") or name not in _names:
        raise AttributeError(name)
    return _names[name]


def _allow_pools():
    # type: () -> None
    if sys.platform == "linux" and sys.version_info >= (3, 14):
        # Old scripts count on the default of their day. They may still call set_start_method.
        default = multiprocessing.context._default_context  # type: ignore[attr-defined]
        default._default_context = multiprocessing.get_context("fork")
    has_guard = sys.version_info >= (3, 7) and re.search(b"__name__ *==", _source())
    if has_guard or sys.platform.startswith("linux"):
        members = {"__getattr__": staticmethod(__getattr__), "kept": sys.modules["__main__"]}
        main = sys.modules["__main__"] = type("Main", (types.ModuleType,), members)("__main__")
        main.__file__, main.__spec__ = os.path.abspath(__file__), None


def _build(output):
    # type: (str) -> None
    # This script's folder comes first, except on an isolated Python.
    sys.path[: 0 if getattr(sys.flags, "isolated", 0) else 1] = []
    importlib.import_module("setuptools")
    sys.path.insert(0, os.getcwd())
    for_wheel = ["bdist_wheel", "--dist-dir", output]
    Distribution = importlib.import_module("distutils.dist").Distribution
    InstallData = importlib.import_module("distutils.command.install_data").install_data
    parse_command_line = Distribution.parse_command_line
    finalize_data = InstallData.finalize_options
    started = []  # type: list[Any]

    def parse_for_wheel(distribution):
        # type: (Any) -> Any
        if sys.argv[1:] == _DISGUISE:
            distribution.script_args = for_wheel
        started.append(distribution)
        return parse_command_line(distribution)

    def finalize_data_as_asked(command):
        # type: (Any) -> None
        """Old scripts put data beside the code by editing schemes that bdist_wheel ignores."""
        schemes = importlib.import_module("distutils.command.install").INSTALL_SCHEMES
        if any(each["data"] == each["purelib"] for each in schemes.values()):
            command.set_undefined_options("install", ("install_lib", "install_dir"))
        finalize_data(command)

    def run(arguments):
        # type: (list[str]) -> None
        sys.argv = ["setup.py"]
        sys.argv += arguments
        _execute("__main__")

    Distribution.parse_command_line = parse_for_wheel
    InstallData.finalize_options = finalize_data_as_asked
    _allow_pools()
    try:
        run(for_wheel)
    except (Exception, SystemExit):
        if started or b"bdist_wheel" not in _source():
            raise
        run(_DISGUISE)  # it refuses to make a wheel, and counts on pip to install it instead


if __name__ == "__main__":
    _build(sys.argv[1])
