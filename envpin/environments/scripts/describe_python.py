"""Prints what envpin needs to know about this interpreter. Runs on Python 2.7 and later."""

# mypy: allow-untyped-defs, allow-untyped-calls

import json
import os
import platform
import struct
import sys
import sysconfig

IS_PYTHON2 = sys.version.startswith("2.")
STDLIB = os.path.dirname(os.path.realpath(os.path.dirname(json.__file__)))


def base_executable():
    prefix = getattr(sys, "base_prefix", os.path.dirname(os.path.dirname(STDLIB)))
    is_inside = os.path.realpath(sys.executable).startswith(os.path.realpath(sys.prefix) + os.sep)
    if os.path.realpath(prefix) == os.path.realpath(sys.prefix) or not is_inside:
        return sys.executable
    if os.name == "nt":
        return os.path.join(prefix, "python.exe")
    return os.path.join(prefix, "bin", "python" + sysconfig.get_python_version())


def is_missing(module):
    try:
        __import__(module)
    except ImportError:
        return True
    return False


def flaw():
    """Why wheels for CPython would not work here, or no environment could be made."""
    setting = sysconfig.get_config_var
    if platform.python_implementation() != "CPython" or struct.calcsize("P") != 8:
        return "it is not a 64-bit CPython"
    if setting("Py_GIL_DISABLED") or setting("Py_DEBUG"):
        return "it is a free-threaded or debug build"
    modules = ["bz2", "ctypes", "ssl", "zlib"]
    if not IS_PYTHON2:
        modules.append("venv")
    elif sys.platform.startswith("linux") and sys.maxunicode <= 0xFFFF:
        return "it is a narrow Unicode build"
    elif setting("PYTHONFRAMEWORK") or "deb_system" in sysconfig.get_scheme_names():
        return "it is a system Python 2, with a layout of its own"
    missing = [module for module in modules if is_missing(module)]
    return "it lacks " + ", ".join(missing) if missing else ""


facts = {
    "path": os.path.realpath(base_executable()),
    "version": ".".join(map(str, sys.version_info[:3])),
    "machine": platform.machine(),
    "stdlib": STDLIB,
    "flaw": flaw(),
}
sys.stdout.write("\n" + json.dumps(facts) + "\n")
