"""Calls a PEP 517 backend in the current folder. Runs on Python 2.7 and later.

Arguments: `wheel` or `metadata`, the output folder, the backend, and its backend-path entries.
"""

import importlib
import os
import sys

if __name__ == "__main__":  # a child of multiprocessing imports this file again
    wanted, output, name = sys.argv[1:4]
    # This script's folder comes first, except on an isolated Python.
    own = 0 if getattr(sys.flags, "isolated", 0) else 1
    sys.path[:own] = [os.path.abspath(path) for path in sys.argv[4:]]
    del sys.argv[1:]
    module, _, attributes = name.partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    if wanted == "metadata" and hasattr(backend, "prepare_metadata_for_build_wheel"):
        backend.prepare_metadata_for_build_wheel(output)
    else:
        backend.build_wheel(output)
