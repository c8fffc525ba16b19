"""Runs the build script that is its first argument, with distutils compiling on MAX_JOBS cores.

Runs on Python 2.7 and later, though distutils has threads only from 3.5.
"""

import importlib
import os
import sys
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

importlib.import_module("setuptools")
BuildExt = importlib.import_module("distutils.command.build_ext").build_ext
build_extensions = BuildExt.build_extensions


def build_at_once(command):
    # type: (Any) -> None
    # numpy.distutils has threads of its own, and Fortran modules must be built in order.
    if getattr(command, "parallel", True) or "numpy.distutils.core" in sys.modules:
        build_extensions(command)
        return
    command.check_extensions_list(command.extensions)
    locks = {name: threading.Lock() for each in command.extensions for name in each.sources}
    build_extension, failed = command.build_extension, threading.Event()

    def build_alone(extension):
        # type: (Any) -> None
        """Extensions that share a source write the same object file, so they take turns."""
        held = [locks[name] for name in sorted(set(extension.sources))]
        for lock in held:
            lock.acquire()
        try:
            if not failed.is_set():
                build_extension(extension)
        except Exception:
            failed.set()
            raise
        finally:
            for lock in held:
                lock.release()

    command.build_extension, command.parallel = build_alone, int(os.environ.get("MAX_JOBS") or 1)
    try:
        build_extensions(command)
        return
    except Exception:
        print("Building the rest in order, since one extension may need another")
    finally:
        command.build_extension, command.parallel = build_extension, None
    build_extensions(command)


if __name__ == "__main__":  # a child of multiprocessing imports this file again
    BuildExt.build_extensions = build_at_once
    del sys.argv[0]
    __file__ = sys.argv[0]
with open(__file__, "rb") as script:
    code = compile(script.read(), __file__, "exec")
exec(code)  # as the real main program, which runpy would only resemble
